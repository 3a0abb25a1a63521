"""Workers' heartbeats and toolchains, and what they mean for the jobs in the queues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import selectinload
from sqlmodel import Session, col, select

from hipship.store.clock import database_time
from hipship.store.database import Store
from hipship.store.jobs import Job, Route, route_of, routes_for
from hipship.store.tables import UNFINISHED, Audit, Build, Worker
from hipship.version import __version__


@dataclass(frozen=True)
class QueuedJob:
    row: Build | Audit
    project: str
    route: Route
    blocked: str | None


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


def needs_worker(row: Build | Audit) -> bool:
    return not row.status.finished and not (isinstance(row, Audit) and row.waiting)


def why_blocked(session: Session, row: Build | Audit) -> str | None:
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
    """Every build and audit that has not finished, oldest first."""
    builds = session.exec(select(Build).where(col(Build.status).in_(UNFINISHED)))
    audits = select(Audit).where(col(Audit.status).in_(UNFINISHED))
    with_builds = audits.options(selectinload(Audit.new))  # type: ignore[arg-type]
    rows: list[Build | Audit] = [*builds, *session.exec(with_builds)]
    return [
        QueuedJob(
            row,
            (row if isinstance(row, Build) else row.new).project.name,
            route_of(row),
            why_blocked(session, row),
        )
        for row in sorted(rows, key=lambda row: row.created_at)
    ]
