"""What people decide about a finished build: audit it again, pin it, withdraw it, start afresh, release it."""

from collections.abc import Collection, Mapping
from dataclasses import asdict

from sqlmodel import Session, col, select

from hipship.errors import InputError
from hipship.options import Release
from hipship.service import events
from hipship.service.audits.gates import renew_gates, replace_gate, review_gates
from hipship.service.audits.scheduling import queue_ready_audits, update_verdicts
from hipship.service.baselines import Baselines, why_baseline_is_lost
from hipship.service.builds import get_build, read_build, why_no_packages
from hipship.service.builds.dependencies import why_dependency_is_unreleased
from hipship.service.builds.statements import state_release
from hipship.service.history.recording import forget_build
from hipship.service.release_breaks import fingerprint, list_comparisons
from hipship.service.repositories.programs import RepositoryError
from hipship.service.repositories.signed_rpms import SignedCopy, store_signed_copies
from hipship.service.standing import Standings, State
from hipship.service.webhooks.announcements import announce_release
from hipship.settings import Settings
from hipship.store.blobs import DamagedBlobError, MissingBlobError
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.tables import Action, Build, Status, now

_WORTH_AUDITING = (State.FAIL, State.INCOMPLETE, State.OUTDATED)


def release_build(
    store: Store, build_id: int, *, by: str, seen: str | None = None, signing: Settings | None = None
) -> Build:
    """Freeze its verdict, and make it its line's baseline. There is no way back.

    `seen` is the fingerprint of the breaks that the manager was shown. With a key in `signing`, its RPMs are signed.
    """
    update_verdicts(store)
    with store.read() as session:
        build = get_releasable(session, build_id, seen)
    if build.released_at is None:
        copies = prepare_release(store, build, signing)
        with store.write() as session:
            queue_ready_audits(store, session)  # A waiver may have expired meanwhile.
            build = get_releasable(session, build_id, seen)
            if build.released_at is None:
                mark_released(session, build, by, copies, f"Released {build.label}")
    return read_build(store, build_id)


def prepare_release(store: Store, build: Build, signing: Settings | None) -> dict[int, SignedCopy]:
    """Check its stored packages, and sign its RPMs. Call it outside the write lock: it reads gigabytes."""
    _verify_packages(store, build)
    return _sign_packages(signing, store, build) if signing else {}


def mark_released(
    session: Session, build: Build, by: str, copies: Mapping[int, SignedCopy], summary: str
) -> None:
    build.released_at, build.released_by = now(), by
    for artifact in build.artifacts:
        if artifact.id in copies:
            artifact.sqlmodel_update(asdict(copies[artifact.id]))
    events.record(session, by, Action.BUILD_RELEASED, build, summary)
    announce_release(session, build)
    review_gates(session, build.project_id)


def why_not_releasable(session: Session, build: Build, together: Collection[int] = ()) -> str | None:
    """`together` has the builds that would be released with it."""
    return Standings(session).of(build).obstacle or why_dependency_is_unreleased(session, build, together)


def get_releasable(
    session: Session, build_id: int, seen: str | None, together: Collection[int] = ()
) -> Build:
    build = get_build(session, build_id)
    if obstacle := why_not_releasable(session, build, together):
        raise ConflictError(f"Build {build.id} cannot be released. {obstacle}")
    if seen and not build.released_at and seen != fingerprint(list_comparisons(session, build)):
        raise ConflictError(
            f"The audit or the excuses of build {build.id} have changed since you read them. Read them again."
        )
    return build


def _verify_packages(store: Store, build: Build) -> None:
    for artifact in build.artifacts:
        try:
            for _ in store.blobs.stream_verified(artifact.sha256, artifact.name):
                pass
        except (DamagedBlobError, MissingBlobError) as error:
            fault = "damaged: its SHA-256 has changed" if isinstance(error, DamagedBlobError) else "lost"
            raise ConflictError(
                f"Build {build.id} cannot be released. The stored copy of {artifact.name} is {fault}. "
                "Upload the same file again, or restore it from a backup."
            ) from error


def _sign_packages(settings: Settings, store: Store, build: Build) -> dict[int, SignedCopy]:
    try:
        return store_signed_copies(settings, store, build)
    except (RepositoryError, InputError) as error:
        raise ConflictError(
            f"Build {build.id} cannot be released: its RPMs cannot be signed. {error}"
        ) from error


