"""The life of a build: queued or uploaded, run, finished with its gate audit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import insert
from sqlmodel import Session, col, select

from hipship.errors import InputError
from hipship.options import Release
from hipship.recipe import EmptyTargets
from hipship.store import events
from hipship.store.audits import add_changelog, queue_ready_audits
from hipship.store.blobs import sha256_of
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.history_records import record_build
from hipship.store.logs import drop_chunks
from hipship.store.names import check_line, check_text, storable
from hipship.store.once import Once, is_known, recall, remember
from hipship.store.packages import StoredPackage, store_packages
from hipship.store.queries import get_build, get_build_detail, get_project
from hipship.store.shipped import FileList, shipped_by
from hipship.store.tables import (
    DEFAULT_LINE,
    Action,
    Artifact,
    Audit,
    Build,
    BuildDetail,
    ChangelogText,
    Origin,
    PackageFile,
    Status,
    now,
)

_BUILDS_WITH_PEAKS = 20  # Enough that a run of cached rebuilds does not hide the last real compile.


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How an attempt ended. It succeeded unless it has an error."""

    error: str | None = None
    packages: Sequence[StoredPackage] = ()
    log_sha256: str | None = None
    gpu_targets: list[str] | None = None
    commit: str | None = None
    toolchain: str | None = None
    seconds: float | None = None
    units: list[dict[str, Any]] = field(default_factory=list)
    tests: list[dict[str, Any]] = field(default_factory=list)
    provenance: dict[str, Any] | None = None


def queue_build(
    store: Store,
    project_name: str,
    *,
    label: str | None = None,
    line: str = DEFAULT_LINE,
    ref: str | None = None,
    gpu_targets: Sequence[str] | None = None,
    source: str | None = None,
    release: Release | None = None,
    changelog: str | None = None,
    by: str = events.SERVICE,
    once: Once | None = None,
) -> Build:
    """Queue a build. What is not given comes from the project.

    A build runs the code in `source`, so only a caller with an admin's rights may pass one.
    """
    check_line(line)
    if label is not None:
        check_text("label", label)
    with store.write() as session:
        if earlier := recall(session, once):
            return get_build(session, earlier)
        project = get_project(session, project_name)
        recipe = project.recipe.model_copy(update={"source": source}) if source else project.recipe
        if not recipe.source:
            raise ConflictError(f"The project {project.name!r} has no source to build. Upload its packages.")
        if ref is not None and not recipe.allows(ref):
            allowed = ", ".join(dict.fromkeys(filter(None, (recipe.ref, *recipe.refs)))) or "none"
            raise InputError(
                f"The recipe of {project.name!r} does not allow the ref {ref!r}. It allows: {allowed}."
            )
        targets = recipe.gpu_targets if gpu_targets is None else tuple(gpu_targets)
        if targets == () and recipe.empty_targets is EmptyTargets.REFUSE:
            raise InputError(f"The recipe of {project.name!r} refuses an empty list of GPU targets.")
        build = Build(
            project_id=project.id,
            line=line,
            label="",
            origin=Origin.BUILT,
            recipe=recipe,
            ref=ref or recipe.ref,
            gpu_targets=None if targets is None else list(targets),
            release=release,
            changelog_id=add_changelog(session, changelog),
        )
        session.add(build)
        store.jobs.enqueue(session, build)
        build.label = label or build.ref or f"build {build.id}"
        events.record(session, by, Action.BUILD_STARTED, build, f"Started {build.label} on the line {line}")
        remember(session, once, build.id)
    return read_build(store, build.id)


def retry_build(store: Store, build_id: int, *, by: str, once: Once | None = None) -> Build:
    """A new build with the same choices, and the project's recipe as it is now."""
    with store.read() as session:
        build = get_build(session, build_id)
        changelog = session.get(ChangelogText, build.changelog_id) if build.changelog_id else None
    if build.status not in (Status.FAILED, Status.CANCELLED):
        raise ConflictError(
            f"Only a failed or cancelled build is retried, and build {build.id} is {build.status}."
        )
    return queue_build(
        store,
        build.project.name,
        label=None if build.label in (f"build {build.id}", build.ref) else build.label,
        line=build.line,
        ref=build.ref,
        gpu_targets=build.gpu_targets,
        release=build.release,
        changelog=changelog.text if changelog else None,
        by=by,
        once=once,
    )


def add_upload(
    store: Store,
    project_name: str,
    paths: Sequence[Path],
    *,
    label: str,
    line: str = DEFAULT_LINE,
    release: Release | None = None,
    changelog: str | None = None,
    origin: Origin = Origin.UPLOADED,
    by: str = events.SERVICE,
    once: Once | None = None,
) -> Build:
    """Record packages that were built elsewhere. A bad one raises InputError before anything is stored."""
    check_line(line)
    check_text("label", label)
    with store.read() as session:
        project = get_project(session, project_name)
        repeated = is_known(session, once)

    def about(contents: Iterable[tuple[str, str]]) -> Once | None:
        return once and once.about(project_name, label, line, release, changelog, sorted(contents))

    if repeated:  # Before anything is stored, or a refusal would leave the files behind.
        again = about((path.name, sha256_of(path)) for path in paths)
        with store.read() as session:
            if earlier := recall(session, again):
                return get_build(session, earlier)
    packages = store_packages(store, paths)
    once = about((package.file_name, package.sha256) for package in packages)
    with store.write() as session:
        if earlier := recall(session, once):
            return get_build(session, earlier)
        build = Build(
            project_id=project.id,
            line=line,
            label=label,
            origin=origin,
            release=release,
            changelog_id=add_changelog(session, changelog),
        )
        session.add(build)
        session.flush()
        _succeed(store, session, build, packages)
        verb = "Imported" if origin is Origin.WATCHED else "Uploaded"
        events.record(session, by, Action.BUILD_UPLOADED, build, f"{verb} {label} to the line {line}")
        remember(session, once, build.id)
    return read_build(store, build.id)


