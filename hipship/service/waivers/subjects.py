"""A waiver may name its finding by an id, which tells a reader nothing. This finds the subject."""

import re
from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.service import builds
from hipship.service.audits import list_audits
from hipship.service.audits.reports import find_catalogue, find_report
from hipship.store.tables import Audit, Status, Waiver

_ID = re.compile(r"[0-9a-f]{12}")
_MAX_REPORTS = 3  # For one page: each may be megabytes. Older waivers show their id alone.


def find_subjects(session: Session, waivers: Sequence[Waiver], gate: Audit | None = None) -> dict[str, str]:
    """Each id's subject, from `gate`, or else from the newest gate against each waiver's baseline."""
    by_id = [waiver for waiver in waivers if _ID.fullmatch(waiver.finding)]
    subjects = {}
    for baseline_id in list(dict.fromkeys(waiver.baseline_id for waiver in by_id))[:_MAX_REPORTS]:
        if catalogue := find_catalogue(session, gate or _newest_gate(session, baseline_id)):
            found = (catalogue.by_id.get(waiver.finding) for waiver in by_id)
            subjects.update({finding.id: finding.subject for finding in found if finding})
    return subjects


def _newest_gate(session: Session, baseline_id: int) -> Audit | None:
    audits = list_audits(session, build=builds.get_build(session, baseline_id), limit=10)
    return next((a for a in audits if a.gates and a.old_id == baseline_id and a.verdict), None)


def describe_waiver(session: Session, waiver: Waiver) -> str:
    """A finding's id means nothing in a log, so its subject is taken from the baseline's latest audit."""
    audits = select(Audit).where(
        Audit.old_id == waiver.baseline_id,
        Audit.project_id == waiver.project_id,
        Audit.status == Status.SUCCEEDED,
    )
    report = find_report(session, session.exec(audits.order_by(col(Audit.id).desc()).limit(1)).first())
    subjects = (
        [finding.subject for finding in report.findings if finding.id == waiver.finding] if report else []
    )
    return f"{subjects[0]} ({waiver.finding})" if subjects else waiver.finding
