"""Functions that the headers declare and no library defines: code that uses one compiles, and fails to link."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.binaries.names import family
from hipship.binaries.release import Binaries
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.side import AuditSide, per_audit
from hipship.findings import (
    Evidence,
    Fact,
    Finding,
    Kind,
    Severity,
)
from hipship.findings.code_evidence import Site
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.compare.linkage import Linkage
    from hipship.cxx.parse.declarations import Declaration

_FIRST_WORD = re.compile(r"[A-Za-z][a-z0-9]*")


class Declared(Evidence, frozen=True):
    """The declaration that has no definition."""

    declared: str

    def explain(self) -> Iterator[Fact]:
        yield Fact("Declared", self.declared)


class NeededSymbol(Evidence, frozen=True):
    """The symbol as the linker spells it, and the library that needs it."""

    library: str
    symbol: str


SYMBOL_UNDEFINED = Kind(
    id="symbol-undefined",
    title="Declared or needed, and not defined",
    noun="undefined function",
    remedy="Build its source into a library, or take the declaration out.",
    optional_evidence=(Site, Declared, NeededSymbol),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    libraries = new.binaries
    if not (libraries.libraries and new.headers):
        raise NotApplicable("the release does not hold both headers and libraries")
    if libraries.corrupt:
        raise CannotRun(f"{next(iter(libraries.corrupt))} could not be read, and may define anything")
    for path, library in libraries.libraries.items():
        for reason in library.unknown_symbols:
            raise CannotRun(f"the symbols of {path} are not known: {reason}")
    from hipship.cxx.compare.linkage import Linkage
    from hipship.cxx.parse.spelling import signature

    linkages = Linkage(old.index), Linkage(new.index)
    for name, (header, function) in undefined_functions(old, new).items():
        severity, message = _judge(old, new, linkages, header, function)
        yield SYMBOL_UNDEFINED.finding(
            severity, name, message, Site(header, function.line), Declared(signature(function))
        )


@per_audit
def undefined_functions(old: AuditSide, new: AuditSide) -> dict[str, tuple[str, "Declaration"]]:
    """Functions with no definition in the new libraries, by qualified name, each with its header."""
    from hipship.cxx.compare.linkage import Linkage

    new.index.load(new.index.outlines)
    linkage = Linkage(new.index)
    undefined: dict[str, tuple[str, Declaration]] = {}
    for header in new.index.outlines:
        for function in linkage.undefined(header, new.binaries):
            undefined.setdefault(function.name, (header, function))
    return undefined


def undefined_cause(old: AuditSide, new: AuditSide, qualified: str) -> str | None:
    """The id of this check's finding on the function, if it has one."""
    cause = SYMBOL_UNDEFINED.id_of(qualified)
    return cause if cause in CHECK.findings(old, new) else None


def _judge(
    old: AuditSide,
    new: AuditSide,
    linkages: tuple["Linkage", "Linkage"],
    header: str,
    function: "Declaration",
) -> tuple[Severity, str]:
    old_linkage, new_linkage = linkages
    before, now, name = old.binaries, new.binaries, function.name
    sites = old.index.lookup(name, function.word.lstrip("~"))
    missing_before = max((old_linkage.missing(site.header, name, before) for site in sites), default=0)
    if missing_before and not (before.libraries and before.symbols_known):
        return Severity.WARNING, (
            "Declared, and no library defines it. The old release has no readable library to show whether one did."
        )
    if missing_before >= new_linkage.missing(header, name, now):
        return Severity.INFO, "Declared, and no library defines it, as before."
    was_defined = bool(old_linkage.symbols([function], before))
    if not was_defined and _is_foreign(new_linkage, header, function, now):
        return Severity.WARNING, "Declared, and no library defines it. By its name, it is another package's."
    what = "one of its overloads" if new_linkage.symbols([function], now) else "it"
    when = " any more" if was_defined and what == "it" else ""
    breaks = old.packages and not new.is_internal(header, name)
    return (
        Severity.BREAK if breaks else Severity.WARNING,
        f"Declared, and no library defines {what}{when}: code that calls it fails to link.",
    )


def _is_foreign(linkage: "Linkage", header: str, function: "Declaration", binaries: Binaries) -> bool:
    """As a prototype of hipMalloc or sgemm_, which a header repeats to spare its users an include."""
    if function.word.startswith("__") or function.scope.partition("::")[0] == "std":
        return True
    if "c" not in function.flags or family(function.word) in binaries.families:
        return False
    if any(function.word in library.undefined for library in binaries.libraries.values()):
        return True
    # Nothing of the release starts as it does, and its header declares nothing else that the release defines.
    prefix = _FIRST_WORD.match(function.word)
    beside = (one for one in linkage.index.declarations(header) if one.word in binaries.definers)
    return not any(prefix and symbol.startswith(prefix[0]) for symbol in binaries.definers) and not any(
        beside
    )


CHECK = Check("definitions", Depth.STATIC, run, kinds=(SYMBOL_UNDEFINED,), needs_old=False)
