"""What a worker does for a build. It can run again, or twice at once, without harm."""

import asyncio
import json
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from hipship.errors import HipshipError
from hipship.service import builds
from hipship.service.builds import attempts, logs
from hipship.service.builds.dependencies import fetch_dependencies
from hipship.service.builds.packages import store_packages
from hipship.store.database import Store
from hipship.store.tables import Build, Status
from worker.build import BuildRequest, BuildResult, run_build
from worker.build.model import UNITS_NAME, Dependency
from worker.isolation import print_progress, run_isolated
from worker.job_context import JOB_ERRORS, JobContext, attempt_folder, describe, make_folder
from worker.retries import Progress, ignoring_transient_faults, with_retries

log = logging.getLogger("hipship.worker")


_SEND_EVERY_SECONDS = 1


async def run_build_job(context: JobContext, build_id: int) -> None:
    store = context.store
    with attempt_folder(context, f"build-{build_id}") as folder:
        attempt = folder.name
        build = await with_retries(partial(attempts.start_build, store, build_id, attempt, context.worker_id))
        if build is None:
            return
        log.info("Build %d of %s started", build.id, build.project.name)
        on_progress = ignoring_transient_faults()(
            partial(attempts.report_build_progress, store, build_id, attempt)
        )
        try:
            outcome = await _build(context, build, folder, on_progress)
        except asyncio.CancelledError:
            # Otherwise the worker is stopping, and the build must stay unfinished for the next one.
            with ignoring_transient_faults():
                if builds.read_build(store, build_id).status is Status.CANCELLED:
                    attempts.finish_build(
                        store, build_id, attempt, attempts.Outcome(log_sha256=_store_log(store, folder))
                    )
            log.info("Build %d was stopped", build_id)
            raise
        await with_retries(partial(attempts.finish_build, store, build_id, attempt, outcome))
        log.info("Build %d %s", build_id, f"failed: {outcome.error}" if outcome.error else "succeeded")


async def _build(context: JobContext, build: Build, folder: Path, on_progress: Progress) -> attempts.Outcome:
    store, outcome = context.store, attempts.Outcome()
    try:
        await with_retries(partial(make_folder, folder), on_progress)
        result = await _run_and_send_log(context, build, folder, on_progress)
        outcome = _outcome_of(result)
        await asyncio.to_thread(_clear_all_but, folder, result.packages)
        if result.succeeded:
            packages = await with_retries(partial(store_packages, store, result.packages), on_progress)
            outcome = replace(outcome, packages=packages)
    except JOB_ERRORS as error:
        outcome = replace(outcome, error=describe(error))
        await asyncio.to_thread(_clear_all_but, folder, ())
    with suppress(*JOB_ERRORS):  # Then the log that was sent stays in the database.
        outcome = replace(
            outcome, log_sha256=await with_retries(partial(_store_log, store, folder), on_progress)
        )
    return outcome


async def _run_and_send_log(
    context: JobContext, build: Build, folder: Path, on_progress: Progress
) -> BuildResult:
    settings = context.settings
    assert build.recipe is not None  # An upload has no job.
    fetched = await with_retries(
        partial(fetch_dependencies, context.store, build, folder / "fetched"), on_progress
    )
    request = BuildRequest(
        build.recipe,
        ref=build.ref,
        gpu_targets=None if build.gpu_targets is None else tuple(build.gpu_targets),
        jobs=settings.jobs,
        compiler=None if build.recipe.build_root else settings.compilers[build.recipe.toolchain],
        require_sandbox=not settings.allow_unsandboxed,
        allowed_hosts=settings.allowed_hosts,
        private=settings.private_paths,
        number=build.id,
        built_against=tuple(
            Dependency(each.project.name, tuple(place / file.name for file in each.artifacts), each.id)
            for each, place in fetched
        ),
        limits=settings.limits,
        roots_dir=settings.cache_dir / "roots",
        earlier_peaks=await with_retries(partial(attempts.earlier_peaks, context.store, build)),
    )
    ccache_dir = settings.cache_dir / "ccache" / str(build.project_id)
    work = partial(run_build, request, folder, ccache_dir=ccache_dir, on_progress=print_progress)
    running = asyncio.create_task(run_isolated(work, folder, on_progress))
    sender = _LogSender(context.store, build.id, folder)
    try:
        while not (await asyncio.wait([running], timeout=_SEND_EVERY_SECONDS))[0]:
            if not await asyncio.to_thread(sender.send):
                raise HipshipError("It was cancelled, or another worker has taken it over.")
        await asyncio.to_thread(sender.send)
        return running.result()
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


@dataclass
class _LogSender:
    store: Store
    build_id: int
    folder: Path
    _units: bytes = b""

    def send(self) -> bool:
        """Send the database what is new in the log and the units. False once the attempt is not wanted."""
        attempt = self.folder.name
        with ignoring_transient_faults(), suppress(FileNotFoundError):
            with self.store.read() as session:
                if not logs.is_current(session, self.build_id, attempt):
                    return False
            logs.append_log(self.store, self.build_id, attempt, self.folder / logs.LOG_NAME)
            if (units := (self.folder / UNITS_NAME).read_bytes()) != self._units:
                logs.save_units(self.store, self.build_id, attempt, json.loads(units))
                self._units = units
        return True


def _outcome_of(result: BuildResult) -> attempts.Outcome:
    return attempts.Outcome(
        error=None if result.succeeded else result.error or "The build failed.",
        gpu_targets=list(result.gpu_targets),
        commit=result.commit,
        toolchain=result.toolchain,
        seconds=result.seconds,
        units=[asdict(unit) for unit in result.units],
        tests=[asdict(test) for test in result.tests],
        provenance=asdict(result.provenance) if result.provenance else None,
        installs=[asdict(check) for check in result.installs],
    )


def _clear_all_but(folder: Path, packages: Sequence[Path]) -> None:
    """The build tree may be what fills the disk on which the result is to be stored."""
    for tree in folder.glob("*/"):
        if not any(package.resolve().is_relative_to(tree.resolve()) for package in packages):
            shutil.rmtree(tree, ignore_errors=True)


def _store_log(store: Store, folder: Path) -> str | None:
    path = folder / logs.LOG_NAME
    return store.blobs.put(path) if path.exists() else None
