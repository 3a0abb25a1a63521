"""What libraries export and need: removed symbols, a changed SONAME, new undefined symbols, changed NEEDED."""

import posixpath
from collections.abc import Iterator

from msgspec import field

from hipship.binaries.demangled import scoped_name
from hipship.binaries.model import Binary
from hipship.binaries.names import demangle_or_keep, plain_name
from hipship.checks.binaries.definitions import undefined_cause
from hipship.checks.binaries.imports import undefined_imports
from hipship.checks.binaries.symbol_use import Use, uses_of
from hipship.checks.changes import binary_pairs, changed_libraries
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.headers import declarations
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Heading,
    Kind,
    Severity,
)
from hipship.options import Depth

_ALWAYS_LOADED = ("libc.so.6", "ld-linux")  # every program has them already
_DEVICE_STUB = "__device_stub__"  # launches a kernel, which has a symbol under its own name too


class NewSoname(Evidence, frozen=True):
    """The library, and the SONAME that it has now."""

    library: str
    soname: str | None


class LostSymbol(Evidence, frozen=True):
    """The symbol as the linker spells it, and the library that lost it. `moved_to` is another library."""

    library: str
    symbol: str
    new_library: str | None = field(default=None, name="moved_to")

    def destination(self) -> str | None:
        return self.new_library


class NeededChange(Evidence, frozen=True):
    """The NEEDED entries that came and went."""

    added: list[str]
    removed: list[str]


