"""Sharing work between headers, and between runs, must never change an answer."""

import subprocess

import pytest

from hipship.options import AuditOptions
from hipship.packages import open_inventory
from hipship.toolchain import sharing
from hipship.toolchain.compiler import open_compiler
from hipship.toolchain.discovery import find_toolchain
from tests.support.packaging import write_tree

ONCE = "#pragma once\n"


def statuses(tree, only=None, **options):
    with (
        open_inventory([tree], contents=True) as inventory,
        open_compiler(AuditOptions(**options)) as compiler,
    ):
        results = compiler.check_headers(compiler.lay_out(inventory), only or list(inventory.headers))
    return {result.header: result.error or "pass" for result in results}


def guarded(name, body):
    return f"#ifndef {name}\n#define {name}\n{body}\n#endif\n"


# Each group would get another answer if its includes were lifted out without care.
TRAPS = {
    "base.h": ONCE + "struct Base {};\n",
    "user.h": ONCE + '#include "base.h"\nBase one;\n',
    "forgot.h": ONCE + "Base two;\n",
    "ring_a.h": ONCE + '#include "ring_b.h"\nstruct A { B b; };\n',
    "ring_b.h": ONCE + '#include "ring_a.h"\nstruct B {};\n',
    "front.h": guarded("FRONT_H", '#include "inner.h"'),
    "inner.h": ONCE + "#ifndef FRONT_H\n#error include front.h\n#endif\n",
    "twin_a.h": guarded("TWIN_H", '#include "twin_b.h"\nTwin twin;'),
    "twin_b.h": guarded("TWIN_H", "struct Twin {};"),
    "unguarded.h": "struct Bare {};\n",
    "one_bare.h": ONCE + '#include "unguarded.h"\n',
    "two_bare.h": ONCE + '#include "one_bare.h"\n#include "unguarded.h"\n',
    "needs_macro.h": ONCE + "int sized[SIZE];\n",
    "gives_macro.h": ONCE + '#define SIZE 4\n#include "needs_macro.h"\n',
    "commented.h": ONCE + '/*\n#include "base.h"\n*/\n// #include "base.h"\nBase three;\n',
    "after_bad.h": ONCE + '#include "forgot.h"\n#include "base.h"\n',
    "open_brace.h": ONCE + "namespace open {\n",
    "close_brace.h": ONCE + '#include "open_brace.h"\n}\n',
    "late.h": ONCE + "template <class T> void f() { T::no(); }\ninline void g() { f<int>(); }\n",
}


def test_the_same_answers_as_one_compiler_for_each_header(tmp_path):
    tree = write_tree(tmp_path / "include", TRAPS)
    clang = find_toolchain().compiler
    plain = {
        name: subprocess.run(
            [clang, "-x", "c++", "-fsyntax-only", "-include", tree / name, "/dev/null"], capture_output=True
        ).returncode
        == 0
        for name in TRAPS
    }
    assert 5 < sum(plain.values()) < len(plain) - 5
    assert {name: status == "pass" for name, status in statuses(tree, targets=("host",)).items()} == plain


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
