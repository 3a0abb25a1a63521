"""A break that fails a first build fails the next one too."""

from dataclasses import replace

import pytest

from hipship import AuditOptions, Depth, audit
from tests.support.packaging import make_deb, write_tree

# A fault for each check that has something to say of a first build without binaries of a compiler.
FAULTS = {
    "include/k/a.h": '#include "k/gone.h"\n',
    "include/k/link.h": "-> gone.h",
    "lib/libk.so.1": b"\x7fELF\2\1\1",
    "lib/pkgconfig/k.pc": "Cflags: -I/builds/41/include\n",
    "lib/cmake/k/k-config.cmake": (
        "add_library(k::k STATIC IMPORTED)\n"
        'set_target_properties(k::k PROPERTIES IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/../../libk.a")\n'
    ),
}


def build(folder, **packages):
    return [
        make_deb(write_tree(folder / name / "usr", files).parent, folder / f"{name}.deb", name)
        for name, files in packages.items()
    ]


def breaks(report):
    return {finding.id: finding.message for finding in report.findings if finding.fails_gate}


@pytest.mark.parametrize("depth", Depth)
def test_what_failed_the_baseline_fails_again_and_nothing_else_does(tmp_path, depth):
    faulty = build(tmp_path, kk=FAULTS, extra={"include/k/a.h": "int a();\n"})
    options = AuditOptions(depth=depth, compiler="g++")
    first = breaks(audit(None, faulty, options))
    assert len(first) == 1
    assert breaks(audit(faulty, faulty, options)) == {}
    assert breaks(audit(faulty, faulty, replace(options, baseline_failed=True))) == {
        id: f"{message} The baseline had this too, and did not pass." for id, message in first.items()
    }


def test_a_build_that_fixes_the_fault_passes(tmp_path):
    header = {"include/k/a.h": "int a();\n"}
    faulty = build(tmp_path / "old", kk=header, extra={"include/k/a.h": "long a();\n"})
    fixed = build(tmp_path / "new", kk=header, extra=header)
    assert audit(faulty, fixed, AuditOptions(baseline_failed=True)).verdict == "pass"
