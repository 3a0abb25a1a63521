"""What a worker does beside its jobs: its heartbeat, recovering the jobs of dead workers, and periodic tasks."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from dbos import DBOS

from hipship.cache.eviction import prune_if_due
from hipship.service import workers
from hipship.service.audits.runs import fail_audit
from hipship.service.audits.scheduling import update_verdicts
from hipship.service.builds.attempts import fail_build
from hipship.service.release_sets.deciding import refuse_set
from hipship.service.retention import apply_retention
from hipship.service.webhooks.expiry import announce_expiring_waivers
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.jobs import job_id, list_unfinished_jobs
from hipship.store.set_tables import ReleaseSet
from hipship.store.tables import Audit, Build
from hipship.store.transient_errors import transient_fault
from worker.successors import search_for_successors
from worker.watching import poll_due_watches
from worker.webhooks import start_due_deliveries

log = logging.getLogger("hipship.worker")


def prune_cache(settings: Settings, store: Store) -> None:
    prune_if_due(settings.cache_dir, settings.max_cache_bytes, log.warning)


# Each is called when the worker starts, and again so many seconds after it has returned, on a thread of its
# own. Every worker calls it, so it must be safe to run on several machines at once.
PERIODIC_TASKS: tuple[tuple[Callable[[Settings, Store], object], float], ...] = (
    (poll_due_watches, 1),
    (start_due_deliveries, 1),
    (search_for_successors, 2),
    (announce_expiring_waivers, 60),
    (prune_cache, 60),
    (apply_retention, 3600),
)

_GIVE_UP = {Build: fail_build, Audit: fail_audit, ReleaseSet: refuse_set}
_ABANDONED = {
    # A worker that was cut off can start its attempt last, which makes the job's new owner drop its own.
    "SUCCESS": "The job ended without a result: two workers had it at once.",
    "ERROR": "The job ended on an internal error. The worker's output has the cause.",
    "CANCELLED": "The job was cancelled in the queue.",
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": "The job was given up: its worker stopped each time that it ran.",
}


class Heartbeat:
    def __init__(self, store: Store, worker_id: str, toolchains: Mapping[str, str], seconds: int) -> None:
        self.timeout = timedelta(seconds=seconds)
        self.interval = min(5, seconds / 4)
        self._record = partial(workers.record_heartbeat, store, worker_id, toolchains)
        self._first = self._last = time.monotonic()  # Of the latest unbroken run of beats.

    def beat(self) -> None:
        self._record(self.timeout)
        if self._has_lapsed():
            self._first = time.monotonic()
        self._last = time.monotonic()

    def stop(self) -> None:
        """Let another worker take this one's jobs over without waiting for it to fall silent."""
        _attempt("signing off", partial(self._record, timedelta()))

    def connected_for(self) -> timedelta:
        return timedelta(seconds=0 if self._has_lapsed() else self._last - self._first)

    def _has_lapsed(self) -> bool:
        return time.monotonic() - self._last > 2 * self.interval


@contextmanager
def running_maintenance(settings: Settings, store: Store, heartbeat: Heartbeat) -> Iterator[None]:
    """The heartbeat has a thread to itself, so that nothing slow can make a live worker look dead."""
    tasks: list[tuple[str, Callable[[], object], float]] = [
        ("heartbeat", heartbeat.beat, heartbeat.interval),
        ("job check", partial(_check_jobs, store, heartbeat), heartbeat.interval),
        *((task.__name__, partial(task, settings, store), seconds) for task, seconds in PERIODIC_TASKS),
    ]
    stop = threading.Event()
    threads = [
        threading.Thread(target=_repeat, args=(*task, stop), name=task[0], daemon=True) for task in tasks
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(5)  # A task may be in a download of gigabytes, which a stop does not wait for.


def _repeat(name: str, task: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    while not stop.is_set():
        _attempt(name, task)
        stop.wait(seconds)


def _attempt(name: str, task: Callable[[], object]) -> None:
    try:
        task()
    except Exception as error:  # Whatever it was, the next round may go better.
        if fault := transient_fault(error):
            log.warning("The worker's %s failed: %s", name, fault)
        else:
            log.exception("The worker's %s failed", name)


def _check_jobs(store: Store, heartbeat: Heartbeat) -> None:
    with store.read() as session:
        rows = list_unfinished_jobs(session)
    jobs = store.jobs.states(rows)
    holders = {job.executor_id for job in jobs.values() if job.status == "PENDING" and job.executor_id}
    _recover_jobs_of_dead_workers(store, heartbeat, holders)
    for row in rows:
        # A row that outlived its job would otherwise hold up every later build of its line.
        if (job := jobs.get(job_id(row))) and (reason := _ABANDONED.get(job.status)):
            _GIVE_UP[type(row)](store, row.id, reason)
    update_verdicts(store)


def hand_back_jobs(store: Store, worker_id: str) -> None:
    """After a clean stop. Left to be recovered, a long job would be given up after a few rolling restarts."""

    def hand_back() -> None:
        with store.read() as session:
            rows = list_unfinished_jobs(session)
        for job in store.jobs.states(rows).values():
            if job.status == "PENDING" and job.executor_id == worker_id:
                store.jobs.hand_back(job.workflow_id)

    _attempt("handing back of jobs", hand_back)


def _recover_jobs_of_dead_workers(store: Store, heartbeat: Heartbeat, holders: set[str]) -> None:
    connected_for = heartbeat.connected_for()
    with store.read() as session:
        dead = workers.list_dead_workers(session, connected_for=connected_for)
        # A worker that was forgotten can still hold a job, if the attempt to take it over failed.
        forgotten = holders - {worker.id for worker in workers.list_workers(session)}
    gone = {worker.id for worker in dead} | (forgotten if connected_for >= heartbeat.timeout else set())
    for worker_id in gone:
        if jobs := DBOS.recover_workflows([worker_id]):
            log.warning("Worker %s is gone; %d of its jobs are queued again", worker_id, len(jobs))
    for worker in dead:
        workers.forget_worker(store, worker)
