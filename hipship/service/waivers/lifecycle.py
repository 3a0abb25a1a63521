"""Grants and revokes waivers. Each change and the verdicts that follow from it commit together."""

from dataclasses import dataclass
from datetime import date

from sqlmodel import Session, col, select

from hipship.errors import InputError
from hipship.findings import Report
from hipship.gate.patterns import Selector
from hipship.gate.waivers import waivable_selector
from hipship.report.catalogue import is_waived
from hipship.service import events
from hipship.service.audits import get_audit
from hipship.service.audits.reports import find_catalogue
from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.audits.verdicts import judge_again
from hipship.service.audits.waiver_matches import describe_waiver, note_stored_matches
from hipship.service.builds import get_build
from hipship.service.idempotency import IdempotencyKey, recall, remember
from hipship.service.names import check_text
from hipship.service.projects import get_project
from hipship.service.waivers import get_waiver, has_expired, why_not_waivable
from hipship.service.waivers.reach import Outcome, Reach, check_seen, rehearse
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Action, Audit, Build, Project, Status, Waiver, now
from hipship.text import count


@dataclass(frozen=True)
class Terms:
    finding: str  # An id or a pattern.
    reason: str
    author: str
    expires: date | None = None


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
    with store.write() as session:
        project = get_project(session, project_name)
        if earlier := recall(session, idempotency):
            return get_waiver(session, project, earlier)
        baseline = _get_baseline(session, project, baseline_id)
        outcome = _grant(store, session, baseline, Terms(finding, reason, author, expires))
        remember(session, idempotency, outcome.waiver_id)
        return get_waiver(session, project, outcome.waiver_id)


def preview_waiver(store: Store, project_name: str, baseline_id: int, terms: Terms) -> Reach:
    with store.write() as session:
        project = get_project(session, project_name)
        baseline = _get_baseline(session, project, baseline_id)
        return rehearse(session, project, lambda: _grant(store, session, baseline, terms))


def waive_findings(
    store: Store,
    audit_id: int,
    terms: Terms,
    *,
    seen: str | None = None,
    idempotency: IdempotencyKey | None = None,
) -> None:
    """A waiver against an audit's baseline, which that audit must need. `seen` is a preview's fingerprint."""
    with store.write() as session:
        if not recall(session, idempotency):
            outcome = _grant_on(store, session, get_audit(session, audit_id), terms)
            check_seen(outcome.audits, seen)
            remember(session, idempotency, outcome.waiver_id)


def preview_waiving(store: Store, audit_id: int, terms: Terms) -> Reach:
    with store.write() as session:
        audit = get_audit(session, audit_id)
        return rehearse(session, audit.new.project, lambda: _grant_on(store, session, audit, terms))


def revoke_waiver(
    store: Store, project_name: str, waiver_id: int, *, by: str, seen: str | None = None
) -> Waiver:
    """The row stays, as the record of who allowed what."""
    with store.write() as session:
        waiver = get_waiver(session, get_project(session, project_name), waiver_id)
        if waiver.revoked_at is None:
            check_seen(_revoke(store, session, waiver, by).audits, seen)
    return waiver


def preview_revocation(store: Store, project_name: str, waiver_id: int) -> Reach:
    with store.write() as session:
        project = get_project(session, project_name)
        waiver = get_waiver(session, project, waiver_id)
        return rehearse(session, project, lambda: _revoke(store, session, waiver, events.SERVICE))


def _get_baseline(session: Session, project: Project, baseline_id: int) -> Build:
    baseline = get_build(session, baseline_id)
    if baseline.project_id != project.id:
        raise NotFoundError(f"The project {project.name!r} has no build {baseline.id}.")
    if baseline.status is not Status.SUCCEEDED:
        raise ConflictError(f"Build {baseline.id} has no packages, so it is no baseline.")
    return baseline


