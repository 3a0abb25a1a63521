"""A cold audit at depth compile with one worker and with two: python -m benchmarks.two_workers OLD NEW.

OLD and NEW are packages, or folders that hold `include/`. Each worker has one core to itself, and `jobs = 1`.
"""

import argparse
import difflib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measuring import HIPSHIP, describe_machine
from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.service import builds
from hipship.service.audits import get_audit
from hipship.service.builds.submissions import add_upload
from hipship.service.projects import change_project, create_project
from hipship.settings import Settings
from hipship.store.database import Store, open_store
from hipship.store.tables import AuditReport
from hipship.toolchain.discovery import find_toolchain


@dataclass(frozen=True)
class Timed:
    seconds: float  # From the audit's start to its verdict.
    tally: dict[str, Any]  # As its worker logged it.
    report: dict[str, Any]

    @property
    def serial(self) -> float:
        return self.seconds - float(self.tally["compile_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    print(describe_machine(), find_toolchain().description, sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        old, new = (_as_package(getattr(arguments, side), Path(folder, side)) for side in ("old", "new"))
        one = _audit(Path(folder, "one"), old, new, cores[:1])
        print(
            f"One worker: {one.seconds:.1f} s. Serial {one.serial:.1f} s; parallel "
            f"{one.tally['compile_seconds']:.1f} s, "
            f"for {one.tally['compiles']} compiles in {one.tally['rounds']} rounds",
            flush=True,
        )
        two = _audit(Path(folder, "two"), old, new, cores)
    extra = two.tally["compile_seconds"] - one.tally["compile_seconds"] / 2
    print(
        f"Two workers: {two.seconds:.1f} s. Serial {two.serial:.1f} s; parallel {two.tally['compile_seconds']:.1f} s, "
        f"which is {extra:.1f} s over half. The leader waited {two.tally['leader_idle_seconds']:.1f} s. "
        f"The helper made {two.tally['by_helpers']} compiles in {two.tally['parts']} parts"
    )
    print(f"Two workers are {one.seconds / two.seconds:.2f}x as fast")
    # More workers can only add to what the second one cost beyond its share.
    bounds = {
        n: one.seconds / (one.serial + max(extra, 0) + (one.seconds - one.serial) / n) for n in (4, 8, 16)
    }
    print("At best, from these parts:", ", ".join(f"{bound:.1f}x with {n}" for n, bound in bounds.items()))
    if one.report != two.report:
        first, second = (json.dumps(each.report, indent=1).splitlines() for each in (one, two))
        changes = list(difflib.unified_diff(first, second, lineterm=""))
        sys.exit("\n".join(["The reports differ:", *changes[:100]]))
    print("The reports are identical")


def _as_package(given: Path, folder: Path) -> Path:
    if not given.is_dir():
        return given
    folder.mkdir()
    with tarfile.open(folder / "headers.tar", "w") as archive:
        archive.add(given.resolve(), "usr")
    return folder / "headers.tar"


def _audit(home: Path, old: Path, new: Path, cores: list[int]) -> Timed:
    with open_store(Settings(home=home)) as store, ExitStack() as stack:
        logs = [home / f"worker-on-{core}.log" for core in cores]
        for core, log in zip(cores, logs, strict=True):
            _start_worker(stack, home, core, log)
        # The first build's gate reads only file lists, which leaves every cache cold.
        create_project(store, "library", Recipe(source=str(home)), depth=Depth.FILES)
        _gate(store, add_upload(store, "library", [old], label="old").id)
        change_project(store, "library", {}, depth=Depth.COMPILE)
        audit_id = _gate(store, add_upload(store, "library", [new], label="new").id)
        with store.read() as session:
            audit, stored = get_audit(session, audit_id), session.get(AuditReport, audit_id)
            if not (stored and audit.started_at and audit.finished_at):
                sys.exit(f"The audit failed: {audit.error}")
            seconds, report = (audit.finished_at - audit.started_at).total_seconds(), stored.document
    records = (json.loads(line) for log in logs for line in log.read_text().splitlines() if line[:1] == "{")
    return Timed(seconds, next(each for each in records if "compile_seconds" in each), report)


def _start_worker(stack: ExitStack, home: Path, core: int, log: Path) -> None:
    """In the one home, as SQLite needs. Only an audit's own worker uses the cache there."""
    settings = {"HIPSHIP_HOME": str(home), "HIPSHIP_JOBS": "1", "HIPSHIP_LOG_FORMAT": "json"}
    with log.open("w") as output:
        command = ["taskset", "-c", str(core), str(HIPSHIP), "worker"]
        process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output, cwd=home)
    stack.enter_context(process)
    stack.callback(process.terminate)
    _wait(lambda: "is taking jobs" in log.read_text() or process.poll() is not None)
    if process.poll() is not None:
        sys.exit(f"A worker did not start:\n{log.read_text()[-2000:]}")


def _gate(store: Store, build_id: int) -> int:
    _wait(lambda: builds.read_build(store, build_id).verdict)
    gate = builds.read_build(store, build_id).gate
    assert gate is not None
    return gate.id


def _wait(is_done: Callable[[], object]) -> None:
    while not is_done():
        time.sleep(1)


if __name__ == "__main__":
    main()
