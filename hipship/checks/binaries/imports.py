"""Symbols that a library newly needs, and that nothing which it loads defines."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from hipship.binaries.model import Binary
from hipship.binaries.names import demangle_or_keep, family, plain_name
from hipship.binaries.release import Binaries
from hipship.checks.binaries.definitions import SYMBOL_UNDEFINED, NeededSymbol, undefined_cause
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Severity

_RUNTIME = re.compile(r"ld-|lib(?:c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|c\+\+(?:abi)?|amdhip64)\.so")
# These give every symbol a version, which the linker writes into each library that takes one from them.
_FULLY_VERSIONED = re.compile(
    r"ld-linux|lib(?:c\.so\.6|m\.so\.6|(?:dl|rt|pthread|resolv|util|gcc_s|stdc\+\+|gomp|atomic|amdhip64)\.so)"
)
# What compilers call by themselves. A library may leave it to its users' compiler to link that.
_OF_A_COMPILER = re.compile(r"__|_Unwind_|hipLaunchKernel|_Z(?:n[wa]|d[la]|(?:T.)?N?K?(?:S[a-z]|\d+__))")


def undefined_imports(
    old: AuditSide, new: AuditSide, before: str | None, after: str, problems: list[str]
) -> Iterator[Finding]:
    """`before` is the library's path in the old release, if that has it."""
    name = new.layout.portable(after)
    found = _of_others(old.binaries, new.binaries, before, after) | _own(old, new, before, after)
    for symbol, readable in demangle_or_keep(sorted(found), problems).items():
        severity, definers = found[symbol]
        unless = f", though {', '.join(definers)} may" if definers else ""
        yield SYMBOL_UNDEFINED.finding(
            severity,
            readable,
            f"{name} needs it, and no library of the release defines it{unless}.",
            NeededSymbol(name, symbol),
            remedy="Build its source into a library, or link the library that defines it.",
            caused_by=undefined_cause(old, new, "::".join(plain_name(symbol) or ())),
            id=SYMBOL_UNDEFINED.id_of(symbol, "needed"),
        )
    if before is not None:
        yield from _no_longer_loaded(old, new, before, after, problems)


def _no_longer_loaded(
    old: AuditSide, new: AuditSide, before: str, after: str, problems: list[str]
) -> Iterator[Finding]:
    """The release defines them, but in a library that this one does not load any more."""
    was, now, name = old.binaries, new.binaries, new.layout.portable(after)
    library = now.files[after]
    if not was.files[before].kind == library.kind == "shared":
        return
    had, has = was.loaded_with(before), now.loaded_with(after)
    definers = {
        symbol: shared[0]
        for symbol in library.undefined - library.import_versions.keys()
        if has.isdisjoint(found := now.definers.get(symbol, ()))
        and not had.isdisjoint(was.definers.get(symbol, ()))
        and (shared := [path for path in found if path in now.definitions])
    }
    has_other_source = any(
        not _RUNTIME.match(one) for one in _outside(now, _gained(was.files[before], library))
    )
    for symbol, readable in demangle_or_keep(sorted(definers), problems).items():
        # A library that loads this one supplies the symbol to the programs that link it.
        may_load = has_other_source or after in now.loaded_with(definers[symbol])
        yield SYMBOL_UNDEFINED.finding(
            Severity.WARNING if may_load else Severity.BREAK,
            readable,
            f"{name} needs it, and does not load {new.layout.portable(definers[symbol])}, which defines it.",
            NeededSymbol(name, symbol),
            remedy="Link the library that defines it.",
            id=SYMBOL_UNDEFINED.id_of(symbol, "needed"),
        )


def _own(
    old: AuditSide, new: AuditSide, before: str | None, after: str
) -> dict[str, tuple[Severity, list[str]]]:
    """Those that the old release defined, or that have our namespace or C prefix, with who else may define each."""
    was, now = old.binaries, new.binaries
    library, partner = now.files[after], was.files.get(before or "")
    fresh = library.undefined - now.definers.keys()
    for earlier in [partner] if partner else was.libraries.values():
        fresh -= earlier.undefined - was.definers.keys()
    versions = {version for side in (was, now) for one in side.libraries.values() for version in one.versions}
    fresh -= {symbol for symbol, version in library.import_versions.items() if version not in versions}
    # An archive's instantiations and vtables are not kept, so another library of the release might define one.
    is_alone = sum(other.kind == library.kind for other in now.libraries.values()) == 1
    outside = [one for one in _outside(now, _gained(partner, library)) if not _RUNTIME.match(one)]
    return {
        symbol: (Severity.BREAK if old.packages and not outside else Severity.WARNING, outside)
        for symbol in fresh
        if symbol in was.definers or (family(symbol) in now.families and (is_alone or plain_name(symbol)))
    }


def _of_others(
    was: Binaries, now: Binaries, before: str | None, after: str
) -> dict[str, tuple[Severity, list[str]]]:
    """Of any name, as a dependency leaves them that was linked in without some of its code."""
    library = now.files[after]
    if before is None or not was.files[before].kind == library.kind == "shared" or not was.symbols_known:
        return {}
    earlier = _unresolved(was, before)
    fresh = _unresolved(now, after) - earlier
    needed = {one for path in now.loaded_with(after) for one in now.files[path].needed}
    outside = [one for one in _outside(now, needed) if not _FULLY_VERSIONED.match(one)]
    if not (outside or earlier):
        return dict.fromkeys(fresh, (Severity.BREAK, []))
    if not set(outside).isdisjoint(_gained(was.files[before], library)):
        return {}
    # Another package may define it, or the program does, as for a plugin. A namespace that is new here is suspect.
    known = set(map(family, earlier))
    return {
        symbol: (Severity.WARNING, outside or ["the program that loads it"])
        for symbol in fresh
        if symbol.startswith("_Z") and family(symbol) not in (None, *known)
    }


def _unresolved(binaries: Binaries, path: str) -> set[str]:
    """What has no version, and so no sign that the linker found it, and is in no linked file of the release."""
    library = binaries.files[path]
    unversioned = filterfalse(_OF_A_COMPILER.match, library.undefined - library.import_versions.keys())
    return {one for one in unversioned if not any(table.find(one) for table in binaries.definitions.values())}


def _gained(was: Binary | None, now: Binary) -> set[str]:
    return {*now.needed} - {*(was.needed if was else ())}


def _outside(binaries: Binaries, needed: Iterable[str]) -> list[str]:
    shipped = {one.soname or posixpath.basename(path) for path, one in binaries.libraries.items()}
    return sorted({*needed} - shipped)
