"""What headers declare and did not before. Most have nothing to do with a removed header, and stay unread."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site


class Additions:
    def __init__(self, old: HeaderIndex, new: HeaderIndex, headers: Collection[str]) -> None:
        self._old, self._new = old, new
        self._headers = headers
        self._sites: defaultdict[str, list[Site]] = defaultdict(list)  # by name, and by shape after a `#`

    def named(self, header: str, one: Declaration) -> Sequence[Site]:
        """Those with the name of a declaration in an old header."""
        self._read_mentioning(header, [one.word])
        return self._sites.get(one.name, ())

    def shaped_as(self, header: str, one: Declaration, parts: Sequence[str]) -> Sequence[Site]:
        """Those with its definition, which holds these names of members or parameters."""
        words = [word for word in parts if word != one.word]
        # The earlier members may be those of a namesake in another #if branch.
        is_alone = one.kind is Kind.FUNCTION or len(self._old.names(header)[one.name]) == 1
        self._read_mentioning(header, words if is_alone else words[-1:])
        return self._sites.get(f"#{one.shape}", ())

    @cached_property
    def _unread(self) -> set[str]:
        """Those in which a macro may write a name are read at once, since their words do not tell."""
        macros = self._new.branches.macros
        writing = [
            header
            for header in self._headers
            if any("##" in one.body or ";" in one.body for one in macros(header).values())
        ]
        self._read(writing)
        return set(self._headers).difference(writing)

    def _read_mentioning(self, header: str, words: Iterable[str]) -> None:
        if unread := self._unread:
            written = sorted(self._old.outlines[header].words.intersection(words))
            wanted = [one for one in self._new.mentioning(*written) if one in unread]
            unread.difference_update(wanted)
            self._read(wanted)

    def _read(self, headers: Sequence[str]) -> None:
        self._new.load(headers)
        for header in headers:
            before = self._old.names(header) if header in self._old.outlines else {}
            for one in self._new.declarations(header):
                if not one.is_member and one.name not in before:
                    self._sites[one.name].append(Site(header, one))
                    self._sites[f"#{one.shape}"].append(Site(header, one))
