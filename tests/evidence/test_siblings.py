import subprocess

import pytest

from hipship import audit
from hipship.consumers.siblings import Siblings
from hipship.evidence.siblings import SIBLING_BROKEN, SiblingUse
from hipship.options import AuditOptions, Changelog, Release
from hipship.packages import Package
from hipship.packages.inventory import merge
from tests.support.linking import compile_to, loads
from tests.support.packaging import make_deb, write_tree

KEPT = "#pragma once\nnamespace core { inline int kept(int) { return 0; } }\n"
GONE = KEPT + "namespace core { inline int gone(int) { return 1; } }\n"
USER = (
    "#include <core/core.h>\nnamespace tensor {\ntemplate <class T> int sum(T t) { return core::%s(t); }\n}\n"
)


def trees(folder, **packages):
    return [
        write_tree(folder / name, {f"include/{name}/{path}": text for path, text in files.items()})
        for name, files in packages.items()
    ]


def uses(report):
    return [each.expect(SiblingUse) for each in SIBLING_BROKEN.select(report.findings)]


def compiles(header, packages):
    flags = [f"-I{package}/include" for package in packages]
    command = ["c++", "-fsyntax-only", "-x", "c++", *flags, "-"]
    return not subprocess.run(
        command, input=f"#include <{header}>\n".encode(), capture_output=True
    ).returncode


def test_a_template_that_names_a_removed_function_is_broken_whatever_the_changelog_says(tmp_path):
    old = trees(tmp_path / "old", core={"core.h": GONE}, tensor={"sum.h": USER % "gone"})
    new = trees(tmp_path / "new", core={"core.h": KEPT}, tensor={"sum.h": USER % "gone"})
    assert compiles("tensor/sum.h", old) and not compiles("tensor/sum.h", new)
    changelog = Changelog("it", "## Unreleased\n### Removed\n- `core::gone`\n- `tensor/sum.h`\n")
    report = audit(old, new, AuditOptions(changelog=changelog, release=Release.MINOR))
    assert uses(report) == [SiblingUse("core", "tensor", "tensor/sum.h", "core::gone", 3)]
    (finding,) = [each for each in report.findings if each.fails_gate]
    (cause,) = [each for each in report.findings if each.id == finding.caused_by]
    assert (cause.subject, cause.excuse.kind, report.verdict) == ("core::gone", "documented", "fail")


def test_a_sibling_that_followed_is_not_broken(tmp_path):
    old = trees(tmp_path / "old", core={"core.h": GONE}, tensor={"sum.h": USER % "gone"})
    new = trees(tmp_path / "new", core={"core.h": KEPT}, tensor={"sum.h": USER % "kept"})
    assert compiles("tensor/sum.h", new) and uses(audit(old, new)) == []


def test_a_header_that_is_nested_too_deeply_is_a_gap_and_its_neighbours_are_checked(tmp_path):
    deep = "#include <core/core.h>\ninline void f() " + "{" * 2000 + "core::gone(1);" + "}" * 2000
    changelog = Changelog("it", "## Unreleased\n### Removed\n- `core::gone`\n")

    def audited(folder, tensor):
        old = trees(folder / "old", core={"core.h": GONE}, tensor=tensor)
        new = trees(folder / "new", core={"core.h": KEPT}, tensor=tensor)
        return audit(old, new, AuditOptions(changelog=changelog, release=Release.MINOR))

    report = audited(tmp_path / "alone", {"deep.h": deep})
    (gap,) = [check for check in report.checks if check.is_gap]
    assert (report.verdict, gap.id) == ("incomplete", "siblings") and "tensor/deep.h" in gap.reason
    report = audited(tmp_path / "beside", {"deep.h": deep, "sum.h": USER % "gone"})
    assert [use.broken_file for use in uses(report)] == ["tensor/sum.h"]


