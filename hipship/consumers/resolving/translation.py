"""Follows a unit's directives through the consumer's own headers and into one release, as a preprocessor would."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hipship.consumers.model import Unit
from hipship.consumers.resolving.text import Text
from hipship.cxx.parse.conditions import UNSURE, holds
from hipship.cxx.parse.configurations import Configuration
from hipship.cxx.parse.directives import Include
from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.parse.macros import Macro, macros_in
from hipship.cxx.parse.tokens import Conditional, conditionals_in
from hipship.cxx.standard_headers import is_standard

_Step = Include | Macro | Conditional
_SEPARATOR = re.compile(r"[^A-Z0-9]")


class File(NamedTuple):
    name: str  # a path in the consumer, or a header of the release
    is_own: bool


@dataclass
class Visit:
    """How a unit reads one file. A branch goes by the line of its #if, #elif or #else."""

    is_sure: bool  # that it is read at all
    skipped: set[int] = field(default_factory=set)
    unsure: set[int] = field(default_factory=set)
    foreign: frozenset[str] = field(default=frozenset(), compare=False)  # the unit's, by the end of this file

    def surely_reads(self, branch: int) -> bool:
        return self.is_sure and branch not in self.unsure and branch not in self.skipped


class Entry(NamedTuple):
    """An #include in a file of the consumer's."""

    file: str
    include: Include


class Fault(NamedTuple):
    """An #error, or an include of the library's that finds nothing."""

    at: Entry  # the consumer's include that leads to it
    header: str  # the one that is missing, or that raises the error
    reason: str
    is_sure: bool


@dataclass
class Translation:
    """A unit, with one release and one configuration."""

    own: dict[str, Visit] = field(default_factory=dict)
    headers: dict[str, Visit] = field(default_factory=dict)
    macros: dict[str, tuple[File, Macro]] = field(default_factory=dict)  # the last definition of each
    entries: list[Entry] = field(default_factory=list)  # the includes that lead out of the consumer
    faults: list[Fault] = field(default_factory=list)
    foreign: frozenset[str] = frozenset()  # what it includes of other packages
    lacks_own_header: bool = False  # such as one that its build generates
    # For each of its own files, the lines of the includes that first led there.
    routes: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def position(self, file: str, line: int) -> tuple[int, ...]:
        """Sorts the consumer's lines as the compiler reads them."""
        return (*self.routes[file], line)


