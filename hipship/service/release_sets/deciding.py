"""What a worker records as it audits a set, and the one transaction that releases all of it or none."""

from dataclasses import asdict

from sqlalchemy import delete
from sqlmodel import Session, col, select

from hipship.findings import Report
from hipship.service import events
from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.release_sets import get_set
from hipship.service.release_sets.breaks import find_breaks, why_refused
from hipship.service.release_sets.composition import compose
from hipship.service.release_sets.requesting import get_members
from hipship.service.releases import mark_released
from hipship.service.repositories.signed_rpms import SignedCopy
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.escaping import storable, storable_json
from hipship.store.set_tables import PendingSignature, ReleaseSet, SetReport, SetState
from hipship.store.tables import Action, Build, now


def start_set(store: Store, set_id: int) -> ReleaseSet | None:
    """None if an earlier attempt has decided it."""
    with store.write() as session:
        release_set = get_set(session, set_id)
        if release_set.state.finished:
            return None
        release_set.state = SetState.AUDITING
    return release_set


def report_set_progress(store: Store, set_id: int, progress: str) -> None:
    with store.write() as session:
        release_set = get_set(session, set_id)
        if not release_set.state.finished:
            release_set.progress = storable(progress)


def decide_set(store: Store, set_id: int, report: Report) -> None:
    """The first attempt to finish wins."""
    with store.write() as session:
        queue_ready_audits(store, session)  # A waiver may have expired meanwhile.
        release_set = get_set(session, set_id)
        if release_set.state.finished:
            return
        breaks = find_breaks(session, release_set, report)
        release_set.breaks = [storable_json(asdict(each)) for each in breaks]
        session.add(SetReport(set_id=set_id, document=storable_json(report.to_json())))
        try:
            members = _unchanged_members(session, release_set)
        except ConflictError as error:
            _end(session, release_set, str(error))
            return
        if not (reason := why_refused(breaks, report)):
            _release(session, release_set, members)
        _end(session, release_set, reason)


def refuse_set(store: Store, set_id: int, error: str) -> None:
    """For a set whose audit has ended without a report."""
    with store.write() as session:
        release_set = get_set(session, set_id)
        if not release_set.state.finished:
            _end(session, release_set, f"It could not be audited: {error}")


def _unchanged_members(session: Session, release_set: ReleaseSet) -> list[Build]:
    """What the request checked may have changed during the audit."""
    seen = {each.build_id: each.fingerprint for each in release_set.libraries if not each.carried}
    members = get_members(session, seen)
    present = compose(session, members, release_set.line, release_set.dropped)
    audited = {(each.build_id, each.old_id) for each in release_set.libraries}
    if {(new.id, old.id if old else None) for new, old in present} != audited:
        raise ConflictError("Another release came between the request and the end of its audit. Ask again.")
    return members


def _release(session: Session, release_set: ReleaseSet, members: list[Build]) -> None:
    pending = session.exec(select(PendingSignature).where(PendingSignature.set_id == release_set.id))
    copies = {
        each.artifact_id: SignedCopy(**each.model_dump(exclude={"set_id", "artifact_id"})) for each in pending
    }
    for build in members:
        if not build.released_at:
            summary = f"Released {build.label}, in release set {release_set.id}"
            mark_released(session, build, release_set.requested_by, copies, summary)


def _end(session: Session, release_set: ReleaseSet, reason: str | None) -> None:
    release_set.finished_at, release_set.progress = now(), None
    session.execute(delete(PendingSignature).where(col(PendingSignature.set_id) == release_set.id))
    name = f"{release_set.label} (set {release_set.id})"
    if reason:
        release_set.state, release_set.reason = SetState.REFUSED, storable(reason)
        events.record(session, events.SERVICE, Action.SET_REFUSED, None, f"Refused {name}. {reason}")
    else:
        release_set.state = SetState.RELEASED
        events.record(session, release_set.requested_by, Action.SET_RELEASED, None, f"Released {name}")
