"""The verdict: which findings are excused, and whether what is left may ship."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile

from hipship.checks.headers.includes import INCLUDE_UNRESOLVED
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.findings import CheckResult, Excuse, Finding, Report, Severity, Verdict
from hipship.findings.causes import EditPlace, causes, lineage
from hipship.gate.patterns import Selector
from hipship.gate.waivers import WAIVER_STALE, apply_waivers
from hipship.options import Release, Waiver
from hipship.registry import KINDS
from hipship.text import count, listed

_FRAILEST = ("waived", "documented", "refuted")


def _is_leftover(finding: Finding) -> bool:
    """An include of a removed header, which has that header's spelling as its subject."""
    return INCLUDE_UNRESOLVED.matches(finding) and finding.caused_by is not None


def excuse(findings: Sequence[Finding], excuses: Mapping[str, Excuse]) -> tuple[Finding, ...]:
    """Each finding with its own excuse or its cause's. One that has an excuse already keeps it."""
    by_id = {finding.id: finding for finding in findings}

    def holds(link: Finding) -> bool:
        # The entry that announces a removal names the include of that header too.
        return link.id in excuses and not (_is_leftover(link) and excuses[link.id].kind == "documented")

    def excused(finding: Finding) -> Finding:
        links = list(lineage(finding, by_id))
        if KINDS[finding.kind].outlives_excuse:
            links = list(takewhile(lambda link: KINDS[link.kind].outlives_excuse, links))
        places = filter(None, [link.evidence(EditPlace) for link in links])
        links += [by_id[place.also_caused_by] for place in places if place.also_caused_by in by_id]
        found = next((excuses[link.id] for link in links if holds(link)), None)
        return replace(finding, excuse=found) if found and not finding.excuse else finding

    return _with_summaries(list(map(excused, findings))) if excuses else tuple(findings)


def _with_summaries(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """A finding that only sums others up is excused once they are."""
    below: defaultdict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        below[finding.caused_by].append(finding)

    def excused(summary: Finding) -> Finding:
        if summary.excuse or not KINDS[summary.kind].is_summary:
            return summary
        found = [each.excuse for each in below[summary.id] if each.severity.rank <= summary.severity.rank]
        if not found or None in found:
            return summary
        # A waiver's comes first, so that it goes when the waiver does.
        return replace(summary, excuse=min(filter(None, found), key=lambda one: _FRAILEST.index(one.kind)))

    return tuple(map(excused, findings))


def judge(report: Report, waivers: Sequence[Waiver], baseline: Sequence[str], today: date) -> Report:
    """The report under these waivers, whichever it was judged under before."""
    bare = [
        replace(finding, excuse=None) if finding.excuse and finding.excuse.kind == "waived" else finding
        for finding in report.findings
        if not WAIVER_STALE.matches(finding)
    ]
    excuses, stale = apply_waivers(bare, waivers, baseline, today)
    if leftovers := {finding.id for finding in bare if _is_leftover(finding)}:
        removals = Selector(HEADER_REMOVED.select(bare))
        own = [waiver for waiver in waivers if waiver.finding == "*" or not removals.select(waiver.finding)]
        kept = {one: found for one, found in excuses.items() if one not in leftovers}
        excuses = apply_waivers(bare, own, baseline, today)[0] | kept
    findings = tuple(sorted((*excuse(bare, excuses), *stale), key=lambda finding: finding.severity.rank))
    verdict, reason = decide(findings, report.checks, report.release)
    return replace(report, verdict=verdict, reason=reason, findings=findings)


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
            "fix the cause, or ask for a lower depth."
        )
    return Verdict.PASS, f"{state}."


def _why_it_fails(failing: Sequence[Finding], release: Release) -> str:
    tally = Counter(finding.kind for finding in failing)
    kinds = [KINDS[kind] for kind in sorted(tally, key=KINDS.rank)]
    what = listed([count(tally[kind.id], kind.noun, kind.plural) for kind in kinds])
    verb, them = ("breaks", "it") if len(failing) == 1 else ("break", "them")
    if any(kind.changelog is None for kind in kinds) or any(map(_is_leftover, failing)):
        cure = f"fix or waive {them}"
    elif release is Release.PATCH:
        cure = f"fix or waive {them}, or make this patch release a minor one whose changelog names {them}"
    else:
        cure = f"name {them} in the changelog's section for this {release} release, or fix or waive {them}"
    return f"{what} {verb} code written against the old release: {cure}."
