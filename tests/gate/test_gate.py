from dataclasses import replace
from datetime import date

import pytest

from hipship import AuditOptions, audit
from hipship.errors import InputError
from hipship.findings import CheckResult, CheckStatus, Excuse, Finding, Report, Severity, Side, Verdict
from hipship.gate.release_type import infer_release
from hipship.gate.verdict import judge
from hipship.gate.waivers import parse_waivers
from hipship.options import Changelog, Depth, Release, Waiver
from hipship.packages.versions import parse_version

TODAY = date(2027, 3, 31)
HEADER = Finding("header-removed", Severity.BREAK, "lib/a.h", "")
FINDINGS = (
    HEADER,
    Finding("declaration-removed", Severity.BREAK, "lib::f", "", caused_by=HEADER.id),
    Finding("declaration-changed", Severity.BREAK, "lib::V::operator[]", "", id="one"),
    Finding("declaration-changed", Severity.BREAK, "lib::V::operator[]", "", id="two"),
    Finding(
        "declaration-removed", Severity.BREAK, "lib::g", "", excuse=Excuse("refuted", "It still resolves.")
    ),
)
SIDE = Side("tree", [], "/usr", [], 0, 0)
REPORT = Report(
    verdict=Verdict.INCOMPLETE,
    reason="",
    depth=Depth.STATIC,
    old=SIDE,
    new=SIDE,
    checks=(),
    findings=FINDINGS,
)


def waive(*patterns, report=REPORT, baseline="1.0", expires=None):
    return judge(report, [Waiver(p, baseline, "why", "me", expires) for p in patterns], ["1.0"], TODAY)


def kinds(report):
    return [finding.excuse and finding.excuse.kind for finding in report.findings]


def test_the_reason_counts_causes():
    assert waive().reason.startswith("1 removed header and 1 changed declaration break ")
    assert waive("lib/*").reason.startswith("1 changed declaration breaks ")


@pytest.mark.parametrize("pattern", [HEADER.id, "lib/a.h", "lib/*.h", "header-removed:*"])
def test_a_waived_cause_takes_its_consequences_with_it(pattern):
    assert kinds(waive(pattern)) == ["waived", "waived", None, None, "refuted"]


def test_judging_again_starts_afresh():
    passed = waive("lib/a.h", "lib::V::operator[]", "lib::g", "typo", expires=TODAY)
    assert (passed.verdict, passed.reason) == ("pass", "Every break is excused (2 waived, 1 refuted).")
    assert waive(report=passed) == waive()


def test_no_waiver_passes_what_was_not_checked():
    report = replace(REPORT, checks=(CheckResult("headers-compile", CheckStatus.ERROR, "no compiler"),))
    assert waive("*", report=report).verdict == "incomplete"


@pytest.mark.parametrize(
    ("pattern", "more", "why"),
    [
        ("*", {"expires": date(2027, 3, 30)}, "expired"),
        ("*", {"baseline": "0.9"}, "other-baseline"),
        ("a.h", {}, "unmatched"),
    ],
)
def test_a_stale_waiver_is_reported_and_excuses_nothing(pattern, more, why):
    *rest, stale = waive(pattern, **more).findings
    assert (tuple(rest), stale.kind, stale.details["why"], stale.fails_gate) == (
        FINDINGS,
        "waiver-stale",
        why,
        False,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reason": " "}, "has no reason"),
        ({"baseline": 6.1}, "baseline in quotes"),
        ({"expiry": "2027-01-01"}, "did you mean 'expires'"),
        ({"expires": "01/02/2027"}, "not a date"),
    ],
)
def test_a_bad_waiver_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        parse_waivers([{"finding": "a.h", "baseline": "1.0", "reason": "why", "author": "me"} | change])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("", "patch"),
        ("6.2.0>6.2.1", "patch"),
        ("6.1.2>6.2.0 1.1.0>1.1.0", "minor"),
        ("1.1.0.60403-1>1.1.0.70000-1", "major"),
        ("6.1.2>6.2.0 3.1.0>3.1.1", "patch"),
        ("7.0.0>6.2.0", "patch"),
    ],
)
def test_the_release_type_is_inferred_only_where_it_is_clear(steps, expected):
    assert infer_release(tuple(map(parse_version, step.split(">"))) for step in steps.split())[0] == expected


def test_an_audit_takes_the_versions_of_the_prefixes_and_the_changelog_of_the_source(tmp_path):
    for name, version, headers in (("old", "6.1.2", "ab"), ("new", "6.2.0", "a")):
        folder = tmp_path / name / f"opt/rocm-{version}/include/lib"
        folder.mkdir(parents=True)
        for header in headers:
            (folder / f"{header}.h").write_text(f"int {header}();\n")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/CHANGELOG.md").write_text("## lib for ROCm 6.2.0\n* Removed b.h\n")

    def verdict(**options):
        return audit(tmp_path / "old", tmp_path / "new", AuditOptions(**options)).verdict

    assert verdict() == verdict(source=tmp_path / "src", release=Release.PATCH) == "fail"
    assert verdict(source=tmp_path / "src") == "pass"
    baselines = ("6.1.2", "rocm-6.1.2", "old", "6.1", "6.2.0")
    verdicts = [verdict(waivers=(Waiver("lib/b.h", name, "why", "me"),)) for name in baselines]
    assert verdicts == ["pass", "pass", "pass", "fail", "fail"]


@pytest.mark.parametrize(
    ("rest", "verdict"),
    [("struct S { int run(); };", "pass"), ("namespace gpu { int run(); }", "fail")],
)
def test_an_own_name_documents_a_declaration_unless_another_has_it(tmp_path, rest, verdict):
    for name, text in (("old", "namespace cpu { int run(); }"), ("new", "")):
        (tmp_path / name / "include").mkdir(parents=True)
        (tmp_path / name / "include/a.h").write_text(f"{text}\n{rest}\n")
    options = AuditOptions(release=Release.MINOR, changelog=Changelog("NEWS", "* Removed `run`"))
    report = audit(tmp_path / "old", tmp_path / "new", options)
    assert (report.verdict, "give them in full: run" in report.notes[-1]) == (verdict, verdict == "fail")
