"""Follows a release's directives as one configuration's preprocessor would, to tell which branches it takes.

Each header is followed once, as if a consumer included it first. What it leaves defined passes to its includers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from hipship.cxx.parse.conditions import UNSURE, holds
from hipship.cxx.parse.configurations import Configuration, Standing
from hipship.cxx.parse.macros import Macro
from hipship.cxx.parse.programs import Programs


@dataclass
class Reading:
    """One header, under one configuration. A branch goes by the line of its #if, #elif or #else."""

    macros: dict[str, Macro] = field(default_factory=dict)  # those that some #if reads, at its end
    skipped: set[int] = field(default_factory=set)
    unsure: set[int] = field(default_factory=set)
    undefined: set[str] = field(default_factory=set)
    borrowed: set[str] = field(default_factory=set)  # macros of headers that it does not include
    error: int = 0  # the line of the first #error that it surely reaches


@dataclass
class Preprocessor:
    programs: Programs
    configuration: Configuration
    _readings: dict[str, Reading] = field(default_factory=dict)
    # The headers that are being followed, and those that have come back to one of them.
    _unfinished: set[str] = field(default_factory=set)
    _tests: dict[str, tuple[dict[str, Macro | None], bool | None]] = field(default_factory=dict)

    def reading(self, header: str) -> Reading:
        if header not in self._readings:
            _depth_first(header, self._read_alone)
            # Entered from outside, a header in a cycle of includes sees more than it did from within.
            for other in self._unfinished - {header}:
                del self._readings[other]
            self._unfinished.clear()
        return self._readings[header]

    def _read_alone(self, header: str) -> Iterator[str]:
        reading = self._readings[header] = Reading()
        self._unfinished.add(header)
        is_in_a_cycle = False
        own = [step.macro for step in self.programs.steps(header) if step.macro]
        for included, is_sure in self._follow(header, reading, self.configuration.borrows):
            if included == header:
                continue
            if included not in self._readings:
                yield included
            is_in_a_cycle |= included in self._unfinished
            theirs, ours = self._readings[included], reading.macros
            for name in theirs.undefined:
                ours.pop(name, None)
            gained = theirs.macros
            if own:  # what includes this header in turn cannot have brought its definitions yet
                gained = gained.copy()
                for macro in own:
                    if gained.get(macro.name) is macro:
                        del gained[macro.name]
            # A second definition is either the same or stands under #ifndef, so the first counts.
            if gained:
                reading.macros = (gained if is_sure else dict.fromkeys(gained, UNSURE)) | ours
        if not is_in_a_cycle:
            self._unfinished.remove(header)

    @cached_property
    def _everything(self) -> dict[str, Macro]:
        """What is ever defined in a file that includes the whole library, by way of its outermost headers."""
        reading, seen, ever = Reading(), set(), dict[str, Macro]()

        def read(header: str) -> Iterator[str]:
            seen.add(header)
            for included, _ in self._follow(header, reading, False, ever):
                if included not in seen:
                    yield included

        for header in self.programs.outermost:
            _depth_first(header, read)
        return ever | reading.macros

    def _follow(
        self, header: str, reading: Reading, borrows: bool, ever: dict[str, Macro] | None = None
    ) -> Iterator[tuple[str, bool]]:
        """Yields each header that it includes, and whether it surely does."""
        # For each open #if: whether the code around it is read, and whether none of its branches was taken yet.
        groups: list[tuple[bool | None, bool | None]] = []
        is_on: bool | None = True
        for line, keyword, text, macro in self.programs.steps(header):
            if keyword == "if":
                groups.append((is_on, True))
            if keyword in ("if", "elif") and groups:
                outer, is_due = groups[-1]
                is_reached = _both(outer, is_due)
                test = is_reached is not False and (not text or self._holds(header, text, reading, borrows))
                is_on = _both(is_reached, test)
                groups[-1] = outer, _both(is_due, None if test is None else not test)
                if not is_on:
                    (reading.unsure if is_on is None else reading.skipped).add(line)
            elif keyword == "endif" and groups:
                is_on = groups.pop()[0]
            elif is_on is False:
                continue
            elif keyword == "include":
                yield text, bool(is_on)
            elif keyword == "error" and is_on:
                reading.error = reading.error or line
            elif macro:
                reading.macros[text] = macro if is_on else UNSURE
                if ever is not None:
                    ever[text] = reading.macros[text]
            elif keyword == "undef" and is_on:
                reading.macros.pop(text, None)
                reading.undefined.add(text)
            elif keyword == "undef" and text in reading.macros:
                reading.macros[text] = UNSURE

    def _holds(self, header: str, test: str, reading: Reading, borrows: bool) -> bool | None:
        def macro(name: str) -> Macro | None:
            found = reading.macros.get(name)
            if found is None and name not in reading.undefined:
                found = self.configuration.macros.get(name)
                if found is None and borrows and self.programs.may_borrow(header, name):
                    found = (
                        UNSURE if self.configuration.standing is Standing.OPEN else self._everything.get(name)
                    )
                    reading.borrowed.update([name] if found else [])
                if found is None and self.programs.may_be_defined(name, self.configuration):
                    found = UNSURE
            read[name] = found
            return found

        read: dict[str, Macro | None] = {}
        # A library repeats a few tests many times.
        last = self._tests.get(test)
        if last is None or any(macro(name) is not found for name, found in last[0].items()):
            read = {}
            last = read, holds(test, macro, partial(self.programs.has_include, header))
            if '"' not in test:  # what a quoted name finds depends on the header
                self._tests[test] = last
        return last[1]


def _both(first: bool | None, second: bool | None) -> bool | None:
    return False if first is False or second is False else first and second


def _depth_first(header: str, read: Callable[[str], Iterator[str]]) -> None:
    """Without recursion, since a chain of includes may be of any length."""
    stack = [read(header)]
    while stack:
        if (included := next(stack[-1], None)) is None:
            stack.pop()
        else:
            stack.append(read(included))
