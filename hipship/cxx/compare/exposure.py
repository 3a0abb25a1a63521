"""What stands in an internal namespace or folder, and is offered to users all the same."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from hipship.cxx.compare.lookup import IsInternal, View, base_words, is_constructor, is_spare
from hipship.cxx.compare.operators import enclosing
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.include_graph import reachable
from hipship.cxx.parse.index import HeaderIndex, Site


@dataclass(frozen=True)
class Exposure:
    index: HeaderIndex
    is_internal: IsInternal

    def headers_of_heirs(self, sites: Iterable[tuple[str, Declaration]]) -> set[str]:
        """Those with a public class that derives from the class of one of these internal members."""
        words = {one.word for site in sites for one in enclosing(self.index, *site)[1:]}
        internal = reachable(words, lambda word: [one.word for _, one in self._heirs(word, internal=True)])
        return {header for word in internal for header, _ in self._heirs(word, internal=False)}

    def _heirs(self, word: str, internal: bool) -> Iterator[Site]:
        for header, one in self._mentions(word, Kind.CLASS):
            if word in base_words(one) and self.is_internal(header, one.name) == internal:
                yield Site(header, one)

    def _mentions(self, word: str, kind: Kind) -> Iterator[Site]:
        """The classes, aliases or using-declarations whose bases or whose type name this word."""
        index = self.index
        headers = index.mentioning(word)
        index.load(headers)
        for header in headers:
            naming = index.once((_by_named_word, header), partial(_by_named_word, index.declarations(header)))
            yield from (Site(header, one) for one in naming.get((kind, word), ()))

    def is_public(self, header: str, declaration: Declaration) -> bool:
        outermost = enclosing(self.index, header, declaration)[-1]
        if _is_marked(declaration, self.is_internal) or "::_" in f"::{outermost.scope}":
            return False
        if not self.is_internal(header, declaration.name):
            return True
        return (
            self._is_left_outside(header, outermost)
            or (declaration.is_member and self._has_alias(outermost))
            or self._is_brought_out(outermost)
        )

    def _is_left_outside(self, header: str, declaration: Declaration) -> bool:
        """A library that has internal namespaces marks by them what is not for users, wherever it stands."""
        if declaration.kind is Kind.MACRO or not declaration.scope or self.is_internal("", declaration.name):
            return False
        includers = reachable([header], self.index.includers.__getitem__)
        return self._has_internal_namespaces and any(not self.is_internal(one, "") for one in includers)

    @cached_property
    def _has_internal_namespaces(self) -> bool:
        words = {word for outline in self.index.outlines.values() for word in outline.namespaces}
        return any(self.is_internal("", f"{word}::") for word in words)

    def _public_names_for(self, word: str, kind: Kind) -> Iterator[Site]:
        for header, one in self._mentions(word, kind):
            if not one.is_member and not self.is_internal(header, one.name):
                yield Site(header, one)

    def _has_alias(self, class_: Declaration) -> bool:
        """Directly or through other aliases, in any header."""
        words = self.index.once(
            ("aliases", class_.word), lambda: sorted(reachable([class_.word], self._aliases_of))
        )
        found = (
            View(self.index, header).class_named(one.scope, one.word)
            for word in words
            for header, one in self._public_names_for(word, Kind.ALIAS)
        )
        return any(site and site.declaration.name == class_.name for site in found)

    def _aliases_of(self, word: str) -> list[str]:
        """Not those that only give it to a template."""
        aliases = (one for _, one in self._mentions(word, Kind.ALIAS))
        return [one.word for one in aliases if word in one.type.partition("<")[0].split()]

    def _is_brought_out(self, declaration: Declaration) -> bool:
        """By `using detail::name`."""
        usings = self._public_names_for(declaration.word, Kind.USING)
        return any(f"::{declaration.name}".endswith(f"::{one.type.removeprefix('::')}") for _, one in usings)


def _by_named_word(declarations: Iterable[Declaration]) -> dict[tuple[Kind, str], list[Declaration]]:
    found: dict[tuple[Kind, str], list[Declaration]] = {}
    for one in declarations:
        if one.kind in (Kind.CLASS, Kind.ALIAS, Kind.USING):
            for word in dict.fromkeys(re.findall(r"\w+", one.type)):
                found.setdefault((one.kind, word), []).append(one)
    return found


def _is_marked(declaration: Declaration, is_internal: IsInternal) -> bool:
    """By its own name: `LIB_INTERNAL_CHECK`, the member function `_solve`, or the field `reserved2`."""
    if declaration.kind is Kind.VARIABLE:
        return declaration.is_member and is_spare(declaration.word)
    if declaration.kind is Kind.MACRO:
        # A header defines `__has_feature` only for a compiler that lacks it.
        return declaration.word.startswith("__has_") or any(
            is_internal("", f"{word}::") for word in declaration.word.lower().split("_")[1:-1]
        )
    is_method = (
        declaration.kind is Kind.FUNCTION and declaration.is_member and not is_constructor(declaration)
    )
    return is_method and declaration.word.startswith("_") and declaration.word[1:2].islower()


def reach_of_users(old: View, new: View, is_internal: IsInternal) -> set[str]:
    """What all who got the old header now get. A header that is only a part comes through those that include it."""
    index = old.index

    def is_part(header: str) -> bool:
        if is_internal(header, "") or index.branches.reading(header, index.branches.first).error:
            return True
        own = {macro.name for macro in index.outlines[header].macros}
        needs = (
            index.branches.macros(header).keys() - own
            or index.branches.reading(header, index.branches.first).borrowed
        )
        return bool(needs) and not index.includes[header]

    reached = reachable([old.header], lambda header: index.includers[header] if is_part(header) else ())
    wholes = [now for header in reached if not is_part(header) and (now := new.index.header(header))]
    return set.intersection(*map(new.index.closure, wholes)) if wholes else new.reach
