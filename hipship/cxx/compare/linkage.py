"""Functions that headers declare and leave to a library to define, and whether one does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from hipship.binaries.release import Binaries
from hipship.cxx.compare.renaming_macros import symbol_words
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex

_NEEDS_NO_SYMBOL = frozenset(("friend", "defined", "inline", "pure", "deleted", "private"))
_OUT_OF_LINE = re.compile(r"\b(\w++)\s*::\s*(~?\w++)\s*(?=(\([^;{}]*(?:\{|=\s*default\b)))")
_INLINE_NAMESPACE = re.compile(r"\binline\s+namespace\b|::\s*inline\b")


@dataclass
class Linkage:
    index: HeaderIndex

    def undefined(self, header: str, binaries: Binaries) -> Iterator[Declaration]:
        """One declaration for each name of which a library lacks a definition, or that of an overload."""
        for name, namesakes in self.index.names(header).items():
            if self.missing(header, name, binaries):
                yield next(iter(self._wanted(header, namesakes)))

    def missing(self, header: str, name: str, binaries: Binaries) -> int:
        """How many of a name's overloads lack a definition."""
        namesakes = self.index.names(header).get(name, [])
        declared = [one for one in namesakes if self._needs_a_symbol(header, one) and one.name == name]
        if not declared or (defined := len(self.symbols(declared, binaries))) >= _overloads(declared):
            return 0  # as for nearly all, whose conditions then need not be worked out
        missing = _overloads(self._wanted(header, declared)) - defined
        return max(0, missing - self._defined_in_headers(declared[0])) if missing > 0 else 0

    def symbols(self, overloads: Sequence[Declaration], binaries: Binaries) -> set[str]:
        """What defines these namesakes, with one symbol for each overload."""
        renamed = (overloads[0]._replace(word=word) for word in self.words(overloads[0]))
        return max((self._symbols(function, overloads, binaries) for function in renamed), key=len)

    def words(self, function: Declaration) -> list[str]:
        """What the linker may have for the last part of its name."""
        return sorted(symbol_words(self.index.macros, function.word))

    def _symbols(
        self, function: Declaration, overloads: Sequence[Declaration], binaries: Binaries
    ) -> set[str]:
        # In the global scope, another package's macro such as __BEGIN_DECLS may give C linkage unseen.
        may_be_c = not function.scope or any("c" in one.flags for one in overloads)
        may_be_cxx = any("c" not in one.flags for one in overloads)
        variant = rf"(?<={re.escape(function.word.lstrip('~'))})(?:C[1-3]|D[0-2])(?=[EB])"
        found = set()
        for symbol, parts in binaries.by_word.get(function.word, {}).items():
            if not symbol.startswith("_Z"):
                found.update([symbol] if may_be_c else [])
            elif may_be_cxx and self._is_named(function, parts):
                # A constructor has several symbols.
                found.add(re.sub(variant, "", symbol) if function.is_member else symbol)
        return found

    def _is_named(self, function: Declaration, parts: tuple[str, ...]) -> bool:
        """A symbol names inline namespaces, which a declaration's scope leaves out."""
        wanted = tuple(function.name.split("::"))
        if len(parts) <= len(wanted) or not self._has_inline_namespaces:
            return parts == wanted
        at = 0
        for part in parts[:-1]:
            if at < len(wanted) - 1 and part == wanted[at]:
                at += 1
                continue
            between = self.index.lookup("::".join((*wanted[:at], part)), part)
            if between and not any("inline" in site.declaration.flags for site in between):
                return False  # a class or an ordinary namespace
        return at == len(wanted) - 1

    @cached_property
    def _has_inline_namespaces(self) -> bool:
        blobs = (
            self.index.inventory.headers[one].blob for one in self.index.mentioning("inline", "namespace")
        )
        return any(blob and _INLINE_NAMESPACE.search(blob.text()) for blob in blobs)

    def _wanted(self, header: str, namesakes: Sequence[Declaration]) -> list[Declaration]:
        return [one for one in namesakes if self._needs_a_symbol(header, one) and self._is_on(header, one)]

    def _is_on(self, header: str, one: Declaration) -> bool:
        """A header such as instances.inc leaves it to its includer to skip it."""
        branches = self.index.branches
        plain = next(each for each in branches.configurations if not each.is_hip)
        includers = branches.programs.graph.includers[header] - {header}
        is_included = not includers or not includers.isdisjoint(self.index.seen_by(plain).includers[header])
        return is_included and branches.surely_reads(header, one.line, plain)

    def _needs_a_symbol(self, header: str, one: Declaration) -> bool:
        if (
            one.kind is not Kind.FUNCTION
            or not _NEEDS_NO_SYMBOL.isdisjoint(one.flags)
            or one.word.startswith("operator")
        ):
            return False
        if ("device" in one.flags and "host" not in one.flags) or (
            "static" in one.flags and not one.is_member
        ):
            return False
        names, scope = self.index.names(header), one
        while scope.template is None and scope.arguments is None:
            if not scope.is_member or scope.scope not in names:
                return True
            scope = names[scope.scope][-1]
        return False

    def _defined_in_headers(self, function: Declaration) -> int:
        """How many times it is declared first and defined later, perhaps as `Class::name` in another header."""
        index, word = self.index, function.word.lstrip("~")
        owner = function.scope.rpartition("::")[2]
        found = 0
        for header in index.mentioning(word):
            namesakes = index.names(header).get(function.name, ())
            found += sum(
                "defined" in one.flags and _redeclares(one, function, namesakes) for one in namesakes
            )
            if owner:
                found += index.once((_out_of_line, header), partial(_out_of_line, index, header))[
                    owner, function.word
                ]
        return found


def _out_of_line(index: HeaderIndex, header: str) -> Counter[tuple[str, str]]:
    """How many times it defines each `Class::name`."""
    blob = index.inventory.headers[header].blob
    found = _OUT_OF_LINE.findall(blob.text()) if blob else []
    # Not `if (Plan::ok()) {`.
    return Counter((owner, word) for owner, word, rest in found if rest.count("(") == rest.count(")"))


def _redeclares(definition: Declaration, function: Declaration, namesakes: Sequence[Declaration]) -> bool:
    """As against an inline overload, which defines only itself."""
    types = [parameter.type for parameter in definition.parameters or ()]
    declared = (one for one in (function, *namesakes) if "defined" not in one.flags)
    return not definition.is_member and any(
        [p.type for p in one.parameters or ()] == types for one in declared
    )


def _overloads(namesakes: Sequence[Declaration]) -> int:
    """C has none, however a second declaration spells the types."""
    return len(
        {
            None if "c" in one.flags else (tuple(p.type for p in one.parameters or ()), "const" in one.flags)
            for one in namesakes
        }
    )
