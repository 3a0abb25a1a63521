"""Sharing work between runs must never change an answer."""

import pytest

from hipship.options import AuditOptions, CompileSetup
from hipship.packages import open_inventory
from hipship.toolchain import sharing
from hipship.toolchain.compiler import open_compiler
from tests.support.packaging import write_tree


def statuses(tree, only=None, **options):
    with (
        open_inventory([tree], contents=True) as inventory,
        open_compiler(AuditOptions(**options)) as compiler,
    ):
        results = compiler.check_headers(compiler.lay_out(inventory), only or list(inventory.headers))
    return {result.header: result.error or "pass" for result in results}


def test_without_forking_each_header_gets_a_compiler(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "build_library", lambda *_: tmp_path / "does-not-load.so")
    tree = write_tree(tmp_path / "include", {"a.h": "int a;\n", "b.h": "nothing b;\n"})
    assert statuses(tree, targets=("host",)) == {
        "a.h": "pass",
        "b.h": "b.h:1:1: error: unknown type name 'nothing'",
    }


@pytest.fixture
def compiled(monkeypatch):
    """The last line of each source that reaches a compiler."""
    seen = set()
    real = sharing.Forking.run

    def watching(self, command, sources, **rest):
        seen.update(source[-1] for source in sources if source)
        return real(self, command, sources, **rest)

    monkeypatch.setattr(sharing.Forking, "run", watching)
    return seen


def test_the_cache_follows_includes_of_both_passes_and_new_files(tmp_path, compiled):
    sided = '#ifdef __HIP_DEVICE_COMPILE__\n#include "{}"\n#else\n#include "{}"\n#endif\n'
    files = {
        "on_host.h": sided.format("empty.h", "host.h"),
        "on_device.h": sided.format("device.h", "empty.h"),
        "sub/shadowed.h": '#include "outer.h"\n',
        "asks.h": '#if __has_include("fresh.h")\n#error fresh\n#endif\n',
        "apart.h": "",
    }
    tree = write_tree(
        tmp_path / "include", files | dict.fromkeys(["empty.h", "host.h", "device.h", "outer.h"], "")
    )

    def run():
        compiled.clear()
        return statuses(tree, list(files), cache_dir=tmp_path / "cache")

    assert set(run().values()) == {"pass"}
    assert set(run().values()) == {"pass"} and not compiled
    write_tree(tree, dict.fromkeys(["host.h", "device.h", "sub/outer.h", "fresh.h"], "#error changed\n"))
    assert [name for name, status in run().items() if status == "pass"] == ["apart.h"]
    assert "#include <apart.h>" not in compiled


@pytest.mark.parametrize("choice", [{"targets": ("host",)}, {"compiler": "g++"}])
def test_a_pass_has_the_same_fingerprint_in_every_run(choice):
    with open_compiler(AuditOptions(**choice)) as one, open_compiler(AuditOptions(**choice)) as other:
        assert one.setups == other.setups


COMPUTED = {
    "lib/config.h": "#pragma once\n#ifndef SYSTEM\n#define SYSTEM cpu\n#endif\n#define IN(file) <lib/SYSTEM/file>\n",
    "lib/copy.h": "#include <lib/config.h>\n#define COPY <lib/SYSTEM/copy.h>\n#include COPY\n",
    "lib/sort.h": "#include <lib/config.h>\n#include IN(sort.h)\n",
    "lib/near.h": '#define NEAR "cpu/near.h"\n#include NEAR\n',
    "lib/pasted.h": "#define TEXT(x) #x\n#define NAME(a, b) TEXT(lib/a##b.h)\n#include NAME(ot, her)\n",
    **{f"lib/{system}/{name}.h": "" for system in ("cpu", "gpu") for name in ("copy", "sort", "near")},
    "lib/other.h": "",
}


@pytest.mark.parametrize(
    ("edited", "defines", "broken", "again"),
    [
        ("lib/cpu/copy.h", (), ["lib/copy.h"], ["lib/copy.h"]),
        ("lib/cpu/sort.h", (), ["lib/sort.h"], ["lib/sort.h"]),
        ("lib/cpu/near.h", (), ["lib/near.h"], ["lib/near.h"]),
        ("lib/gpu/copy.h", (), [], []),
        ("lib/gpu/copy.h", ("SYSTEM=gpu",), ["lib/copy.h"], ["lib/copy.h"]),
        ("lib/other.h", (), ["lib/pasted.h"], []),
    ],
)
def test_a_computed_include_depends_on_the_files_that_it_can_name(
    tmp_path, compiled, edited, defines, broken, again
):
    tree = write_tree(tmp_path / "include", COMPUTED)
    headers = ["lib/copy.h", "lib/sort.h", "lib/near.h", "lib/pasted.h"]
    choices = {"targets": ("host",), "cache_dir": tmp_path / "cache", "setup": CompileSetup(defines=defines)}
    assert set(statuses(tree, headers, **choices).values()) == {"pass"}
    compiled.clear()
    (tree / edited).write_text("#error edited\n")
    assert [name for name, status in statuses(tree, headers, **choices).items() if status != "pass"] == broken
    # Pasted words can name any file.
    assert compiled == {f"#include <{name}>" for name in (*again, "lib/pasted.h")}
