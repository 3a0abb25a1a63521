"""What a worker records as it runs a build: the start, its progress and the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import col, select

from hipship.service.builds import get_build, get_build_detail
from hipship.service.builds.completion import complete_build, end_build
from hipship.service.builds.logs import drop_chunks
from hipship.service.builds.packages import StoredPackage
from hipship.store.database import Store
from hipship.store.escaping import storable
from hipship.store.tables import Build, BuildDetail, Status, now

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
    installs: list[dict[str, Any]] = field(default_factory=list)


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
            BuildDetail(
                build_id=build.id,
                units=units,
                tests=outcome.tests,
                provenance=outcome.provenance,
                installs=outcome.installs,
            )
        )
        if outcome.error is None:
            complete_build(store, session, build, outcome.packages)
        else:
            end_build(store, session, build, Status.FAILED, outcome.error)


def fail_build(store: Store, build_id: int, error: str) -> None:
    """For a build whose job has ended without a result."""
    with store.write() as session:
        build = get_build(session, build_id)
        if not build.status.finished:
            end_build(store, session, build, Status.FAILED, error)
