"""Keeps of a plan the edits with which the consumer compiles against the new release."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from hipship.checks.side import AuditSide
from hipship.consumers.compiling import compile_units, staged_on
from hipship.consumers.folder import is_source
from hipship.consumers.migration.edits import Edit, line_before
from hipship.consumers.migration.includes import add_standard_includes
from hipship.consumers.migration.planning import Plan
from hipship.consumers.model import Consumer
from hipship.consumers.verdicts import Verdicts, compile_consumer, is_condition
from hipship.findings.consumers import ManualEdit
from hipship.text import decode_saved_text
from hipship.toolchain.diagnostics import placed


@dataclass
class _Trial:
    new: AuditSide
    consumer: Consumer
    verdicts: Verdicts

    @cached_property
    def readers(self) -> defaultdict[str, list[str]]:
        """By file, the units that may read it."""
        readers = defaultdict(list)
        for unit, reach in self.verdicts.reach.items():
            for path in reach.own:
                readers[path].append(unit)
        return readers

    @cached_property
    def unedited(self) -> dict[str, str]:
        """The error of each unit that does not compile as it is."""
        named = staged_on(self.new, self.consumer).named
        errors = {failure.unit.path: named(failure.error) for failure in self.verdicts.failures}
        return errors | {file.path: file.reason for file in self.verdicts.others}

    def errors(self, plan: Plan) -> dict[str, str]:
        """The same, with the plan's edits."""
        edited = {path: decode_saved_text(file.after).encode() for path, file in plan.rewritten.items()}
        paths = {unit for path in edited for unit in self.readers[path]}
        if not all(map(is_source, edited)):  # an include that was not followed may lead to any header
            paths |= {unit for unit, reach in self.verdicts.reach.items() if not reach.is_whole}
        units = [unit for unit in self.consumer.units if unit.path in paths]
        outcomes = compile_units(self.new, self.consumer, units, edited) if units else {}
        errors = {path: error for path, error in self.unedited.items() if path not in outcomes}
        return errors | {
            path: outcome.error or "" for path, outcome in outcomes.items() if not outcome.passed
        }

    def standard_includes(
        self, plan: Plan, errors: Mapping[str, str], asked: Collection[tuple[str, str]]
    ) -> Iterator[tuple[tuple[str, str], Edit]]:
        """For standard names that the library's headers used to bring. Each follows its file and its text."""
        for failure in self.verdicts.failures:
            path, line, message = placed(errors.get(failure.unit.path, ""))
            if path in self.consumer.files:
                line = line_before(plan.edits(path), line)
                for edit in add_standard_includes(self.consumer.files[path], line, message):
                    if (path, edit.text) not in asked:
                        yield (path, edit.text), edit

    def refusals(self, edited: Collection[str], errors: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """The files whose edits must go, each with why. Harm goes first, since it may be why others fail."""
        worse = [unit for unit in errors if unit not in self.unedited]
        for unit in worse:
            for path in self.verdicts.reach[unit].own.keys() & edited or edited:
                yield path, f"{unit} would stop compiling: {errors[unit]}"
        for path in () if worse else edited:
            failed = [unit for unit in self.readers[path] if unit in self.unedited]
            if not failed:
                yield path, "no file that fails to compile includes it"
            elif all(unit in errors for unit in failed):
                yield path, f"{failed[0]} does not compile with it either: {errors[failed[0]]}"


def try_plan(
    old: AuditSide,
    new: AuditSide,
    consumer: Consumer,
    plan: Plan,
    silent: Collection[str],
) -> None:
    """Changes the plan. A file's edits stay if a unit that reads it then compiles, and none stops compiling.

    A place that compiles needs no person, unless it is an #if or its cause is `silent`: it may then be wrong.
    """
    trial = _Trial(new, consumer, compile_consumer(old, new, consumer))
    errors = trial.errors(plan)
    asked: set[tuple[str, str]] = set()
    while additions := dict(trial.standard_includes(plan, errors, asked)):
        asked |= additions.keys()
        for (path, _), edit in additions.items():
            plan.add(path, [edit])
        errors = trial.errors(plan)
    while refusals := dict(trial.refusals(plan.rewritten.keys(), errors)):
        for path, why in refusals.items():
            plan.drop(path, why)
        errors = trial.errors(plan)
    plan.manual[:] = [
        edit
        for edit in plan.manual
        if edit.cause in silent
        or is_condition(consumer.files[edit.file].line(edit.line))
        or not trial.readers[edit.file]
        or not errors.keys().isdisjoint(trial.readers[edit.file])
    ]
    told = {edit.file for edit in plan.manual}
    for unit in (failure.unit.path for failure in trial.verdicts.failures):
        if unit in errors and told.isdisjoint(trial.verdicts.reach[unit].own):
            file, line, _ = placed(errors[unit])
            place = (file, line_before(plan.edits(file), line)) if file in consumer.files else (unit, 1)
            plan.manual.append(ManualEdit(*place, f"No edit is known for this: {errors[unit]}"))
