"""What a worker does for a release set. It can run again, or twice at once, without harm."""

import logging
from functools import partial

from hipship.service.release_sets import deciding
from hipship.service.release_sets.auditing import prepare_audit
from worker.isolation import print_progress, run_isolated
from worker.job_context import JOB_ERRORS, JobContext, attempt_folder, describe, make_folder
from worker.retries import ignoring_transient_faults, with_retries

log = logging.getLogger("hipship.worker")


async def run_set_job(context: JobContext, set_id: int) -> None:
    store, settings = context.store, context.settings
    release_set = await with_retries(partial(deciding.start_set, store, set_id))
    if release_set is None:
        return
    options = settings.audit_options(
        require_sandbox=not settings.allow_unsandboxed, on_progress=print_progress
    )
    on_progress = ignoring_transient_faults()(partial(deciding.report_set_progress, store, set_id))
    with attempt_folder(context, f"set-{set_id}") as folder:
        try:
            await with_retries(partial(make_folder, folder), on_progress)
            work = await with_retries(
                partial(prepare_audit, store, release_set, folder, options), on_progress
            )
            report = await run_isolated(work, folder, on_progress)
        except JOB_ERRORS as error:
            await with_retries(partial(deciding.refuse_set, store, set_id, describe(error)))
            log.info("The audit of release set %d failed: %s", set_id, describe(error))
        else:
            await with_retries(partial(deciding.decide_set, store, set_id, report))
            log.info("Release set %d is decided", set_id)
