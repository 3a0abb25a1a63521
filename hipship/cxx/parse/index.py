"""One release's headers: who includes whom, and where each name is declared. A header is parsed on demand."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from hipship.cxx.parse.analysis import Analyser, Setting, parser_digest
from hipship.cxx.parse.branches import Branches
from hipship.cxx.parse.configurations import Configuration, configurations_of
from hipship.cxx.parse.declarations import Declaration, Kind, Parsed
from hipship.cxx.parse.include_graph import IncludeGraph, inverted, reachable
from hipship.cxx.parse.macros import Macro
from hipship.cxx.parse.parser import parse
from hipship.grouping import grouped
from hipship.options import AuditOptions
from hipship.packages import Entry, Inventory

_SEARCHES_WORTH_AN_INDEX = 200  # to list the headers of every word takes as long as so many searches
_MANY_HEADERS = 200  # to search among; then those that mention a word are likely fewer

T = TypeVar("T")


class Site(NamedTuple):
    header: str
    declaration: Declaration


class _OnDemand(dict[str, Parsed]):
    """So that no caller depends on which headers a search happened to read."""

    def __init__(self, index: "HeaderIndex") -> None:
        self._index = index

    def __missing__(self, header: str) -> Parsed:
        self._index.load([header])
        return self[header]


class HeaderIndex:
    """It holds what any consumer may see, and so nothing from a branch that none takes."""

    def __init__(self, inventory: Inventory, analyser: Analyser, options: AuditOptions | None = None) -> None:
        self.analyser = analyser
        graph = IncludeGraph(inventory, analyser)
        self._begin(Branches(graph, configurations_of(options or AuditOptions())), None)
        self._views: dict[Configuration, HeaderIndex] = {}

    def _begin(self, branches: Branches, configuration: Configuration | None) -> None:
        self.branches = branches
        self.configuration = configuration
        self._graph = graph = branches.programs.graph
        self.inventory, self.outlines = graph.inventory, graph.outlines
        self.header, self.resolve = graph.header, graph.resolve
        self.parsed: dict[str, Parsed] = _OnDemand(self)
        self._names: dict[str, dict[str, list[Declaration]]] = {}
        self._members: dict[str, dict[str, list[Declaration]]] = {}
        self._declaring: dict[str, list[str]] = defaultdict(list)  # the parsed headers, by qualified name
        self._mentioning: dict[tuple[str, ...], list[str]] = {}
        self._read_again: list[str] = []  # the headers that were read from a compiler's output
        self._skipped: dict[str, set[int]] = {}
        self._closures: dict[str, set[str]] = {}
        self._derived: dict[Hashable, object] = {}

    def seen_by(self, configuration: Configuration) -> "HeaderIndex":
        """Without the declarations and includes that this configuration surely skips."""
        if configuration not in self._views:
            self._views[configuration] = _View(self, configuration)
        return self._views[configuration]

    def as_plain_cxx(self) -> "HeaderIndex":
        """As a compiler for the host sees it, which is how a library's symbols are used."""
        return self.seen_by(next(one for one in self.branches.configurations if not one.is_hip))

    def shows(self, header: str, one: Declaration) -> bool:
        """A declaration that only starts in a branch, as with a choice of attributes, is there for all."""
        if not one.condition:
            return True
        if (skipped := self._skipped.get(header)) is None:
            skipped = self._skipped[header] = self.branches.skipped(header, self.configuration)
        branch_at = self.outlines[header].branch_at
        return not (skipped and branch_at(one.line) in skipped and branch_at(one.end or one.line) in skipped)

    def _included_by(self, header: str) -> set[str]:
        return {
            to
            for one, to in self._graph.targets[header]
            if not (one.conditional and self.branches.skips(header, one.line, self.configuration))
        }

    @cached_property
    def includes(self) -> dict[str, set[str]]:
        return {header: self._included_by(header) for header in self.outlines}

    @cached_property
    def includers(self) -> dict[str, set[str]]:
        return inverted(self.includes)

    @cached_property
    def macros(self) -> dict[str, list[tuple[str, Macro]]]:
        """By name, each definition with its header."""
        found: dict[str, list[tuple[str, Macro]]] = {}
        for header, outline in self.outlines.items():
            for macro in outline.macros:
                found.setdefault(macro.name, []).append((header, macro))
        return found

    def closure(self, header: str) -> set[str]:
        """The header, and all that it includes, directly or not."""
        if header not in self._closures:
            known = self._closures
            near = reachable([header], lambda one: () if one in known else self.includes[one])
            known[header] = near.union(*(known[one] for one in near if one in known))
        return self._closures[header]

    def load(self, headers: Iterable[str]) -> None:
        """Parses them together, which is quicker than one by one."""
        if wanted := [header for header in dict.fromkeys(headers) if header not in self.parsed]:
            for header, parsed in zip(wanted, self._parse(wanted), strict=True):
                if self.outlines[header].conditionals:
                    shown = tuple(one for one in parsed.declarations if self.shows(header, one))
                    parsed = parsed._replace(declarations=shown)
                self._keep(header, parsed)

    def read_again(self, header: str, preprocessed: Iterable[str]) -> None:
        """From what each pass of a compiler made of it. Its macros are no longer in that text."""
        passes = [parse(text.encode(), {}) for text in dict.fromkeys(preprocessed)]
        macros = [one for one in self.declarations(header) if one.kind is Kind.MACRO]
        found = {(one.name, one.reading, one.line): one for each in passes for one in each.declarations}
        for name in self._names[header]:
            self._declaring[name].remove(header)
        self._members.pop(header, None)
        self._read_again.append(header)
        self._derived.clear()
        problems = max(each.problems for each in passes)
        self._keep(header, Parsed((*found.values(), *macros), problems, passes[0].bodies))

    def _keep(self, header: str, parsed: Parsed) -> None:
        self.parsed[header] = parsed
        self._names[header] = _by_name(parsed.declarations)
        for name in self._names[header]:
            self._declaring[name].append(header)

    def _parse(self, headers: list[str]) -> list[Parsed]:
        return self.analyser.parse(list(map(self._job, headers)))

    def _job(self, header: str) -> tuple[Entry, Setting]:
        branches = self.branches
        return self.inventory.headers[header], Setting(branches.macros(header), branches.taken(header))

    def load_with(self, new: "HeaderIndex", pairs: Mapping[str, str]) -> None:
        """Each header and then its later version, since a process remembers the tokens of the lines it has seen."""
        entries = self.inventory.headers
        largest_first = sorted(pairs, key=lambda header: -(entries[header].size or 0))
        self.analyser.parse([job for h in largest_first for job in (self._job(h), new._job(pairs[h]))])
        self.load(pairs)
        new.load(pairs.values())

    def context(self, header: str) -> object:
        """What other headers decide about it. If that changes, so may its declarations, with no change to its text."""
        branches = self.branches
        macros = [(one.name, one.parameters, one.body) for one in branches.macros(header).values()]
        return macros, branches.taken(header)

    def inputs(self) -> object:
        """All that its answers are made from."""
        inventory = self.inventory
        return (
            parser_digest(),
            [(spelling, entry.path, entry.digest) for spelling, entry in inventory.headers.items()],
            [(path, entry.link) for path, entry in inventory.entries.items() if entry.link],
            inventory.layout.include_roots,
            [(one, one.directives) for one in self.branches.configurations],
            [(header, self.parsed[header]) for header in self._read_again],
        )

    def declarations(self, header: str) -> tuple[Declaration, ...]:
        return self.parsed[header].declarations

    def names(self, header: str) -> dict[str, list[Declaration]]:
        """What it declares, by qualified name."""
        if header not in self._names:
            self.load([header])
        return self._names[header]

    def members(self, header: str) -> dict[str, list[Declaration]]:
        """What it declares, by the class or namespace that each stands in."""
        if header not in self._members:
            self._members[header] = {}
            for one in self.declarations(header):
                self._members[header].setdefault(one.scope, []).append(one)
        return self._members[header]

    def words(self, header: str) -> dict[str, list[Declaration]]:
        """What it declares, by unqualified name."""
        return self.once(("words", header), lambda: grouped(self.declarations(header), lambda one: one.word))

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For what follows from the declarations, and would else be worked out again for each of them."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(T, self._derived[key])

    def naming(self, word: str) -> list[str]:
        """The headers that may declare a type or a concept of this name."""
        return self._graph.naming.get(word, [])

    def mentioning(self, *words: str) -> list[str]:
        if words not in self._mentioning:
            outlines = self.outlines
            fewest: Collection[str] = outlines
            if words and len(self._mentioning) >= _SEARCHES_WORTH_AN_INDEX:
                fewest = min((self._graph.by_word.get(word, []) for word in words), key=len)
            wanted = frozenset(words)
            self._mentioning[words] = [header for header in fewest if wanted <= outlines[header].words]
        return list(self._mentioning[words])

    def lookup(self, name: str, word: str, among: Collection[str] | None = None) -> list[Site]:
        """Where a qualified name is declared. `word` is its last part. A header must mention every part to be read."""
        key = word if word.isidentifier() else "operator"
        outlines, parsed = self.outlines, self.parsed
        if among is None:
            unread = [header for header in self.mentioning(key) if header not in parsed]
        else:
            few = min(among, self.mentioning(key), key=len) if len(among) > _MANY_HEADERS else among
            unread = [
                h
                for h in few
                if h not in parsed and h in outlines and key in outlines[h].words and h in among
            ]
        if unread:
            scopes = frozenset(filter(str.isidentifier, name.partition("<")[0].split("::")[:-1]))
            self.load(sorted(header for header in unread if self._may_spell(header, scopes)))
        return self.already_parsed(name, among)

    def already_parsed(self, name: str, among: Collection[str] | None) -> list[Site]:
        """As `lookup`, for a caller that has loaded these headers."""
        headers = sorted(
            header for header in self._declaring.get(name, ()) if among is None or header in among
        )
        return [Site(header, found) for header in headers for found in self._names[header][name]]

    def _may_spell(self, header: str, words: frozenset[str]) -> bool:
        """Itself, or through the macros that are expanded in it."""
        missing = words - self.outlines[header].words
        for macro in self.branches.macros(header).values() if missing else ():
            if "##" in macro.body:
                return True
            missing = missing.difference(macro.body.split())
        return not missing

    def classes_named(self, word: str, seen_from: str) -> Iterator[Site]:
        """Definitions of classes with this name, in any namespace, in what a header includes."""
        reach = self.closure(seen_from)
        for header in self.mentioning(word):
            if header in reach and word in self.outlines[header].classes:
                for found in self.declarations(header):
                    if found.kind is Kind.CLASS and found.word == word and "defined" in found.flags:
                        yield Site(header, found)


class _View(HeaderIndex):
    def __init__(self, whole: HeaderIndex, configuration: Configuration) -> None:
        self._whole, self.analyser = whole, whole.analyser
        self._begin(whole.branches, configuration)
        self._mentioning = whole._mentioning

    def seen_by(self, configuration: Configuration) -> HeaderIndex:
        return self._whole.seen_by(configuration)

    def _parse(self, headers: list[str]) -> list[Parsed]:
        self._whole.load(headers)
        return [self._whole.parsed[header] for header in headers]


def _by_name(declarations: Iterable[Declaration]) -> dict[str, list[Declaration]]:
    names = defaultdict(list)
    for one in declarations:
        names[one.name].append(one)
        if one.kind is Kind.ENUMERATOR and one.shape:  # Enum::name always works
            names[f"{one.scope}::{one.shape}::{one.word}".lstrip(":")].append(one)
    return dict(names)