class Translator:
    """For one release. The other tells which spellings are the library's."""

    def __init__(self, texts: Mapping[str, Text], index: HeaderIndex, other: HeaderIndex) -> None:
        self.texts, self.index, self._other = texts, index, other
        self._folders = {name.partition("/")[0] for name in (*index.outlines, *other.outlines) if "/" in name}
        self._steps: dict[File, list[_Step]] = {}
        self._targets: dict[tuple[str, Include], str | None] = {}
        self.tests: dict[str, tuple[dict[str, Macro | None], bool | None]] = {}

    def translate(self, unit: Unit, configuration: Configuration) -> Translation:
        walk = _Walk(self, unit, configuration, dict(configuration.macros))
        preludes = (
            File(name, True) if name in self.texts else self._header(unit, name) for name in unit.preludes
        )
        # Without recursion, since a chain of includes may be of any length.
        stack = [walk.read(file, True, None) for file in (*preludes, File(unit.path, True)) if file][::-1]
        while stack:
            if (included := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(walk.read(*included))
        return walk.found

    def steps(self, file: File) -> list[_Step]:
        if file not in self._steps:
            steps: Iterable[_Step]
            if file.is_own:
                text = self.texts[file.name]
                conditionals = conditionals_in(text.sections, text.directives.guard)
                steps = (*conditionals, *macros_in(text.sections), *text.directives.includes)
            else:
                outline = self.index.outlines[file.name]
                steps = (*outline.conditionals, *outline.macros, *outline.includes)
            kept = (step for step in steps if not (isinstance(step, Include) and step.is_test))
            self._steps[file] = sorted(kept, key=lambda step: step.line)
        return self._steps[file]

    def target(self, unit: Unit, file: File, include: Include) -> File | None:
        if not file.is_own:
            if (file.name, include) not in self._targets:
                self._targets[file.name, include] = self.index.resolve(file.name, include)
            if header := self._targets[file.name, include]:
                return File(header, False)
        beside = [posixpath.dirname(file.name)] if file.is_own and include.quoted else []
        for path in _below((*beside, *unit.include_dirs), include.name):
            if path in self.texts and (path != file.name or not include.is_next):
                return File(path, True)
        return self._header(unit, include.name)

    def _header(self, unit: Unit, name: str) -> File | None:
        headers = map(self.index.header, _below(("", *unit.library_dirs), name))
        return next((File(header, False) for header in headers if header), None)

    def missing(self, unit: Unit, file: File, include: Include) -> str | None:
        """The spelling of an include that finds nothing, if the header would be the library's."""
        beside = [posixpath.dirname(file.name)] if include.quoted and not file.is_own else []
        names = _below((*beside, "", *unit.library_dirs), include.name)
        if include.is_next or is_standard(include.name):
            return None
        if had := next((name for name in names if self._other.header(name)), None):
            return had
        folder, slash, _ = include.name.partition("/")
        is_elsewhere = any((one / include.name).is_file() for one in unit.system_dirs)
        return include.name if slash and folder in self._folders and not is_elsewhere else None


def _below(folders: Iterable[str], name: str) -> list[str]:
    return [posixpath.normpath(posixpath.join(folder, name)) for folder in folders]


@dataclass
class _Walk:
    translator: Translator
    unit: Unit
    configuration: Configuration
    defined: dict[str, Macro]
    found: Translation = field(default_factory=Translation)
    prefixes: set[str] = field(default_factory=set)  # of the macros that other packages' headers may define

    def read(
        self, file: File, is_sure: bool, entry: Entry | None
    ) -> Iterator[tuple[File, bool, Entry | None]]:
        """Yields each file to read next. A file is read once, or twice if the first time was in doubt."""
        visits = self.found.own if file.is_own else self.found.headers
        if file.name in visits and (visits[file.name].is_sure or not is_sure):
            return
        visit = visits[file.name] = Visit(is_sure)
        if file.is_own:
            # No include leads to a prelude or to the unit itself, which are read one after the other.
            route = self.found.position(entry.file, entry.include.line) if entry else (len(visits),)
            self.found.routes.setdefault(file.name, route)
        # For each open #if: whether the code around it is read, and whether none of its branches was taken yet.
        groups: list[tuple[bool | None, bool | None]] = []
        is_on: bool | None = True
        for step in self.translator.steps(file):
            if isinstance(step, Conditional) and step.keyword in ("if", "elif", "endif"):
                if step.keyword == "if":
                    groups.append((is_on, True))
                if groups and step.keyword == "endif":
                    is_on = groups.pop()[0]
                elif groups:
                    outer, is_due = groups[-1]
                    is_reached = _both(outer, is_due)
                    test = is_reached is not False and (not step.text or self._holds(file, step.text))
                    is_on = _both(is_reached, test)
                    groups[-1] = outer, _both(is_due, None if test is None else not test)
                    if not is_on:
                        (visit.unsure if is_on is None else visit.skipped).add(step.line)
            elif is_on is False:
                continue
            elif isinstance(step, Include):
                at = Entry(file.name, step) if file.is_own else entry
                if target := self._include(file, step, at, is_sure and bool(is_on)):
                    yield target, is_sure and bool(is_on), at
            else:
                self._obey(file, step, entry, is_sure and bool(is_on))
        visit.foreign = self.found.foreign

    def _obey(self, file: File, step: Macro | Conditional, entry: Entry | None, is_sure: bool) -> None:
        if isinstance(step, Macro):
            self.defined[step.name] = step if is_sure else UNSURE
            if file.is_own or not step.undefined:
                self.found.macros[step.name] = file, step
        elif step.keyword == "error":
            if entry and not file.is_own and is_sure:
                self.found.faults.append(Fault(entry, file.name, f"{file.name} raises an #error", True))
        elif is_sure:
            self.defined.pop(step.text, None)
        elif step.text in self.defined:
            self.defined[step.text] = UNSURE

    def _include(self, file: File, include: Include, at: Entry | None, is_sure: bool) -> File | None:
        target = self.translator.target(self.unit, file, include)
        if file.is_own and at and not (target and target.is_own):
            self.found.entries.append(at)
        if target:
            return target
        if at and (name := self.translator.missing(self.unit, file, include)):
            where = "" if file.is_own else f", which {file.name} includes,"
            self.found.faults.append(Fault(at, name, f"{name}{where} is not in the package", is_sure))
            return None
        self.found.foreign |= {include.name}
        if not is_standard(include.name):
            self.prefixes.add(_prefix(include.name))
            self.found.lacks_own_header |= file.is_own and include.quoted and "/" not in include.name
        return None

    def _holds(self, file: File, test: str) -> bool | None:
        programs = self.translator.index.branches.programs

        def macro(name: str) -> Macro | None:
            found = self.defined.get(name)
            if found is None:
                is_unread = self.found.lacks_own_header or _prefix(name) in self.prefixes
                is_open = file.is_own and is_unread and name[0] != "_" and name not in programs.definitions
                found = UNSURE if is_open or programs.may_be_defined(name, self.configuration) else None
            read[name] = found
            return found

        def has_include(written: str) -> bool | None:
            include = Include(written[1:-1], written.startswith('"'), 0, True)
            if self.translator.target(self.unit, file, include):
                return True
            return False if self.translator.missing(self.unit, file, include) else None

        read: dict[str, Macro | None] = {}
        # Every unit repeats the library's tests.
        last = self.translator.tests.get(test)
        if last is None or any(macro(name) is not found for name, found in last[0].items()):
            read = {}
            last = read, holds(test, macro, has_include)
            if not any(
                "include" in text.lower() for text in (test, *(one.body for one in read.values() if one))
            ):
                self.translator.tests[test] = last
        return last[1]


def _both(first: bool | None, second: bool | None) -> bool | None:
    return False if first is False or second is False else first and second


def _prefix(name: str) -> str:
    return _SEPARATOR.split(name.lstrip("_").upper())[0]
