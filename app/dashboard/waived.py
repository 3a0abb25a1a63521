"""A waiver may name its finding by an id, which tells a reader nothing. This finds the subject."""

import re
from collections.abc import Sequence

from sqlmodel import Session

from hipship.store import queries
from hipship.store.reports import find_catalogue
from hipship.store.tables import Audit, Waiver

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
    audits = queries.list_audits(session, build=queries.get_build(session, baseline_id), limit=10)
    return next((a for a in audits if a.gates and a.old_id == baseline_id and a.verdict), None)