def test_an_internal_header_counts_and_one_that_was_never_there_does_not(tmp_path):
    tensor = {"a.h": "#include <core/detail/x.h>\n", "b.h": "#include <core/never.h>\n"}
    old = trees(tmp_path / "old", core={"core.h": KEPT, "detail/x.h": "int x();\n"}, tensor=tensor)
    new = trees(tmp_path / "new", core={"core.h": KEPT}, tensor=tensor)
    # Folders that are named for their release, and not for their library.
    new = [tree.rename(tree.with_name(name)) for tree, name in zip(new, ("first", "second"), strict=True)]
    assert uses(audit(old, new)) == [SiblingUse("first", "second", "tensor/a.h", "core/detail/x.h", 1)]


def test_an_internal_name_that_an_include_no_longer_brings_is_lost_and_a_namesake_is_not(tmp_path):
    part = "namespace core { namespace detail { struct Part {}; } }\n"
    pair = "namespace core { namespace detail { struct Pair {}; } }\n"
    tensor = {
        "a.h": "#include <core/core.h>\nusing Own = core::detail::Part;\n",
        "b.h": "#include <core/core.h>\nnamespace tensor { struct Pair; }\nusing tensor::Pair;\nPair* pair();\n",
    }
    core = {"core.h": '#include "detail/part.h"\n' + pair + KEPT, "detail/part.h": part}
    old = trees(tmp_path / "old", core=core, tensor=tensor)
    new = trees(tmp_path / "new", core=core | {"core.h": KEPT}, tensor=tensor)
    assert compiles("tensor/a.h", old) and compiles("tensor/b.h", new) and not compiles("tensor/a.h", new)
    assert uses(audit(old, new)) == [SiblingUse("core", "tensor", "tensor/a.h", "core::detail::Part", 2)]


@pytest.mark.parametrize(
    ("soname", "user", "used"),
    [
        ("libcore.so.1", "tensor", ["core::gone(int)"]),
        ("libcore.so.2", "tensor", ["core::gone(int)", "libcore.so.1"]),
        ("libcore.so.1", "core-tests", []),
    ],
)
def test_a_binary_that_needs_what_another_package_removed(tmp_path, soname, user, used):
    kept, gone = (f"namespace core {{ int {name}(int) {{ return 0; }} }}\n" for name in ("kept", "gone"))
    library = compile_to(tmp_path / "old/usr/lib/libcore.so.1", kept + gone)
    compile_to(tmp_path / "new/usr/lib" / soname, kept)
    code = "namespace core { int kept(int), gone(int); } int main() { return core::kept(1) + core::gone(1); }"
    program = compile_to(tmp_path / "user/usr/bin/tool", code, library)
    assert loads(program, library.parent) and not loads(program, tmp_path / "new/usr/lib")
    sibling = make_deb(tmp_path / "user", tmp_path / "user.deb", user, "3.0")
    old, new = (make_deb(tmp_path / side, tmp_path / f"{side}.deb", "core") for side in ("old", "new"))
    report = audit([old, sibling], [new, sibling])
    assert sorted(uses(report), key=lambda use: use.used) == [
        SiblingUse("core", user, "bin/tool", each) for each in used
    ]
    assert all(each.caused_by for each in SIBLING_BROKEN.select(report.findings))


@pytest.mark.parametrize(
    ("names", "libraries"),
    [
        ("rocblas=4 rocblas-devel=4 librocblas4=4 librocblas4-tests=4 rocblas-devel6.4.3=4", [0] * 5),
        ("composablekernel-dev=1 composablekernel-ckprofiler=1", [0, 0]),
        ("blas_dev_generic= blas_lib_gfx94X= fft_lib_gfx94X=", [0, 0, 2]),
        ("ck-kernels=1 ck-tensor=1 ck-kernels-devel=1", [0, 1, 0]),
        ("hipblas=2 hipblas-common-dev=1 rocm-device-libs=1 rocm-core=1", [0, 1, 2, 3]),
    ],
)
def test_which_packages_are_one_library(names, libraries):
    packages = [Package(*each.split("="), "rpm", each, []) for each in names.split()]
    release = merge("set", packages)
    assert Siblings(release, release).libraries == libraries
