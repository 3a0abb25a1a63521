"""Which audits each waiver matches, and what its finding is called.

A waiver belongs to a baseline, so one report cannot tell whether it is needed. Reports are too large to read
for a list, so this is stored as each is judged.
"""

import re
from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.findings import Report
from hipship.gate.patterns import Selector
from hipship.gate.waivers import waivable_selector
from hipship.service.audits.reports import get_catalogue
from hipship.store.escaping import storable
from hipship.store.tables import Audit, Build, Status, Waiver, WaiverMatch

_FINDING_ID = re.compile(r"[0-9a-f]{12}")


def is_frozen(audit: Audit) -> bool:
    """The verdicts that a build was released on never change."""
    return (audit.gates or audit.gate_id is not None) and audit.new.released_at is not None


def list_audits_against(session: Session, baseline: Build) -> Sequence[Audit]:
    """Those with a report, to which the baseline's waivers apply. None applies in another project."""
    query = select(Audit).where(Audit.old_id == baseline.id, Audit.status == Status.SUCCEEDED)
    audits = session.exec(query.order_by(col(Audit.id)))
    return [audit for audit in audits if audit.project_id == baseline.project_id]


def note_match(
    session: Session, waiver: Waiver, audit: Audit, report: Report, waivable: Selector
) -> set[str]:
    """Returns the ids of the breaks and warnings that it matches. `waivable` is the report's."""
    if waiver.subject is None and _FINDING_ID.fullmatch(waiver.finding):
        named = (storable(finding.subject) for finding in report.findings if finding.id == waiver.finding)
        waiver.subject = next(named, None)
    released_at = audit.new.released_at if is_frozen(audit) else None
    if released_at and released_at < waiver.created_at:
        return set()
    matched = {finding.id for finding in waivable.select(waiver.finding)}
    if matched:
        session.merge(WaiverMatch(waiver_id=waiver.id, audit_id=audit.id))
    return matched


def note_stored_matches(session: Session, waiver: Waiver) -> set[str]:
    """The same for every audit that its baseline has had."""
    matched: set[str] = set()
    for audit in list_audits_against(session, session.get_one(Build, waiver.baseline_id)):
        report = get_catalogue(session, audit).report
        matched |= note_match(session, waiver, audit, report, waivable_selector(report.findings))
    return matched


def has_matched(session: Session, waiver: Waiver) -> bool:
    query = select(WaiverMatch.audit_id).where(WaiverMatch.waiver_id == waiver.id)
    return session.exec(query.limit(1)).first() is not None


def describe_waiver(waiver: Waiver) -> str:
    """What it waives. A finding's id tells a reader nothing."""
    if waiver.subject:
        return f"{waiver.subject} ({waiver.finding})"
    if _FINDING_ID.fullmatch(waiver.finding):
        return f"a finding that no audit has shown ({waiver.finding})"
    return waiver.finding
