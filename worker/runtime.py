"""Starts and stops a worker: its identity, its DBOS workflows and queues, and its heartbeat."""

import asyncio
import fcntl
import itertools
import logging
import re
import secrets
import shutil
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, WorkflowSerializationFormat
from dbos import error as dbos_error

from hipship.errors import ToolchainError
from hipship.service.audits import get_audit
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.jobs import (
    APPLICATION,
    APPLICATION_VERSION,
    AUDIT_WORKFLOW,
    BUILD_WORKFLOW,
    HELPER_WORKFLOW,
    SET_WORKFLOW,
    Queue,
    helper_route,
    route_of,
    routes_for,
)
from hipship.toolchain.discovery import find_toolchain
from worker.audit_job import run_audit_job
from worker.job_context import JobContext
from worker.jobs import run_build_job
from worker.maintenance import Heartbeat, hand_back_jobs, running_maintenance
from worker.retries import with_retries
from worker.set_job import run_set_job
from worker.spreading.jobs import run_helper_job

log = logging.getLogger("hipship.worker")

# Jobs at once on one worker. A build or a compile check uses every core by itself.
_CONCURRENCY = {Queue.BUILD: 1, Queue.COMPILE: 1, Queue.QUICK: 2, Queue.SETS: 1, Queue.HELPERS: 1}
_POLLING_SECONDS = 0.2
# A job that takes its worker down must not do so for ever.
_MAX_RECOVERIES = 5


@contextmanager
def running_worker(settings: Settings, store: Store) -> Iterator[str]:
    """Run jobs in the background until the block ends, and yield the worker's id. One to a process.

    Jobs that are running at the end are killed, and start again on the next worker.
    """
    toolchains = _probe_toolchains(settings)
    routes = routes_for(toolchains) | {helper_route(*each) for each in toolchains.items()}
    with _claim_identity(store.work_dir) as (worker_id, folder):
        shutil.rmtree(folder, ignore_errors=True)  # What a killed worker left.
        folder.mkdir(exist_ok=True)
        context = JobContext(settings, store, worker_id, folder)
        heartbeat = Heartbeat(store, worker_id, toolchains, settings.worker_timeout_seconds)
        heartbeat.beat()
        try:
            logging.getLogger("dbos").addFilter(_is_worth_logging)
            DBOS(config=_config(store, worker_id))
            building, auditing = asyncio.Lock(), asyncio.Lock()
            _register(BUILD_WORKFLOW, partial(_build, context, building))
            _register(AUDIT_WORKFLOW, partial(_audit, context, auditing))
            _register(HELPER_WORKFLOW, partial(run_helper_job, context, asyncio.Lock(), (building, auditing)))
            _register(SET_WORKFLOW, partial(run_set_job, context))
            DBOS.listen_queues([route.name for route in routes])
            DBOS.launch()
            with running_maintenance(settings, store, heartbeat):
                for route in routes:
                    jobs = _CONCURRENCY[route.queue]
                    DBOS.register_queue(
                        route.name, worker_concurrency=jobs, polling_interval_sec=_POLLING_SECONDS
                    )
                log.info(
                    "Worker %s is taking jobs; toolchains: %s", worker_id, ", ".join(toolchains) or "none"
                )
                yield worker_id
        finally:
            DBOS.destroy(destroy_registry=True)
            hand_back_jobs(store, worker_id)
            heartbeat.stop()


def _probe_toolchains(settings: Settings) -> dict[str, str]:
    """A description of each one that works here, by name."""
    working = {}
    for name, compiler in settings.compilers.items():
        try:
            working[name] = find_toolchain(compiler).description
        except ToolchainError as error:
            log.warning("This worker takes no builds for the toolchain %r: %s", name, error)
    return working


@contextmanager
def _claim_identity(work_dir: Path) -> Iterator[tuple[str, Path]]:
    """The id and the folder of this home's first free place. The kernel frees it however the process ends.

    An id must be unique, or one worker would run another's live job again: it has a random part, as two
    containers may share a host name, and is made anew in a home that was copied from another host. It is
    kept in the lock file, so that a restart resumes its own jobs at once.
    """
    host = socket.gethostname()
    for number in itertools.count(1):
        with (work_dir / f"worker-{number}.lock").open("a+", errors="replace") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            lock.seek(0)
            worker_id = lock.read()
            if not re.fullmatch(rf"{re.escape(host)}-[0-9a-f]{{8}}", worker_id):
                worker_id = f"{host}-{secrets.token_hex(4)}"
                lock.truncate(0)
                lock.write(worker_id)
                lock.flush()
            yield worker_id, work_dir / f"worker-{number}"
            return


async def _build(context: JobContext, lock: asyncio.Lock, build_id: int) -> None:
    await _one_at_a_time(context.store, lock, partial(run_build_job, context, build_id))


async def _audit(context: JobContext, lock: asyncio.Lock, audit_id: int) -> None:
    def find_queue() -> Queue:
        with context.store.read() as session:
            return route_of(get_audit(session, audit_id)).queue

    job = partial(run_audit_job, context, audit_id)
    await (
        job() if await with_retries(find_queue) is Queue.QUICK else _one_at_a_time(context.store, lock, job)
    )


async def _one_at_a_time(store: Store, lock: asyncio.Lock, job: Callable[[], Awaitable[None]]) -> None:
    """DBOS limits each queue by itself, so a worker with two toolchains is given a job from each."""
    if not lock.locked():
        async with lock:
            await job()
        return
    assert DBOS.workflow_id is not None
    await with_retries(partial(store.jobs.hand_back, DBOS.workflow_id))
    # Staying here fills this worker's one place in that queue, so it claims no more until it is free.
    async with lock:
        pass


def _config(store: Store, worker_id: str) -> DBOSConfig:
    return {
        "name": APPLICATION,
        "application_version": APPLICATION_VERSION,
        "executor_id": worker_id,
        "system_database_url": store.engine.url.render_as_string(hide_password=False),
        "run_migrations": False,  # open_store has run them.
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "WARNING",
    }


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """DBOS logs a cancel, a stop in mid-job and a job that was handed back as if they were faults."""
    if record.exc_info and isinstance(record.exc_info[1], dbos_error.DBOSAwaitedWorkflowCancelledError):
        return False
    message = record.getMessage()
    return not message.startswith("Asyncio task cancelled") and "no longer owned by this" not in message


def _register(name: str, job: Callable[[int], Awaitable[None]]) -> None:
    # Only an async, preemptible step is stopped by a cancel.
    @DBOS.step(name=f"run_{name}", preemptible=True)
    async def step(row_id: int) -> None:
        await job(row_id)

    @DBOS.workflow(
        name=name,
        max_recovery_attempts=_MAX_RECOVERIES,
        serialization_type=WorkflowSerializationFormat.PORTABLE,
    )
    async def workflow(row_id: int) -> None:
        await step(row_id)
