"""How far each changed header reaches, summed up as a risk."""

from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.changes import (
    removed_headers,
)
from hipship.checks.check import Output
from hipship.checks.headers.declarations import DECLARATION_CHANGED, DECLARATION_REMOVED, MEMBERS_CHANGED
from hipship.checks.packaging.files_changed import HEADER_CHANGED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import (
    Risk,
    Severity,
)
from hipship.findings.code_evidence import Site
from hipship.findings.header_evidence import Reach
from hipship.options import Depth
from hipship.text import count

_HIGH, _MEDIUM = 0.5, 0.1  # shares of the release's headers
_WIDE = 10  # in a small library, a large share is still few headers


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    from hipship.cxx.parse.include_graph import count_reachable, reachable

    index = new.index
    changed = [one for one in HEADER_CHANGED.select(findings.values()) if one.subject in index.outlines]
    reach = count_reachable([finding.subject for finding in changed], index.includers)
    for finding in changed:
        direct, total = len(index.includers[finding.subject]), reach[finding.subject]
        included = f" Included by {count(total, 'header')}, {direct:,} directly." if total else ""
        yield replace(finding.adding(Reach(total, direct)), message=finding.message + included)
    breaks = (finding for finding in findings.values() if finding.severity is Severity.BREAK)
    breaking = {site.header for finding in breaks if (site := finding.evidence(Site))}
    affected = len(reachable(reach, index.includers.__getitem__))
    yield _risk(reach, affected, breaking, len(index.outlines), len(removed_headers(old, new)))


def _risk(reach: dict[str, int], affected: int, breaking: set[str], headers: int, removed: int) -> Risk:
    share = affected / max(headers, 1)
    reasons = ["No header changed."]
    if reach:
        total = f"{affected:,} of {headers:,} ({share:.0%})"
        reasons = [f"{count(len(reach), 'header')} changed; with their includers, that is {total}."]
    widest = sorted((header for header in reach if reach[header]), key=lambda header: -reach[header])
    if widest:
        reasons.append(f"The widest is {widest[0]}, included by {count(reach[widest[0]], 'header')}.")
    broken = next((header for header in (*widest, *reach) if header in breaking), None)
    if broken and reach[broken]:
        includers = count(reach[broken], "header")
        reasons.append(f"The widest with a break is {broken}, included by {includers}.")
    if removed:
        reasons.append(f"{count(removed, 'header')} removed.")
    wide_break = broken is not None and reach[broken] >= max(_WIDE, _MEDIUM * headers)
    if wide_break or (share >= _HIGH and affected >= _WIDE):
        return Risk("high", reasons)
    return Risk(
        "medium" if removed or broken or (share >= _MEDIUM and affected > len(reach)) else "low", reasons
    )


STAGE = Stage(
    "blast-radius",
    Depth.STATIC,
    run,
    needs=(HEADER_CHANGED, DECLARATION_REMOVED, DECLARATION_CHANGED, MEMBERS_CHANGED),
)
