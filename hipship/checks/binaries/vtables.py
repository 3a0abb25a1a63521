"""Exported vtables whose size or order changed under one SONAME, as a stripped library shows them."""

import posixpath
import re
from collections.abc import Iterator

from hipship.binaries.demangled import scoped_name
from hipship.binaries.names import demangle
from hipship.checks.binaries import abi, type_layouts
from hipship.checks.binaries.symbol_use import Use, uses_of
from hipship.checks.binaries.symbols import same_soname_pairs
from hipship.checks.binaries.variables import ChangedSymbol
from hipship.checks.check import Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Heading, Kind, Severity
from hipship.options import Depth

_OWN_VTABLE = re.compile(
    r"_ZTV(?!N?S[a-z]|N9__gnu_cxx|Z)"
)  # neither the standard library's nor a local class's

VTABLE_CHANGED = Kind(
    id="vtable-changed",
    title="Changed vtables",
    noun="changed vtable",
    remedy="Keep the virtual functions in their old order, or change the SONAME.",
    changelog=Heading.CHANGED,
    evidence=(ChangedSymbol,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if not (pairs := same_soname_pairs(old, new)):
        raise NotApplicable("no shared library changed under its SONAME")
    for before, after in pairs:
        library = new.layout.portable(after)
        variant = old.binaries.files[before].soname or posixpath.basename(library)
        changes = list(_changes(old, new, before, after))
        names = demangle(name for symbol, _, _, moved in changes for name in (symbol, *moved))
        for symbol, old_size, new_size, moved in changes:
            if uses_of(old, before).of(symbol, names[symbol]) is Use.NONE:
                continue
            subject = names[symbol].removeprefix("vtable for ").partition("@")[0]
            severity, sizes = Severity.BREAK, f"from {old_size:,} to {new_size:,} bytes"
            if moved:
                function, (was, now) = min(moved.items(), key=lambda item: item[1])
                change = f"has {names[function]} in slot {now}, not {was}: programs built before call another"
            elif new_size < old_size:
                change = f"shrank {sizes}: programs built before may call past its end"
            elif subject in abi.judged_types(old, new):
                continue  # the headers show whether users can derive from it
            else:
                severity = Severity.WARNING
                change = f"grew {sizes}: a class that an old program derives from it lacks the new slots"
            cause = abi.LAYOUT_CHANGED.id_of(subject, variant)
            is_told = any(cause in check.findings(old, new) for check in (abi.CHECK, type_layouts.CHECK))
            yield VTABLE_CHANGED.finding(
                Severity.WARNING if old.hides(scoped_name(subject)) else severity,
                subject,
                f"Its vtable in {library} {change}.",
                ChangedSymbol(library, symbol),
                caused_by=cause if is_told else None,
                id=VTABLE_CHANGED.id_of(symbol, variant),
            )


def _changes(
    old: AuditSide, new: AuditSide, before: str, after: str
) -> Iterator[tuple[str, int, int, dict[str, tuple[int, int]]]]:
    """Each vtable with its two sizes, and the two slots of each function that moved."""
    was, now = old.binaries.files[before], new.binaries.files[after]
    for symbol, vtable in sorted(was.variables.items()):
        found = new.binaries.definitions[after].find(symbol) if _OWN_VTABLE.match(symbol) else None
        if found is None or found not in now.variables:
            continue
        slots, new_slots = (side.vtable_slots.get(symbol.partition("@")[0], {}) for side in (was, now))
        moved = {name: (at, new_slots[name]) for name, at in slots.items() if new_slots.get(name, at) != at}
        if moved or vtable.size != now.variables[found].size:
            yield symbol, vtable.size, now.variables[found].size, moved


CHECK = Check("vtables", Depth.STATIC, run, kinds=(VTABLE_CHANGED,))
