"""Each folder of tests/cases holds an old and a new tree, and in case.toml what their audit must say."""

import tomllib
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from hipship import AuditOptions, Depth, Report, audit
from hipship.findings.finding import as_details
from hipship.report.kinds import KINDS
from hipship.report.schema import report_schema

CASES = sorted(path.parent for path in (Path(__file__).parent.parent / "cases").glob("*/case.toml"))


def holds(actual, expected):
    """Whether `actual` has all that `expected` states. A stated text need only be part of the actual one."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            holds(actual.get(key), value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return expected in (actual or "") if isinstance(expected, str) else actual == expected


@cache
def validator():
    return Draft202012Validator(report_schema())


def assert_typed(report):
    """Each kind's classes of evidence hold all of its details, and the schema agrees."""
    for finding in report.findings:
        assert as_details(KINDS[finding.kind].evidence_of(finding)) == finding.details
    validator().validate(report.to_json())


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder):
    case = tomllib.loads((folder / "case.toml").read_text())
    report = audit(folder / "old", folder / "new", AuditOptions(depth=Depth(case.get("depth", "static"))))
    lines = {f"{f.severity} {f.kind} {f.subject}": f for f in report.findings}
    # Every break and warning must be listed. An info is checked only where the case lists it.
    assert sorted(
        line for line in lines if not line.startswith("info") or line in case["findings"]
    ) == sorted(case["findings"])
    for line, expected in case.get("about", {}).items():
        assert holds(lines[line].to_json(), expected), lines[line]
    assert report.verdict == case["verdict"]
    assert_typed(report)
    assert Report.from_json(report.to_json()).to_json() == report.to_json()


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_a_release_does_not_break_itself(folder):
    assert [f for f in audit(folder / "old", folder / "old").findings if f.severity != "info"] == []
