"""Functions that the headers declare and no library defines: code that uses one compiles, and fails to link."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.binaries.names import family
from hipship.binaries.release import Binaries
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.compare.linkage import Linkage
    from hipship.cxx.parse.declarations import Declaration

_FIRST_WORD = re.compile(r"[A-Za-z][a-z0-9]*")


def run(comparison: Comparison) -> Iterator[Finding]:
    libraries = comparison.new_binaries
    if not (libraries.libraries and comparison.new.headers):
        raise NotApplicable("the release does not hold both headers and libraries")
    if libraries.corrupt:
        raise CannotRun(f"{next(iter(libraries.corrupt))} could not be read, and may define anything")
    for path, library in libraries.libraries.items():
        for reason in library.unknown_symbols:
            raise CannotRun(f"the symbols of {path} are not known: {reason}")
    from hipship.cxx.compare.linkage import Linkage
    from hipship.cxx.parse.spelling import signature

    index = comparison.new_index
    index.load(index.outlines)
    new, old = Linkage(index), Linkage(comparison.old_index)
    for header in index.outlines:
        for function in new.undefined(header, libraries):
            if function.name in comparison.undefined:
                continue
            severity, message = _judge(comparison, old, new, header, function)
            comparison.undefined[function.name] = header, function
            yield Finding(
                "symbol-undefined",
                severity,
                function.name,
                message,
                remedy="Build its source into a library, or take the declaration out.",
                details={"header": header, "line": function.line, "declared": signature(function)},
            )


def _judge(
    comparison: Comparison, old: "Linkage", new: "Linkage", header: str, function: "Declaration"
) -> tuple[Severity, str]:
    before, now, name = comparison.old_binaries, comparison.new_binaries, function.name
    sites = old.index.lookup(name, function.word.lstrip("~"))
    missing_before = max((old.missing(site.header, name, before) for site in sites), default=0)
    if missing_before and not (before.libraries and before.symbols_known):
        return Severity.WARNING, (
            "Declared, and no library defines it. The old release has no readable library to show whether one did."
        )
    if missing_before >= new.missing(header, name, now):
        return Severity.INFO, "Declared, and no library defines it, as before."
    was_defined = bool(old.symbols([function], before))
    if not was_defined and _is_foreign(new, header, function, now):
        return Severity.WARNING, "Declared, and no library defines it. By its name, it is another package's."
    what = "one of its overloads" if new.symbols([function], now) else "it"
    when = " any more" if was_defined and what == "it" else ""
    breaks = comparison.old.packages and not comparison.is_internal(header, name)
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


CHECK = Check(
    "definitions", Depth.STATIC, "Functions that are declared and not defined", run, needs_old=False
)
