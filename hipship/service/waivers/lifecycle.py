"""Grants and revokes waivers. Each change and the verdicts that follow from it commit together."""

from datetime import date

from hipship.errors import InputError
from hipship.gate.waivers import select
from hipship.service import events
from hipship.service.audits import get_audit
from hipship.service.audits.reports import find_catalogue
from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.audits.verdicts import judge_again
from hipship.service.builds import get_build
from hipship.service.idempotency import IdempotencyKey, recall, remember
from hipship.service.names import check_text
from hipship.service.projects import get_project
from hipship.service.waivers import get_waiver
from hipship.service.waivers.subjects import describe_waiver
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Action, Status, Waiver, now


def create_waiver(
    store: Store,
    project_name: str,
    *,
    finding: str,
    baseline_id: int,
    reason: str,
    author: str,
    expires: date | None = None,
    idempotency: IdempotencyKey | None = None,
) -> Waiver:
    """It need not match any finding yet: it may be meant for a build that is still to come."""
    check_text("finding", finding, longest=1000)
    check_text("reason", reason, longest=1000)
    with store.write() as session:
        project = get_project(session, project_name)
        if earlier := recall(session, idempotency):
            return get_waiver(session, project, earlier)
        if expires and expires < now().date():  # Only now: a repeated request may come a day later.
            raise InputError(f"The expiry {expires} is in the past.")
        baseline = get_build(session, baseline_id)
        if baseline.project_id != project.id:
            raise NotFoundError(f"The project {project.name!r} has no build {baseline.id}.")
        if baseline.status is not Status.SUCCEEDED:
            raise ConflictError(f"Build {baseline.id} has no packages, so it is no baseline.")
        waiver = Waiver(
            project_id=project.id,
            baseline_id=baseline.id,
            finding=finding.strip(),
            reason=reason,
            author=author,
            expires=expires,
        )
        session.add(waiver)
        judge_again(session, baseline.id)
        queue_ready_audits(store, session)
        remember(session, idempotency, waiver.id)
        summary = f"Waived {describe_waiver(session, waiver)} against {baseline.label}: {reason}"
        events.record(session, author, Action.WAIVER_CREATED, baseline, summary)
    return waiver


def waive_findings(
    store: Store,
    audit_id: int,
    *,
    finding: str,
    reason: str,
    author: str,
    expires: date | None = None,
    idempotency: IdempotencyKey | None = None,
) -> Waiver:
    """A waiver against an audit's baseline, which must match a finding if the audit has its report."""
    with store.read() as session:
        audit = get_audit(session, audit_id)
        project, catalogue = audit.new.project, find_catalogue(session, audit)
    if audit.old_id is None:
        raise ConflictError("A waiver holds against one baseline, and this audit has none.")
    if catalogue and not select(finding, catalogue.report.findings):
        raise InputError("No finding of this audit has that id or fits that pattern.")
    return create_waiver(
        store,
        project.name,
        finding=finding,
        baseline_id=audit.old_id,
        reason=reason,
        author=author,
        expires=expires,
        idempotency=idempotency,
    )


def revoke_waiver(store: Store, project_name: str, waiver_id: int, *, by: str) -> Waiver:
    """The row stays, as the record of who allowed what."""
    with store.write() as session:
        waiver = get_waiver(session, get_project(session, project_name), waiver_id)
        if waiver.revoked_at is None:
            waiver.revoked_at, waiver.revoked_by = now(), by
            baseline = get_build(session, waiver.baseline_id)
            summary = f"Revoked the waiver of {describe_waiver(session, waiver)} against {baseline.label}"
            events.record(session, by, Action.WAIVER_REVOKED, baseline, summary)
            judge_again(session, waiver.baseline_id)
            queue_ready_audits(store, session)
    return waiver
