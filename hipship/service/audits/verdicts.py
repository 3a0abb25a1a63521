"""Keeps stored verdicts in step with the waivers of their baseline."""

from dataclasses import dataclass, replace

from sqlmodel import Session, col, select

from hipship import options
from hipship.findings import Finding, Report, Severity, Verdict
from hipship.gate.verdict import failing_causes, judge
from hipship.gate.waivers import WAIVER_STALE, waivable_selector
from hipship.report.view.sections import count_warnings
from hipship.service.audits.gates import list_unreviewed, renew_gates
from hipship.service.audits.reports import get_catalogue
from hipship.service.audits.waiver_matches import (
    describe_waiver,
    has_matched,
    is_frozen,
    list_audits_against,
    note_match,
    note_stored_matches,
)
from hipship.service.builds import get_build
from hipship.service.webhooks.announcements import announcing_verdicts
from hipship.store.escaping import storable_json
from hipship.store.tables import Audit, AuditReport, Build, Waiver, now


@dataclass(frozen=True)
class AuditChange:
    """What a change of waivers did to one audit."""

    audit_id: int
    build_id: int
    before: Verdict
    after: Verdict
    findings: list[Finding]  # Those that gained an excuse, or lost their only one.


def record_verdict(session: Session, audit: Audit, report: Report) -> Report:
    """Store the report as the waivers that hold now judge it."""
    query = select(Waiver).where(
        Waiver.baseline_id == audit.old_id,
        Waiver.project_id == audit.new.project_id,
        col(Waiver.revoked_at).is_(None),
    )
    waivers, first_match, waivable = [], False, waivable_selector(report.findings)
    for waiver in session.exec(query.order_by(col(Waiver.id))).all():
        needed = has_matched(session, waiver)
        matched = note_match(session, waiver, audit, report, waivable)
        first_match |= bool(matched) and not needed
        if matched or not needed:  # One that only other audits need is not stale in this one.
            waivers.append(waiver)
    report = _judge(report, waivers, f"build {audit.old_id}")
    audit.verdict = report.verdict.value
    audit.breaks = len(failing_causes(report.findings))
    audit.warnings = count_warnings(report.findings)
    audit.documented = any(
        f.severity is Severity.BREAK and f.excuse and f.excuse.kind == "documented" for f in report.findings
    )
    session.merge(AuditReport(audit_id=audit.id, document=storable_json(report.to_json())))
    if first_match and audit.old:
        _correct_stale_warnings(session, audit.old)
    return report


def _judge(report: Report, waivers: list[Waiver], baseline: str) -> Report:
    terms = [options.Waiver(row.finding, baseline, row.reason, row.author, row.expires) for row in waivers]
    report = judge(report, terms, [baseline], now().date())
    names = {waiver.finding: describe_waiver(waiver) for waiver in waivers if waiver.subject}
    findings = (
        replace(each, subject=names.get(each.subject, each.subject)) if WAIVER_STALE.matches(each) else each
        for each in report.findings
    )
    return replace(report, findings=tuple(findings))


def _list_open_audits(session: Session, baseline: Build) -> list[Audit]:
    return [audit for audit in list_audits_against(session, baseline) if not is_frozen(audit)]


def _correct_stale_warnings(session: Session, baseline: Build) -> None:
    for audit in _list_open_audits(session, baseline):
        report = get_catalogue(session, audit).report
        if WAIVER_STALE.select(report.findings):
            record_verdict(session, audit, report)


def judge_again(session: Session, baseline_id: int) -> list[AuditChange]:
    """After a change in a baseline's waivers. The caller then queues the audits that this may add."""
    baseline, changes = get_build(session, baseline_id), []
    audits = _list_open_audits(session, baseline)
    with announcing_verdicts(session, audits):
        for audit in audits:
            before = get_catalogue(session, audit).report
            after = record_verdict(session, audit, before)
            excused = {finding.id for finding in before.findings if finding.excuse}
            changed = [each for each in after.findings if bool(each.excuse) != (each.id in excused)]
            if changed:
                changes.append(AuditChange(audit.id, audit.new_id, before.verdict, after.verdict, changed))
        renew_gates(session, baseline.project_id)
    return changes


def review_migrated_waivers(session: Session) -> None:
    """A migration cannot work out their subjects and matches, which depend on rules that change."""
    for project in list_unreviewed(session):
        waivers = session.exec(select(Waiver).where(Waiver.project_id == project.id)).all()
        for waiver in waivers:
            note_stored_matches(session, waiver)
        for baseline_id in sorted({waiver.baseline_id for waiver in waivers}):
            _correct_stale_warnings(session, get_build(session, baseline_id))


def due_waivers(session: Session) -> list[Waiver]:
    """Those that have expired, and that stored verdicts still count on."""
    query = select(Waiver).where(
        col(Waiver.expires) < now().date(), ~col(Waiver.lapsed), col(Waiver.revoked_at).is_(None)
    )
    return list(session.exec(query))


def lapse_waivers(session: Session) -> None:
    for waiver in due_waivers(session):
        waiver.lapsed = True
        judge_again(session, waiver.baseline_id)
