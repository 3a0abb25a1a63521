"""The result of each compile, kept on disk as the build goes."""

import json
import os
import time
from dataclasses import replace
from pathlib import Path

from worker.build.commands import Runner
from worker.build.model import Plan, Unit
from worker.build.untrusted import read_plain

# Each write is of the whole list. In a flood of quick compiles, writing takes at most this share of the time.
_WRITING_SHARE = 0.02


class UnitLog:
    def __init__(self, plan: Plan, runner: Runner, path: Path) -> None:
        self._build, self._path = plan.build, path
        self._units: dict[str, Unit] = {}
        self._next_write = 0.0
        self.names = _names_by_output(plan, runner)

    @property
    def units(self) -> tuple[Unit, ...]:
        return tuple(sorted(self._units.values(), key=lambda unit: unit.name))

    def record(self, output: str, error: str | None, seconds: float, peak: int, *, cached: bool) -> None:
        if name := self.names.get(output):
            self._units[output] = Unit(name, "fail" if error else "pass", seconds, error, peak, cached)
            if seconds >= 1 or time.monotonic() >= self._next_write:
                self.write()

    def fail(self, output: str, error: str) -> None:
        if name := self.names.get(output):
            unit = self._units.get(output, Unit(name, "fail", None))
            self._units[output] = replace(unit, status="fail", error=error)

    def close(self, wanted: set[str]) -> None:
        """Add the compiles that a project ran with a launcher of its own, and those that never started."""
        rows = (
            line.split("\t")
            for line in (read_plain(self._build / ".ninja_log", self._build) or "").split("\n")
        )
        seconds = {
            row[3]: (int(row[1]) - int(row[0])) / 1000
            for row in rows
            if len(row) == 5 and row[0].isdecimal() and row[1].isdecimal()
        }
        for output, name in self.names.items():
            if output in seconds:
                self._units.setdefault(output, Unit(name, "pass", seconds[output]))
            elif output in wanted:
                self._units.setdefault(output, Unit(name, "skipped", None))

    def write(self) -> None:
        started = time.monotonic()
        partial = self._path.with_suffix(".partial")
        partial.write_text(json.dumps([vars(unit) for unit in self.units]))
        partial.replace(self._path)
        self._next_write = started + (time.monotonic() - started) / _WRITING_SHARE


def relative_to_project(message: str, plan: Plan, runner: Runner) -> str:
    """Spell paths as the project's author knows them. Under ccache they are relative to the build."""
    for spelling in (plan.project, runner.inside(plan.project), os.path.relpath(plan.project, plan.build)):
        message = message.replace(f"{spelling}/", "")
    return message


def _names_by_output(plan: Plan, runner: Runner) -> dict[str, str]:
    project, build = runner.inside(plan.project), runner.inside(plan.build)
    names = {}
    try:
        for entry in json.loads(read_plain(plan.build / "compile_commands.json", plan.build) or "[]"):
            source = Path(entry["file"])
            name = os.path.relpath(source, build if source.is_relative_to(build) else project)
            names[os.path.relpath(build / entry["output"], build)] = name
    except (ValueError, KeyError, TypeError):
        runner.note("compile_commands.json is not as CMake writes it, so the compiles are not listed.")
        return {}
    return names
