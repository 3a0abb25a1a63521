"""What a worker does for a release set. It can run again, or twice at once, without harm."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from hipship.auditing import audit
from hipship.options import Depth
from hipship.service.builds.packages import fetch_packages
from hipship.service.release_sets import deciding
from hipship.store.database import Store
from hipship.store.tables import Build
from worker.isolation import print_progress, run_isolated
from worker.job_context import JOB_ERRORS, JobContext, attempt_folder, describe, make_folder
from worker.retries import ignoring_transient_faults, with_retries

log = logging.getLogger("hipship.worker")


async def run_set_job(context: JobContext, set_id: int) -> None:
    store, settings = context.store, context.settings
    release_set = await with_retries(partial(deciding.start_set, store, set_id))
    if release_set is None:
        return
    # Each library's own gate has compiled it, with its own compiler and flags. No one choice would suit all.
    options = settings.audit_options(
        depth=Depth.STATIC, require_sandbox=not settings.allow_unsandboxed, on_progress=print_progress
    )
    on_progress = ignoring_transient_faults()(partial(deciding.report_set_progress, store, set_id))
    with attempt_folder(context, f"set-{set_id}") as folder:
        try:
            await with_retries(partial(make_folder, folder), on_progress)
            old = [each.old for each in release_set.libraries if each.old]
            new = [each.build for each in release_set.libraries]
            files = await with_retries(partial(_fetch, store, [*old, *new], folder), on_progress)
            before, after = ([file for build in side for file in files[build.id]] for side in (old, new))
            report = await run_isolated(partial(audit, before or None, after, options), folder, on_progress)
        except JOB_ERRORS as error:
            await with_retries(partial(deciding.refuse_set, store, set_id, describe(error)))
            log.info("The audit of release set %d failed: %s", set_id, describe(error))
        else:
            await with_retries(partial(deciding.decide_set, store, set_id, report))
            log.info("Release set %d is decided", set_id)


def _fetch(store: Store, builds: Iterable[Build], folder: Path) -> dict[int, list[Path]]:
    """A build that is on both sides is fetched once."""
    by_id = {build.id: build for build in builds}
    return {number: fetch_packages(store, build, folder / str(number)) for number, build in by_id.items()}
