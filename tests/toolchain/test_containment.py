"""Packages are untrusted, and the machine must not leak into a result."""

import shutil

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.errors import InputError
from hipship.options import CompileSetup
from hipship.toolchain import compiler, running
from tests.support.packaging import hipship, hipship_json, make_deb, write_tree
from tests.toolchain.test_compiler import statuses

HOST = {"targets": ("host",)}
COMPILERS = pytest.mark.parametrize("choice", [HOST, {"compiler": "g++"}], ids=["forking clang", "g++"])


@COMPILERS
def test_files_of_the_machine_are_out_of_view(tmp_path, choice):
    secret = write_tree(tmp_path / "private", {"secret.h": "#error the password is hunter2\n"}) / "secret.h"
    files = {
        "absolute.h": f'#include "{secret}"\n',
        "climbs.h": f'#include "{"../" * 12}{secret}"\n',
        "passwd.h": '#include "/etc/passwd"\n',
    }
    for error in statuses(write_tree(tmp_path / "include", files), **choice).values():
        assert "not found" in error or "No such file" in error
        assert "hunter2" not in error


@COMPILERS
def test_a_header_that_never_ends_fails_alone(tmp_path, choice):
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    files = {
        "a_deep.h": "template <int N> struct Deep : Deep<N + 1> {};\nDeep<0> deep;\n",
        "b_slow.h": f"#define M0\n{doubling}M60\n",
        "c_fine.h": "int fine;\n",
    }
    found = statuses(write_tree(tmp_path / "include", files), compile_seconds=3, **choice)
    assert "depth" in found["a_deep.h"]
    assert "timed out after 3 s" in found["b_slow.h"] or "memory" in found["b_slow.h"]
    assert found["c_fine.h"] == "pass"


def test_memory_is_bounded(tmp_path):
    doubling = "".join(f"#define M{n + 1}(x) M{n}(x x x x)\n" for n in range(30))
    tree = write_tree(tmp_path / "include", {"big.h": f"#define M0(x) x\n{doubling}M30(;)\n", "small.h": ""})
    found = statuses(tree, compile_memory_bytes=600 << 20, **HOST)
    assert found == {"big.h": "the compiler ran out of the memory that it is allowed", "small.h": "pass"}


def test_an_installed_copy_does_not_supply_what_the_package_lacks(tmp_path):
    files = {"lib/a.h": "#include <lib/config.h>\n", "lib/b.h": ""}
    installed = write_tree(tmp_path / "system", files | {"lib/config.h": ""})
    setup = CompileSetup(flags=("-isystem", str(installed)))
    found = statuses(write_tree(tmp_path / "include", files), setup=setup, **HOST)
    assert found == {"lib/a.h": "error: 'lib/config.h' file not found", "lib/b.h": "pass"}


def test_flags_defines_dependencies_and_a_prelude(tmp_path):
    header = (
        "#include <other/api.h>\nstatic_assert(LEVEL == 2 && sizeof(Early) && sizeof(Api) && char(-1) > 0);\n"
    )
    tree = write_tree(tmp_path / "include", {"lib/a.h": header})
    other = make_deb(
        write_tree(tmp_path / "other", {"usr/include/other/api.h": "struct Api {};\n"}), tmp_path / "o.deb"
    )
    (tmp_path / "early.h").write_text("struct Early {};\n")
    command = ("compile-check", tree, "--target", "host")
    bare = hipship(*command, "--format", "json")
    assert bare.returncode == 2 and '"missing": "other/api.h"' in bare.stdout
    setup = ("-DLEVEL=2", "--flag=-funsigned-char", "--dependency", other, "--prelude", tmp_path / "early.h")
    (result,) = hipship_json(*command, *setup)["results"]
    assert (
        result["status"] == "pass"
        and "-DLEVEL=2 -funsigned-char" in result["flags"]
        and "clang" in result["compiler"]
    )
    (tmp_path / "early.h").write_text("\n")
    assert hipship(*command, *setup).returncode == 1


def test_c_headers(tmp_path):
    tree = write_tree(tmp_path / "include", {"c.h": "int f(int *restrict new);\n"})
    assert statuses(tree, standards=("c11",)) == {"c.h": "pass"}
    assert statuses(tree, **HOST) != {"c.h": "pass"}


@pytest.mark.parametrize("setup", [CompileSetup(defines=("-o x",)), CompileSetup(flags=("-include", "x.h"))])
def test_a_bad_setup_is_named(tmp_path, setup):
    with pytest.raises(InputError, match=r"-o x|-include"):
        statuses(write_tree(tmp_path / "include", {"a.h": ""}), setup=setup)


def compile_audit(tmp_path, **options):
    tree = write_tree(tmp_path / "include", {"a.h": "", "b.h": ""})
    report = audit(tree, tree, AuditOptions(depth=Depth.COMPILE, **options))
    return report, {check.reason for check in report.checks if check.is_gap}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'error: no licence' >&2; exit 1", "no licence"),
        (f'{shutil.which("g++")} "$@"; exit 0', "accepts a file"),
    ],
)
def test_a_broken_toolchain_is_one_error(tmp_path, script, cause):
    fake = tmp_path / "cc"
    fake.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo fake 1.0 && exit\n{script}\n')
    fake.chmod(0o755)
    report, (reason,) = compile_audit(tmp_path, compiler=str(fake))
    assert (report.verdict, report.findings) == ("incomplete", ())
    assert cause in reason


def test_without_bubblewrap_the_command_goes_on_and_the_service_does_not(tmp_path, monkeypatch):
    for module in (compiler, running):
        monkeypatch.setattr(module, "sandbox_problem", lambda: "bubblewrap is not installed")
    said = []
    assert compile_audit(tmp_path, on_progress=said.append, **HOST)[0].verdict == "pass"
    assert any("without a sandbox" in line for line in said)
    report, (reason,) = compile_audit(tmp_path, require_sandbox=True, **HOST)
    assert report.verdict == "incomplete" and "allow_unsandboxed" in reason
