"""Macros that each expand the one before twice end an audit soon, at every depth."""

import pytest

from hipship import AuditOptions, audit
from hipship.options import Depth
from tests.support.header_pairs import lay_out

DOUBLING = "".join(f"#define M{n} ; M{n - 1} M{n - 1}\n" for n in range(1, 31))


@pytest.mark.slow
@pytest.mark.parametrize("depth", [Depth.STATIC, Depth.COMPILE])
@pytest.mark.parametrize(("first", "use"), [("", "namespace lib { M30 }"), ("int f();", "struct S { M30 };")])
def test_the_header_is_told_as_unreadable(tmp_path, depth, first, use):
    sides = lay_out(tmp_path, "int g();", f"int g();\n#define M0 {first}\n{DOUBLING}{use}")
    report = audit(*sides, AuditOptions(depth=depth))
    gaps = {check.id: check.reason for check in report.checks if check.is_gap}
    assert "header-unreadable" in {finding.kind for finding in report.findings}
    assert "headers-read" in gaps
    assert ("M30" in gaps.get("headers-compile", "")) == (depth is Depth.COMPILE)


@pytest.mark.slow
@pytest.mark.parametrize(("use", "is_refused"), [("M30", True), ("M3", False)])
def test_only_a_use_keeps_an_added_header_from_the_compiler(tmp_path, use, is_refused):
    new = {"api.h": "int g();", "more.h": f"#define M0\n{DOUBLING}{use}"}
    report = audit(*lay_out(tmp_path, "int g();", new), AuditOptions(depth=Depth.COMPILE))
    assert [check.is_gap for check in report.checks if check.id == "headers-compile"] == [is_refused]
