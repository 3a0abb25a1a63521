"""What libraries export and need: removed symbols, a changed SONAME, new undefined symbols, changed NEEDED."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import field

from hipship.binaries.model import Binary
from hipship.binaries.names import demangle, family, plain_name
from hipship.checks.binaries import definitions
from hipship.checks.binaries.definitions import SYMBOL_UNDEFINED, NeededSymbol
from hipship.checks.changes import (
    binary_pairs,
)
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

_RUNTIME = re.compile(r"ld-|lib(?:c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|c\+\+(?:abi)?|amdhip64)\.so")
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
    unknown = []
    partners = {after: old.binaries.files[before] for before, after in binary_pairs(old, new)}
    for path, library in new.binaries.libraries.items():
        name, before = new.layout.portable(path), partners.get(path)
        if reasons := library.unknown_symbols | (before.unknown_symbols if before else set()):
            unknown.append(f"the symbols of {name} are not known: {min(reasons)}")
            continue
        if before:
            soname = _soname_change(name, before, library)
            if soname:
                yield soname
            yield from _removed(old, new, path, before, soname)
            yield from _needed(name, before, library)
        if new.binaries.symbols_known:
            yield from _undefined(old, new, name, before, library)
    if unknown:
        raise CannotRun(unknown[0])


def _soname_change(name: str, was: Binary, now: Binary) -> Finding | None:
    if not was.soname or was.soname == now.soname:
        return None
    message = f"The SONAME is now {now.soname or 'unset'}, so programs linked against the old one must be linked again."
    return SONAME_CHANGED.finding(Severity.BREAK, was.soname, message, NewSoname(name, now.soname))


def _removed(
    old: AuditSide, new: AuditSide, path: str, was: Binary, soname: Finding | None
) -> Iterator[Finding]:
    binaries, portable = new.binaries, new.layout.portable
    name = portable(path)
    loaded = binaries.loaded_with(path)  # programs find a symbol in any library that theirs loads
    gone = sorted(symbol for symbol in was.exports if loaded.isdisjoint(binaries.definers.get(symbol, ())))
    # A constructor's symbols read alike, and are one finding.
    symbols = {readable: symbol for symbol, readable in reversed(demangle(gone).items())}
    for readable, symbol in sorted(symbols.items()):
        if _DEVICE_STUB in readable and readable.replace(_DEVICE_STUB, "") in symbols:
            continue
        parts = plain_name(symbol)
        qualified = "::".join(parts or ())
        # That libfoo.a still has it does nothing for the users of libfoo.so.
        elsewhere = [one for one in binaries.definers.get(symbol, ()) if binaries.files[one].kind == was.kind]
        to = portable(elsewhere[0]) if elsewhere else None
        if to:
            message, remedy = f"Moved from {name} to {to}.", f"Have whatever links {name} link {to} too."
        elif was.kind == "archive":
            message, remedy = f"No longer in {name}.", "Define it again."
        else:
            message, remedy = f"No longer exported by {name}.", SYMBOL_REMOVED.remedy
        # An archive shows every symbol that its own objects share, and only those in the headers are for users.
        private = (
            was.kind == "archive"
            and old.headers
            and not (parts and old.index.mentioning(parts[-1].lstrip("~")))
        )
        mild = (
            soname
            or new.is_internal("", qualified or readable.partition("(")[0])
            or (elsewhere and was.kind == "archive")
        )
        yield SYMBOL_REMOVED.finding(
            Severity.INFO if private else Severity.WARNING if mild else Severity.BREAK,
            readable,
            message,
            LostSymbol(name, symbol, to),
            remedy=remedy,
            caused_by=soname.id
            if soname
            else _undefined_cause(old, new, qualified) or _removal(old, new, qualified),
            id=SYMBOL_REMOVED.id_of(symbol, was.soname or posixpath.basename(name)),
        )


def _undefined_cause(old: AuditSide, new: AuditSide, qualified: str) -> str | None:
    cause = SYMBOL_UNDEFINED.id_of(qualified)
    return cause if cause in definitions.CHECK.findings(old, new) else None


def _removal(old: AuditSide, new: AuditSide, qualified: str) -> str | None:
    cause = declarations.DECLARATION_REMOVED.id_of(qualified)
    return cause if cause in declarations.CHECK.findings(old, new) else None


def _undefined(
    old: AuditSide, new: AuditSide, name: str, was: Binary | None, library: Binary
) -> Iterator[Finding]:
    """A symbol is the library's own if the old release defined it, or it has our namespace or C prefix."""
    before, now = old.binaries, new.binaries
    fresh = library.undefined - now.definers.keys()
    for earlier in [was] if was else before.libraries.values():
        fresh -= earlier.undefined - before.definers.keys()
    # Instantiations and vtables are not kept, so another library of the release might define one.
    is_alone = sum(other.kind == library.kind for other in now.libraries.values()) == 1
    own = sorted(
        symbol
        for symbol in fresh
        if symbol in before.definers or (family(symbol) in now.families and (is_alone or plain_name(symbol)))
    )
    shipped = {other.soname or posixpath.basename(path) for path, other in now.libraries.items()}
    gained = {*library.needed} - {*(was.needed if was else ())} - shipped
    outside = ", ".join(sorted(one for one in gained if not _RUNTIME.match(one)))
    unless = f", though {outside} may" if outside else ""
    for symbol, readable in demangle(own).items():
        qualified = "::".join(plain_name(symbol) or ())
        yield SYMBOL_UNDEFINED.finding(
            Severity.BREAK if old.packages and not outside else Severity.WARNING,
            readable,
            f"{name} needs it, and no library of the release defines it{unless}.",
            NeededSymbol(name, symbol),
            remedy="Build its source into a library.",
            caused_by=_undefined_cause(old, new, qualified),
            id=SYMBOL_UNDEFINED.id_of(symbol, "needed"),
        )


def _needed(name: str, old: Binary, new: Binary) -> Iterator[Finding]:
    gained, lost = sorted({*new.needed} - {*old.needed}), sorted({*old.needed} - {*new.needed})
    if gained or lost:
        parts = [
            f"{verb} {', '.join(names)}"
            for verb, names in (("now needs", gained), ("no longer needs", lost))
            if names
        ]
        yield NEEDED_CHANGED.finding(
            Severity.WARNING if gained else Severity.INFO,
            name,
            f"It {', and '.join(parts)}.",
            NeededChange(gained, lost),
            remedy=None if gained else "",
            id=NEEDED_CHANGED.id_of(new.soname or name),
        )


CHECK = Check(
    "symbols", Depth.STATIC, run, kinds=(SONAME_CHANGED, SYMBOL_REMOVED, NEEDED_CHANGED), needs_old=False
)
