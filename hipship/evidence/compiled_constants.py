"""Flags and codes that old programs have compiled in, and that the same shared library now reads otherwise."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.binaries.symbols import same_soname_pairs
from hipship.checks.check import NotApplicable
from hipship.checks.headers.declarations import DECLARATION_CHANGED, origin_of
from hipship.checks.side import AuditSide
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.spelling import words_of
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Finding, Severity
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.parse.index import Site

# Limits, sizes, defaults, sums of other flags and settings of the build are meant to change.
_BOUNDS = frozenset(
    ("max", "maximum", "min", "minimum", "last", "count", "num", "total", "end", "all", "mask")
)
_QUANTITIES = frozenset(
    re.findall(
        r"\w+",
        """limit default size len length timeout ver version level rev revision release number serial config have has
        use enable enabled disable with support supported chunk buffer buf block dim tile width height depth capacity
        align alignment stride threads page batch threshold bytes bits""",
    )
)
_RESULTS = frozenset(("err", "error", "status", "result"))
_NEAR = 2  # declarations


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    if not same_soname_pairs(old, new):
        raise NotApplicable("no shared library changed under its SONAME")
    from hipship.cxx.compare.compatibility import Aspect
    from hipship.cxx.parse.index import Site

    for finding in findings.values():
        origin = origin_of(old, new, finding) if finding.severity is Severity.WARNING else None
        if (
            origin is None
            or (difference := origin.difference).aspect is not Aspect.VALUE
            or not difference.new
        ):
            continue
        was = Site(origin.header, difference.old)
        before, after = _integer(old, was), _integer(new, difference.new)
        if before is not None and after is not None and _is_a_code(old, was, before, after):
            message = f"{finding.message} Programs built before still use the old value with the library."
            yield replace(
                finding,
                severity=Severity.BREAK,
                message=message,
                remedy="Restore the value, or change the SONAME.",
            )


def _is_a_code(side: AuditSide, site: "Site", before: int, after: int) -> bool:
    """One bit that became another, or one of a run of constants that are named alike."""
    header, one = site
    if side.is_internal(header, one.name) or "private" in one.flags or _is_a_quantity(one):
        return False
    if "<<" in _text(one) and before.bit_count() == after.bit_count() == 1:
        return True
    from hipship.cxx.parse.index import Site

    alike = [
        each for each in side.index.declarations(header) if (each.kind, each.scope) == (one.kind, one.scope)
    ]
    at = next((at for at, each in enumerate(alike) if each.line == one.line), 0)
    stem = words_of(one.word)[:-1][:2]
    return any(
        words_of(each.word)[: len(stem)] == stem and _integer(side, Site(header, each)) not in (None, before)
        for each in alike[max(at - _NEAR, 0) : at + _NEAR + 1]
        if not _is_a_quantity(each)
    )


def _is_a_quantity(one: Declaration) -> bool:
    """`ERROR_BAD_SIZE` is none."""
    words = words_of(one.word)
    if not _RESULTS.isdisjoint(words[:-1]):
        return not _BOUNDS.isdisjoint(words) or (
            words[-1] in _QUANTITIES and words[-2] in (*_RESULTS, "buf", "buffer")
        )
    return not (_BOUNDS.isdisjoint(words) and _QUANTITIES.isdisjoint(words))


def _integer(side: AuditSide, site: "Site") -> int | None:
    from hipship.cxx.compare.lookup import View
    from hipship.cxx.compare.types import TypeContext
    from hipship.cxx.compare.values import integer_value

    header, one = site
    if one.kind not in (Kind.MACRO, Kind.VARIABLE) or one.parameters is not None:
        return None
    return integer_value(_text(one), TypeContext(View(side.index, header), one.scope))


def _text(one: Declaration) -> str:
    return one.value if one.kind is Kind.VARIABLE else one.type


STAGE = Stage("compiled-constants", Depth.STATIC, run, needs=(DECLARATION_CHANGED,))
