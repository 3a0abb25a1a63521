"""The job queue's client. DBOS keeps its tables in our database, so a row and its job commit together."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from dbos import (
    DBOS,
    DBOSClient,
    DBOSPortableJSONSerializer,
    EnqueueOptions,
    WorkflowSerializationFormat,
    WorkflowStatus,
)
from sqlalchemy import Engine
from sqlmodel import Session, col, select

from hipship.options import Depth
from hipship.recipe import DEFAULT_TOOLCHAIN
from hipship.store.set_tables import UNDECIDED, ReleaseSet
from hipship.store.tables import UNFINISHED, Audit, Build

Job = Build | Audit | ReleaseSet

APPLICATION = "hipship"
# DBOS would hash the source, and strand unfinished jobs at each upgrade. Under one version a
# workflow's list of steps must stay as it is, which is why each workflow has a single step.
APPLICATION_VERSION = "1"

BUILD_WORKFLOW = "build"
AUDIT_WORKFLOW = "audit"
SET_WORKFLOW = "release-set"
HELPER_WORKFLOW = "audit-helper"


class Queue(StrEnum):
    """Apart, so that a quick job never waits behind a slow one, nor an audit behind a build."""

    BUILD = "build"
    COMPILE = "compile"
    QUICK = "quick"
    SETS = "sets"  # An older worker, which lacks this workflow, does not listen here.
    HELPERS = "helpers"  # Nor here.


@dataclass(frozen=True)
class Route:
    queue: Queue
    toolchain: str | None = None

    @property
    def name(self) -> str:
        """DBOS accepts a mistyped name and the job then waits for ever, so names come only from here."""
        plain = self.toolchain in (None, DEFAULT_TOOLCHAIN)
        return self.queue.value if plain else f"{self.queue.value}:{self.toolchain}"


# A build root brings its compiler, so the worker needs none. No toolchain can have this name.
_IN_A_ROOT = Route(Queue.BUILD, "(build root)")


def route_of(row: Job) -> Route:
    if isinstance(row, ReleaseSet):
        return Route(Queue.SETS)
    if isinstance(row, Build):
        toolchain = row.recipe.toolchain if row.recipe else DEFAULT_TOOLCHAIN
        has_root = row.recipe is not None and row.recipe.build_root is not None
        return _IN_A_ROOT if has_root and toolchain == DEFAULT_TOOLCHAIN else Route(Queue.BUILD, toolchain)
    return Route(Queue.COMPILE, row.toolchain) if row.depth is Depth.COMPILE else Route(Queue.QUICK)


def routes_for(toolchains: Collection[str]) -> set[Route]:
    """What a worker with these working toolchains takes.

    Even with none it takes the default one's audits, which do what they can and report the rest as a gap.
    """
    own = {Route(queue, name) for queue in (Queue.BUILD, Queue.COMPILE) for name in toolchains}
    return own | {Route(Queue.QUICK), Route(Queue.SETS), Route(Queue.COMPILE, DEFAULT_TOOLCHAIN), _IN_A_ROOT}


def helper_route(toolchain: str, description: str) -> Route:
    """For the helpers of audits. A worker whose toolchain of that name is another version does not listen."""
    return Route(Queue.HELPERS, f"{toolchain}:{hashlib.sha256(description.encode()).hexdigest()[:12]}")


def job_id(row: Job) -> str:
    """Also the idempotency key: a row has one job, however often it is queued."""
    return f"{_workflow(row)}-{row.id}"


def _workflow(row: Job) -> str:
    return {Build: BUILD_WORKFLOW, Audit: AUDIT_WORKFLOW, ReleaseSet: SET_WORKFLOW}[type(row)]


def _options(workflow: str, route: Route, job: str) -> EnqueueOptions:
    return {
        "workflow_name": workflow,
        "queue_name": route.name,
        "workflow_id": job,
        "app_version": APPLICATION_VERSION,
        "serialization_type": WorkflowSerializationFormat.PORTABLE,
    }


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        DBOS.migrate(engine.url.render_as_string(hide_password=False))
        self._client = DBOSClient(
            system_database_engine=engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
        )

    def enqueue(self, session: Session, row: Job) -> None:
        """Queue the row's job, if and when the session commits."""
        session.flush()
        options = _options(_workflow(row), route_of(row), job_id(row))
        self._client.enqueue_in_transaction(session, options, row.id)

    def enqueue_helper(self, job: str, route: Route, audit_id: int) -> None:
        """Twice with one id does no harm. Call this outside `Store.write`."""
        self._client.enqueue(_options(HELPER_WORKFLOW, route, job), audit_id)

    def cancel(self, row: Job) -> None:
        """Call this outside `Store.write`: it opens a transaction of its own."""
        self._client.cancel_workflow(job_id(row))

    def hand_back(self, job: str) -> None:
        """Return a job that a worker has claimed to its place in its queue. DBOS ignores that claim's end."""
        (claimed,) = self._client.list_workflows(workflow_ids=[job], load_input=False, load_output=False)
        self._client.resume_workflow(job, queue_name=claimed.queue_name)

    def states(self, rows: list[Job]) -> dict[str, WorkflowStatus]:
        """DBOS's status by job id, for those rows that have a job."""
        if not rows:
            return {}
        jobs = self._client.list_workflows(
            workflow_ids=[job_id(row) for row in rows], load_input=False, load_output=False
        )
        return {job.workflow_id: job for job in jobs}


def list_unfinished_jobs(session: Session) -> list[Job]:
    """The builds, audits and release sets that are in a queue or running."""
    builds = session.exec(select(Build).where(col(Build.status).in_(UNFINISHED)))
    # Asked for `not waiting`, SQLite takes that column's index, and reads every audit that there has been.
    audits = session.exec(select(Audit).where(col(Audit.status).in_(UNFINISHED)))
    sets = session.exec(select(ReleaseSet).where(col(ReleaseSet.state).in_(UNDECIDED)))
    return [*builds, *(audit for audit in audits if not audit.waiting), *sets]
