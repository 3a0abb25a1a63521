"""What a worker does for a build and for an audit. Either can run again, or twice at once, without harm."""

import asyncio
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from hipship.auditing import audit
from hipship.errors import HipshipError
from hipship.settings import Settings
from hipship.store import audits, builds
from hipship.store.database import Store
from hipship.store.logs import LOG_NAME
from hipship.store.packages import fetch_packages, store_packages
from hipship.store.tables import Build, Status
from worker.build import BuildRequest, BuildResult, run_build
from worker.isolation import print_progress, run_isolated

log = logging.getLogger("hipship.worker")


@dataclass(frozen=True)
class Workplace:
    settings: Settings
    store: Store
    folder: Path  # This worker's own, under the store's work_dir.


@contextmanager
def _attempt_folder(place: Workplace, job: str) -> Iterator[Path]:
    """A new one each time: a worker that was wrongly taken for dead is still using the last."""
    folder = Path(tempfile.mkdtemp(prefix=f"{job}-", dir=place.folder))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def run_build_job(place: Workplace, build_id: int) -> None:
    store = place.store
    with _attempt_folder(place, f"build-{build_id}") as folder:
        attempt = str(folder.relative_to(store.work_dir))
        build = await asyncio.to_thread(builds.start_build, store, build_id, attempt)
        if build is None:
            return
        log.info("Build %d of %s started", build.id, build.project.name)
        work = partial(
            run_build,
            _request(build, place.settings),
            folder,
            ccache_dir=place.settings.cache_dir / "ccache" / str(build.project_id),
            on_progress=print_progress,
        )
        on_progress = partial(builds.report_build_progress, store, build_id, attempt)
        try:
            result = await run_isolated(work, folder, on_progress)
            outcome = await asyncio.to_thread(_store_result, store, result, folder)
        except (HipshipError, OSError) as error:
            outcome = builds.Outcome(error=str(error), log_sha256=_store_log(store, folder))
        except asyncio.CancelledError:
            # Otherwise the worker is stopping, and the build must stay unfinished for the next one.
            if builds.read_build(store, build_id).status is Status.CANCELLED:
                builds.finish_build(
                    store, build_id, attempt, builds.Outcome(log_sha256=_store_log(store, folder))
                )
            log.info("Build %d was stopped", build_id)
            raise
        await asyncio.to_thread(builds.finish_build, store, build_id, attempt, outcome)
        log.info("Build %d %s", build_id, f"failed: {outcome.error}" if outcome.error else "succeeded")


def _request(build: Build, settings: Settings) -> BuildRequest:
    assert build.recipe is not None  # An upload has no job.
    return BuildRequest(
        build.recipe,
        ref=build.ref,
        gpu_targets=None if build.gpu_targets is None else tuple(build.gpu_targets),
        jobs=settings.jobs,
        compiler=settings.compiler,
        require_sandbox=not settings.allow_unsandboxed,
    )


def _store_result(store: Store, result: BuildResult, folder: Path) -> builds.Outcome:
    return builds.Outcome(
        error=None if result.succeeded else result.error or "The build failed.",
        packages=store_packages(store, result.packages) if result.succeeded else (),
        log_sha256=_store_log(store, folder),
        gpu_targets=list(result.gpu_targets),
        commit=result.commit,
        toolchain=result.toolchain,
        seconds=result.seconds,
        units=[asdict(unit) for unit in result.units],
        tests=[asdict(test) for test in result.tests],
        provenance=asdict(result.provenance) if result.provenance else None,
    )


def _store_log(store: Store, folder: Path) -> str | None:
    path = folder / LOG_NAME
    return store.blobs.put(path) if path.exists() else None


async def run_audit_job(place: Workplace, audit_id: int) -> None:
    store, settings = place.store, place.settings
    started = await asyncio.to_thread(audits.start_audit, store, audit_id)
    if started is None:
        return
    old, new = started.old, started.new
    options = settings.model_copy(update=new.project.compile).audit_options(
        depth=started.depth,
        release=started.release,
        changelog=started.changelog,
        targets=tuple(new.gpu_targets or new.project.recipe.gpu_targets or settings.targets),
        require_sandbox=not settings.allow_unsandboxed,
        on_progress=print_progress,
    )
    with _attempt_folder(place, f"audit-{audit_id}") as folder:
        try:
            old_files = await asyncio.to_thread(fetch_packages, store, old, folder / "old") if old else None
            new_files = await asyncio.to_thread(fetch_packages, store, new, folder / "new")
            on_progress = partial(audits.report_audit_progress, store, audit_id)
            report = await run_isolated(partial(audit, old_files, new_files, options), folder, on_progress)
        except (HipshipError, OSError) as error:
            await asyncio.to_thread(audits.fail_audit, store, audit_id, str(error))
            log.info("Audit %d failed: %s", audit_id, error)
        else:
            await asyncio.to_thread(audits.finish_audit, store, audit_id, report)
            log.info("Audit %d of build %d, before waivers: %s", audit_id, new.id, report.verdict)
