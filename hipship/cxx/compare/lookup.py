"""What a name means to code that includes a given header."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.macros import Macro
from hipship.cxx.parse.tokens import split_commas
from hipship.grouping import grouped

IsInternal = Callable[[str, str], bool]  # of a header, and a qualified name in it

FILLED_IN = "filled in"  # the flag of a base's member whose types are written in its heir's terms

_MAX_BASES = 24
_MAX_NAMESAKES = 8
_TYPES = (Kind.CLASS, Kind.ALIAS, Kind.ENUM, Kind.CONCEPT)
_ACCESS = ("public", "protected", "private")
_GUARD_ENDINGS = ("_H", "_HPP", "_CUH", "_HH", "_INCLUDED")


class Base(NamedTuple):
    word: str
    access: str  # the narrowest on the way to it
    sites: list[Site]  # its definition and specialisations; none if it is another package's, or computed
    is_standard: bool
    through: tuple[str, ...] = ()  # the bases that lie between
    given: tuple[tuple[str, str], ...] = ()  # each template parameter with its argument, in the heir's terms


def is_interface(declaration: Declaration) -> bool:
    if declaration.kind in (Kind.NAMESPACE, Kind.USING_NAMESPACE) or "deleted" in declaration.flags:
        return False
    if declaration.kind is Kind.MACRO:
        return bool(declaration.type) or not declaration.word.rstrip("_").endswith(_GUARD_ENDINGS)
    hidden = "private" in declaration.flags and "virtual" not in declaration.flags
    return not hidden and not declaration.word.startswith("~")


def is_spare(field: str) -> bool:
    """It keeps room for later fields."""
    return bool(re.fullmatch(r"(?i)_*(reserved|unused|spare|rsvd)[_\d]*|_+pad(ding)?[_\d]*", field))


def is_constructor(declaration: Declaration) -> bool:
    return declaration.kind is Kind.FUNCTION and declaration.word == owner_word(declaration)


def is_copy_or_move(member: Declaration) -> bool:
    """A constructor or an assignment."""
    first, *rest = member.parameters or (None,)
    if not (member.is_member and first and member.template is None and all(one.is_optional for one in rest)):
        return False
    owner = owner_word(member)
    named = [word for word in first.type.partition(" <")[0].split() if word not in ("const", "&", "&&")]
    return member.word in (owner, "operator=") and named[-1:] == [owner]


def inherits_constructors(member: Declaration) -> bool:
    """`using Base::Base`."""
    path = member.type.rpartition("::")[0].partition("<")[0]
    return member.kind is Kind.USING and member.is_member and path.rpartition("::")[2] == member.word


def owner_word(member: Declaration) -> str:
    """The unqualified name of its class, without template arguments."""
    scope = member.scope if member.is_member else ""
    if ">" not in scope.rpartition("::")[2]:
        return scope.rpartition("::")[2]
    return scope.partition("<")[0].rpartition("::")[2]


def _written_bases(declaration: Declaration) -> Iterator[tuple[str, str, list[str]]]:
    """The access, the name and the template arguments of each base."""
    for access, *tokens in filter(None, split_commas(declaration.type.split())):
        given = _arguments(" ".join(tokens).partition("<")[2])
        yield access, _class_name(tokens), [" ".join(one) for one in given]


def _class_name(tokens: Sequence[str]) -> str:
    """Empty if it is a member of a template, or computed."""
    tokens = [token for token in tokens if token not in ("typename", "struct", "class", "union", "enum")]
    name = tokens[: tokens.index("<")] if "<" in tokens and tokens[-1] == ">" else tokens
    return "".join(name).removeprefix("::") if all(one.isidentifier() or one == "::" for one in name) else ""


def base_words(declaration: Declaration) -> list[str]:
    """The unqualified name of each base class that is not private."""
    return [
        name.rpartition("::")[2] for access, name, _ in _written_bases(declaration) if access != "private"
    ]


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
    if len(namesakes) == 1:
        return list(namesakes)
    defined = [
        site
        for site in namesakes
        if site.declaration.kind in (Kind.CLASS, Kind.ENUM) and "defined" in site.declaration.flags
    ]
    if len(namesakes) < 2:
        return list(namesakes)
    alike = grouped(namesakes, lambda site: _form(site.declaration))
    return [Site(header, _with_defaults(one, alike[_form(one)])) for header, one in defined or namesakes]


def _form(one: Declaration) -> tuple[str, ...]:
    return one.kind, *(parameter.type for parameter in one.parameters or ())


def _with_defaults(declaration: Declaration, sites: Sequence[Site]) -> Declaration:
    for _, other in sites:
        if other is declaration:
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
        if any(site.declaration.shape == old.shape and site.declaration.reads_as(old) for site in own):
            return own
        if old.arguments is not None:
            return own or self._extending(old)
        # Overloads, defaults and the definition of a class may be in an included header.
        if own and old.kind not in (Kind.FUNCTION, Kind.CLASS, Kind.ENUM):
            return own
        among = self.reach
        if own and old.kind is not Kind.FUNCTION:
            among = {self.header, *among.intersection(index.naming(old.word))}
        return (
            index.lookup(old.name, old.word, among)
            or index.lookup(old.word, old.word, self._defining_macro(old.word))
            or self._through_other_names(old)
        )

    def _extending(self, old: Declaration) -> list[Site]:
        """`load<16, $0>` covers `load<16>`: the template gained a parameter, and the specialisation takes any."""

        def by_beginning() -> dict[tuple[str, ...], list[Site]]:
            found: dict[tuple[str, ...], list[Site]] = {}
            for site in self.specialisations(old):
                arguments = _blind(site.declaration)
                for length in range(len(arguments) + 1):
                    found.setdefault(arguments[:length], [site])
            return found

        return self.index.once((by_beginning.__name__, *self.family(old)), by_beginning).get(_blind(old), [])

    def family(self, one: Declaration) -> tuple[object, ...]:
        """Equal for declarations that have the same `specialisations`."""
        return self.header, one.scope, one.word, one.template is None

    def own_members(self, owner: Site) -> list[Declaration]:
        return self.index.members(owner.header).get(owner.declaration.name, [])

    def members(self, name: str, owner: Site) -> list[Site] | None:
        """Those of the class or a base. None if there are none and a base could not be found."""
        own = self._declared(name, owner)
        if name == owner.declaration.word:
            for using in filter(inherits_constructors, self.own_members(owner)):
                direct = [site for base in self._bases(owner) for site in base.sites]
                inherited = [one for site in direct for one in self._declared(site.declaration.word, site)]
                own += [one for one in inherited if not is_copy_or_move(one.declaration)] or [
                    Site(owner.header, using)
                ]
            return own
        usings = [site.declaration for site in own if site.declaration.kind is Kind.USING]
        if own and not usings:
            return own
        bases = [base for base in self.ancestors(owner) if usings or base.access != "private"]
        for base in bases:
            if found := [one for site in base.sites for one in self._declared(name, site)]:
                kept = [site for site in own if site.declaration.kind is not Kind.USING]
                return kept + [_inherited(one, base, usings) for one in found]
        return own or (None if any(not base.sites for base in bases) else [])

    def _declared(self, name: str, owner: Site) -> list[Site]:
        found = self.index.names(owner.header).get(f"{owner.declaration.name}::{name}", ())
        return [Site(owner.header, one) for one in found]

    def ancestors(self, owner: Site) -> list[Base]:
        """Its bases and theirs, the nearest first."""
        found = list(self._bases(owner))
        for base in found:  # which grows on the way
            if len(found) > _MAX_BASES:
                return [*found, Base("", "public", [], False)]
            for other in (other for site in base.sites for other in self._bases(site)):
                if all(other.word != known.word for known in found):
                    access = max(base.access, other.access, key=_ACCESS.index)
                    given = tuple((name, _filled(text, base)) for name, text in other.given)
                    found.append(
                        other._replace(access=access, through=(*base.through, base.word), given=given)
                    )
        return found

    def _bases(self, owner: Site) -> Iterator[Base]:
        declaration = owner.declaration
        parameters = {one.name for one in declaration.template or ()}
        for access, name, arguments in _written_bases(declaration) if declaration.kind is Kind.CLASS else ():
            is_standard = name.startswith("std::")
            is_ours = name and not is_standard and name.partition("::")[0] not in parameters
            site = self.class_named(declaration.scope, name) if is_ours else None
            word = site.declaration.word if site else name.rpartition("::")[2]
            sites = [site, *self.specialisations(site.declaration)] if site else []
            defined = [one for one in sites if "defined" in one.declaration.flags]
            is_direct = site and site.declaration.word == name.rpartition("::")[2]  # and not through an alias
            names = (
                [one.name for one in site.declaration.template or () if not one.is_pack]
                if site and is_direct
                else []
            )
            yield Base(word, access, defined, is_standard, given=tuple(zip(names, arguments, strict=False)))

    def class_named(self, scope: str, name: str) -> Site | None:
        """Through any aliases."""
        for _ in range(_MAX_NAMESAKES):
            site = self.type_named(scope, name) if name else None
            if site is None or site.declaration.kind is not Kind.ALIAS:
                return site
            scope, name = site.declaration.scope, _class_name(site.declaration.type.split())
        return None

    def type_named(self, scope: str, name: str) -> Site | None:
        """The class, alias, enum or concept that a name is, seen from a scope."""
        naming, reach = self.index.naming(name.rpartition("::")[2]), self.reach
        near = [header for header in naming if header in reach]
        # Some headers count on being included after others.
        for headers in (near, naming if len(naming) <= _MAX_NAMESAKES else []):
            if sites := self._seen_from(scope, name, headers, _TYPES):
                return definitions(sorted(sites, key=lambda site: site.header != self.header))[0]
        return None

    def type_behind_macro(self, scope: str, name: str) -> Site | None:
        """`#define old_t new_t`, by which a C library keeps an old name."""
        bodies = {macro.body for macro in self.macros_named(name) if macro.parameters is None}
        return (
            self.type_named(scope, min(bodies)) if len(bodies) == 1 and min(bodies).isidentifier() else None
        )

    def macros_named(self, word: str) -> list[Macro]:
        return [macro for header, macro in self.index.macros.get(word, ()) if header in self.reach]

    def constants_named(self, scope: str, name: str) -> list[Site]:
        """The macros, enumerators or variables that a name may be. There are several under #if."""
        kinds = (Kind.MACRO, Kind.ENUMERATOR, Kind.VARIABLE)
        return self._seen_from(scope, name, [self.header], kinds) or self._seen_from(
            scope, name, self.reach, kinds
        )

    def _seen_from(
        self, scope: str, name: str, headers: Collection[str], kinds: Collection[Kind]
    ) -> list[Site]:
        inner: str | None = scope
        while headers and inner is not None:
            sites = self.index.lookup(
                f"{inner}::{name}" if inner else name, name.rpartition("::")[2], headers
            )
            if found := [site for site in sites if site.declaration.kind in kinds]:
                return found
            inner = inner.rpartition("::")[0] if inner else None
        return []

    def forwarded(self, alias: Declaration) -> Site | None:
        """The class that an alias or a using-declaration leads to, if it hands its arguments on unchanged."""
        path, _, arguments = alias.type.partition("<")
        passed = [part[0] if part[1:] in ([], ["..."]) else "" for part in _arguments(arguments)]
        if passed != [parameter.name for parameter in alias.template or ()]:
            return None
        name = _class_name(path.replace("::", " :: ").split())
        found = [
            site
            for site in self.index.classes_named(name.rpartition("::")[2], self.header)
            if f"::{site.declaration.name}".endswith(f"::{name}")
        ]
        if len(found) != 1:
            return None
        header, target = found[0]
        return definitions([Site(header, one) for one in self.index.names(header)[target.name]])[0]

    def is_conditional(self, specifier: str) -> bool:
        """Whether it uses a macro that holds this specifier in only some of its definitions."""
        return self.index.once(
            ("conditional", self.header, specifier), lambda: self._is_conditional(specifier)
        )

    def _is_conditional(self, specifier: str) -> bool:
        outlines, words = self.index.outlines, self.index.outlines[self.header].words
        meanings: dict[str, set[bool]] = {}
        # A header that includes none takes its macros from whichever came before it.
        for header in self.reach if self.index.includes[self.header] else outlines:
            for macro in outlines[header].macros:
                if macro.name in words:
                    meanings.setdefault(macro.name, set()).add(specifier in macro.body)
        return any(len(found) > 1 for found in meanings.values())

    def _defining_macro(self, word: str) -> list[str]:
        return [header for header, _ in self.index.macros.get(word, ()) if header in self.reach]

    def specialisations(self, primary: Declaration) -> list[Site]:
        if primary.template is None:
            return []
        index, reach = self.index, self.reach
        return [
            Site(header, found)
            for header in index.naming(primary.word)
            if header in reach
            for found in index.words(header).get(primary.word, ())
            if found.scope == primary.scope and found.arguments is not None
        ]

    def _through_other_names(self, old: Declaration) -> list[Site]:
        """The same word in another scope, which `using namespace`, an alias or an inline namespace may lead to."""
        index = self.index
        headers = [header for header in index.mentioning(old.word) if header in self.reach]
        others = [
            Site(header, one)
            for header in headers
            for one in index.words(header).get(old.word, ())
            if not one.is_member
        ]
        if not others:
            return []
        bridges = {
            found.type.replace(" ", "").strip(":")
            for header in self.reach.intersection(index.mentioning("namespace")) | set(headers)
            for name in (old.scope, f"{old.scope}::")
            for found in index.names(header).get(name, ())
            if found.kind in (Kind.USING_NAMESPACE, Kind.ALIAS)
        }
        return [
            site
            for site in others
            if any(f"::{site.declaration.scope}".endswith(f"::{to}") for to in bridges)
            or site.declaration.scope == self._without_inline(old.scope, site.header)
        ]

    def _without_inline(self, scope: str, header: str) -> str:
        """What is in an inline namespace is named as if it stood outside."""
        names, kept = self.index.names(header), ""
        for word in scope.split("::"):
            name = f"{kept}::{word}".removeprefix("::")
            if not any(one.kind is Kind.NAMESPACE and "inline" in one.flags for one in names.get(name, ())):
                kept = name
        return kept


