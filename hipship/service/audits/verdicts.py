"""Keeps stored verdicts in step with the waivers of their baseline."""

from sqlmodel import Session, col, select

from hipship import options
from hipship.findings import Report, Severity
from hipship.gate.verdict import failing_causes, judge
from hipship.report.view.sections import count_warnings
from hipship.service.audits.gates import renew_gates
from hipship.service.audits.reports import find_report
from hipship.service.builds import get_build
from hipship.service.webhooks.announcements import announcing_verdicts
from hipship.store.escaping import storable_json
from hipship.store.tables import Audit, AuditReport, Status, Waiver, now


def record_verdict(session: Session, audit: Audit, report: Report) -> None:
    """Store the report as the waivers that hold now judge it."""
    query = select(Waiver).where(
        Waiver.baseline_id == audit.old_id,
        Waiver.project_id == audit.new.project_id,
        col(Waiver.revoked_at).is_(None),
    )
    baseline = f"build {audit.old_id}"
    waivers = [
        options.Waiver(row.finding, baseline, row.reason, row.author, row.expires)
        for row in session.exec(query.order_by(col(Waiver.id)))
    ]
    report = judge(report, waivers, [baseline], now().date())
    audit.verdict = report.verdict.value
    audit.breaks = len(failing_causes(report.findings))
    audit.warnings = count_warnings(report.findings)
    audit.documented = any(
        f.severity is Severity.BREAK and f.excuse and f.excuse.kind == "documented" for f in report.findings
    )
    session.merge(AuditReport(audit_id=audit.id, document=storable_json(report.to_json())))


def is_frozen(audit: Audit) -> bool:
    """The verdicts that a build was released on never change."""
    return (audit.gates or audit.gate_id is not None) and audit.new.released_at is not None


def judge_again(session: Session, baseline_id: int) -> None:
    """After a change in a baseline's waivers. The caller then queues the audits that this may add."""
    query = select(Audit).where(Audit.old_id == baseline_id, Audit.status == Status.SUCCEEDED)
    audits = [audit for audit in session.exec(query.order_by(col(Audit.id))).all() if not is_frozen(audit)]
    with announcing_verdicts(session, audits):
        for audit in audits:
            report = find_report(session, audit)
            assert report is not None
            record_verdict(session, audit, report)
        renew_gates(session, get_build(session, baseline_id).project_id)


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
