"""Rewrites `#include <header>` as a flat run of includes that the compiler cannot tell from it.

A header that starts with `#include "a"` and `#include "b"` compiles exactly as a, then b, then itself, provided
that reading a and b again does nothing and that neither can notice the header being open. Flattened so, headers
that start alike become runs with a common beginning, which is compiled once. A header never sees a file that it
would not have included. Where a condition is in doubt, the header stays whole.
"""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile
from operator import eq

from hipship.toolchain.probes import include_line
from hipship.toolchain.sources import Source, Sources

_Step = tuple[Source, str]  # a file, and the line that includes it


class Flattener:
    """Give it `sources` that have found every header already: a guard's owner depends on all of them."""

    def __init__(self, sources: Sources, preread: frozenset[Source]) -> None:
        self._files: dict[str, Source] = {}  # by the lines that were given out
        self._sources = sources
        self._preread = preread
        self._leading: dict[Source, list[_Step]] = {}
        self._certain: dict[Source, set[Source]] = {}

    def flatten(self, spellings: Iterable[str]) -> tuple[str, ...]:
        """Lines that come to including these, after the files that the compiler reads by itself."""
        lines, done = [], set(self._preread)
        for spelling in spellings:
            header, line = self._sources.find(spelling), include_line(spelling)
            lines += self._lines((header, line), done) if header else [line]
        return tuple(lines)

    def hidden_share(self, sources: Iterable[Sequence[str]]) -> float:
        """Of the release's text that is compiled for these, how much lies in includes that were not lifted."""
        lifted = hidden = 0
        before: Sequence[str] = ()
        for lines in sorted(sources, key=tuple):
            shared = sum(takewhile(bool, map(eq, before, lines)))
            files = [self._files.get(line) for line in lines]
            reach = frozenset[Source]().union(*(self._sources.reach(one) for one in files[:shared] if one))
            new = {one for one in files[shared:] if one}
            for one in frozenset[Source]().union(*map(self._sources.reach, new)) - reach:
                lifted += one.size * (one.ours and one in new)
                hidden += one.size * (one.ours and one not in new)
            before = lines
        return hidden / (lifted + hidden or 1)

    def _lines(self, header: _Step, done: set[Source]) -> list[str]:
        steps: list[_Step] = []
        stack = [(header, iter(self._leading_includes(header[0])))]
        while stack:
            (source, line), pending = stack[-1]
            if step := next((step for step in pending if step[0] not in done), None):
                stack.append((step, iter(self._leading_includes(step[0]))))
            else:
                stack.pop()
                steps.append((source, line))
                self._files[line] = source
                done |= self._certainly_read(source)
        # The standard lets its own headers come in any order, so neighbours among them are put in one.
        runs = groupby(steps[:-1], key=lambda step: _is_standard(step[0]))
        ordered = (sorted(run, key=lambda step: step[1]) if standard else run for standard, run in runs)
        return [*(line for run in ordered for _, line in run), steps[-1][1]]

    def _leading_includes(self, source: Source) -> list[_Step]:
        """The includes at its top that can be lifted out of it."""
        if source not in self._leading:
            steps = self._leading[source] = []
            if source.ours and (not source.directives.guard or self._sources.has_own_guard(source)):
                for include, targets in source.targets:
                    if not (include.leading and targets and self._can_lift(targets[0], source)):
                        break
                    steps.append((targets[0], self._line(targets[0], include.name)))
        return self._leading[source]

    def _can_lift(self, target: Source, out_of: Source) -> bool:
        reach = self._sources.reach(target)
        return (
            self._is_idempotent(target)
            and out_of not in reach
            and not any(
                one.content == out_of.content or self._sources.may_include_anything(one)
                for one in reach
                if one.ours
            )
            # What include_next finds depends on how its file was found, and a lifted line finds it otherwise.
            and not (target.ours and any(include.is_next for include in target.directives.includes))
        )

    def _is_idempotent(self, source: Source) -> bool:
        if source.ours:
            return self._sources.has_own_guard(source)
        # The standard promises it for its own headers, whose guards are seldom this plain.
        return _is_standard(source) or source.directives.pragma_once or source.directives.guard is not None

    def _line(self, source: Source, name: str) -> str:
        """One line for one file, however its includers spell it, or their runs would not be alike."""
        if source.ours:
            parts = source.path.split("/")
            names = ("/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1))
            name = next((name for name in names if self._sources.find(name) is source), source.path)
        return include_line(name)

    def _certainly_read(self, source: Source) -> set[Source]:
        """The file, and all that it includes outside any #if."""
        if source not in self._certain:
            read, pending = {source}, [source]
            while pending:
                current = pending.pop()
                if current.ours and current.directives.guard and not self._sources.has_own_guard(current):
                    continue  # another file may have shut its guard
                for include, targets in current.targets:
                    if targets and not (include.conditional or include.is_next) and targets[0] not in read:
                        read.add(targets[0])
                        pending.append(targets[0])
            self._certain[source] = read
        return self._certain[source]


def _is_standard(source: Source) -> bool:
    return not source.ours and "/c++/" in source.path and "." not in os.path.basename(source.path)
