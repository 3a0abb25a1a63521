"""Exported variables that changed their size, type or protection under one SONAME.

A program usually holds its own copy of a library's variable, with the size and protection that it was linked with.
"""

import posixpath
import re
from collections.abc import Iterator

from hipship.binaries.demangled import parse_name, scoped_name
from hipship.binaries.model import Variable
from hipship.binaries.names import demangle
from hipship.checks.binaries.symbol_use import SymbolUses, Use, uses_of
from hipship.checks.binaries.symbols import same_soname_pairs
from hipship.checks.check import Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import Evidence, Finding, Heading, Kind, Severity
from hipship.options import Depth

_MADE_BY_COMPILER = ("_ZT", "_ZG", "_ZZ")  # vtables, typeinfo, guards and a function's static variables


class ChangedSymbol(Evidence, frozen=True):
    """The symbol as the linker spells it, and the library that has it."""

    library: str
    symbol: str


SYMBOL_CHANGED = Kind(
    id="symbol-changed",
    title="Changed exported variables",
    noun="changed exported variable",
    remedy="Restore it and give the new one another name, or change the SONAME.",
    changelog=Heading.CHANGED,
    evidence=(ChangedSymbol,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if not (pairs := same_soname_pairs(old, new)):
        raise NotApplicable("no shared library changed under its SONAME")
    for before, after in pairs:
        was, library, uses = old.binaries.files[before], new.layout.portable(after), uses_of(old, before)
        changed = dict(_differing(old, new, before, after))
        for symbol, readable in demangle(sorted(changed)).items():
            use = uses.of(symbol, readable)
            if use is Use.NONE or (use is Use.OWN_COPY and not uses.has_headers):
                continue
            if change := _change(was.variables.get(symbol), changed[symbol], _declared_types(uses, readable)):
                yield SYMBOL_CHANGED.finding(
                    Severity.WARNING if uses.is_internal(scoped_name(readable)) else Severity.BREAK,
                    readable,
                    f"In {library}, {change}.",
                    ChangedSymbol(library, symbol),
                    id=SYMBOL_CHANGED.id_of(symbol, was.soname or posixpath.basename(library)),
                )


def _differing(
    old: AuditSide, new: AuditSide, before: str, after: str
) -> Iterator[tuple[str, Variable | None]]:
    """Each old symbol with what a program now gets for it, where that differs. None is a function."""
    binaries, variables = new.binaries, old.binaries.files[before].variables
    loaded = [after, *sorted((binaries.loaded_with(after) & binaries.definitions.keys()) - {after})]
    for symbol in old.binaries.definitions[before].symbols:
        for path in () if symbol.startswith(_MADE_BY_COMPILER) else loaded:
            if found := binaries.definitions[path].find(symbol):
                if (now := binaries.files[path].variables.get(found)) != variables.get(symbol):
                    yield symbol, now
                break


def _declared_types(uses: SymbolUses, readable: str) -> list[str]:
    name = parse_name(readable)
    sites = uses.headers.sites(name) if name and uses.has_headers else []
    return [f"const {one.type}" if "constexpr" in one.flags else one.type for _, one in sites]


def _change(was: Variable | None, now: Variable | None, types: list[str]) -> str | None:
    """The first that breaks old programs."""
    if was is None or now is None or was.is_thread_local != now.is_thread_local:
        return f"it was a {_noun(was)} and is now a {_noun(now)}: programs built before misuse it"
    sizes = f"from {was.size:,} to {now.size:,} bytes"
    if 0 < was.size < now.size and not was.is_thread_local:
        return f"it grew {sizes}: programs built before hold a copy of the old size"
    # Programs cannot count on the length of an array that is declared without one.
    if 0 < now.size < was.size and not any("[ ]" in text for text in types):
        return f"it shrank {sizes}: programs built before may reach past its end"
    if now.is_protected and not was.is_protected and not was.is_thread_local:
        return "it is now protected: a program's copy is no longer the library's, or fails to link"
    if was.is_writable and not now.is_writable and not any(map(_is_const, types)):
        return "it is now read-only: a program that writes to it may crash"
    if now.is_writable and not was.is_writable:
        return "it is no longer read-only: programs built before crash if the library writes to it"
    return None


def _noun(variable: Variable | None) -> str:
    if variable is None:
        return "function"
    return "thread-local variable" if variable.is_thread_local else "variable"


def _is_const(declared_type: str) -> bool:
    """The variable itself, and not what it points to. Programs cannot assign to a reference's address either."""
    outermost = re.sub(r"<.*>|\).*", "", declared_type).rpartition("*")[2].split()
    return "const" in outermost or "&" in outermost


CHECK = Check("variables", Depth.STATIC, run, kinds=(SYMBOL_CHANGED,))
