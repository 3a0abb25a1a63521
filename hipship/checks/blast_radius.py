"""How far each changed header reaches, summed up as a risk."""

from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Risk, Severity
from hipship.options import Depth
from hipship.text import count

_HIGH, _MEDIUM = 0.5, 0.1  # shares of the release's headers
_WIDE = 10  # in a small library, a large share is still few headers


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.cxx.parse.index import reachable

    index = comparison.new_index
    findings = list(comparison.findings.values())
    reach = {}
    for finding in findings:
        if finding.kind == "header-changed" and finding.subject in index.outlines:
            header = finding.subject
            reach[header] = reachable([header], index.includers.__getitem__) - {header}
            direct, total = len(index.includers[header]), len(reach[header])
            message = (
                f"{finding.message} Included by {count(total, 'header')}, {direct:,} directly."
                if total
                else finding.message
            )
            yield replace(
                finding,
                message=message,
                details={**finding.details, "includers": total, "direct_includers": direct},
            )
    breaking = {f.details.get("header") for f in findings if f.severity is Severity.BREAK}
    comparison.risk = _risk(reach, breaking, len(index.outlines), len(comparison.removed_headers))


def _risk(reach: dict[str, set[str]], breaking: set[str | None], headers: int, removed: int) -> Risk:
    affected = set(reach).union(*reach.values())
    share = len(affected) / max(headers, 1)
    reasons = ["No header changed."]
    if reach:
        total = f"{len(affected):,} of {headers:,} ({share:.0%})"
        reasons = [f"{count(len(reach), 'header')} changed; with their includers, that is {total}."]
    widest = sorted((header for header in reach if reach[header]), key=lambda header: -len(reach[header]))
    if widest:
        reasons.append(f"The widest is {widest[0]}, included by {count(len(reach[widest[0]]), 'header')}.")
    broken = next((header for header in (*widest, *reach) if header in breaking), None)
    if broken and reach[broken]:
        includers = count(len(reach[broken]), "header")
        reasons.append(f"The widest with a break is {broken}, included by {includers}.")
    if removed:
        reasons.append(f"{count(removed, 'header')} removed.")
    wide_break = broken is not None and len(reach[broken]) >= max(_WIDE, _MEDIUM * headers)
    if wide_break or (share >= _HIGH and len(affected) >= _WIDE):
        return Risk("high", reasons)
    return Risk(
        "medium" if removed or broken or (share >= _MEDIUM and len(affected) > len(reach)) else "low", reasons
    )


CHECK = Check("blast-radius", Depth.STATIC, "How many headers include each changed one", run)
