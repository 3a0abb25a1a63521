"""The release type and the changelog that would make a build pass."""

from dataclasses import replace

from sqlmodel import Session

from hipship.changelog.draft import draft_changelog
from hipship.findings import Report, Verdict
from hipship.options import Release
from hipship.registry import KINDS
from hipship.service.audits.gates import list_companions
from hipship.service.audits.reports import find_catalogue
from hipship.service.builds.statements import read_changelog
from hipship.store.tables import Build


def suggest_statement(session: Session, build: Build) -> dict[str, str]:
    """One changelog serves the gate and the audits beside it, so the draft has the breaks of them all."""
    assert build.gate is not None
    audits = build.gate, *list_companions(session, build.gate).values()
    reports = [found.report for audit in audits if (found := find_catalogue(session, audit))]
    own, draft, release = read_changelog(session, build), _draft(reports), reports[0].release
    if all(report.verdict is not Verdict.FAIL for report in reports):
        return {"release": release, "changelog": own or draft}
    # Above its authors' words, which sending the form would otherwise discard.
    changelog = own if draft.strip() in own else f"{draft}\n{own}".strip()
    return {"release": Release.MINOR if release is Release.PATCH else release, "changelog": changelog}


def _draft(reports: list[Report]) -> str:
    if len(reports) == 1:
        return reports[0].changelog
    findings = {each.id: each for report in reversed(reports) for each in report.findings}
    compared = next(report for report in reports if report.old)  # A line's fresh start has no baseline.
    return draft_changelog(replace(compared, findings=tuple(findings.values())), KINDS)
