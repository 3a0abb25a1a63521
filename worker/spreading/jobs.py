"""What a worker does around the processes that lead an audit and that help with one."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from dbos import DBOS

from hipship.findings import Report
from hipship.options import AuditOptions, Depth, no_progress
from hipship.service.audits.runs import AuditJob, read_running_audit
from hipship.service.workers import invite_helpers
from hipship.store.exchange import RESULTS
from hipship.text import count
from worker.isolation import run_isolated
from worker.job_context import JOB_ERRORS, JobContext, attempt_folder, describe, make_folder
from worker.retries import Progress, ignoring_transient_faults, with_retries
from worker.spreading.helping import help_with_audit
from worker.spreading.leading import lead
from worker.spreading.messages import Mailbox

log = logging.getLogger("hipship.worker")

_INVITE_SECONDS = 3
_CHECK_SECONDS = 0.5


async def run_with_helpers(
    context: JobContext,
    audit_id: int,
    job: AuditJob,
    work: Callable[[AuditOptions], Report],
    options: AuditOptions,
    folder: Path,
    on_progress: Progress,
) -> Report:
    """Return `work(options)`, from a process of its own."""
    if job.depth is not Depth.COMPILE:
        return await run_isolated(partial(work, options), folder, on_progress)
    store, invited = context.store, folder / "helpers"
    invited.mkdir()

    @ignoring_transient_faults()
    def invite() -> None:
        for helper in invite_helpers(store, audit_id, job.attempt, context.worker_id, job.toolchain):
            (invited / helper).touch()

    await asyncio.to_thread(invite)
    leading = partial(lead, work, options, store.exchange, invited, f"{RESULTS}{job.new.project_id}")
    running = asyncio.create_task(run_isolated(leading, folder, on_progress))
    try:
        while not (await asyncio.wait([running], timeout=_INVITE_SECONDS))[0]:
            await asyncio.to_thread(invite)
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        with suppress(OSError):  # Then retention deletes them.
            if any(invited.iterdir()):
                await asyncio.to_thread(store.exchange.delete, f"{job.attempt}.")
    report, tally = running.result()
    log.info(
        "Audit %d took %.1f s, of which %.1f s compiling. Of its %s, helpers made %d, and %d were in storage",
        audit_id,
        tally.seconds,
        tally.compile_seconds,
        count(tally.compiles, "compile"),
        tally.by_helpers,
        tally.from_storage,
        extra={"audit": audit_id, **asdict(tally)},
    )
    return report


async def run_helper_job(
    context: JobContext, helping: asyncio.Lock, own_jobs: Sequence[asyncio.Lock], audit_id: int
) -> None:
    """Only an idle worker helps. One that gets a job of its own returns this one to the queue."""
    helper = DBOS.workflow_id
    assert helper is not None

    def is_busy() -> bool:
        return any(lock.locked() for lock in own_jobs)

    if not helping.locked():
        async with helping:
            if await _help(context, helper, audit_id, is_busy):
                return
    await with_retries(partial(context.store.jobs.hand_back, helper))
    # Staying here fills this worker's one place in the queue, so it claims no more until it is free.
    while is_busy() or helping.locked():
        await asyncio.sleep(_CHECK_SECONDS)


async def _help(context: JobContext, helper: str, audit_id: int, is_busy: Callable[[], bool]) -> bool:
    """Whether the job is done with."""
    mailbox = Mailbox(context.store.exchange, helper)

    async def wanted() -> AuditJob | None:
        job = await with_retries(partial(read_running_audit, context.store, audit_id))
        return job if job and job.attempt == mailbox.attempt else None

    if (job := await wanted()) is None or is_busy():
        return job is None
    log.info("Helping with audit %d", audit_id)
    with attempt_folder(context, f"helper-{audit_id}") as folder:

        async def run() -> None:
            await asyncio.to_thread(make_folder, folder)
            work = partial(help_with_audit, job.options(context.settings), mailbox)
            await run_isolated(work, folder, no_progress)

        running = asyncio.create_task(run())
        try:
            while not (await asyncio.wait([running], timeout=_CHECK_SECONDS))[0]:
                if is_busy():
                    return False
                if not await wanted():
                    return True
            running.result()
        except JOB_ERRORS as error:
            log.warning("This worker cannot help with audit %d: %s", audit_id, describe(error))
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            with suppress(OSError):  # Then the leader notices the silence.
                await asyncio.to_thread(mailbox.sign_off)
            log.info("No longer helping with audit %d", audit_id)
    return True
