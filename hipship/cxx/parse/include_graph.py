"""One release's headers, and what each #include line in them leads to, in whichever #if branch it stands."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

from hipship.cxx.parse.analysis import Analyser, Outline
from hipship.cxx.parse.directives import Include
from hipship.packages import Inventory


class IncludeGraph:
    """Headers go by include spelling. Of several that lead to one file, the file's own counts."""

    def __init__(self, inventory: Inventory, analyser: Analyser) -> None:
        self.inventory = inventory
        self._follow = cache(inventory.resolve)  # the headers of a folder include much the same
        self._spellings: dict[str, str] = {}
        for spelling, entry in inventory.headers.items():
            if entry.path not in self._spellings or inventory.includables[spelling].link is None:
                self._spellings[entry.path] = spelling
        headers = sorted(self._spellings.values())
        outlines = analyser.outlines([inventory.headers[header] for header in headers])
        self.outlines: dict[str, Outline] = dict(zip(headers, outlines, strict=True))

    def header(self, spelling: str) -> str | None:
        """The header that a spelling reaches, through any links."""
        return self._spellings.get(self.inventory.find_header(spelling) or "")

    def resolve(self, header: str, include: Include) -> str | None:
        """The header that an include in `header` reads, if it is in this release."""
        if include.quoted:
            folder = self.inventory.headers[header].path.rpartition("/")[0]
            beside = include.name if include.name.startswith("/") else f"{folder}/{include.name}"
            if found := self._spellings.get(beside) or self._spellings.get(self._follow(beside) or ""):
                return found
        return None if include.name.startswith("/") else self.header(include.name)

    @cached_property
    def by_word(self) -> dict[str, list[str]]:
        """The headers that mention each."""
        headers = defaultdict(list)
        for header, outline in self.outlines.items():
            for word in outline.words:
                headers[word].append(header)
        return headers

    @cached_property
    def targets(self) -> dict[str, list[tuple[Include, str]]]:
        return {
            header: [
                (one, to) for one in outline.includes if not one.is_test and (to := self.resolve(header, one))
            ]
            for header, outline in self.outlines.items()
        }

    @cached_property
    def naming(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for header, outline in self.outlines.items():
            for word in outline.classes:
                found.setdefault(word, []).append(header)
        return found

    @cached_property
    def includers(self) -> dict[str, set[str]]:
        return inverted({header: [to for _, to in targets] for header, targets in self.targets.items()})


def inverted(includes: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    includers: dict[str, set[str]] = {header: set() for header in includes}
    for header, targets in includes.items():
        for target in targets:
            includers[target].add(header)
    return includers


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    reached = set(starts)
    fresh = reached
    while fresh := set[str]().union(*map(neighbours, fresh)) - reached:
        reached |= fresh
    return reached


def count_reachable(starts: Sequence[str], neighbours: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """For each start, how many others it leads to."""
    places = {name: place for place, name in enumerate(neighbours)}
    known: dict[str, int] = {}  # a bit for each that it leads to
    # A search stops at the earlier starts. In a scattered order, one of those is always near.
    for start in sorted(starts, key=lambda name: zlib.crc32(name.encode(errors="replace"))):
        bits = 0
        for name in reachable([start], lambda one: () if one in known else neighbours[one]):
            bits |= known.get(name) or 1 << places[name]
        known[start] = bits
    return {start: known[start].bit_count() - 1 for start in starts}