SONAME_CHANGED = Kind(
    id="soname-changed",
    title="Changed SONAMEs",
    noun="changed SONAME",
    remedy="Keep the SONAME unless the ABI changed, or ship the old library too.",
    changelog=Heading.CHANGED,
    evidence=(NewSoname,),
)
SYMBOL_REMOVED = Kind(
    id="symbol-removed",
    title="Removed symbols",
    noun="removed symbol",
    remedy="Export it again, or change the SONAME.",
    changelog=Heading.REMOVED,
    evidence=(LostSymbol,),
)
NEEDED_CHANGED = Kind(
    id="needed-changed",
    title="Changed library dependencies",
    noun="changed library dependency",
    remedy="Check that the package requires what it needs.",
    changelog=Heading.CHANGED,
    evidence=(NeededChange,),
    plural="changed library dependencies",
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if not new.binaries.libraries:
        raise NotApplicable("there are no libraries")
    unknown: list[str] = []
    partners = {after: before for before, after in binary_pairs(old, new)}
    for path, library in new.binaries.libraries.items():
        name, before = new.layout.portable(path), old.binaries.files.get(partners.get(path, ""))
        if reasons := library.unknown_symbols | (before.unknown_symbols if before else set()):
            unknown.append(f"the symbols of {name} are not known: {min(reasons)}")
            continue
        if before:
            soname = _soname_change(name, before, library)
            if soname:
                yield soname
            yield from _removed(old, new, partners[path], path, soname, unknown)
            yield from _needed(name, before, library)
        if new.binaries.symbols_known:
            yield from undefined_imports(old, new, partners.get(path), path, unknown)
    if unknown:
        raise CannotRun(unknown[0])


def same_soname_pairs(old: AuditSide, new: AuditSide) -> list[tuple[str, str]]:
    """The shared libraries that changed, and that programs linked against the old release will load."""
    was, now = old.binaries.files, new.binaries.files
    pairs = changed_libraries(old, new)
    return [(before, after) for before, after in pairs if was[before].soname in (None, now[after].soname)]


def _soname_change(name: str, was: Binary, now: Binary) -> Finding | None:
    if not was.soname or was.soname == now.soname:
        return None
    message = f"The SONAME is now {now.soname or 'unset'}, so programs linked against the old one must be linked again."
    return SONAME_CHANGED.finding(Severity.BREAK, was.soname, message, NewSoname(name, now.soname))


def _gone(old: AuditSide, new: AuditSide, before: str, after: str) -> list[str]:
    binaries = new.binaries
    loaded = binaries.loaded_with(after)  # programs find a symbol in any library that theirs loads
    if not old.binaries.files[before].kind == binaries.files[after].kind == "shared":
        exports = old.binaries.files[before].exports
        return [symbol for symbol in exports if loaded.isdisjoint(binaries.definers.get(symbol, ()))]
    tables = [binaries.definitions[path] for path in loaded if path in binaries.definitions]
    # The loader asks the library itself for each version, wherever the symbol then is.
    return [
        symbol
        for symbol in old.binaries.definitions[before].symbols
        if binaries.definitions[after].lacks_version_of(symbol) or not any(one.find(symbol) for one in tables)
    ]


def _removed(
    old: AuditSide, new: AuditSide, before: str, after: str, soname: Finding | None, problems: list[str]
) -> Iterator[Finding]:
    was, name, uses = old.binaries.files[before], new.layout.portable(after), uses_of(old, before)
    gone = sorted(filter(uses.may_be_needed, _gone(old, new, before, after)))
    # A constructor's symbols read alike, and are one finding.
    symbols = {readable: symbol for symbol, readable in reversed(demangle_or_keep(gone, problems).items())}
    for readable, symbol in sorted(symbols.items()):
        use = uses.of(symbol, readable)
        is_stub = _DEVICE_STUB in readable and readable.replace(_DEVICE_STUB, "") in symbols
        if is_stub or use is Use.OWN_COPY or (use is Use.NONE and symbol not in was.exports):
            continue
        qualified = "::".join(plain_name(symbol) or ())
        severity, message, remedy, to = _loss(new, was, after, symbol)
        if use is Use.NONE:
            # An archive shows every symbol that its own objects share.
            severity = Severity.INFO if was.kind == "archive" else Severity.WARNING
            message += " No code that is built with the old headers refers to it."
        elif use is Use.PERHAPS:
            severity = Severity.WARNING
            message += " The old headers may leave this instantiation to the library."
        elif soname or uses.is_internal(scoped_name(readable)):
            severity = Severity.WARNING
        yield SYMBOL_REMOVED.finding(
            severity,
            readable,
            message,
            LostSymbol(name, symbol, to),
            remedy=remedy,
            caused_by=soname.id
            if soname
            else undefined_cause(old, new, qualified) or _removal(old, new, qualified),
            id=SYMBOL_REMOVED.id_of(symbol, was.soname or posixpath.basename(name)),
        )


def _loss(
    new: AuditSide, was: Binary, path: str, symbol: str
) -> tuple[Severity, str, str | None, str | None]:
    """For a program that needs the symbol: the severity, message and remedy, and the library that has it now."""
    binaries, name = new.binaries, new.layout.portable(path)
    plain, _, version = symbol.partition("@")
    table = binaries.definitions.get(path)
    if table and table.lacks_version_of(symbol) and table.find(plain):
        remedy = f"Keep the version {version} in the version script."
        return Severity.BREAK, f"{name} no longer has the version {version}.", remedy, None
    # That libfoo.a still has it does nothing for the users of libfoo.so.
    others = (one for one in binaries.definers.get(symbol, ()) if one != path)
    if other := next((one for one in others if binaries.files[one].kind == was.kind), None):
        to = new.layout.portable(other)
        severity = Severity.WARNING if was.kind == "archive" else Severity.BREAK
        return severity, f"Moved from {name} to {to}.", f"Have whatever links {name} link {to} too.", to
    if was.kind == "archive":
        return Severity.BREAK, f"No longer in {name}.", "Define it again.", None
    return Severity.BREAK, f"No longer exported by {name}.", None, None


def _removal(old: AuditSide, new: AuditSide, qualified: str) -> str | None:
    cause = declarations.DECLARATION_REMOVED.id_of(qualified)
    return cause if cause in declarations.CHECK.findings(old, new) else None


def _needed(name: str, old: Binary, new: Binary) -> Iterator[Finding]:
    gained, lost = sorted({*new.needed} - {*old.needed}), sorted({*old.needed} - {*new.needed})
    is_more = any(not one.startswith(_ALWAYS_LOADED) for one in gained)
    if gained or lost:
        parts = [
            f"{verb} {', '.join(names)}"
            for verb, names in (("now needs", gained), ("no longer needs", lost))
            if names
        ]
        yield NEEDED_CHANGED.finding(
            Severity.WARNING if is_more else Severity.INFO,
            name,
            f"It {', and '.join(parts)}.",
            NeededChange(gained, lost),
            remedy=None if is_more else "",
            id=NEEDED_CHANGED.id_of(new.soname or name),
        )


CHECK = Check(
    "symbols", Depth.STATIC, run, kinds=(SONAME_CHANGED, SYMBOL_REMOVED, NEEDED_CHANGED), needs_old=False
)
