"""The verdict: which findings are excused, and whether what is left may ship."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile

from hipship.findings import CheckResult, Excuse, Finding, Report, Severity, Verdict
from hipship.gate.waivers import STALE, apply_waivers, select
from hipship.options import Release, Waiver
from hipship.text import count

ONLY_WAIVED = ("package-emptied",)  # It has no name for a changelog to give.
# Faults of what is still shipped. To announce or accept a removal is not to accept these.
_LEFT_BROKEN = ("include-unresolved", "header-broken")

_NOUNS = {
    "package-emptied": "nearly empty release",
    "header-removed": "removed header",
    "declaration-removed": "removed declaration",
    "declaration-changed": "changed declaration",
    "namespace-changed": "changed namespace",
    "members-changed": "changed class",
    "symbol-undefined": "undefined function",
    "symbol-removed": "removed symbol",
    "soname-changed": "changed SONAME",
    "gpu-target-removed": "lost GPU target",
    "include-unresolved": "unresolved include",
    "header-broken": "broken header",
    "file-removed": "removed file",
    "file-conflict": "file conflict",
}
_OTHER = "other change"


def lineage(finding: Finding, by_id: Mapping[str, Finding]) -> Iterator[Finding]:
    """The finding, then its cause, then the cause of that."""
    seen = set()
    link: Finding | None = finding
    while link and link.id not in seen:
        yield link
        seen.add(link.id)
        link = by_id.get(link.caused_by or "")


def _is_leftover(finding: Finding) -> bool:
    """An include of a removed header, which has that header's spelling as its subject."""
    return finding.kind == "include-unresolved" and finding.caused_by is not None


def excuse(findings: Sequence[Finding], excuses: Mapping[str, Excuse]) -> tuple[Finding, ...]:
    """Each finding with its own excuse or its cause's. One that has an excuse already keeps it."""
    by_id = {finding.id: finding for finding in findings}

    def holds(link: Finding) -> bool:
        # The entry that announces a removal names the include of that header too.
        return link.id in excuses and not (_is_leftover(link) and excuses[link.id].kind == "documented")

    def excused(finding: Finding) -> Finding:
        links = list(lineage(finding, by_id))
        if finding.kind in _LEFT_BROKEN:
            links = list(takewhile(lambda link: link.kind in _LEFT_BROKEN, links))
        found = next((excuses[link.id] for link in links if holds(link)), None)
        return replace(finding, excuse=found) if found and not finding.excuse else finding

    return tuple(map(excused, findings)) if excuses else tuple(findings)


def judge(report: Report, waivers: Sequence[Waiver], baseline: Sequence[str], today: date) -> Report:
    """The report under these waivers, whichever it was judged under before."""
    bare = [
        replace(finding, excuse=None) if finding.excuse and finding.excuse.kind == "waived" else finding
        for finding in report.findings
        if finding.kind != STALE
    ]
    excuses, stale = apply_waivers(bare, waivers, baseline, today)
    if leftovers := {finding.id for finding in bare if _is_leftover(finding)}:
        removals = [finding for finding in bare if finding.kind == "header-removed"]
        own = [waiver for waiver in waivers if waiver.finding == "*" or not select(waiver.finding, removals)]
        kept = {one: found for one, found in excuses.items() if one not in leftovers}
        excuses = apply_waivers(bare, own, baseline, today)[0] | kept
    findings = tuple(sorted((*excuse(bare, excuses), *stale), key=lambda finding: finding.severity.rank))
    verdict, reason = decide(findings, report.checks, report.release)
    return replace(report, verdict=verdict, reason=reason, findings=findings)


def causes(counted: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Those of `counted` that follow from no other of them, with a name's overloads as one."""
    by_id, ids = {finding.id: finding for finding in findings}, {finding.id for finding in counted}
    roots = ([link for link in lineage(finding, by_id) if link.id in ids][-1] for finding in counted)
    return list({(root.kind, root.subject): root for root in roots}.values())


def failing_causes(findings: Sequence[Finding]) -> list[Finding]:
    return causes([finding for finding in findings if finding.fails_gate], findings)


def decide(
    findings: Sequence[Finding], checks: Sequence[CheckResult], release: Release
) -> tuple[Verdict, str]:
    """The verdict, and in one sentence why, and what would clear it."""
    if failing := failing_causes(findings):
        return Verdict.FAIL, _why_it_fails(failing, release)
    excused = causes([f for f in findings if f.severity is Severity.BREAK], findings)
    state = "No break was found"
    if excused:
        kinds = Counter(finding.excuse.kind for finding in excused if finding.excuse)
        state = "Every break is excused (" + ", ".join(f"{n:,} {kind}" for kind, n in kinds.items()) + ")"
    if gaps := [check.id for check in checks if check.is_gap]:
        return Verdict.INCOMPLETE, (
            f"{state}, but {count(len(gaps), 'check')} could not run ({', '.join(gaps)}): "
            "mend the cause, or ask for a lower depth."
        )
    return Verdict.PASS, f"{state}."


def _why_it_fails(failing: Sequence[Finding], release: Release) -> str:
    nouns = Counter(_NOUNS.get(finding.kind, _OTHER) for finding in failing)
    *first, last = [count(nouns[noun], noun) for noun in (*_NOUNS.values(), _OTHER) if nouns[noun]]
    what = f"{', '.join(first)} and {last}" if first else last
    verb, them = ("breaks", "it") if len(failing) == 1 else ("break", "them")
    if any(finding.kind in ONLY_WAIVED or _is_leftover(finding) for finding in failing):
        cure = f"mend or waive {them}"
    elif release is Release.PATCH:
        cure = f"mend or waive {them}, or make this patch release a minor one whose changelog names {them}"
    else:
        cure = f"name {them} in the changelog's section for this {release} release, or mend or waive {them}"
    return f"{what} {verb} code written against the old release: {cure}."
