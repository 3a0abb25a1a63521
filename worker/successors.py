"""Compares a build that dropped headers with the one before it, for header history."""

import asyncio
import logging
from functools import partial
from pathlib import Path

from hipship.auditing import audit
from hipship.errors import HipshipError
from hipship.findings import Report
from hipship.options import Depth, no_progress
from hipship.recipe import DEFAULT_TOOLCHAIN
from hipship.service.audits.runs import AuditJob
from hipship.service.builds.packages import fetch_packages
from hipship.service.history.successors import claim_search, finish_search
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.tables import Build
from hipship.store.transient_errors import is_disk_full, transient_fault
from worker.isolation import run_isolated
from worker.scratch import scratch_folder

log = logging.getLogger("hipship.worker")


def search_for_successors(settings: Settings, store: Store) -> None:
    while claimed := claim_search(store):
        old, new = claimed
        outcome: Report | str
        try:
            with scratch_folder(store.work_dir, "successors-") as folder:
                outcome = _compare(settings, store, old, new, folder)
        except (HipshipError, OSError) as error:
            if transient_fault(error) or is_disk_full(error):
                raise  # It is tried again when the claim runs out.
            outcome = str(error)
        finish_search(store, old, new, outcome)
        log.info("Looked in build %d for successors to the headers of build %d", new.id, old.id)


def _compare(settings: Settings, store: Store, old: Build, new: Build, folder: Path) -> Report:
    job = AuditJob(
        old=old,
        new=new,
        depth=Depth.STATIC,
        release=None,
        changelog=None,
        toolchain=DEFAULT_TOOLCHAIN,
        baseline_failed=False,
    )
    sides = fetch_packages(store, old, folder / "old"), fetch_packages(store, new, folder / "new")
    return asyncio.run(run_isolated(partial(audit, *sides, job.options(settings)), folder, no_progress))
