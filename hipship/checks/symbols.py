"""What libraries export and need: removed symbols, a changed SONAME, new undefined symbols, changed NEEDED."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from hipship.binaries.model import Binary
from hipship.binaries.names import demangle, family, plain_name
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth

_RUNTIME = re.compile(r"ld-|lib(?:c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|c\+\+(?:abi)?|amdhip64)\.so")
_DEVICE_STUB = "__device_stub__"  # launches a kernel, which has a symbol under its own name too


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old_binaries, comparison.new_binaries
    if not new.libraries:
        raise NotApplicable("there are no libraries")
    unknown = []
    partners = {after: old.files[before] for before, after in comparison.binary_pairs}
    for path, library in new.libraries.items():
        name, before = comparison.new.layout.portable(path), partners.get(path)
        if reasons := library.unknown_symbols | (before.unknown_symbols if before else set()):
            unknown.append(f"the symbols of {name} are not known: {min(reasons)}")
            continue
        if before:
            soname = _soname_change(name, before, library)
            if soname:
                yield soname
                yield from _lost_files(comparison, before.soname or "", soname)
            yield from _removed(comparison, path, before, soname)
            yield from _needed(name, before, library)
        if new.symbols_known:
            yield from _undefined(comparison, name, before, library)
    if unknown:
        raise CannotRun(unknown[0])


def _soname_change(name: str, old: Binary, new: Binary) -> Finding | None:
    if old.soname in (None, new.soname):
        return None
    message = f"The SONAME is now {new.soname or 'unset'}, so programs linked against the old one must be linked again."
    remedy = "Keep the SONAME unless the ABI changed, or ship the old library too."
    return Finding(
        "soname-changed",
        Severity.BREAK,
        old.soname or "",
        message,
        remedy,
        details={"library": name, "soname": new.soname},
    )


def _lost_files(comparison: Comparison, old_soname: str, cause: Finding) -> Iterator[Finding]:
    for finding in list(comparison.findings.values()):
        if finding.kind == "file-removed" and f"{posixpath.basename(finding.subject)}.".startswith(
            f"{old_soname}."
        ):
            yield replace(finding, caused_by=cause.id)


def _removed(comparison: Comparison, path: str, old: Binary, soname: Finding | None) -> Iterator[Finding]:
    binaries, portable = comparison.new_binaries, comparison.new.layout.portable
    name = portable(path)
    loaded = binaries.loaded_with(path)  # programs find a symbol in any library that theirs loads
    gone = sorted(symbol for symbol in old.exports if loaded.isdisjoint(binaries.definers.get(symbol, ())))
    # A constructor's symbols read alike, and are one finding.
    symbols = {readable: symbol for symbol, readable in reversed(demangle(gone).items())}
    for readable, symbol in sorted(symbols.items()):
        if _DEVICE_STUB in readable and readable.replace(_DEVICE_STUB, "") in symbols:
            continue
        parts = plain_name(symbol)
        qualified = "::".join(parts or ())
        # That libfoo.a still has it does nothing for the users of libfoo.so.
        elsewhere = [one for one in binaries.definers.get(symbol, ()) if binaries.files[one].kind == old.kind]
        details = {"library": name, "symbol": symbol}
        remedy = "Define it again." if old.kind == "archive" else "Export it again, or change the SONAME."
        if elsewhere:
            details["moved_to"] = portable(elsewhere[0])
            message = f"Moved from {name} to {details['moved_to']}."
            remedy = f"Have whatever links {name} link {details['moved_to']} too."
        else:
            message = f"No longer {'in' if old.kind == 'archive' else 'exported by'} {name}."
        # An archive shows every symbol that its own objects share, and only those in the headers are for users.
        private = (
            old.kind == "archive"
            and comparison.old.headers
            and not (parts and comparison.old_index.mentioning(parts[-1].lstrip("~")))
        )
        mild = (
            soname
            or comparison.is_internal("", qualified or readable.partition("(")[0])
            or (elsewhere and old.kind == "archive")
        )
        causes = (finding_id(kind, qualified) for kind in ("symbol-undefined", "declaration-removed"))
        yield Finding(
            "symbol-removed",
            Severity.INFO if private else Severity.WARNING if mild else Severity.BREAK,
            readable,
            message,
            remedy=remedy,
            caused_by=soname.id
            if soname
            else next((cause for cause in causes if cause in comparison.findings), None),
            details=details,
            id=finding_id("symbol-removed", symbol, (old.soname or posixpath.basename(name))),
        )


def _undefined(comparison: Comparison, name: str, old: Binary | None, new: Binary) -> Iterator[Finding]:
    """A symbol is the library's own if the old release defined it, or it has our namespace or C prefix."""
    before, now = comparison.old_binaries, comparison.new_binaries
    fresh = new.undefined - now.definers.keys()
    for earlier in [old] if old else before.libraries.values():
        fresh -= earlier.undefined - before.definers.keys()
    # Instantiations and vtables are not kept, so another library of the release might define one.
    is_alone = sum(library.kind == new.kind for library in now.libraries.values()) == 1
    own = sorted(
        symbol
        for symbol in fresh
        if symbol in before.definers or (family(symbol) in now.families and (is_alone or plain_name(symbol)))
    )
    shipped = {library.soname or posixpath.basename(path) for path, library in now.libraries.items()}
    gained = {*new.needed} - {*(old.needed if old else ())} - shipped
    outside = ", ".join(sorted(one for one in gained if not _RUNTIME.match(one)))
    unless = f", though {outside} may" if outside else ""
    for symbol, readable in demangle(own).items():
        qualified = "::".join(plain_name(symbol) or ())
        cause = finding_id("symbol-undefined", qualified) if qualified in comparison.undefined else None
        yield Finding(
            "symbol-undefined",
            Severity.BREAK if comparison.old.packages and not outside else Severity.WARNING,
            readable,
            f"{name} needs it, and no library of the release defines it{unless}.",
            remedy="Build its source into a library.",
            caused_by=cause,
            details={"library": name, "symbol": symbol},
            id=finding_id("symbol-undefined", symbol, "needed"),
        )


def _needed(name: str, old: Binary, new: Binary) -> Iterator[Finding]:
    gained, lost = sorted({*new.needed} - {*old.needed}), sorted({*old.needed} - {*new.needed})
    if gained or lost:
        parts = [
            f"{verb} {', '.join(names)}"
            for verb, names in (("now needs", gained), ("no longer needs", lost))
            if names
        ]
        yield Finding(
            "needed-changed",
            Severity.WARNING if gained else Severity.INFO,
            name,
            f"It {', and '.join(parts)}.",
            remedy="Check that the package requires what it needs." if gained else "",
            details={"added": gained, "removed": lost},
            id=finding_id("needed-changed", new.soname or name),
        )


CHECK = Check(
    "symbols", Depth.STATIC, "Exported and undefined symbols, SONAME and NEEDED", run, needs_old=False
)
