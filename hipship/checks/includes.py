"""Includes that name a header of the library which the package does not hold."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.parse.directives import Include

_SHOWN = 20


@dataclass(frozen=True)
class _Use:
    header: str
    line: int
    severity: Severity


def run(comparison: Comparison) -> Iterator[Finding]:
    new = comparison.new_index
    ours = {header.partition("/")[0] for header in (*comparison.old.headers, *new.outlines) if "/" in header}
    missing: defaultdict[str, list[_Use]] = defaultdict(list)
    for header, outline in new.outlines.items():
        tested = {include.name for include in outline.includes if include.is_test}
        for include in outline.includes:
            if include.name in tested or include.is_next or new.resolve(header, include):
                continue
            if found := _judge(comparison, header, include, ours):
                missing[found[0]].append(_Use(header, include.line, found[1]))
    for spelling, uses in missing.items():
        uses.sort(key=lambda use: use.severity.rank)
        severity = uses[0].severity
        who = uses[0].header if len(uses) == 1 else count(len({use.header for use in uses}), "header")
        yield Finding(
            "include-unresolved",
            severity,
            spelling,
            f"Included by {who}, and not in the package"
            + (", as before." if severity is Severity.INFO else "."),
            remedy="Install it, or take the include out. If another package has it, audit the two as a set.",
            caused_by=finding_id("header-removed", spelling)
            if spelling in comparison.removed_headers
            else None,
            details={"included_by": [f"{use.header}:{use.line}" for use in uses[:_SHOWN]]},
        )
    yield from _dropped_from_umbrellas(comparison)


def _judge(
    comparison: Comparison, header: str, include: "Include", ours: set[str]
) -> tuple[str, Severity] | None:
    """The spelling of what is missing, and how bad that is. None for a header of some other library."""
    old = comparison.old_index
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(header), include.name))
    had = (include.quoted and old.header(beside) and beside) or (old.header(include.name) and include.name)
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
    existed = header in old.outlines
    if not had and existed and any(one.name == include.name for one in old.outlines[header].includes):
        return spelling, Severity.INFO
    certain = had or not include.conditional
    is_break = (certain and existed and not comparison.is_internal(header)) or (
        certain and _is_reached(comparison, header)
    )
    return spelling, Severity.BREAK if is_break else Severity.WARNING


def _is_reached(comparison: Comparison, header: str) -> bool:
    """Whether a public header that people already use includes this one."""
    from hipship.cxx.parse.index import reachable

    includers = reachable([header], comparison.new_index.includers.__getitem__)
    return any(one in comparison.old.headers and not comparison.is_internal(one) for one in includers)


def _dropped_from_umbrellas(comparison: Comparison) -> Iterator[Finding]:
    """A header that declares nothing is there for what it includes."""
    old, new = comparison.old_index, comparison.new_index
    for header, successor in comparison.compared_headers.items():
        if successor is None or header in comparison.removed_headers or old.declarations(header):
            continue
        for lost in sorted((old.includes[header] & new.outlines.keys()) - new.closure(successor)):
            yield Finding(
                "include-dropped",
                Severity.WARNING,
                header,
                f"No longer includes {lost}, which code may have relied on.",
                remedy="Include it again, or tell users to include it themselves.",
                id=finding_id("include-dropped", header, lost),
            )


CHECK = Check("includes", Depth.STATIC, "Includes that resolve nowhere in the package", run, needs_old=False)
