"""What a name means to code that includes a given header."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hipship.cxx.compare.compatibility import base_words
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.tokens import split_commas

_MAX_BASES = 8
_GUARD_ENDINGS = ("_H", "_HPP", "_CUH", "_HH", "_INCLUDED")


def is_interface(declaration: Declaration) -> bool:
    if declaration.kind in (Kind.NAMESPACE, Kind.USING_NAMESPACE) or "deleted" in declaration.flags:
        return False
    if declaration.kind is Kind.MACRO:
        return bool(declaration.type) or not declaration.word.rstrip("_").endswith(_GUARD_ENDINGS)
    hidden = "private" in declaration.flags and "virtual" not in declaration.flags
    return not hidden and not declaration.word.startswith("~")


def is_constructor(declaration: Declaration) -> bool:
    return declaration.kind is Kind.FUNCTION and declaration.word == owner_word(declaration)


def owner_word(member: Declaration) -> str:
    """The unqualified name of its class, without template arguments."""
    scope = member.scope if member.is_member else ""
    if ">" not in scope.rpartition("::")[2]:
        return scope.rpartition("::")[2]
    return scope.partition("<")[0].rpartition("::")[2]


def is_declared_in(number: int, declaration: Declaration, index: HeaderIndex) -> bool:
    """Whether at least this many headers declare the name."""
    headers = index.mentioning(declaration.word)
    if len(headers) < number:
        return False
    for header in sorted(headers, key=lambda header: header not in index.parsed):
        number -= declaration.name in index.names(header)
        if not number:
            return True
    return False


def is_everywhere(declaration: Declaration, index: HeaderIndex) -> bool:
    """An alias or a constant that several headers each declare for their own use belongs to none."""
    small = declaration.kind in (Kind.ALIAS, Kind.VARIABLE, Kind.USING)
    return small and is_declared_in(2, declaration, index)


def definitions(namesakes: Sequence[Site]) -> list[Site]:
    """A class's definition stands for its declarations. Each has the defaults that any of those gave."""
    defined = [
        site
        for site in namesakes
        if site.declaration.kind in (Kind.CLASS, Kind.ENUM) and "defined" in site.declaration.flags
    ]
    return [Site(header, _with_defaults(one, namesakes)) for header, one in defined or namesakes]


def _with_defaults(declaration: Declaration, sites: Sequence[Site]) -> Declaration:
    for _, other in sites:
        if other is declaration or other.kind is not declaration.kind:
            continue
        if [p.type for p in other.parameters or ()] != [p.type for p in declaration.parameters or ()]:
            continue
        for part in ("template", "parameters"):
            ours, theirs = getattr(declaration, part), getattr(other, part)
            if ours and theirs and len(ours) == len(theirs):
                merged = tuple(
                    a if a.default else a._replace(default=b.default)
                    for a, b in zip(ours, theirs, strict=True)
                )
                declaration = declaration._replace(**{part: merged})  # type: ignore[arg-type]
    return declaration