def _check_terms(terms: Terms) -> str:
    """Returns the id or pattern as it is stored."""
    check_text("finding", terms.finding, longest=1000)
    check_text("reason", terms.reason, longest=1000)
    if terms.expires and terms.expires < now().date():
        raise InputError(f"The expiry {terms.expires} is in the past.", field="expires")
    return terms.finding.strip()


def _grant(store: Store, session: Session, baseline: Build, terms: Terms) -> Outcome:
    """An id or a pattern has one waiver in force. The same terms give that one, and others replace it."""
    finding = _check_terms(terms)
    twins = _list_twins(session, baseline, finding)
    for twin in twins:
        if (twin.reason, twin.author, twin.expires) == (terms.reason, terms.author, terms.expires):
            return Outcome(twin.id, matched=twin.matched)
    for twin in twins:
        _mark_revoked(session, twin, terms.author, "Replaced")
    waiver = Waiver(project_id=baseline.project_id, baseline_id=baseline.id, **vars(terms))
    waiver.finding = finding
    session.add(waiver)
    session.flush()
    waiver.matched = len(note_stored_matches(session, waiver))
    # By a pattern, "Waived" alone would not tell a thousand breaks from none.
    reached = "" if waiver.subject and waiver.matched else f", matching {count(waiver.matched, 'finding')}"
    summary = f"Waived {describe_waiver(waiver)} against {baseline.label}{reached}: {terms.reason}"
    waiver.created_event_id = events.record(session, terms.author, Action.WAIVER_CREATED, baseline, summary)
    changes = judge_again(session, baseline.id)
    queue_ready_audits(store, session)
    return Outcome(waiver.id, changes, waiver.matched, [twin.id for twin in twins])


def _grant_on(store: Store, session: Session, audit: Audit, terms: Terms) -> Outcome:
    if reason := why_not_waivable(audit):
        raise ConflictError(reason)
    assert audit.old_id is not None
    baseline = _get_baseline(session, audit.new.project, audit.old_id)
    finding = _check_terms(terms)
    twins = _list_twins(session, baseline, finding)
    for twin in twins:
        if (terms.expires or date.max) <= (twin.expires or date.max):
            cure = f" Its last day is {twin.expires}: give a later one to extend it." if twin.expires else ""
            raise ConflictError(f"{twin.author} has already waived that.{cure}", field="finding")
    if not twins and (catalogue := find_catalogue(session, audit)):
        _check_needed(finding, catalogue.report)
    return _grant(store, session, baseline, terms)


def _check_needed(pattern: str, report: Report) -> None:
    matched = waivable_selector(report.findings).select(pattern)
    if not Selector(report.findings).select(pattern):
        raise InputError("No finding of this audit has that id or fits that pattern.", field="finding")
    if not matched:
        raise InputError(
            "That matches no break or warning, and nothing else needs a waiver.", field="finding"
        )
    if all(map(is_waived, matched)):
        what = matched[0].subject if len(matched) == 1 else f"Each of its {len(matched):,} findings"
        raise ConflictError(f"{what} is already waived.", field="finding")


def _list_twins(session: Session, baseline: Build, finding: str) -> list[Waiver]:
    query = select(Waiver).where(Waiver.baseline_id == baseline.id, Waiver.finding == finding)
    found = session.exec(query.where(col(Waiver.revoked_at).is_(None)).order_by(col(Waiver.id)))
    return [waiver for waiver in found if not has_expired(waiver)]


def _revoke(store: Store, session: Session, waiver: Waiver, by: str) -> Outcome:
    _mark_revoked(session, waiver, by, "Revoked")
    changes = judge_again(session, waiver.baseline_id)
    queue_ready_audits(store, session)
    return Outcome(waiver.id, changes)


def _mark_revoked(session: Session, waiver: Waiver, by: str, verb: str) -> None:
    waiver.revoked_at, waiver.revoked_by = now(), by
    baseline = get_build(session, waiver.baseline_id)
    summary = f"{verb} the waiver of {describe_waiver(waiver)} against {baseline.label}"
    waiver.revoked_event_id = events.record(session, by, Action.WAIVER_REVOKED, baseline, summary)
