"""Compile with Ninja, again with fewer jobs if memory runs out."""

import re
from collections.abc import Callable
from contextlib import suppress

from worker.build.commands import CommandFailed, Runner
from worker.build.diagnostics import FirstError
from worker.build.model import Plan
from worker.build.units import UnitLog, relative_to_project

_STATUS = re.compile(r"\[\d+/\d+\] ")
_FAILED = re.compile(r"FAILED: (?:\[code=(\d+)\] )?(.+)")
_MEASURED = re.compile(r"hipship: status (\d+) from (\w+) in (\d+\.\d+) s, peak (\d+) bytes: (.+)")
# What clang, GCC and their linker drivers say when the kernel kills their child, or refuses it memory.
_OUT_OF_MEMORY = re.compile(
    r"error: unable to execute command: Killed$|fatal error: Killed signal terminated program "
    r"|terminated with signal 9 \[Killed\]|^LLVM ERROR: out of memory|^virtual memory exhausted"
    r"|^\w+: out of memory allocating \d+ bytes"
)
_KILLED = 137
# ccache and ROCm's wrapper end so when any signal ends the compiler. A compiler that crashes says so first.
_SIGNALLED = (255, 254)
_CRASH = re.compile(r"^PLEASE submit a bug report|^Stack dump:")


def compile_all(
    plan: Plan, jobs: int, unit_log: UnitLog, runner: Runner, on_progress: Callable[[str], None]
) -> int:
    """Keeps going after a failure, so that all show, and then raises the first. Returns the jobs that fitted."""
    while True:
        attempt = _Attempt(plan, unit_log, runner, on_progress)
        error = attempt.run(jobs)
        if not attempt.killed or jobs == 1:
            break
        fewer = jobs // 2
        message = f"Memory ran out for {attempt.killed[0]} with {jobs} jobs. Trying again with {fewer}"
        runner.note(f"==> {message}")
        on_progress(message)
        jobs = fewer
    unit_log.close(_wanted(plan, runner) if error else set())
    if attempt.killed:
        raise CommandFailed(
            f"Memory ran out for {attempt.killed[0]}, even with one job. "
            "Give the machine more, or build for fewer GPU targets."
        )
    if error:
        raise CommandFailed(error)
    return jobs


class _Attempt:
    """One run of Ninja, which prints each step's output in one piece when the step ends."""

    def __init__(
        self, plan: Plan, unit_log: UnitLog, runner: Runner, on_progress: Callable[[str], None]
    ) -> None:
        self._plan, self._unit_log, self._runner, self._on_progress = plan, unit_log, runner, on_progress
        self._errors: list[str] = []
        self._failing: str | None = None
        self._first = FirstError()
        self._starved = self._crashed = False
        self.killed: list[str] = []

    def run(self, jobs: int) -> str | None:
        """Returns the first error."""
        command = [
            str(self._plan.root.require("ninja")),
            "-C",
            str(self._plan.build),
            "-k",
            "0",
            "-j",
            str(jobs),
        ]
        command += self._plan.recipe.build_targets
        try:
            self._runner.run(command, env={"NINJA_STATUS": "[%f/%t] "}, on_line=self._read)
        except CommandFailed as failure:
            self._end_step()
            if failure.status == _KILLED:
                self.killed.append("Ninja")
            return self._errors[0] if self._errors else str(failure)
        return None

    def _read(self, line: str) -> None:
        if _STATUS.match(line):
            self._end_step()
            self._on_progress(line)
        elif failed := _FAILED.match(line):
            self._end_step()
            self._failing, self._starved = failed[2], failed[1] == str(_KILLED)
        elif measured := _MEASURED.search(line):
            status, source, seconds, peak, output = measured.groups()
            error = None
            if int(status):
                self._failing = output
                self._starved |= int(status) == _KILLED
                self._starved |= int(status) in _SIGNALLED and not (self._first.text or self._crashed)
                error = self._error()
            self._unit_log.record(output, error, float(seconds), int(peak), cached=source == "ccache")
        elif self._failing:
            self._first.read(line)
            self._starved |= bool(_OUT_OF_MEMORY.search(line))
            self._crashed |= bool(_CRASH.search(line))

    def _error(self) -> str:
        if self._starved:
            return "Killed, which is what happens when memory runs out."
        message = self._first.text or f"{self._failing} could not be made"
        return relative_to_project(message, self._plan, self._runner)

    def _end_step(self) -> None:
        if self._failing:
            self._errors.append(self._error())
            self._unit_log.fail(self._failing, self._error())
            if self._starved:
                self.killed.append(self._unit_log.names.get(self._failing, self._failing))
        self._failing, self._first = None, FirstError()
        self._starved = self._crashed = False


def _wanted(plan: Plan, runner: Runner) -> set[str]:
    """The compile database also lists targets that this build leaves out."""
    command = [str(plan.root.require("ninja")), "-C", str(plan.build), "-t", "inputs", "--no-shell-escape"]
    with suppress(CommandFailed):
        return set(runner.lines([*command, *(plan.recipe.build_targets or ["all"])], quiet=True))
    return set()
