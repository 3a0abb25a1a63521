"""Release sets. This module finds and lists them, newest first; those beside it change them."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.findings import Report
from hipship.service import workers
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.rows import clamp_id
from hipship.store.set_tables import ReleaseSet, SetReport, SetState


def get_set(session: Session, set_id: int) -> ReleaseSet:
    found = session.get(ReleaseSet, set_id) if set_id == clamp_id(set_id) else None
    if found is None:
        raise NotFoundError(f"There is no release set {set_id}.")
    return found


def list_sets(session: Session, *, before: int | None = None, limit: int = 50) -> Sequence[ReleaseSet]:
    query = select(ReleaseSet).where(ReleaseSet.id < clamp_id(before))
    return session.exec(query.order_by(col(ReleaseSet.id).desc()).limit(limit)).all()


def find_last_set(session: Session, line: str) -> ReleaseSet | None:
    query = select(ReleaseSet).where(ReleaseSet.line == line, ReleaseSet.state == SetState.RELEASED)
    return session.exec(query.order_by(col(ReleaseSet.finished_at).desc()).limit(1)).first()


def get_set_report(session: Session, release_set: ReleaseSet) -> Report:
    stored = session.get(SetReport, release_set.id)
    if stored is None:
        raise ConflictError(f"Release set {release_set.id} has no report: it is {release_set.state}.")
    return Report.from_json(stored.document)


def describe_progress(session: Session, release_set: ReleaseSet) -> str | None:
    """What an undecided set is waiting for."""
    if release_set.state is SetState.QUEUED:
        blocked = workers.why_blocked(session, release_set)
        return blocked or "Waiting for a free worker."
    return None if release_set.state.finished else release_set.progress or "Starting."