def read_build(store: Store, build_id: int) -> Build:
    """The build as it is now, with its project, artifacts and gate, usable outside a session."""
    with store.read() as session:
        return get_build(session, build_id)


def start_build(store: Store, build_id: int, attempt: str, worker: str | None = None) -> Build | None:
    """Make `attempt` the only one that may publish a result. None if the build has finished already."""
    with store.write() as session:
        build = get_build(session, build_id)
        if build.status.finished:
            return None
        build.status, build.started_at, build.attempt, build.progress = Status.RUNNING, now(), attempt, None
        build.worker = worker
        drop_chunks(session, build.id)
        session.merge(BuildDetail(build_id=build.id, units=[]))
    return build


def earlier_peaks(store: Store, build: Build) -> dict[str, int]:
    """The most memory that each unit's compile took in the project's recent builds."""
    recent = (
        select(BuildDetail.units)
        .join(Build)
        .where(Build.project_id == build.project_id, Build.id != build.id)
        .order_by(col(Build.id).desc())
        .limit(_BUILDS_WITH_PEAKS)
    )
    peaks: dict[str, int] = {}
    with store.read() as session:
        for units in session.exec(recent):
            for unit in units:
                if unit.get("peak_bytes") and not unit.get("cached"):
                    peaks[unit["name"]] = max(unit["peak_bytes"], peaks.get(unit["name"], 0))
    return peaks


def report_build_progress(store: Store, build_id: int, attempt: str, progress: str) -> None:
    with store.write() as session:
        build = get_build(session, build_id)
        if build.attempt == attempt and not build.status.finished:
            build.progress = storable(progress)


def finish_build(store: Store, build_id: int, attempt: str, outcome: Outcome) -> None:
    """Publish an attempt's result, unless another attempt has taken over or the build has ended."""
    with store.write() as session:
        build = get_build(session, build_id)
        if build.attempt != attempt:
            return
        build.log_sha256 = build.log_sha256 or outcome.log_sha256  # A cancelled build keeps its log too.
        if build.log_sha256:
            drop_chunks(session, build.id)
        if build.status.finished:
            return
        if outcome.gpu_targets is not None:
            build.gpu_targets = outcome.gpu_targets
        build.commit, build.toolchain = outcome.commit, outcome.toolchain
        build.seconds = outcome.seconds
        units = outcome.units or get_build_detail(session, build).units  # As far as a killed one had come.
        session.merge(
            BuildDetail(build_id=build.id, units=units, tests=outcome.tests, provenance=outcome.provenance)
        )
        if outcome.error is None:
            _succeed(store, session, build, outcome.packages)
        else:
            _end(store, session, build, Status.FAILED, outcome.error)


def fail_build(store: Store, build_id: int, error: str) -> None:
    """For a build whose job has ended without a result."""
    with store.write() as session:
        build = get_build(session, build_id)
        if not build.status.finished:
            _end(store, session, build, Status.FAILED, error)


def cancel_build(store: Store, build_id: int, *, by: str = events.SERVICE) -> Build:
    with store.write() as session:
        build = get_build(session, build_id)
        if build.status in (Status.SUCCEEDED, Status.FAILED):
            raise ConflictError(f"Build {build.id} has {build.status} already.")
        if build.status is not Status.CANCELLED:
            _end(store, session, build, Status.CANCELLED)
            events.record(session, by, Action.BUILD_CANCELLED, build, f"Cancelled {build.label}")
    # The row decides. Should we die here, the job finds the row ended and publishes nothing.
    store.jobs.cancel(build)
    return build


def _succeed(store: Store, session: Session, build: Build, packages: Sequence[StoredPackage]) -> None:
    """The status, the artifacts and the gate audit go in one transaction: none is seen without the others."""
    for package in packages:
        artifact = Artifact(
            build_id=build.id,
            name=package.file_name,
            sha256=package.sha256,
            size=package.size,
            package=package.name,
            version=package.version,
            file_count=len(package.files),
        )
        session.add(artifact)
        session.flush()
        rows = [
            {"artifact_id": artifact.id, "position": position, **file._asdict()}
            for position, file in enumerate(package.files)
        ]
        if rows:
            session.connection().execute(insert(PackageFile), rows)
    record_build(session, build, shipped_by([FileList(p.file_name, p.size, p.files) for p in packages]))
    session.add(Audit.gate_of(build))
    _end(store, session, build, Status.SUCCEEDED)


def _end(store: Store, session: Session, build: Build, status: Status, error: str | None = None) -> None:
    build.status, build.finished_at, build.progress = status, now(), None
    build.error = error and storable(error)
    queue_ready_audits(store, session)
