"""Class templates that a header's declarations use, and that it leaves to its includer to provide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from hipship.consumers.resolving.syntax import Scan, joined
from hipship.consumers.resolving.translation import Translation
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.standard_headers import is_standard
from hipship.cxx.standard_names import STANDARD_NAMES, may_provide

# What hip_runtime.h and clang's wrapper for it include.
_FROM_HIP = ("algorithm", "array", "complex", "thread")


@dataclass(eq=False)
class Prerequisites:
    index: HeaderIndex
    _needs: dict[str, list[tuple[str, int]]] = field(default_factory=dict)

    def unmet(self, translation: Translation, own: Sequence[Scan]) -> Iterator[tuple[str, str]]:
        """Each header that the unit cannot compile, with the word that nothing declares for it."""
        for header, visit in translation.headers.items():
            if header not in self._needs:
                self._needs[header] = list(dict.fromkeys(self._borrowed(header)))
            for word, branch in self._needs[header]:
                if (
                    visit.surely_reads(branch)
                    and translation.headers.keys().isdisjoint(self.index.naming(word))
                    and word not in translation.macros
                    and not any(f"::{name}".endswith(f"::{word}") for scan in own for name in scan.declared)
                ):
                    yield header, word

    def lacks_standard_header(self, translation: Translation) -> str:
        """Why the unit may not compile, or "". That depends on the standard library, and on HIP's own headers."""
        for header, visit in translation.headers.items():
            lacking = _lacking(visit.foreign)
            outline = self.index.outlines[header]
            for word in sorted(lacking.keys() & outline.words):
                for one in self.index.declarations(header):
                    uses = any(f"std :: {word} <" in each.type for each in one.parameters or ())
                    if uses and visit.surely_reads(outline.branch_at(one.line)):
                        return f"{header} uses std::{word}, and nothing includes <{lacking[word]}>"
        return ""

    def _borrowed(self, header: str) -> Iterator[tuple[str, int]]:
        """Each with the branch that it is used in."""
        index, reach = self.index, self.index.closure(header)
        for one in () if index.parsed[header].problems else index.declarations(header):
            tokens = " ".join(["", one.type, *(each.type for each in one.parameters or ())]).split(" ")
            is_plain = one.kind is not Kind.MACRO and not one.is_member and one.template is None
            for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False) if is_plain else ():
                is_outside = after == "<" and before != "::" and reach.isdisjoint(index.naming(word))
                if is_outside and self._is_the_librarys(word, one):
                    yield word, index.outlines[header].branch_at(one.line)

    def _is_the_librarys(self, word: str, user: Declaration) -> bool:
        parts = user.scope.split("::")
        names = (joined("::".join(parts[:count]), word) for count in range(1, len(parts) + 1))
        return any(self.index.lookup(name, word, self.index.naming(word)) for name in names)


@lru_cache(maxsize=1 << 10)
def _lacking(foreign: frozenset[str]) -> dict[str, str]:
    """The standard templates that none of these includes may provide, each with its header."""
    included = [*_FROM_HIP, *(name for name in foreign if not name.startswith("hip/"))]
    names = STANDARD_NAMES.items() if all(map(is_standard, included)) else ()
    return {word: name.home for word, name in names if name.arguments and not may_provide(included, name)}
