"""The second step: the program that was built against the old release runs with each library."""

import shutil
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from benchmarks.abi_oracle.building import Rejected, build_program, build_releases, debug_library, tool
from benchmarks.abi_oracle.catalogue import KINDS
from benchmarks.abi_oracle.pairs import Pair
from benchmarks.oracle.labelling import Answer
from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work

_RUN_SECONDS = 20


@dataclass(frozen=True)
class Label:
    id: str
    answer: Answer
    symptom: str = ""  # of a break, or why the pair was discarded
    source_error: str = ""  # why the program does not build against the new release
    rebuilding_fixes: bool = False  # built against the new release, the program runs as the control did
    abidiff: int = 0  # its exit status

    @property
    def is_scored(self) -> bool:
        return self.answer in (Answer.BREAK, Answer.HARMLESS)


@dataclass(frozen=True)
class Run:
    status: int | None  # None: it did not end
    output: bytes = b""
    errors: bytes = b""


def labels(work: Work) -> dict[str, Label]:
    return {each.id: each for each in work.read("labels", Label)}


def trees(work: Work, pair: Pair) -> Path:
    return work.folder / "trees" / pair.id


def label(work: Work, chosen: list[Pair], jobs: int) -> Iterator[Label]:
    def one(pair: Pair) -> Label:
        found = label_pair(pair, trees(work, pair))
        shutil.rmtree(trees(work, pair) / "build")
        return found

    with ThreadPoolExecutor(jobs) as pool:
        for found in pool.map(one, chosen):
            work.append("labels", found)
            yield found


def label_pair(pair: Pair, folder: Path) -> Label:
    try:
        build_releases(pair, folder)
        program = build_program(pair, "old", folder)
    except Rejected as error:
        return Label(pair.id, Answer.DISCARDED, str(error))
    control = _run(program, folder, "old")
    if fault := _control_fault(control, _run(program, folder, "old")):
        return Label(pair.id, Answer.DISCARDED, f"with the old library, {fault}")

    # The loader takes the new library if it has the SONAME that the program asks for.
    symptom = _difference(control, _run(program, folder, "new", "old"))
    quiet = Answer.HARMLESS if KINDS[pair.kind].is_harmless else Answer.UNLABELLED
    try:
        source_error, fixed = "", _run(build_program(pair, "new", folder), folder, "new") == control
    except Rejected as error:
        source_error, fixed = str(error), False
    answer = Answer.BREAK if symptom else quiet
    return Label(pair.id, answer, symptom, source_error, fixed, _abidiff(folder))


def _run(program: Path, folder: Path, *sides: str) -> Run:
    environment = {"LD_LIBRARY_PATH": ":".join(f"{side}/lib" for side in sides)}
    command = [str(program.relative_to(folder))]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=_RUN_SECONDS)
    except subprocess.TimeoutExpired:
        return Run(None)
    if done.returncode == -signal.SIGKILL:
        raise OracleError(f"{program} was killed, which says nothing about the library.")
    return Run(done.returncode, done.stdout, done.stderr)


def _control_fault(first: Run, second: Run) -> str:
    if not first.output.endswith(b"\n0 guard bytes overwritten\n"):
        return "the program prints nothing, stops early or overwrites its guard bytes"
    return _difference(Run(0, first.output), second)


def _difference(control: Run, run: Run) -> str:
    if run.status is None:
        return "the program hangs"
    if run.errors:
        return run.errors.decode(errors="replace").splitlines()[0][:200]
    if run.status:
        return signal.strsignal(-run.status) or "a signal" if run.status < 0 else f"exit status {run.status}"
    for before, after in zip_longest(control.output.splitlines(), run.output.splitlines(), fillvalue=b""):
        if before != after:
            return f"prints {after.decode(errors='replace')[:60]!r} in place of {before.decode()!r}"
    return "" if run == control else "prints other lines"


def _abidiff(folder: Path) -> int:
    headers = "--headers-dir1", "old/include", "--headers-dir2", "new/include"
    options = "--no-default-suppression", "--no-added-syms", *headers
    return tool(folder, "abidiff", *options, debug_library("old"), debug_library("new")).returncode
