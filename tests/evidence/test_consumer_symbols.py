import subprocess

import pytest

from hipship import audit
from hipship.options import AuditOptions
from tests.support.linking import compile_to, loads
from tests.support.packaging import make_tar, write_tree

KEPT = "int kept() { return 0; }\n"
GONE = "namespace lib { int gone(int) { return 0; } }\n"
CALLS_GONE = "namespace lib { int gone(int); } int main() { return lib::gone(1); }"
CALLS_KEPT = "int kept(); int main() { return kept(); }"


def audit_with_user(folder):
    package = make_tar(folder / "user", folder / "user-1.0.tar")
    report = audit(folder / "old", folder / "new", AuditOptions(consumers=(package,)))
    (result,) = [each for each in report.consumers if each.checked_by == "symbols"]
    return report, result


def causes(report, file):
    kinds = {each.id: each.kind for each in report.findings}
    return [kinds[id] for id in file.causes]


def library(folder, code, name="liba.so.1", versions=None):
    flags = [f"-Wl,--version-script={write_tree(folder, {'map': versions})}/map"] if versions else []
    return compile_to(folder / "lib" / name, code, *flags)


@pytest.mark.parametrize(
    ("old", "new", "code", "symbols", "kinds"),
    [
        ([KEPT + GONE], [KEPT], CALLS_GONE, ["lib::gone(int)"], ["symbol-removed"]),
        ([KEPT + GONE], [KEPT], CALLS_KEPT, None, None),
        ([KEPT], [KEPT, "liba.so.2"], CALLS_KEPT, [], ["soname-changed"]),
        (
            [KEPT, "liba.so.1", "V1 { global: *; };"],
            [KEPT, "liba.so.1", "V2 { global: *; };"],
            CALLS_KEPT,
            ["kept()@V1"],
            ["symbol-removed"],
        ),
        ([KEPT], [KEPT, "liba.so.1", "V1 { global: *; };"], CALLS_KEPT, None, None),
        (
            [KEPT + "int level;"],
            [KEPT],
            "extern int level; int main() { return level; }",
            ["level"],
            ["symbol-removed"],
        ),
        # Nothing in the release shows that a program leaves this instantiation to the library.
        (
            [KEPT + "template <class T> int zero() { return 0; } template int zero<int>();"],
            [KEPT],
            "template <class T> int zero(); int main() { return zero<int>(); }",
            ["int zero<int>()"],
            ["symbol-removed"],
        ),
    ],
)
def test_a_program_is_broken_exactly_when_the_loader_refuses_it(tmp_path, old, new, code, symbols, kinds):
    before, after = library(tmp_path / "old", *old), library(tmp_path / "new", *new)
    program = compile_to(tmp_path / "user/bin/tool", code, before)
    assert loads(program, before.parent) and loads(program, after.parent) == (symbols is None)
    report, result = audit_with_user(tmp_path)
    found = [(file.path, file.state, file.symbols, causes(report, file)) for file in result.files]
    assert found == ([] if symbols is None else [("bin/tool", "broken", symbols, kinds)])
    assert result.total == 1 and (symbols is None or report.verdict == "fail")


def test_a_symbol_that_moved_to_a_library_which_is_loaded_is_not_lost(tmp_path):
    before = library(tmp_path / "old", KEPT + GONE)
    other = library(tmp_path / "new", GONE, "libb.so.1")
    compile_to(other.with_name("liba.so.1"), KEPT, "-Wl,--no-as-needed", other)
    program = compile_to(tmp_path / "user/bin/tool", CALLS_GONE, before)
    assert loads(program, other.parent) and audit_with_user(tmp_path)[1].files == []


@pytest.mark.parametrize("name", ["liba.a", "liba.so.1"])
def test_an_archive_is_broken_exactly_when_the_linker_refuses_it(tmp_path, name):
    before, after = library(tmp_path / "old", KEPT + GONE, name), library(tmp_path / "new", KEPT, name)
    archives = {
        path: compile_to(tmp_path / "user" / path, code.replace("main", entry))
        for path, code, entry in (("lib/libgone.a", CALLS_GONE, "one"), ("lib/libkept.a", CALLS_KEPT, "two"))
    }

    def links(archive, against):
        whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
        command = ["c++", "-shared", "-Wl,--no-undefined", *whole, against, "-o", tmp_path / "linked"]
        return not subprocess.run(command, capture_output=True).returncode

    refused = [path for path, one in archives.items() if links(one, before) and not links(one, after)]
    report, result = audit_with_user(tmp_path)
    assert [file.path for file in result.files] == refused == ["lib/libgone.a"]
    assert (result.files[0].symbols, causes(report, result.files[0])) == (
        ["lib::gone(int)"],
        ["symbol-removed"],
    )


def test_a_binary_that_cannot_be_read_is_not_passed(tmp_path):
    before = library(tmp_path / "old", KEPT)
    library(tmp_path / "new", KEPT)
    write_tree(tmp_path / "user", {"lib/libuser.so.1": before.read_bytes()[:200]})
    report, result = audit_with_user(tmp_path)
    assert ([file.state for file in result.files], report.verdict) == (["not-checked"], "incomplete")