def _inherited(member: Site, base: Base, usings: Sequence[Declaration]) -> Site:
    """A using-declaration gives a member its own access. A protected base narrows that of its members."""
    flags, narrow = set(member.declaration.flags), set(_ACCESS[1:])
    flags = flags - narrow | narrow & set(usings[0].flags) if usings else flags | narrow & {base.access}
    found = member.declaration._replace(flags=tuple(sorted(flags)))
    primary = base.sites[0].declaration
    if base.given and primary.arguments is None and member.declaration.scope == primary.name:
        own = {one.name for one in found.template or ()}
        base = base._replace(given=tuple(pair for pair in base.given if pair[0] not in own))
        parameters = found.parameters and tuple(
            one._replace(type=_filled(one.type, base)) for one in found.parameters
        )
        found = found._replace(
            type=_filled(found.type, base),
            parameters=parameters,
            flags=tuple(sorted({*found.flags, FILLED_IN})),
        )
    return Site(member.header, found)


def _filled(text: str, base: Base) -> str:
    given = dict(base.given)
    words = text.split()
    if words[:1] == ["const"] and given.get("".join(words[1:2]), "").endswith(
        "*"
    ):  # it is the pointer that is const
        words[:2] = words[1], "const"
    return " ".join(given.get(word, word) for word in words)


def _arguments(text: str) -> list[list[str]]:
    """`text` is what follows the opening bracket."""
    return [list(part) for part in split_commas(text.split()[:-1]) if part]


def _blind(one: Declaration) -> tuple[str, ...]:
    """Its arguments, with all its template parameters alike."""
    return tuple(
        " ".join("$" if token.startswith("$") else token for token in argument.split())
        for argument in one.arguments or ()
    )
