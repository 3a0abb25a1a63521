"""Includes that name a header of the library which the package does not hold."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from hipship.checks.changes import error_stubs, removed_headers
from hipship.checks.check import Check
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.findings import Evidence, Fact, Finding, Kind, Place, Severity, Subject
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.parse.directives import Include

_SHOWN = 20


class Includers(Evidence, frozen=True):
    """The first lines that include it, each as HEADER:LINE."""

    included_by: list[str]

    def explain(self) -> Iterator[Fact]:
        return (Fact("Included by", includer) for includer in self.included_by)

    def place(self) -> Place:
        header, _, line = self.included_by[0].rpartition(":")
        return Place(header, int(line))


INCLUDE_UNRESOLVED = Kind(
    id="include-unresolved",
    title="Unresolved includes",
    noun="unresolved include",
    remedy="Install it, or take the include out. If another package has it, audit the two as a set.",
    subject=Subject.HEADER,
    evidence=(Includers,),
    outlives_excuse=True,
)


class _Use(NamedTuple):
    header: str
    line: int
    severity: Severity


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    outlines = new.index.outlines
    ours = {header.partition("/")[0] for header in (*old.headers, *outlines) if "/" in header}
    missing: defaultdict[str, list[_Use]] = defaultdict(list)
    for header, outline in outlines.items():
        tested = {include.name for include in outline.includes if include.is_test}
        for include in outline.includes:
            target = new.index.resolve(header, include)
            if include.name in tested or include.is_next or (target and target not in error_stubs(old, new)):
                continue
            if new.index.branches.skips(header, include.line):
                continue
            if found := _judge(old, new, header, include, ours):
                missing[found[0]].append(_Use(header, include.line, found[1]))
    for spelling, uses in missing.items():
        uses.sort(key=lambda use: use.severity.rank)
        severity = uses[0].severity
        who = uses[0].header if len(uses) == 1 else count(len({use.header for use in uses}), "header")
        yield INCLUDE_UNRESOLVED.finding(
            severity,
            spelling,
            f"Included by {who}, and not in the package"
            + (", as before." if severity is Severity.INFO else "."),
            Includers([f"{use.header}:{use.line}" for use in uses[:_SHOWN]]),
            caused_by=HEADER_REMOVED.id_of(spelling) if spelling in removed_headers(old, new) else None,
        )


def _judge(
    old: AuditSide, new: AuditSide, header: str, include: "Include", ours: set[str]
) -> tuple[str, Severity] | None:
    """The spelling of what is missing, and how bad that is. None for a header of some other library."""
    index = old.index
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(header), include.name))
    had = (include.quoted and index.header(beside) and beside) or (
        index.header(include.name) and include.name
    )
    top, slash, _ = include.name.partition("/")
    relative = top in (".", "..")
    # `"config.h"` is most likely a sibling, though some write `"stdint.h"`.
    bare = (
        include.quoted
        and not slash
        and include.name.endswith((".hpp", ".cuh", ".inc", "config.h", "version.h", "export.h"))
    )
    if not (had or relative or bare or (slash and top in ours)):
        return None
    spelling = had or (beside if relative or bare else include.name)
    existed = header in index.outlines
    if not had and existed and any(one.name == include.name for one in index.outlines[header].includes):
        return spelling, Severity.INFO
    branches = new.index.branches
    certain = had or branches.surely_reads(header, include.line, branches.first)
    is_break = certain and ((existed and not new.is_internal(header)) or _is_reached(old, new, header))
    return spelling, Severity.BREAK if is_break else Severity.WARNING


def _is_reached(old: AuditSide, new: AuditSide, header: str) -> bool:
    """Whether a public header that people already use includes this one."""
    from hipship.cxx.parse.include_graph import reachable

    includers = reachable([header], new.index.includers.__getitem__)
    return any(one in old.headers and not new.is_internal(one) for one in includers)


CHECK = Check("includes", Depth.STATIC, run, kinds=(INCLUDE_UNRESOLVED,), needs_old=False)
