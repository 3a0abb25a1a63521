"""Workers' heartbeats and toolchains, and what they mean for the jobs in the queues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy.orm import selectinload
from sqlmodel import Session, col, select

from hipship.store.clock import database_time
from hipship.store.database import Store
from hipship.store.jobs import Job, Route, helper_route, route_of, routes_for
from hipship.store.set_tables import UNDECIDED, ReleaseSet, SetState
from hipship.store.tables import UNFINISHED, Audit, Build, Status
from hipship.store.worker_tables import Worker
from hipship.version import __version__


@dataclass(frozen=True)
class QueuedJob:
    row: Job
    project: str  # For a set, those that it names.
    route: Route
    blocked: str | None

    @property
    def kind(self) -> Literal["build", "audit", "release-set"]:
        if isinstance(self.row, ReleaseSet):
            return "release-set"
        return "audit" if isinstance(self.row, Audit) else "build"

    @property
    def status(self) -> Status:
        if isinstance(self.row, ReleaseSet):
            return Status.QUEUED if self.row.state is SetState.QUEUED else Status.RUNNING
        return self.row.status

    @property
    def worker(self) -> str | None:
        """A set does not record its own."""
        return None if isinstance(self.row, ReleaseSet) else self.row.worker


def record_heartbeat(store: Store, worker_id: str, toolchains: Mapping[str, str], timeout: timedelta) -> None:
    """The worker counts as alive for `timeout` from now. Zero hands its jobs to the others at once."""
    with store.write() as session:
        time = database_time(session)
        session.merge(
            Worker(
                id=worker_id,
                seen_at=time,
                alive_until=time + timeout,
                toolchains=dict(toolchains),
                version=__version__,
            )
        )


def list_workers(session: Session) -> Sequence[Worker]:
    return session.exec(select(Worker).order_by(Worker.id)).all()


def list_live_workers(session: Session) -> Sequence[Worker]:
    return session.exec(
        select(Worker).where(Worker.alive_until > database_time(session)).order_by(Worker.id)
    ).all()


def invite_helpers(store: Store, audit_id: int, attempt: str, worker_id: str, toolchain: str) -> list[str]:
    """Queue a helper's job for each other live worker that has the same toolchain, and return the jobs' ids."""
    with store.read() as session:
        offered = {worker.id: worker.toolchains.get(toolchain) for worker in list_live_workers(session)}
    if (own := offered.pop(worker_id, None)) is None:
        return []
    jobs = [f"{attempt}.helper-{number + 1}" for number in range(list(offered.values()).count(own))]
    for job in jobs:
        store.jobs.enqueue_helper(job, helper_route(toolchain, own), audit_id)
    return jobs


def list_dead_workers(session: Session, *, connected_for: timedelta) -> list[Worker]:
    """Silence proves nothing while the database is unreachable, so a worker is dead only once the caller has
    itself been connected to the database for as long as that worker may be silent.
    """
    silent = session.exec(select(Worker).where(Worker.alive_until <= database_time(session)))
    return [worker for worker in silent if worker.alive_until - worker.seen_at <= connected_for]


def forget_worker(store: Store, dead: Worker) -> None:
    with store.write() as session:
        worker = session.get(Worker, dead.id)
        if worker and worker.seen_at == dead.seen_at:  # Otherwise it has come back.
            session.delete(worker)


def needs_worker(row: Job) -> bool:
    if isinstance(row, ReleaseSet):
        return not row.state.finished
    return not row.status.finished and not (isinstance(row, Audit) and row.waiting)


def why_blocked(session: Session, row: Job) -> str | None:
    """Why no live worker can take this job, if none can. A session reads the workers once, for any list."""
    if not needs_worker(row):
        return None
    if "live_workers" not in session.info:
        session.info["live_workers"] = list_live_workers(session)
    return why_none_can_take(session.info["live_workers"], row)


def why_none_can_take(live: Sequence[Worker], row: Job) -> str | None:
    route = route_of(row)
    if any(route in routes_for(worker.toolchains) for worker in live):
        return None
    if not live:
        return "No worker is running. Start one with `hipship worker`."
    offered = ", ".join(sorted({name for worker in live for name in worker.toolchains})) or "none that works"
    return f"No running worker has the toolchain {route.toolchain!r}. They have: {offered}."


def list_queue(session: Session) -> list[QueuedJob]:
    """Every build, audit and release set that has not finished, oldest first."""
    builds = session.exec(select(Build).where(col(Build.status).in_(UNFINISHED)))
    audits = select(Audit).where(col(Audit.status).in_(UNFINISHED))
    with_builds = audits.options(selectinload(Audit.new))  # type: ignore[arg-type]
    sets = session.exec(select(ReleaseSet).where(col(ReleaseSet.state).in_(UNDECIDED)))
    rows: list[Job] = [*builds, *session.exec(with_builds), *sets]
    return [
        QueuedJob(row, _project_of(row), route_of(row), why_blocked(session, row))
        for row in sorted(rows, key=lambda row: row.created_at)
    ]


def _project_of(row: Job) -> str:
    if isinstance(row, ReleaseSet):
        return ", ".join(sorted(each.build.project.name for each in row.libraries if not each.carried))
    return (row if isinstance(row, Build) else row.new).project.name