@dataclass(frozen=True)
class View:
    index: HeaderIndex
    header: str

    @property
    def reach(self) -> set[str]:
        return self.index.closure(self.header)

    def namesakes(self, old: Declaration) -> list[Site]:
        """What now answers to the name of a declaration at namespace level."""
        index = self.index
        own = [Site(self.header, found) for found in index.names(self.header).get(old.name, ())]
        if any(site.declaration.reads_as(old) and site.declaration.shape == old.shape for site in own):
            return own
        if old.arguments is not None:
            return own or [site for site in self._specialisations(old) if _extends(site.declaration, old)][:1]
        # Overloads, defaults and the definition of a class may be in an included header.
        if own and old.kind not in (Kind.FUNCTION, Kind.CLASS, Kind.ENUM):
            return own
        among = self.reach
        if own and old.kind is not Kind.FUNCTION:
            among = {h for h in among if h == self.header or old.word in index.outlines[h].classes}
        return (
            index.lookup(old.name, old.word, among)
            or index.lookup(old.word, old.word, self._defining_macro(old.word))
            or self._through_other_names(old)
        )

    def members(self, name: str, owner: Declaration) -> list[Site] | None:
        """Those of the class or a base. None if there are none and a base could not be found."""
        pending, unknown = [Site(self.header, owner)], False
        for _ in range(_MAX_BASES):
            if not pending:
                break
            header, current = pending.pop(0)
            if found := self.index.names(header).get(f"{current.name}::{name}"):
                return [Site(header, one) for one in found]
            for word in base_words(current):
                bases = list(self.index.classes_named(word, header))
                unknown |= not bases
                pending += bases
        return None if unknown or pending else []

    def type_named(self, scope: str, word: str) -> Declaration | None:
        """The class or alias that a word is, seen from a scope."""
        index = self.index
        naming = [h for h in self.reach if h == self.header or word in index.outlines[h].classes]
        # Some headers count on being included after others.
        anywhere = [h for h, outline in index.outlines.items() if word in outline.classes]
        for headers in ([self.header], naming, anywhere if len(anywhere) <= _MAX_BASES else []):
            inner: str | None = scope
            while inner is not None:
                sites = index.lookup(f"{inner}::{word}" if inner else word, word, headers)
                if types := [site for site in sites if site.declaration.kind in (Kind.CLASS, Kind.ALIAS)]:
                    return definitions(types)[0].declaration
                inner = inner.rpartition("::")[0] if inner else None
        return None

    def forwarded(self, alias: Declaration) -> Site | None:
        """The class that an alias or a using-declaration leads to, if it hands its arguments on unchanged."""
        path, _, arguments = alias.type.partition("<")
        passed = [part[0] if part[1:] in ([], ["..."]) else "" for part in _arguments(arguments)]
        if passed != [parameter.name for parameter in alias.template or ()]:
            return None
        name = path.replace(" ", "").removeprefix("::")
        found = [
            site
            for site in self.index.classes_named(name.rpartition("::")[2], self.header)
            if f"::{site.declaration.name}".endswith(f"::{name}")
        ]
        if len(found) != 1:
            return None
        header, target = found[0]
        return definitions([Site(header, one) for one in self.index.names(header)[target.name]])[0]

    def has_conditional_attributes(self) -> bool:
        """Whether it uses a macro that is `__host__` or `__device__` in only some #if branches."""
        words = self.index.outlines[self.header].words
        meanings: dict[str, set[tuple[bool, bool]]] = {}
        for header in self.reach:
            for macro in self.index.outlines[header].macros:
                if macro.name in words:
                    meanings.setdefault(macro.name, set()).add(("host" in macro.body, "device" in macro.body))
        return any(len(found) > 1 for found in meanings.values())

    def _defining_macro(self, word: str) -> list[str]:
        outlines = self.index.outlines
        return [h for h in self.reach if any(macro.name == word for macro in outlines[h].macros)]

    def _specialisations(self, old: Declaration) -> Iterator[Site]:
        for header in sorted(self.reach):
            if old.word in self.index.outlines[header].classes:
                for found in self.index.declarations(header):
                    if (found.scope, found.word) == (old.scope, old.word) and found.arguments is not None:
                        yield Site(header, found)

    def _through_other_names(self, old: Declaration) -> list[Site]:
        """The same word in another scope, which `using namespace`, or an alias of its scope, may lead to."""
        index = self.index
        headers = [header for header in index.mentioning(old.word) if header in self.reach]
        others = [
            Site(header, one)
            for header in headers
            for one in index.declarations(header)
            if one.word == old.word and not one.is_member
        ]
        if not others:
            return []
        bridges = {
            found.type.replace(" ", "").strip(":")
            for header in self.reach.intersection(index.mentioning("namespace")) | set(headers)
            for found in index.declarations(header)
            if found.name.removesuffix("::") == old.scope and found.kind in (Kind.USING_NAMESPACE, Kind.ALIAS)
        }
        return [s for s in others if any(f"::{s.declaration.scope}".endswith(f"::{to}") for to in bridges)]


def _arguments(text: str) -> list[list[str]]:
    """`text` is what follows the opening bracket."""
    return [list(part) for part in split_commas(text.split()[:-1]) if part]


def _extends(new: Declaration, old: Declaration) -> bool:
    """`load<16, $0>` covers `load<16>`: the template gained a parameter, and the specialisation takes any."""
    before, after = ([_blind(argument) for argument in one.arguments or ()] for one in (old, new))
    return after[: len(before)] == before


def _blind(argument: str) -> str:
    return " ".join("$" if token.startswith("$") else token for token in argument.split())
