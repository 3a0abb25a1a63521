"""What a binary takes from the old release's libraries, and would not get from the new release's."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from hipship.binaries.model import Binary
from hipship.binaries.names import demangle
from hipship.binaries.release import Binaries
from hipship.checks.binaries.symbols import SONAME_CHANGED, SYMBOL_REMOVED, LostSymbol
from hipship.checks.packaging.files_removed import FILE_REMOVED
from hipship.checks.side import AuditSide
from hipship.findings import Finding


@dataclass(frozen=True)
class Lack:
    name: str  # a SONAME, or a demangled symbol with its version
    symbol: str | None  # as the linker spells it. None for a SONAME
    library: str  # the path of the old library that supplied it
    cause: Finding | None


def find_lacks(
    old: AuditSide, new: AuditSide, binary: Binary, own: Binaries, findings: Mapping[str, Finding]
) -> list[Lack]:
    """Libraries first. `own` are the binaries that ship with it and are in neither release."""
    if binary.kind in ("shared", "executable"):
        supplied, had, has = _providers_in(own), _providers(old), _providers(new)
        gone = [name for name in binary.needed if name in had and name not in has and name not in supplied]
        libraries = {name: had[name] for name in gone}
        symbols = dict(_not_loaded(old, new, binary, own))
    else:
        libraries, symbols = {}, dict(_not_linked(old.binaries, new.binaries, binary, own))
    lacks = [
        Lack(name, None, path, _loss_of_library(old, path, findings)) for name, path in libraries.items()
    ]
    removals = SYMBOL_REMOVED.select(findings.values()) if symbols else []
    for symbol, readable in demangle(sorted(symbols)).items():
        path = symbols[symbol]
        cause = _loss_of_symbol(old, path, readable, removals) or _loss_of_library(old, path, findings)
        lacks.append(Lack(readable, symbol, path, cause))
    return lacks


def _providers_in(binaries: Binaries) -> dict[str, str]:
    shared = ((path, one) for path, one in binaries.files.items() if one.kind == "shared")
    return {one.soname or posixpath.basename(path): path for path, one in shared}


def _providers(side: AuditSide) -> dict[str, str]:
    """The shared library that each NEEDED entry leads to: the loader opens a file of that name."""

    def find() -> dict[str, str]:
        found = _providers_in(side.binaries)
        shared = set(found.values())
        for path in side.files:
            if ".so" in path and (target := side.resolve(path)) and target in shared:
                found.setdefault(posixpath.basename(path), target)
        return found

    return side.once((_providers, id(side)), find)


def _loaded(binaries: Binaries, providers: Mapping[str, str], needed: Iterable[str]) -> list[str]:
    paths = list(dict.fromkeys(providers[name] for name in needed if name in providers))
    for path in paths:
        found = (providers[name] for name in binaries.files[path].needed if name in providers)
        paths += [other for other in dict.fromkeys(found) if other not in paths]
    return paths


def _not_loaded(old: AuditSide, new: AuditSide, binary: Binary, own: Binaries) -> Iterator[tuple[str, str]]:
    """Each symbol, with the old library that defined it."""
    was, now, had, has = old.binaries, new.binaries, _providers(old), _providers(new)
    companions = _loaded(own, _providers_in(own), binary.needed)
    needed = [*binary.needed, *(name for path in companions for name in own.files[path].needed)]
    before = _loaded(was, had, needed)
    if not before and binary.kind == "shared":  # a plugin, which leaves it to the program to load them
        needed = list(had)
        before = _loaded(was, had, needed)
    # Where a library is gone, the binary must be linked again, and may then take any.
    is_relinked = any(name in had and name not in has for name in needed)
    after = [now.definitions[path] for path in _loaded(now, has, has if is_relinked else needed)]
    after += [own.definitions[path] for path in companions]
    for symbol in _imports(binary, [was.files[path] for path in before]):
        tables = ((path, was.definitions[path]) for path in before)
        path = next(
            (path for path, one in tables if one.find(symbol) and not one.lacks_version_of(symbol)), None
        )
        if path is None:
            continue
        # The loader asks the library itself for each version, wherever the symbol then is.
        heir = has.get(was.files[path].soname or posixpath.basename(path))
        lost_version = heir is not None and now.definitions[heir].lacks_version_of(symbol)
        if lost_version or not any(one.find(symbol) for one in after):
            yield symbol, path


def _imports(binary: Binary, libraries: Collection[Binary]) -> set[str]:
    versions = binary.import_versions
    imports = {f"{name}@{versions[name]}" if name in versions else name for name in binary.undefined}
    if binary.kind == "executable":
        # A program defines its own copy of a library's variable, which the loader fills from the original.
        imports |= {name for library in libraries for name in binary.exports & library.variables.keys()}
    return imports


def _not_linked(was: Binaries, now: Binaries, binary: Binary, own: Binaries) -> Iterator[tuple[str, str]]:
    """Of an archive or an object, whose users may link either the shared or the static libraries."""
    kinds = {library.kind for library in now.libraries.values()}
    for symbol in binary.undefined - binary.exports - binary.weak - own.definers.keys():
        if before := _link_sources(was, symbol):
            after = _link_sources(now, symbol)
            lost = (path for kind, path in before.items() if not after or kind in kinds - after.keys())
            if path := next(lost, None):
                yield symbol, path


def _link_sources(binaries: Binaries, symbol: str) -> dict[str, str]:
    """By kind, a library in which a linker finds the symbol. It takes no version but the default one."""
    found = {}
    for path, library in binaries.libraries.items():
        if library.kind == "shared":
            spellings = {symbol, *(f"{symbol}@{each}" for each in library.versions)} - library.compat_versions
            is_defined = not binaries.definitions[path].symbols.isdisjoint(spellings)
        else:
            is_defined = symbol in library.exports or symbol in library.weak
        if is_defined:
            found[library.kind] = path
    return found


def _loss_of_symbol(old: AuditSide, path: str, readable: str, removals: list[Finding]) -> Finding | None:
    """By its readable name, under which a constructor's symbols are one finding."""
    soname = old.binaries.files[path].soname or posixpath.basename(path)
    name = readable.partition("@")[0]
    named = [
        each
        for each in removals
        if each.subject.partition("@")[0] == name
        and each.id == SYMBOL_REMOVED.id_of(each.expect(LostSymbol).symbol, soname)
    ]
    return min(named, key=lambda each: each.subject != readable, default=None)


def _loss_of_library(old: AuditSide, path: str, findings: Mapping[str, Finding]) -> Finding | None:
    soname = old.binaries.files[path].soname or ""
    changed = findings.get(SONAME_CHANGED.id_of(soname))
    return changed or findings.get(FILE_REMOVED.id_of(old.layout.portable(path)))
