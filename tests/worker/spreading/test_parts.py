import io
import json
import os
import pickle
import stat
import subprocess
import sys
from datetime import timedelta
from zipfile import ZipFile, ZipInfo

import pytest

from hipship.options import AuditOptions, CompileSetup
from hipship.packages import open_inventory
from hipship.service import retention
from hipship.settings import Settings
from hipship.store.tables import now
from hipship.toolchain.compiler import open_compiler
from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Run
from tests.support.packaging import write_tree
from tests.support.service import wait_for
from worker.spreading.messages import Mailbox, SentRun
from worker.spreading.trees import pack_tree, unpack_tree

HELPER = """import pickle, sys
from worker.spreading.helping import help_with_audit
help_with_audit(*pickle.load(sys.stdin.buffer))
"""


def test_a_tree_arrives_as_it_was(tmp_path):
    odd = os.fsdecode(b"caf\xe9.h")
    root = write_tree(
        tmp_path / "a", {"lib/a.h": "a", f"lib/{odd}": b"\xff", "b.h": "-> lib/a.h", "l": "-> lib"}
    )
    (root / "empty").mkdir()
    unpack_tree(pack_tree(root), copy := tmp_path / "b")
    assert pack_tree(copy) == pack_tree(root)
    assert (os.readlink(copy / "l"), (copy / "l" / odd).read_bytes()) == ("lib", b"\xff")
    assert (copy / "empty").is_dir()


@pytest.mark.parametrize(
    "members",
    [
        [("../out", stat.S_IFREG, "")],
        [("up", stat.S_IFLNK, ".."), ("up/out", stat.S_IFREG, "")],
        [("up", stat.S_IFLNK, "..")],
    ],
)
def test_a_tree_cannot_reach_outside_its_root(tmp_path, members):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, kind, data in members:
            member = ZipInfo(name)
            member.external_attr = kind << 16
            archive.writestr(member, data)
    with pytest.raises(OSError, match="leads out"):
        unpack_tree(packed.getvalue(), tmp_path / "root")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_helper_does_not_answer_for_a_header_that_reads_other_system_files_there(tmp_path, store):
    system = write_tree(tmp_path / "system", {"config.h": "#error the leader's\n"})
    headers = {"include/a.h": "#include <config.h>\n", "include/b.h": "wrong b;\n"}
    options = AuditOptions(targets=("host",), setup=CompileSetup(flags=(f"-isystem{system}",)))
    mailbox = Mailbox(store.exchange, "audit-1-1.helper-1")
    with (
        open_compiler(options) as compiler,
        open_inventory([write_tree(tmp_path / "lib", headers)], contents=True) as lib,
    ):
        run = Run(compiler.lay_out(lib), compiler.setups[0].passes[0], (Probe(("a.h",)), Probe(("b.h",))))
        keys = {compiler.key(run.tree, run.one, probe): probe for probe in run.probes}
        mailbox.send_part(1, [SentRun.of(run, mailbox.send_tree(run.tree.root), keys)])
    mailbox.send_order(1)
    (system / "config.h").write_text("")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", HELPER], stdin=subprocess.PIPE, env=environment) as helper:
        try:
            helper.stdin.write(pickle.dumps((options, mailbox)))
            helper.stdin.flush()
            wait_for(lambda: json.loads(mailbox.read_status() or "{}").get("has_ended"), "the part")
        finally:
            helper.kill()
    outcomes = json.loads(mailbox.read_status())["outcomes"]
    assert {keys[key].headers: each for key, each in outcomes.items()} == {
        ("b.h",): ["fail", "b.h:1:1: error: unknown type name 'wrong'"]
    }


def test_retention_deletes_what_killed_workers_left_and_then_old_results(store, monkeypatch):
    names = ["audit-1-1.tree-0", "results-1"]
    for name in names:
        store.exchange.put(name, b"x")
    for later, left in [(timedelta(), names), (timedelta(days=1), names[1:]), (timedelta(days=31), [])]:
        monkeypatch.setattr(retention, "now", lambda later=later: now() + later)
        retention.apply_retention(Settings(), store)
        assert [name for name in names if store.exchange.get(name)] == left
