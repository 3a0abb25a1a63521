"""What a worker does for an audit. It can run again, or twice at once, without harm."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from hipship.findings import Finding
from hipship.progress import read_position
from hipship.service.audits import runs
from hipship.service.builds.dependencies import with_dependencies
from hipship.service.builds.packages import fetch_packages
from hipship.store.tables import Build
from hipship.text import count
from worker.audit_consumers import audit_with_consumers, fetch_consumers
from worker.isolation import print_progress
from worker.job_context import JOB_ERRORS, JobContext, attempt_folder, describe, make_folder
from worker.retries import ignoring_transient_faults, with_retries
from worker.spreading.jobs import run_with_helpers

log = logging.getLogger("hipship.worker")


_NAMED = 3


@dataclass
class _ProgressLine:
    """Only the newest line is kept, so each one tells the step and the breaks so far."""

    latest: str = ""
    subjects: list[str] = field(default_factory=list)

    def add(self, finding: Finding) -> None:
        self.subjects.append(finding.subject)
        self.show(self.latest)

    def show(self, message: str) -> None:
        step = read_position(self.latest).step
        if step and not read_position(message).step:
            message = f"Step {step[0]}/{step[1]}: {message}"
        self.latest = message
        if found := len(self.subjects):
            names = ", ".join(self.subjects[:_NAMED]) + (", ..." if found > _NAMED else "")
            message = f"{message.rstrip('.')}. {count(found, 'break')} so far (not final): {names}"
        print_progress(message)


async def run_audit_job(context: JobContext, audit_id: int) -> None:
    store, settings = context.store, context.settings
    started = await with_retries(partial(runs.start_audit, store, audit_id, context.worker_id))
    if started is None:
        return
    old, new = started.old, started.new
    line = _ProgressLine()
    options = replace(started.options(settings), on_progress=line.show, on_finding=line.add)
    on_progress = ignoring_transient_faults()(partial(runs.report_audit_progress, store, audit_id))
    with attempt_folder(context, f"audit-{audit_id}") as folder:

        async def fetch(build: Build, side: str) -> list[Path]:
            return await with_retries(partial(fetch_packages, store, build, folder / side), on_progress)

        try:
            await with_retries(partial(make_folder, folder), on_progress)
            sides = await fetch(old, "old") if old else None, await fetch(new, "new")
            consumers = await fetch_consumers(context, started, folder, on_progress)
            options = await with_retries(
                partial(with_dependencies, store, new, folder / "dependencies", options), on_progress
            )
            work = partial(audit_with_consumers, *sides, consumers=consumers)
            report = await run_with_helpers(context, audit_id, started, work, options, folder, on_progress)
        except JOB_ERRORS as error:
            await with_retries(partial(runs.fail_audit, store, audit_id, describe(error)))
            log.info("Audit %d failed: %s", audit_id, describe(error))
        else:
            await with_retries(partial(runs.finish_audit, store, audit_id, report))
            log.info("Audit %d of build %d, before waivers: %s", audit_id, new.id, report.verdict)
