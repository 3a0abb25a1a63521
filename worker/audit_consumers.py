"""Brings a project's consumers to its audit. One that cannot be had leaves the verdict incomplete."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from hipship.auditing import audit
from hipship.errors import HipshipError
from hipship.findings import CheckResult, CheckStatus, Report
from hipship.options import AuditOptions, NamedConsumer
from hipship.service.audits.runs import AuditJob
from hipship.service.builds import why_pruned
from hipship.service.builds.packages import fetch_packages
from hipship.service.project_consumers import ProjectConsumer
from worker.consumer_sources import CheckoutLimits, check_out_consumer
from worker.job_context import JOB_ERRORS, JobContext, describe
from worker.retries import Progress, with_retries


@dataclass
class Consumers:
    """Packages are fetched by the worker, which has the store. Sources are checked out by the job's own process."""

    folder: Path
    limits: CheckoutLimits
    sources: list[ProjectConsumer] = field(default_factory=list)
    ready: list[NamedConsumer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, consumer: ProjectConsumer, inputs: Sequence[Path], what: str) -> None:
        self.ready.append(NamedConsumer(consumer.label, tuple(inputs)))
        self.notes.append(f"The consumer {consumer.label} is {what}.")

    def lack(self, consumer: ProjectConsumer, why: str) -> None:
        self.problems.append(f"The consumer {consumer.label} could not be fetched: {why}")


async def fetch_consumers(
    context: JobContext, job: AuditJob, folder: Path, on_progress: Progress
) -> Consumers:
    settings = context.settings
    # A mirror for each project, so that one's credentials never serve another.
    mirrors = settings.cache_dir / "consumers" / str(job.new.project_id)
    consumers = Consumers(folder, CheckoutLimits(mirrors, settings.private_paths, settings.allowed_hosts))
    for number, (consumer, build) in enumerate(job.consumers):
        if consumer.project is None:
            consumers.sources.append(consumer)
        elif build is None:
            consumers.lack(consumer, f"{consumer.project} has no packages yet.")
        elif reason := why_pruned(build):
            consumers.lack(consumer, reason)
        else:
            fetch = partial(fetch_packages, context.store, build, folder / f"consumer-packages-{number}")
            try:
                packages = await with_retries(fetch, on_progress)
            except JOB_ERRORS as error:
                consumers.lack(consumer, describe(error))
            else:
                consumers.add(consumer, packages, f"build {build.id} of {consumer.project}, {build.label}")
    return consumers


def audit_with_consumers(
    old: Sequence[Path] | None, new: Sequence[Path], options: AuditOptions, consumers: Consumers
) -> Report:
    """The service judges the report again, and so counts the check that is added here."""
    for number, consumer in enumerate(consumers.sources):
        options.on_progress(f"Checking out the consumer {consumer.label}")
        folder = consumers.folder / f"consumer-source-{number}"
        try:
            top, commit = check_out_consumer(consumer, folder, consumers.limits)
        except (HipshipError, OSError) as error:
            consumers.lack(consumer, str(error))
        else:
            consumers.add(consumer, [top], f"at commit {commit.name}" if commit else "a copy of its folder")
    ready = tuple(consumers.ready)
    report = audit(old, new, replace(options, consumers=ready, wants_migration=bool(ready)))
    problem = " ".join(consumers.problems)
    gaps = [CheckResult("consumers-fetched", CheckStatus.ERROR, problem)] if problem else []
    return replace(report, checks=(*report.checks, *gaps), notes=(*report.notes, *consumers.notes))
