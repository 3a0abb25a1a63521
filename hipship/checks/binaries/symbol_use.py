"""Whether programs that were built with a release's headers need a symbol from its library."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from hipship.binaries.demangled import Name, parse_name
from hipship.binaries.model import Binary
from hipship.binaries.names import family, plain_name
from hipship.binaries.release import Binaries
from hipship.checks.side import AuditSide

if TYPE_CHECKING:
    from hipship.checks.binaries.extern_templates import ExternTemplates
    from hipship.checks.binaries.header_names import HeaderNames
    from hipship.cxx.abi.inline_use import InlineUse
    from hipship.cxx.compare.linkage import Linkage
    from hipship.cxx.parse.declarations import Declaration

_CLASS_DATA = ("_ZTV", "_ZTI", "_ZTT")  # a vtable, a typeinfo and a table of vtables
# Local to a function, a guard, a temporary, or what only other symbols of a class lead to.
_NEVER_NAMED = re.compile(r"_Z(?:Z|G|T[CSHW]|T[VIT][ZPF])")
_DELETING_DESTRUCTOR = re.compile(r"D0Ev$")
_INLINE = frozenset(("defined", "inline", "constexpr", "defaulted"))


class Use(Enum):
    NEEDED = auto()
    PERHAPS = auto()  # an `extern template` may be for this instantiation, or for another
    OWN_COPY = auto()  # a program that uses it defines it too
    NONE = auto()  # the headers give no way to refer to it


def uses_of(side: AuditSide, path: str) -> "SymbolUses":
    return side.once((SymbolUses, id(side), path), lambda: SymbolUses(side, path))


@dataclass(frozen=True)
class SymbolUses:
    """Of one library."""

    side: AuditSide
    path: str

    def may_be_needed(self, symbol: str) -> bool:
        """What its mangled name shows, which spares most weak symbols the demangler."""
        if symbol in self._library.exports or not symbol.startswith("_Z"):
            return True
        return not _NEVER_NAMED.match(symbol) and (self.has_headers or symbol.startswith(_CLASS_DATA))

    def of(self, symbol: str, readable: str) -> Use:
        is_strong = symbol in self._library.exports
        name = None if readable.startswith("_Z") and not is_strong else parse_name(readable)
        # An older version of a symbol is for programs that were built with older headers.
        if name is None or symbol in self._library.compat_versions:
            return Use.NEEDED if is_strong else Use.OWN_COPY
        if not is_strong and name.is_template and (use := self._extern_template(name)):
            return use
        if self.has_headers and not self.headers.expose(name):
            return Use.NONE
        return (
            Use.NEEDED
            if is_strong or self._is_only_in_library(symbol.partition("@")[0], name)
            else Use.OWN_COPY
        )

    def is_internal(self, name: str) -> bool:
        """By its namespace or by the policy, unless inline code calls it."""
        return self.side.hides(name) and not (self.has_headers and self._inline.is_called(name))

    @cached_property
    def _inline(self) -> "InlineUse":
        from hipship.cxx.abi.inline_use import InlineUse

        return InlineUse(self.side.index)

    @cached_property
    def has_headers(self) -> bool:
        """The headers of a release may all be for its other libraries."""
        library = self._library
        if not self.side.headers or library.kind == "archive":
            return bool(self.side.headers)
        names = (plain_name(symbol) for symbol in library.exports | library.weak)
        plain = [parts for parts in names if parts and parts[0] not in ("std", "__gnu_cxx", "operator")]
        templates = {family(symbol) or "" for symbol in library.instantiations}
        plain += [(name[:-2],) for name in templates if name.endswith("::") and not name.startswith("_")]
        return not plain or any(all(map(self.headers.spell, parts)) for parts in plain)

    @cached_property
    def headers(self) -> "HeaderNames":
        from hipship.checks.binaries.header_names import HeaderNames

        return HeaderNames(self.side.index)

    @property
    def _library(self) -> Binary:
        return self.side.binaries.files[self.path]

    def _extern_template(self, name: Name) -> Use | None:
        is_sure = self._extern_templates.cover(name) if self.side.headers else None
        return None if is_sure is None else Use.NEEDED if is_sure else Use.PERHAPS

    @cached_property
    def _extern_templates(self) -> "ExternTemplates":
        from hipship.checks.binaries.extern_templates import ExternTemplates

        return ExternTemplates(self.headers, self._library.instantiations)

    def _is_only_in_library(self, symbol: str, name: Name) -> bool:
        """Of a weak symbol."""
        if symbol.startswith(_CLASS_DATA):
            return not name.is_template and self._has_key_function(f"_ZTV{symbol[4:]}", name)
        sites = self.headers.sites(name) if self.has_headers else []
        declared = [site.declaration for site in sites]
        if not symbol.startswith("_Z"):
            return all(_INLINE.isdisjoint(one.flags) for one in declared)
        if name.parameters is not None and not name.is_template:
            # The weak symbol may be of an inline overload, unless a declaration is left with no strong one.
            return any(self._linkage.missing(one.header, one.declaration.name, self._strong) for one in sites)
        declared = [one for one in declared if _takes(one, name)]
        return (
            bool(declared)
            and all(_INLINE.isdisjoint(one.flags) for one in declared)
            and not self.headers.define_outside_class(name)
        )

    def _has_key_function(self, vtable: str, name: Name) -> bool:
        """A virtual function that is not inline: the vtable and the typeinfo are then only where that is defined."""
        slots = self._library.vtable_slots.get(vtable, {})
        for symbol, word in self._strong_members.get(tuple(name.words), ()):
            if symbol in slots or _DELETING_DESTRUCTOR.search(symbol):
                return True
            sites = self.headers.sites(name.member(word)) if self.has_headers else []
            if any({"virtual", "override"} & {*one.flags} and "pure" not in one.flags for _, one in sites):
                return True
        return False

    @cached_property
    def _strong_members(self) -> dict[tuple[str, ...], list[tuple[str, str]]]:
        members: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        for symbol in self._library.exports:
            if parts := plain_name(symbol):
                members.setdefault(parts[:-1], []).append((symbol.partition("@")[0], parts[-1]))
        return members

    @cached_property
    def _strong(self) -> Binaries:
        libraries = self.side.binaries.libraries.items()
        return Binaries({path: Binary(one.kind, exports=one.exports) for path, one in libraries})

    @cached_property
    def _linkage(self) -> "Linkage":
        from hipship.cxx.compare.linkage import Linkage

        return Linkage(self.side.index)


def _takes(declaration: "Declaration", name: Name) -> bool:
    """Whether the symbol may be of this overload."""
    if declaration.parameters is None or name.parameters is None:
        return declaration.parameters is None and name.parameters is None
    words = name.words
    if words[-2:-1] == words[-1:] and len(name.parameters) == 1 and words[-1] in name.parameters[0].split():
        # A copy or move constructor, which the class may well not declare.
        return any(words[-1] in one.type.split() for one in declaration.parameters)
    return len(declaration.parameters) == len(name.parameters) or any(
        one.is_pack for one in declaration.parameters
    )
