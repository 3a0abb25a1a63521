"""What a name means in one unit with one release: the consumer's own, the library's, or nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hipship.consumers.resolving.journal import Journal, noted
from hipship.consumers.resolving.own_code import OwnCode, Table
from hipship.consumers.resolving.paths import Path, read_path
from hipship.consumers.resolving.syntax import Binding, Reference, Scope, Sort, joined
from hipship.consumers.resolving.translation import File, Translation, Visit
from hipship.cxx.compare.lookup import View, definitions
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.macros import Macro

_MAX_DEPTH = 24  # of aliases and bases that lead to more
_BEFORE_A_TYPE = ("typename", "const", "volatile", "struct", "class", "enum", "union")


@dataclass(frozen=True)
class Meaning:
    """With no field set, it cannot be told. A lookup gives None for a name that is surely not declared."""

    sites: tuple[Site, ...] = ()  # the library's declarations
    binding: Binding | None = None  # the consumer's own, which hides them or overloads them
    namespace: str | None = None

    @property
    def library(self) -> tuple[Site, ...]:
        return () if self.binding else self.sites

    @property
    def is_class(self) -> bool:
        if self.binding:
            return self.binding.sort is Sort.CLASS
        return any(site.declaration.kind is Kind.CLASS for site in self.sites)


UNKNOWN = Meaning()


@dataclass(eq=False)
class Names:
    """Only methods that are `noted` may read `_translation` and `_own`."""

    index: HeaderIndex
    _translation: Translation | None  # None: as if the unit included every header
    _own: OwnCode
    journal: Journal
    _meanings: dict[tuple[str, str], Meaning | None] = field(default_factory=dict)
    _sites: dict[str, tuple[Site, ...]] = field(default_factory=dict)
    _nominated: dict[str, list[str | None]] = field(default_factory=dict)
    _depth: int = 0

    @noted
    def headers(self) -> Mapping[str, Visit] | None:
        """Those of the library that the unit reads."""
        return self._translation.headers if self._translation else None

    @noted
    def direct_includes(self) -> set[str]:
        entries = self._translation.entries if self._translation else ()
        return {self.index.header(entry.include.name) or "" for entry in entries}

    @noted
    def macro(self, word: str) -> tuple[File, Macro] | None:
        return self._translation.macros.get(word) if self._translation else None

    @noted
    def is_own(self, table: Table, word: str) -> bool:
        return bool(self._own.having(table, word))

    def resolve(self, path: Path, scope: Scope, at: int | None = None) -> Meaning | None:
        first, *rest = path.parts
        is_qualifier = bool(rest)
        if path.is_global:
            found = self.inside(Meaning(namespace=""), first.word)
        else:
            found = self._unqualified(first.word, scope, first.at if at is None else at, is_qualifier)
        for part in rest:
            found = self.inside(found, part.word) if found else None
        return found

    def inside(self, outer: Meaning, word: str) -> Meaning | None:
        outer = self.followed(outer)
        if outer.namespace is not None:
            return self._in_namespaces(outer.namespace, word)
        if outer.binding:
            body = outer.binding.body
            return self._in_class(body, word) if body else UNKNOWN
        types = [site for site in outer.sites if site.declaration.kind in (Kind.CLASS, Kind.ENUM)]
        if not types:
            return UNKNOWN
        if types[0].declaration.kind is Kind.ENUM:
            found = self.sites(f"{types[0].declaration.name}::{word}")
            return Meaning(found) if found else None
        return self._in_library_class(types, word)

    def followed(self, meaning: Meaning) -> Meaning:
        """Through any aliases, to a class, an enum or a namespace."""
        if self._depth > _MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        try:
            target = self.aliased(meaning)
            return meaning if target is meaning else self.followed(target or UNKNOWN)
        finally:
            self._depth -= 1

    def aliased(self, meaning: Meaning) -> Meaning | None:
        """One step of `followed`."""
        if binding := meaning.binding:
            if binding.sort is not Sort.ALIAS or not binding.type:
                return meaning
            path = whole_path(binding.source.code.texts, *binding.type)
            return self.resolve(path, binding.scope, binding.at) if path else UNKNOWN
        if not meaning.sites or any(one.kind not in (Kind.ALIAS, Kind.USING) for _, one in meaning.sites):
            return meaning
        alias = meaning.sites[0].declaration
        texts = alias.type.replace("::", " :: ").split()
        path = whole_path(texts, 0, len(texts))
        return self.resolve_in_library(path, meaning.sites[0]) if path else UNKNOWN

    def resolve_in_library(self, path: Path, site: Site) -> Meaning | None:
        """As a declaration of the library's spells it."""
        one, first = site.declaration, path.parts[0].word
        owners = self.owners(site)
        if first in {each.name for _, owner in (site, *owners) for each in owner.template or ()}:
            return UNKNOWN
        for owner in owners:
            found = self._in_library_class([owner], first) if first != owner.declaration.word else None
            if found and found.sites:
                for part in path.parts[1:]:
                    found = self.inside(found, part.word) if found else None
                return found
        return self.resolve(path, _scope_of(owners[-1].declaration.scope if owners else one.scope))

    def owners(self, site: Site) -> list[Site]:
        """The classes that it is in, the innermost first."""
        found, declared, one = [], self.index.names(site.header), site.declaration
        while one.is_member and one.scope in declared:
            one = declared[one.scope][-1]
            found.append(Site(site.header, one))
        return found

    @noted
    def sites(self, name: str) -> tuple[Site, ...]:
        """The library's declarations of a qualified name, among those that the unit may read."""
        if name not in self._sites:
            among, word = self.headers(), name.rpartition("::")[2]
            found = self.index.lookup(name, word) if among is None else self.index.already_parsed(name, among)
            self._sites[name] = tuple(
                site for site in found if site.declaration.kind is not Kind.MACRO and self._may_read(site)
            )
        return self._sites[name]

    def _may_read(self, site: Site) -> bool:
        visit = (self.headers() or {}).get(site.header)
        return not visit or not all(branch in visit.skipped for branch in self._branches(site))

    def surely_reads(self, site: Site) -> bool:
        visit = (self.headers() or {}).get(site.header)
        return bool(visit and any(map(visit.surely_reads, self._branches(site))))

    def _branches(self, site: Site) -> Iterator[int]:
        """A declaration that only starts in a branch, as with a choice of attributes, is there for all."""
        one = site.declaration
        return map(self.index.outlines[site.header].branch_at, (one.line, one.end or one.line))

    def _unqualified(self, word: str, scope: Scope, at: int, is_qualifier: bool) -> Meaning | None:
        used: list[str | None] = []  # the namespaces that directives in a function name
        outer: Scope | None = scope
        while outer:
            if outer.sort is Sort.CLASS:
                found = self._in_class(outer, word, is_qualified=False)
            elif outer.sort is Sort.BLOCK:
                known = [
                    one
                    for one in outer.bindings.get(word, ())
                    if one.at < at and not (is_qualifier and one.sort is Sort.VALUE)
                ]
                found = Meaning(binding=known[-1]) if known else None
                used += [self._namespace_of(one) for one in outer.directives if one.path.end <= at]
            else:
                found = self._near(outer, word, used)
            if found:
                return found
            outer = outer.parent
        return None

    def _near(self, scope: Scope, word: str, used: list[str | None]) -> Meaning | None:
        """A directive puts names in the nearest namespace that holds both it and the one that it names."""
        used += self._all_nominated([scope.name, *filter(None, used)])
        inside = [name for name in used if name and f"{name}::".startswith(f"{scope.name}::".lstrip(":"))]
        return _merged(self._declared(name, word) for name in dict.fromkeys((scope.name, *inside)))

    def uses_foreign_namespace(self, scope: Scope) -> bool:
        """Whether a directive may bring in names that nothing here declares."""
        outer: Scope | None = scope
        while outer:
            named = self._all_nominated([outer.name]) if outer.sort is Sort.NAMESPACE else []
            if None in (*named, *map(self._namespace_of, outer.directives)):
                return True
            outer = outer.parent
        return False

    def _in_namespaces(self, name: str, word: str) -> Meaning | None:
        if found := self._declared(name, word):
            return found
        named = self._all_nominated([name])
        found = _merged(self._declared(each, word) for each in named if each)
        return found or (UNKNOWN if None in named else None)

    @noted
    def _declared(self, scope: str, word: str) -> Meaning | None:
        if (scope, word) not in self._meanings:
            self._meanings[scope, word] = self._find_declared(scope, word)
        return self._meanings[scope, word]

    def _find_declared(self, scope: str, word: str) -> Meaning | None:
        name = joined(scope, word)
        own = [binding for scan in self._own.having("declared", name) for binding in scan.declared[name]]
        sites = self.sites(name)
        if any(one.kind is Kind.NAMESPACE for _, one in sites) or any(b.sort is Sort.NAMESPACE for b in own):
            is_inline = any("inline" in one.flags for _, one in sites)
            return Meaning(() if own else sites, namespace=scope if is_inline else name)
        binding = max(own, key=lambda one: one.body is not None, default=None)
        return Meaning(sites, binding) if binding or sites else None

    def _all_nominated(self, names: Iterable[str]) -> list[str | None]:
        """What their directives name, directly or not. None stands for another package's namespace."""
        found: list[str | None] = []
        pending = list(names)
        while pending:
            for each in self._nominated_in(pending.pop()):
                if each not in found:
                    found.append(each)
                    pending += [each] if each else []
        return found

    @noted
    def _nominated_in(self, name: str) -> list[str | None]:
        if name not in self._nominated:
            found = self._nominated[name] = []  # one directive may lead to the next
            for text in dict.fromkeys(one.type for _, one in self.sites(joined(name, "")) if not one.word):
                path = read_path(text.replace("::", " :: ").split(), 0)
                meaning = self.resolve(path, _scope_of(name)) if path else None
                found.append(self.followed(meaning or UNKNOWN).namespace)
            for scan in self._own.having("directives", name):
                for directive in scan.directives[name]:
                    found.append(self._namespace_of(directive))
        return self._nominated[name]

    def _namespace_of(self, directive: Reference) -> str | None:
        return self.followed(self.resolve(directive.path, directive.scope) or UNKNOWN).namespace

    def _in_class(self, body: Scope, word: str, is_qualified: bool = True) -> Meaning | None:
        if word in body.bindings:
            return Meaning(binding=body.bindings[word][-1])
        if self._depth > _MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        try:
            found = [self._in_base(base, word, is_qualified) for base in body.bases]
        finally:
            self._depth -= 1
        return next((one for one in found if one and one != UNKNOWN), UNKNOWN if UNKNOWN in found else None)

    def _in_base(self, base: Reference, word: str, is_qualified: bool) -> Meaning | None:
        owner = self.followed(self.resolve(base.path, base.scope) or UNKNOWN)
        # Another package's class is unlikely to hide a name of the library's.
        is_hidden = owner == UNKNOWN or self.is_dependent(base)
        if is_hidden and not is_qualified:
            return None
        if owner.sites and word == owner.sites[0].declaration.word:
            return owner
        found = self.inside(owner, word)
        return None if found == UNKNOWN and not is_qualified else found

    def is_dependent(self, reference: Reference) -> bool:
        """Whether it names a parameter of a template that it stands in."""
        words = {*reference.source.code.texts[reference.path.start : reference.path.end]}
        outer: Scope | None = reference.scope
        while outer and not any(
            outer.bindings[one][0].sort is Sort.PARAMETER for one in outer.bindings.keys() & words
        ):
            outer = outer.parent
        return outer is not None

    def _in_library_class(self, sites: Sequence[Site], word: str) -> Meaning | None:
        primary = definitions(sites)[0]
        if self.is_own("specialised", primary.declaration.word):
            return UNKNOWN
        found: list[Site] = []
        is_known = True
        for owner in (primary, *self._specialisations(primary)):
            members = View(self.index, owner.header).members(word, owner)
            is_known &= members is not None
            found += filter(self._may_read, members or ())
        return Meaning(tuple(found)) if found else None if is_known else UNKNOWN

    def _specialisations(self, primary: Site) -> Iterator[Site]:
        was = primary.declaration
        for header in self.index.naming(was.word) if was.template is not None else ():
            if (read := self.headers()) is None or header in read:
                for one in self.index.words(header).get(was.word, ()):
                    if one.scope == was.scope and one.arguments is not None:
                        yield Site(header, one)


def whole_path(texts: Sequence[str], start: int, end: int) -> Path | None:
    """The name that these tokens are, if they are no more than one."""
    while start < end and texts[start] in _BEFORE_A_TYPE:
        start += 1
    path = read_path(texts, start) if start < end else None
    return path if path and all(text in ("const", "&", "&&") for text in texts[path.end : end]) else None


def _scope_of(name: str) -> Scope:
    scope = Scope(Sort.NAMESPACE, None)
    for word in filter(None, name.split("::")):
        scope = Scope(Sort.NAMESPACE, scope, joined(scope.name, word))
    return scope


def _merged(meanings: Iterable[Meaning | None]) -> Meaning | None:
    found = list(filter(None, meanings))
    if not found[1:] or found[0].namespace is not None:
        return found[0] if found else None
    sites = tuple(site for one in found for site in one.sites)
    return Meaning(sites, next((one.binding for one in found if one.binding), None))
