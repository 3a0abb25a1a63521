"""Which of a consumer's files the compiler took with the old release, and refuses with the new."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hipship.checks.side import AuditSide
from hipship.consumers.compiling import build_of, compile_passes, staged_on
from hipship.consumers.model import Consumer, Unit
from hipship.cxx.parse.directives import Include
from hipship.cxx.standard_headers import is_standard
from hipship.findings.consumers import ConsumerFile, FileState
from hipship.toolchain.diagnostics import missing_dependency, missing_file, placed
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.sources import Source, Sources

_WARNING = re.compile(r"\[-W(?:error[,=](?:-W)?)?([\w#+-]+)\]$")


@dataclass(frozen=True)
class Failure:
    """A unit that passed and now fails."""

    unit: Unit
    error: str  # with the consumer's files as the compiler names them
    pass_number: int

    @property
    def is_from_warning(self) -> bool:
        """Whether it is an error only because the unit's own flags say so."""
        warning = _WARNING.search(self.error)
        chosen = [flag.removeprefix("-Werror=") for flag in self.unit.flags if flag.startswith("-Werror=")]
        return warning is not None and warning[1].startswith(tuple(chosen))


@dataclass(frozen=True)
class Reach:
    """What a unit may read, in any #if branch."""

    own: dict[
        str, list[tuple[Include, frozenset[str]]]
    ]  # its files, with the library's headers behind each include
    is_whole: bool  # every file that it includes is known

    @property
    def headers(self) -> frozenset[str]:
        return frozenset().union(*(headers for includes in self.own.values() for _, headers in includes))


@dataclass(frozen=True)
class Verdicts:
    failures: list[Failure]
    others: list[ConsumerFile]  # already broken, or not checked
    reach: dict[str, Reach]  # by unit, in the old release

    @property
    def working(self) -> set[str]:
        """The files that only units which pass read."""
        failing = {*(each.unit.path for each in self.failures), *(each.path for each in self.others)}
        read = {path for reach in self.reach.values() for path in reach.own}
        return read.difference(*(self.reach[unit].own for unit in failing & self.reach.keys()))


def is_condition(line: str) -> bool:
    """A file that tests a macro which is gone still compiles, and takes the other branch."""
    return bool(re.match(r"\s*#\s*(?:el)?if", line))


def compile_consumer(old: AuditSide, new: AuditSide, consumer: Consumer) -> Verdicts:
    reach = dict(_reach(old, consumer))
    # One that reads nothing of the library cannot differ. Nor is one that passes now any concern of the old release.
    units = [
        unit
        for unit in consumer.units
        if unit.preludes or reach[unit.path].headers or not reach[unit.path].is_whole
    ]
    after = compile_passes(new, staged_on(new, consumer), units)
    failing = [unit for unit in units if not all(outcome.passed for outcome in after[unit.path])]
    before = compile_passes(old, staged_on(old, consumer), failing)
    failures = []
    others = [ConsumerFile(path, FileState.NOT_CHECKED, "It could not be read.") for path in consumer.unread]
    for unit in failing:
        pairs = zip(before[unit.path], after[unit.path], strict=True)
        states = [
            (*_state(new, consumer, was, now), number)
            for number, (was, now) in enumerate(pairs)
            if not now.passed
        ]
        state, error, number = min(states, key=lambda each: list(FileState).index(each[0]))
        if state is FileState.BROKEN:
            failures.append(Failure(unit, error, number))
        else:
            file, line, _ = placed(error := staged_on(new, consumer).named(error))
            others.append(ConsumerFile(unit.path, state, error, f"{file}:{line}" if file else None))
    return Verdicts(failures, others, reach)


def _state(new: AuditSide, consumer: Consumer, was: Outcome, now: Outcome) -> tuple[FileState, str]:
    """For a pass that the new release does not get through."""
    first = now if was.passed else was
    error = first.error or ""
    staged = staged_on(new, consumer)
    name = missing_file(error) or ""
    # A bare name that the library never had is one that the consumer's own build makes.
    is_own = bool(name and staged.own_path(placed(error)[0])) and "/" not in name and not was.passed
    if not first.settled or missing_dependency(error, staged.tree) or (is_own and not new.find_header(name)):
        return FileState.NOT_CHECKED, error
    return FileState.BROKEN if was.passed else FileState.ALREADY_BROKEN, error


def _reach(old: AuditSide, consumer: Consumer) -> Iterator[tuple[str, Reach]]:
    staged = staged_on(old, consumer)
    own = {str(staged.place(path)): path for path in consumer.files}
    spellings = {str(root / name): name for root in staged.tree.include_dirs for name in old.headers}
    searches: dict[tuple[object, ...], Sources] = {}
    behind: dict[Source, frozenset[str]] = {}
    for unit in consumer.units:
        tree, setups = staged.tree_for(unit), build_of(old, consumer, unit).setups
        folders = (*tree.first_dirs, *tree.include_dirs, *(setups[0].passes[0].system_dirs if setups else ()))
        sources = searches.setdefault(folders, Sources(tree.root, folders))
        start = sources.find(staged.spelling(unit.path))
        read = [source for source in (sources.reach(start) if start else ()) if source.path in own]
        for target in {target for source in read for _, targets in source.targets for target in targets}:
            if target not in behind:
                paths = (one.path for one in sources.reach(target))
                behind[target] = frozenset(filter(None, map(spellings.get, paths)))
        includes = {
            own[source.path]: [
                (include, behind[targets[0]] if targets else frozenset())
                for include, targets in source.targets
            ]
            for source in sorted(read, key=lambda source: (source is not start, source.path))
        }
        is_whole = start is not None and not any(map(_has_gaps, read))
        yield unit.path, Reach(includes, is_whole)


def _has_gaps(source: Source) -> bool:
    return source.directives.computed or any(
        not targets and not is_standard(include.name) for include, targets in source.targets
    )
