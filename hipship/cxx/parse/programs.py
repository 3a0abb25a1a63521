"""A release's directives, which are the same for every configuration, and who defines each macro that they test."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from hipship.cxx.parse.configurations import (
    Configuration,
    Standing,
    is_for_the_build,
    is_predefined,
    is_reserved,
    may_be_the_systems,
)
from hipship.cxx.parse.directives import Include
from hipship.cxx.parse.expressions import SPELLED_OUT
from hipship.cxx.parse.include_graph import IncludeGraph, reachable
from hipship.cxx.parse.macros import Macro

_WORD = re.compile(r"(?<![\w'])[A-Za-z_]\w*")
_CALL = re.compile(r"__has_\w+ \([^)]*\)")
_ASKED = re.compile(r"defined (?:\( )?(\w+)")
_SEPARATOR = re.compile(r"[^A-Z0-9]")


class Step(NamedTuple):
    line: int
    keyword: str  # those of a Conditional, include or define
    text: str
    macro: Macro | None = None


def tested_words(test: str) -> list[str]:
    words = _WORD.findall(_CALL.sub("", test))
    return [word for word in words if word != "defined" and word not in SPELLED_OUT]


def _prefix(name: str) -> str:
    return _SEPARATOR.split(name.lstrip("_").upper(), 1)[0]


class Programs:
    def __init__(self, graph: IncludeGraph) -> None:
        self.graph = graph
        self._steps: dict[str, list[Step]] = {}
        self._around: dict[str, set[str]] = {}
        self._options: dict[str, bool] = {}
        self._borrowable: dict[tuple[str, str], bool] = {}
        self.definitions: dict[str, list[tuple[str, Macro]]] = {}
        self.testers: dict[str, list[tuple[str, int]]] = {}  # the header and line of each test
        for header, outline in graph.outlines.items():
            for macro in outline.macros:
                self.definitions.setdefault(macro.name, []).append((header, macro))
            for line, keyword, text in outline.conditionals:
                for word in tested_words(text) if keyword in ("if", "elif") else ():
                    self.testers.setdefault(word, []).append((header, line))

    @cached_property
    def tested(self) -> set[str]:
        """The macros that an #if reads, itself or through others."""

        def words(name: str) -> Iterator[str]:
            for _, macro in self.definitions.get(name, ()):
                yield from _WORD.findall(macro.body)
                if "##" in macro.body:  # it may paste together any name
                    yield from self.definitions

        return reachable(self.testers, words)

    @cached_property
    def outermost(self) -> list[str]:
        return [header for header, includers in self.graph.includers.items() if includers <= {header}]

    @cached_property
    def _defining(self) -> set[str]:
        """The headers whose inclusion can matter to an #if."""
        definers = {header for name in self.tested for header, _ in self.definitions.get(name, ())}
        for header, outline in self.graph.outlines.items():
            if any(one.keyword == "undef" and one.text in self.tested for one in outline.conditionals):
                definers.add(header)
        return reachable(definers, self.graph.includers.__getitem__)

    def steps(self, header: str) -> list[Step]:
        if header not in self._steps:
            outline, targets = self.graph.outlines[header], self.graph.targets[header]
            steps = [Step(*conditional) for conditional in outline.conditionals]
            steps += [
                Step(one.line, "define", one.name, one) for one in outline.macros if one.name in self.tested
            ]
            steps += [Step(one.line, "include", to) for one, to in targets if to in self._defining]
            self._steps[header] = sorted(steps, key=lambda step: step.line)
        return self._steps[header]

    def may_borrow(self, header: str, name: str) -> bool:
        """Whether it leaves the macro to a header that is included beside it, as instances.inc does config.h."""
        if name not in self.definitions:
            return False
        if (header, name) not in self._borrowable:
            above = [self._above(definer) for definer, _ in self.definitions[name]]
            self._borrowable[header, name] = not any(header in some for some in above) and any(
                not some.isdisjoint(self._above(header)) for some in above
            )
        return self._borrowable[header, name]

    def _above(self, header: str) -> set[str]:
        if header not in self._around:
            self._around[header] = reachable([header], self.graph.includers.__getitem__)
        return self._around[header]

    def may_be_defined(self, name: str, configuration: Configuration) -> bool:
        """Of a macro that no directive has defined so far."""
        is_open = configuration.standing is Standing.OPEN
        if is_open and self.is_option(name):
            return True
        if name in self.definitions or (name[0] != "_" and _prefix(name) in self._own_prefixes):
            return is_open and name[0] == "_" and name not in self._guards and configuration.may_define(name)
        return configuration.may_define(name) or self._is_foreign(name)

    def is_option(self, name: str) -> bool:
        """Whether it is the consumer's to define: nothing else does, or the package only gives it a default."""
        if name not in self._options:
            self._options[name] = self._is_option(name)
        return self._options[name]

    def _is_option(self, name: str) -> bool:
        if is_for_the_build(name) or is_predefined(name) or name in self._guards:
            return False
        if _prefix(name) in self._own_prefixes:
            return name in self._defaults or not self.is_fixed(name)
        if is_reserved(name) or may_be_the_systems(name) or self._is_foreign(name):
            return False
        return name in self._defaults or not self.is_fixed(name)

    def is_fixed(self, name: str) -> bool:
        """Whether some header defines it outside every #if, or by what the compiler defines."""
        for header, macro in self.definitions.get(name, ()):
            outline = self.graph.outlines[header]
            branch = outline.branch_at(macro.line)
            words = [
                word for one in outline.conditionals if one.line == branch for word in tested_words(one.text)
            ]
            if not words or any(map(is_reserved, words)):
                return True
        return False

    def has_default(self, name: str) -> bool:
        return name in self._defaults

    def _is_foreign(self, name: str) -> bool:
        return name[0] != "_" and _prefix(name) in self._foreign_prefixes

    @cached_property
    def _defaults(self) -> set[str]:
        """The macros that are defined in an #if which asks whether they are."""
        found = set()
        for header in {header for name in self.testers for header, _ in self.definitions.get(name, ())}:
            asked: list[list[str]] = []
            for _, keyword, text, _ in self.steps(header):
                if keyword == "if":
                    asked.append([])
                if keyword in ("if", "elif") and asked:
                    asked[-1] += _ASKED.findall(text)
                elif keyword == "endif" and asked:
                    asked.pop()
                elif keyword == "define" and any(text in words for words in asked):
                    found.add(text)
        return found

    @cached_property
    def _guards(self) -> set[str]:
        """Of a whole header, or of a part: `#ifndef X`, `#define X` with no value, and then more than #endif."""
        found = {outline.guard for outline in self.graph.outlines.values()}
        for header in {header for name in self._defaults for header, _ in self.definitions[name]}:
            steps = self.steps(header)
            for test, (define, after) in zip(steps, pairwise(steps[1:]), strict=False):
                is_bare = define.macro and define.macro.body in ("", "1") and test.line + 1 == define.line
                is_all = after.keyword in ("endif", "elif") and after.line <= define.line + 1
                if is_bare and tested_words(test.text) == [define.text] and not is_all:
                    found.add(define.text)
        return found

    @cached_property
    def _own_prefixes(self) -> set[str]:
        folders = {_prefix(header) for header in self.graph.outlines}
        common = Counter(_prefix(name) for name in self.definitions if name[0] != "_").most_common(1)
        return folders | {prefix for prefix, _ in common}

    @cached_property
    def _foreign_prefixes(self) -> set[str]:
        """BOOST, for a library that includes boost/config.hpp."""
        names = {
            one.name for outline in self.graph.outlines.values() for one in outline.includes if not one.quoted
        }
        return {_prefix(name) for name in names if "/" in name and name[0] != "."} - self._own_prefixes

    def has_include(self, header: str, written: str) -> bool | None:
        name, is_quoted = written[1:-1], written.startswith('"')
        if self.graph.resolve(header, Include(name, is_quoted, 0, True)):
            return True
        is_ours = _prefix(name) in self._own_prefixes if "/" in name else is_quoted
        return False if is_ours else None
