"""A release manager's decisions: pin a baseline, audit a build again, release it."""

from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.service import events
from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.audits.verdicts import reopen_gates_after
from hipship.service.baselines import moved_baseline, why_baseline_is_lost
from hipship.service.builds import get_build, read_build, why_pruned
from hipship.service.waivers.lifecycle import expire_waivers
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.tables import Action, Audit, Build, Project, Status, now


def release_obstacle(session: Session, build: Build) -> str | None:
    """Why the build cannot be released now. None if it can, or is."""
    if build.released_at:
        return None
    if reason := _lacks_packages(build):
        return reason
    if build.gate is None or not build.gate.status.finished:
        return f"The audit of build {build.id} has not finished."
    if build.gate.verdict != Verdict.PASS:
        return f"Releasing needs a passing gate, and the verdict on build {build.id} is {build.gate.verdict}."
    later = select(Build.id).where(
        Build.project_id == build.project_id,
        Build.line == build.line,
        Build.id > build.id,
        col(Build.released_at).is_not(None),
    )
    if newer := session.exec(later.limit(1)).first():
        return f"Build {newer}, which is later in the line {build.line!r}, has been released."
    if baseline := moved_baseline(session, build):
        remedy = _lacks_packages(baseline) or "Audit it again."
        return f"Build {baseline.id} has become the baseline since build {build.id} was audited. {remedy}"
    return None


def can_audit_again(session: Session, build: Build) -> bool:
    gate = build.gate
    if build.released_at or build.pruned_at or gate is None or not gate.status.finished:
        return False
    if why_baseline_is_lost(session, build):
        return False
    return gate.verdict != Verdict.PASS or moved_baseline(session, build) is not None


def last_released_id(session: Session, project: Project, line: str) -> int | None:
    released = select(Build.id).where(
        Build.project_id == project.id, Build.line == line, col(Build.released_at).is_not(None)
    )
    return session.exec(released.order_by(col(Build.released_at).desc()).limit(1)).first()


def release_build(store: Store, build_id: int, *, by: str) -> Build:
    """Freeze its verdict, and make it its line's baseline. There is no way back."""
    expire_waivers(store)
    with store.write() as session:
        build = get_build(session, build_id)
        if reason := release_obstacle(session, build):
            raise ConflictError(reason)
        if build.released_at is None:
            build.released_at, build.released_by = now(), by
            events.record(session, by, Action.BUILD_RELEASED, build, f"Released {build.label}")
    return read_build(store, build_id)


def pin_build(store: Store, build_id: int, *, by: str) -> Build:
    """Make it the baseline for the later builds of its line, in place of any other pin."""
    with store.write() as session:
        build = get_build(session, build_id)
        if reason := _lacks_packages(build):
            raise ConflictError(reason)
        if build.pinned_at is None:
            pinned = select(Build).where(
                Build.project_id == build.project_id,
                Build.line == build.line,
                col(Build.pinned_at).is_not(None),
            )
            for other in session.exec(pinned).all():
                _unpin(session, other, by)
            build.pinned_at = now()
            summary = f"Pinned {build.label} as the baseline of {build.line}"
            events.record(session, by, Action.BUILD_PINNED, build, summary)
    return read_build(store, build_id)


def unpin_build(store: Store, build_id: int, *, by: str) -> Build:
    with store.write() as session:
        build = get_build(session, build_id)
        if build.pinned_at:
            _unpin(session, build, by)
    return read_build(store, build_id)


def audit_again(store: Store, build_id: int, *, by: str) -> Build:
    """Give the build a new gate, against the baseline as it is now. The old one stays, for information."""
    with store.write() as session:
        build = get_build(session, build_id)
        gate = build.gate
        if gate is None or gate.status.finished:  # Otherwise what was asked for is under way.
            if gate is None or not can_audit_again(session, build):
                settled = "is released" if build.released_at else "has passed against its baseline"
                lost = None if build.released_at else why_baseline_is_lost(session, build)
                raise ConflictError(_lacks_packages(build) or lost or f"Build {build.id} {settled}.")
            gate.gates = False
            session.flush()  # A build has one gate at a time.
            session.add(Audit.gate_of(build))
            if gate.verdict == Verdict.PASS:
                reopen_gates_after(session, build)  # Their passes rest on this one, which is now in doubt.
            events.record(
                session, by, Action.AUDIT_REQUESTED, build, f"Asked for a new audit of {build.label}"
            )
            session.expire(build, ["gate"])
            queue_ready_audits(store, session)
    return read_build(store, build_id)


def _unpin(session: Session, build: Build, by: str) -> None:
    build.pinned_at = None
    events.record(session, by, Action.BUILD_UNPINNED, build, f"Lifted the pin on {build.label}")


def _lacks_packages(build: Build) -> str | None:
    if reason := why_pruned(build):
        return reason
    if build.status is not Status.SUCCEEDED:
        return f"Build {build.id} has no packages: its status is {build.status}."
    return None
