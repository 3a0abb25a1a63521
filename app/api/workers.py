"""The workers, and the jobs that they have yet to finish."""

from datetime import datetime
from typing import Literal, Self

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from app.api.paging import WindowDep
from app.web.access import SessionDep, require_reader
from hipship.service import workers
from hipship.store.jobs import Queue
from hipship.store.set_tables import ReleaseSet
from hipship.store.tables import Audit, Status

router = APIRouter(tags=["workers"], dependencies=[Depends(require_reader)])


class JobOut(BaseModel):
    kind: Literal["build", "audit", "release-set"]
    id: int
    project: str = Field(description="For a release set, those that it names, with commas between.")
    status: Status
    queue: Queue
    toolchain: str | None = Field(description="Null for a job that needs no compiler.")
    worker: str | None
    waiting: bool = Field(
        description="An audit whose builds, or earlier builds of its line, have not finished."
    )
    blocked: str | None = Field(description="Why no running worker can take it.")
    created_at: datetime
    started_at: datetime | None

    @classmethod
    def of(cls, job: workers.QueuedJob) -> Self:
        row = job.row
        return cls(
            kind=job.kind,
            id=row.id,
            project=job.project,
            status=job.status,
            queue=job.route.queue,
            toolchain=job.route.toolchain,
            worker=job.worker,
            waiting=isinstance(row, Audit) and row.waiting,
            blocked=job.blocked,
            created_at=row.created_at,
            started_at=None if isinstance(row, ReleaseSet) else row.started_at,
        )


class WorkerOut(BaseModel):
    id: str
    alive: bool = Field(description="A silent worker is listed until another has taken its jobs over.")
    seen_at: datetime
    version: str | None
    toolchains: dict[str, str] = Field(description="The compilers that work there, by name.")
    jobs: list[JobOut]


@router.get("/workers")
def list_workers(session: SessionDep, window: WindowDep) -> list[WorkerOut]:
    live = {worker.id for worker in workers.list_live_workers(session)}
    jobs = workers.list_queue(session)
    return [
        WorkerOut(
            id=worker.id,
            alive=worker.id in live,
            seen_at=worker.seen_at,
            version=worker.version,
            toolchains=worker.toolchains,
            jobs=[JobOut.of(job) for job in jobs if job.worker == worker.id],
        )
        for worker in window.cut(workers.list_workers(session))
    ]


@router.get("/queue")
def list_queue(session: SessionDep, window: WindowDep) -> list[JobOut]:
    """Every build, audit and release set that has not finished, oldest first."""
    return [JobOut.of(job) for job in window.cut(workers.list_queue(session))]
