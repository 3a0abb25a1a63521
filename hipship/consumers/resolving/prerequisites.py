"""Class templates that a header's declarations use, and that it leaves to its includer to provide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hipship.consumers.resolving.syntax import Scan, joined
from hipship.consumers.resolving.translation import Translation
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex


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
