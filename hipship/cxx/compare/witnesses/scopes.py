"""The classes around a declaration, and the members and bases of a class."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from hipship.cxx.compare.lookup import definitions
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.tokens import split_commas

_ACCESS = ("public", "protected", "private", "virtual")
_MAX_ANCESTORS = 8


class Base(NamedTuple):
    type: str
    word: str
    is_public: bool


def bases(owner: Declaration) -> Iterator[Base]:
    for part in split_commas(owner.type.split()):
        tokens = [token for token in part if token not in _ACCESS]
        if tokens:
            word = tokens[tokens.index("<") - 1] if "<" in tokens else tokens[-1]
            yield Base(" ".join(tokens), word, "private" not in part and "protected" not in part)


def in_scoped_enum(old: Declaration) -> bool:
    return old.kind is Kind.ENUMERATOR and old.scope.rpartition("::")[2] == old.shape != ""


class Scopes:
    """Of one release, as the includer of one header sees them."""

    def __init__(self, index: HeaderIndex, header: str) -> None:
        self.index = index
        self.header = header
        self._children: dict[str, dict[str, list[Declaration]]] = {}
        self._classes: dict[str, Site | None] = {}

    @cached_property
    def reach(self) -> set[str]:
        return self.index.closure(self.header) if self.header in self.index.outlines else set()

    def class_named(self, name: str) -> Site | None:
        """The definition of a class or an enum, with the defaults that any of its declarations gave."""
        if name not in self._classes:
            word = _last_word(name)
            among = [h for h in self.reach if h == self.header or word in self.index.outlines[h].classes]
            sites = self.index.lookup(name, word, among)
            types = definitions([site for site in sites if site.declaration.kind in (Kind.CLASS, Kind.ENUM)])
            self._classes[name] = types[0] if types else None
        return self._classes[name]

    def owners(self, member: Declaration) -> list[Site]:
        """The classes around it, outermost first."""
        owners: list[Site] = []
        while (member.is_member or in_scoped_enum(member)) and (owner := self.class_named(member.scope)):
            member = owner.declaration
            owners[:0] = [owner] * (member.kind is Kind.CLASS)
        return owners

    def members(self, owner: Site) -> list[Declaration]:
        if owner.header not in self._children:
            children = self._children[owner.header] = defaultdict(list)
            for one in self.index.declarations(owner.header):
                children[one.scope].append(one)
        return self._children[owner.header].get(owner.declaration.name, [])

    def ancestors(self, owner: Site) -> list[Site]:
        """Its bases that the release defines, nearest first."""
        found = [owner]
        for header, one in found:
            for base in bases(one):
                named = self.index.classes_named(base.word, header)
                if len(found) <= _MAX_ANCESTORS:
                    found += [site for site in named if site not in found][:1]
        return found[1:]

    def is_specialised(self, template: Declaration) -> bool:
        return any(
            site.declaration.arguments is not None
            for site in self.index.classes_named(template.word, self.header)
        )


def _last_word(name: str) -> str:
    """Of `a::B<c::D>`, B."""
    depth = 0
    for at in range(len(name) - 1, -1, -1):
        depth += (name[at] == ">") - (name[at] == "<" and name[at + 1 : at + 2] != "?")
        if not depth and name[at] == ":":
            return name[at + 1 :].partition("<")[0]
    return name.partition("<")[0]