def pin_build(store: Store, build_id: int, *, by: str) -> Build:
    """Make it the baseline for the later builds of its line, in place of any other pin."""
    with store.write() as session:
        build = get_build(session, build_id)
        if reason := why_no_packages(build):
            raise ConflictError(reason)
        if build.pinned_at is None:
            _lift_pins(session, build, by)
            build.pinned_at, build.pinned_by = now(), by
            summary = f"Pinned {build.label} as the baseline of {build.line}"
            events.record(session, by, Action.BUILD_PINNED, build, summary)
            review_gates(session, build.project_id)
    return read_build(store, build_id)


def unpin_build(store: Store, build_id: int, *, by: str) -> Build:
    with store.write() as session:
        build = get_build(session, build_id)
        if build.pinned_at:
            _lift_pins(session, build, by)
            review_gates(session, build.project_id)
    return read_build(store, build_id)


def withdraw_build(store: Store, build_id: int, *, by: str) -> Build:
    """For a build that was a mistake: it is no baseline, is in no repository or history, and cannot be released."""
    with store.write() as session:
        build = get_build(session, build_id)
        if build.released_at:
            raise ConflictError(f"Build {build.id} is released, and a release cannot be undone.")
        if build.status is not Status.SUCCEEDED:
            raise ConflictError(
                f"Build {build.id} has no packages to withdraw: its status is {build.status}."
            )
        if build.withdrawn_at is None:
            if build.pinned_at:
                _lift_pins(session, build, by)
            build.withdrawn_at, build.withdrawn_by = now(), by
            events.record(session, by, Action.BUILD_WITHDRAWN, build, f"Withdrew {build.label}")
            forget_build(session, build)
            renew_gates(session, build.project_id)
            queue_ready_audits(store, session)
    return read_build(store, build_id)


def why_not_afresh(session: Session, build: Build) -> str | None:
    if Baselines(session, build.project_id).last_release(build.line):
        return f"The line {build.line!r} has a release, which users have. Pin a build, or use a new line."
    return why_no_packages(build)


def start_afresh(store: Store, build_id: int, *, by: str) -> Build:
    """Make it the first build of its line, which is compared with nothing."""
    with store.write() as session:
        build = get_build(session, build_id)
        if build.afresh_by is None:
            if reason := why_not_afresh(session, build):
                raise ConflictError(reason)
            assert build.gate is not None
            _lift_pins(session, build, by)
            build.afresh_by = by
            summary = f"Started the line {build.line} afresh, with {build.label}"
            events.record(session, by, Action.LINE_STARTED_AFRESH, build, summary)
            replace_gate(session, build.gate)
            renew_gates(session, build.project_id)
            queue_ready_audits(store, session)
    return read_build(store, build_id)


def why_gate_is_final(session: Session, build: Build) -> str | None:
    """Why the build can get no new gate, even with another changelog."""
    if build.released_at:
        return f"Build {build.id} is released."
    return why_no_packages(build) or why_baseline_is_lost(session, build)


def can_audit_again(session: Session, build: Build) -> bool:
    """Whether a new gate with the same release type and changelog could tell anything new."""
    return Standings(session).of(build).state in _WORTH_AUDITING and not why_gate_is_final(session, build)


def audit_again(
    store: Store, build_id: int, *, by: str, release: Release | None = None, changelog: str | None = None
) -> Build:
    """Give the build a new gate, against the baseline as it is now. The old one stays, for information.

    What is given takes the place of the build's release type or changelog. An empty changelog removes it.
    """
    with store.write() as session:
        build = get_build(session, build_id)
        if reason := why_gate_is_final(session, build):
            raise ConflictError(reason)
        assert build.gate is not None
        stated = state_release(session, build, by, release, changelog)
        if stated or can_audit_again(session, build):
            summary = f"Asked for a new audit of {build.label}" + "".join(f", {each}" for each in stated)
            events.record(session, by, Action.AUDIT_REQUESTED, build, summary)
            replace_gate(session, build.gate)
            renew_gates(session, build.project_id, since=build.id)
            queue_ready_audits(store, session)
        elif build.gate.status.finished and release is None and changelog is None:
            raise ConflictError(f"Build {build.id} has passed against its baseline.")
    return read_build(store, build_id)


def _lift_pins(session: Session, build: Build, by: str) -> None:
    """A line has one pin at most."""
    in_line = select(Build).where(Build.project_id == build.project_id, Build.line == build.line)
    for pinned in session.exec(in_line.where(col(Build.pinned_at).is_not(None))).all():
        pinned.pinned_at = None
        events.record(session, by, Action.BUILD_UNPINNED, pinned, f"Lifted the pin on {pinned.label}")
