"""What was not read is not passed, unless the compiler read it."""

import pytest

from hipship import AuditOptions, Depth, audit
from hipship.options import CompileSetup

OLD = "#include <other/declare.h>\nDECLARE_GETTER(size)\nDECLARE_GETTER(rank)\n"


def audited(tmp_path, new, depth="static", header="lib/api.hpp", with_dependency=True):
    files = {
        f"old/include/{header}": OLD,
        f"new/include/{header}": new,
        "other/include/other/declare.h": "#define DECLARE_GETTER(name) int get_##name();\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    setup = CompileSetup(dependencies=(tmp_path / "other",) * with_dependency)
    options = AuditOptions(depth=Depth(depth), targets=("host",), setup=setup)
    return audit(tmp_path / "old", tmp_path / "new", options)


def test_a_changed_header_that_was_not_read_leaves_the_audit_incomplete(tmp_path):
    report = audited(tmp_path, OLD.replace("DECLARE_GETTER(rank)\n", ""))
    assert report.verdict == "incomplete"
    assert [check.reason for check in report.checks if check.is_gap] == [
        "lib/api.hpp changed and could not be read fully"
    ]


@pytest.mark.parametrize(
    ("new", "header"),
    [(f"// A comment.\n\n{OLD}", "lib/api.hpp"), (f"{OLD}int more();\n", "lib/detail/api.hpp")],
)
def test_a_comment_or_an_internal_header_hides_no_break(tmp_path, new, header):
    assert audited(tmp_path, new, header=header).verdict == "pass"


def test_the_compiler_shows_what_a_macro_no_longer_declares(tmp_path):
    report = audited(tmp_path, OLD.replace("DECLARE_GETTER(rank)\n", ""), "compile")
    assert [(f.kind, f.subject) for f in report.findings if f.severity == "break"] == [
        ("declaration-removed", "get_rank")
    ]


@pytest.mark.parametrize(("with_dependency", "verdict"), [(True, "pass"), (False, "incomplete")])
def test_a_header_passes_only_if_the_compiler_could_read_it(tmp_path, with_dependency, verdict):
    report = audited(tmp_path, f"{OLD}DECLARE_GETTER(more)\n", "compile", with_dependency=with_dependency)
    assert report.verdict == verdict
