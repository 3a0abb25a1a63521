"""One release's headers: who includes whom, and where each name is declared. A header is parsed on demand."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from hipship.cxx.parse.analysis import Analyser, Outline
from hipship.cxx.parse.declarations import Declaration, Kind, Parsed
from hipship.cxx.parse.directives import Include
from hipship.cxx.parse.macros import Macro, macros_for, structural_macros
from hipship.packages import Inventory


class Site(NamedTuple):
    header: str
    declaration: Declaration


class HeaderIndex:
    """Headers go by include spelling. Of several that lead to one file, the file's own counts."""

    def __init__(self, inventory: Inventory, analyser: Analyser) -> None:
        self.inventory = inventory
        self._analyser = analyser
        self._follow = cache(inventory.resolve)  # the headers of a folder include much the same
        self._spellings: dict[str, str] = {}
        for spelling, entry in inventory.headers.items():
            if entry.path not in self._spellings or inventory.includables[spelling].link is None:
                self._spellings[entry.path] = spelling
        headers = sorted(self._spellings.values())
        outlines = analyser.outlines([inventory.headers[header] for header in headers])
        self.outlines: dict[str, Outline] = dict(zip(headers, outlines, strict=True))
        self.parsed: dict[str, Parsed] = {}
        self._names: dict[str, dict[str, list[Declaration]]] = {}
        self._declaring: dict[str, list[str]] = defaultdict(list)  # the parsed headers, by qualified name
        self._mentioning: dict[tuple[str, ...], list[str]] = {}
        self._closures: dict[str, set[str]] = {}

    def header(self, spelling: str) -> str | None:
        """The header that a spelling reaches, through any links."""
        return self._spellings.get(self.inventory.find_header(spelling) or "")

    def resolve(self, header: str, include: Include) -> str | None:
        """The header that an include in `header` reads, if it is in this release."""
        if include.quoted:
            beside = posixpath.join(posixpath.dirname(self.inventory.headers[header].path), include.name)
            if found := self._spellings.get(beside) or self._spellings.get(self._follow(beside) or ""):
                return found
        return None if include.name.startswith("/") else self.header(include.name)

    @cached_property
    def includes(self) -> dict[str, set[str]]:
        return {
            header: {
                found for one in outline.includes if not one.is_test and (found := self.resolve(header, one))
            }
            for header, outline in self.outlines.items()
        }

    @cached_property
    def includers(self) -> dict[str, set[str]]:
        includers: dict[str, set[str]] = {header: set() for header in self.outlines}
        for header, targets in self.includes.items():
            for target in targets:
                includers[target].add(header)
        return includers

    def closure(self, header: str) -> set[str]:
        """The header, and all that it includes, directly or not."""
        if header not in self._closures:
            self._closures[header] = reachable([header], self.includes.__getitem__)
        return self._closures[header]

    @cached_property
    def _macros(self) -> dict[str, Macro]:
        return structural_macros([macro for outline in self.outlines.values() for macro in outline.macros])

    def load(self, headers: Iterable[str]) -> None:
        """Parses them together, which is quicker than one by one."""
        wanted = [header for header in dict.fromkeys(headers) if header not in self.parsed]
        if wanted:
            jobs = [
                (self.inventory.headers[header], self._macros_of(self.outlines[header])) for header in wanted
            ]
            self.parsed.update(zip(wanted, self._analyser.parse(jobs), strict=True))
            for header in wanted:
                self._names[header] = _by_name(self.parsed[header].declarations)
                for name in self._names[header]:
                    self._declaring[name].append(header)

    def expansions(self, header: str) -> list[tuple[str, str]]:
        """The macros that open its namespaces. If they change, so do its declarations, with no change to its text."""
        macros = macros_for(self.outlines[header].words, self._macros).values()
        return [(macro.name, macro.body) for macro in macros if "namespace" in macro.body]

    def _macros_of(self, outline: Outline) -> dict[str, Macro]:
        macros = macros_for(outline.words, self._macros)
        own = {macro.name: macro for macro in reversed(outline.macros) if macro.name in macros}
        return macros_for(outline.words, self._macros | own) if own else macros

    def declarations(self, header: str) -> tuple[Declaration, ...]:
        self.load([header])
        return self.parsed[header].declarations

    def names(self, header: str) -> dict[str, list[Declaration]]:
        """What it declares, by qualified name."""
        if header not in self._names:
            self.load([header])
        return self._names[header]

    def mentioning(self, *words: str) -> list[str]:
        if words not in self._mentioning:
            outlines = self.outlines.items()
            self._mentioning[words] = [header for header, one in outlines if one.words.issuperset(words)]
        return list(self._mentioning[words])

    def lookup(self, name: str, word: str, among: Collection[str] | None = None) -> list[Site]:
        """Where a qualified name is declared. `word` is its last part, which a header must mention to be read."""
        key = word if word.isidentifier() else "operator"
        if among is None:
            self.load(self.mentioning(key))
        else:
            unread = (self.outlines.keys() & among).difference(self.parsed)
            self.load(sorted(header for header in unread if key in self.outlines[header].words))
        headers = sorted(
            header for header in self._declaring.get(name, ()) if among is None or header in among
        )
        return [Site(header, found) for header in headers for found in self._names[header][name]]

    def classes_named(self, word: str, seen_from: str) -> Iterator[Site]:
        """Definitions of classes with this name, in any namespace, in what a header includes."""
        reach = self.closure(seen_from)
        for header in self.mentioning(word):
            if header in reach and word in self.outlines[header].classes:
                for found in self.declarations(header):
                    if found.kind is Kind.CLASS and found.word == word and "defined" in found.flags:
                        yield Site(header, found)


def _by_name(declarations: Iterable[Declaration]) -> dict[str, list[Declaration]]:
    names = defaultdict(list)
    for one in declarations:
        names[one.name].append(one)
        if one.kind is Kind.ENUMERATOR and one.shape:  # Enum::name always works
            names[f"{one.scope}::{one.shape}::{one.word}".lstrip(":")].append(one)
    return dict(names)


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        fresh = set(neighbours(pending.pop())) - reached
        reached |= fresh
        pending += fresh
    return reached
