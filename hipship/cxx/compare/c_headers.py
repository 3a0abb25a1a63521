"""What a release's text shows of whether C code can include its headers."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from hipship.cxx.compare.inclusion import (
    always_included,
    consumer,
    includes_read,
    keeps_its_scopes,
    may_read,
    source_of,
    surely_reads,
)
from hipship.cxx.parse.c_subset import Construct, CReading, read_as_c
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.include_graph import inverted, reachable
from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.standard_headers import is_standard

# Words that make two parameter types differ, however the rest is spelled.
_DISTINCT = frozenset(("char", "short", "long", "float", "double", "unsigned", "void", "*"))
_NEUTRAL = frozenset(("int", "signed", "const", "volatile"))


@dataclass
class CHeaders:
    index: HeaderIndex
    _readings: dict[str, CReading] = field(default_factory=dict)

    @cached_property
    def _macros(self) -> set[str]:
        return {macro.name for outline in self.index.outlines.values() for macro in outline.macros}

    def _read(self, header: str) -> CReading:
        if header not in self._readings:
            is_read = partial(surely_reads, self.index, header, in_c=True)
            self._readings[header] = read_as_c(source_of(self.index, header), self._macros, is_read)
        return self._readings[header]

    def is_cxx(self, header: str) -> bool:
        """By its own text alone."""
        return self._read(header).construct is not None

    def may_be_c(self, header: str) -> bool:
        """Whether neither its name nor its text nor its includes rule it out."""
        if not header.endswith(".h") or self.is_cxx(header):
            return False
        if self.index.branches.reading(header, consumer(self.index, in_c=True)).error:
            return False
        return not any(map(self.is_cxx, always_included(self.index, header, in_c=True)))

    def leading_to(self, headers: Iterable[str], test: Callable[[str], bool]) -> set[str]:
        """Those that pass the test or surely include one that does, and their parts. Each part is visited once."""
        test = cache(test)
        parts = cache(lambda part: set() if test(part) else set(includes_read(self.index, part, in_c=True)))
        reached = reachable(headers, parts)
        return reachable(filter(test, reached), inverted({part: parts(part) for part in reached}).__getitem__)

    def may_hold_a_fault(self, part: str) -> bool:
        """Whether `fault` could name it, for any header that includes it."""
        reading = self._read(part)
        return bool(reading.construct or any(self._overloads(part))) or any(
            map(self._needs_more, reading.bare)
        )

    def _needs_more(self, word: str) -> bool:
        """Whether it is `bool`, or a tag that some header has no typedef for."""
        readings = map(self._read, self.index.mentioning(word))
        return word == "bool" or self.index.once(
            ("bare tag", word), lambda: any(word in one.tags and word not in one.types for one in readings)
        )

    def fault(self, header: str, among: Collection[str] | None = None) -> tuple[str, Construct] | None:
        """The first thing that stops a C compiler, and the header that holds it. Only `among` are searched."""
        parts = sorted(
            always_included(self.index, header, in_c=True), key=lambda part: (part != header, part)
        )
        parts = [part for part in parts if among is None or part in among]
        for part in parts:
            if found := self._read(part).construct or next(self._overloads(part), None):
                return part, found
        return next(self._undeclared(header, parts), None)

    def _overloads(self, header: str) -> Iterator[Construct]:
        if "overloadable" in self.index.outlines[header].words:
            return
        for name, namesakes in self.index.names(header).items():
            found = [one for one in namesakes if one.kind is Kind.FUNCTION] if namesakes[1:] else []
            found = [one for one in found if surely_reads(self.index, header, one.line, in_c=True)]
            if keeps_its_scopes(self.index, header) and name not in self._macros:
                others = (one for one in found[1:] if _differ(found[0], one))
                yield from (Construct(one.line, f"an overload of {name}") for one in others)

    def _undeclared(self, header: str, parts: list[str]) -> Iterator[tuple[str, Construct]]:
        """`bool` with no <stdbool.h>, and a tag with no typedef."""
        index = self.index
        used = [(part, *use) for part in parts for use in self._read(part).bare.items()]
        closure = index.closure(header)
        outside = {
            include.name
            for part in closure
            for include in index.outlines[part].includes
            if not index.resolve(part, include) and may_read(index, part, include.line, in_c=True)
        }
        if not (used and all(map(is_standard, outside))):  # another library may declare anything
            return
        tags = {tag for part in closure for tag in self._read(part).tags}
        known = {word for part in closure for word in self._read(part).types}
        known |= {macro.name for part in closure for macro in index.outlines[part].macros}
        known |= {"bool"} if "stdbool.h" in outside else set()
        unknown = [(part, word, line) for part, word, line in used if word not in known]
        if not outside and any(word != "bool" and word not in tags for _, word, _ in unknown):
            return  # it counts on its includer for other types too
        for part, word, line in unknown:
            if word == "bool":
                yield part, Construct(line, "bool without <stdbool.h>")
            elif word in tags and not self._has_alias(word, closure):
                yield part, Construct(line, f"{word} without struct, union or enum before it")

    def _has_alias(self, word: str, among: set[str]) -> bool:
        """One that a macro makes, whose name may stand nowhere in the text."""
        self.index.load(among)
        return any(site.declaration.kind is Kind.ALIAS for site in self.index.lookup(word, word, among))


def _differ(first: Declaration, second: Declaration) -> bool:
    """In C, `f()` agrees with any parameters, and a typedef may stand for any type."""
    if not (first.parameters and second.parameters):
        return False
    if len(first.parameters) != len(second.parameters):
        return True
    for ours, theirs in zip(first.parameters, second.parameters, strict=True):
        words = [sorted(word for word in one.type.split() if word not in _NEUTRAL) for one in (ours, theirs)]
        if words[0] != words[1] and _DISTINCT.issuperset((*words[0], *words[1])):
            return True
    return False
