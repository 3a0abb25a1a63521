"""How each header's compile status compares with the baseline's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from hipship.checks.headers.compiles import HEADER_BROKEN, HEADER_UNCHECKED
from hipship.checks.headers.removed import HEADER_ADDED, HEADER_REMOVED
from hipship.findings import Finding, HeaderResult, Report, Severity
from hipship.report.catalogue import search_texts


class HeaderState(StrEnum):
    """In the order of reading."""

    REGRESSED = "regressed"
    NEW_BROKEN = "new-broken"  # it fails, and there is no earlier header to compare it with
    ALREADY_BROKEN = "already-broken"
    UNCHECKED = "unchecked"
    FIXED = "fixed"
    PASSING = "passing"
    NOT_COMPILED = "not-compiled"  # no change can reach it, and the audit was asked to leave such out


@dataclass(frozen=True)
class HeaderStanding:
    header: str
    state: HeaderState
    finding: str | None  # the id of the audit's finding about it
    results: list[HeaderResult]  # one for each target and standard


def compare_headers(report: Report, earlier: Sequence[HeaderResult]) -> list[HeaderStanding]:
    """Regressions first.

    An audit compiles the old header only where the new one fails, so what was fixed is known only from
    `earlier`, the results of the baseline's own audit.
    """
    findings = {
        f.subject: f for f in report.findings if HEADER_BROKEN.matches(f) or HEADER_UNCHECKED.matches(f)
    }
    added = {finding.subject for finding in HEADER_ADDED.select(report.findings)}
    stubs = {finding.subject for finding in HEADER_REMOVED.select(report.findings)}
    failed_before = {(each.header, each.target, each.std) for each in earlier if each.fails}
    by_header: defaultdict[str, list[HeaderResult]] = defaultdict(list)
    for result in report.header_status:
        by_header[result.header].append(result)
    standings = []
    for header, results in by_header.items():
        finding = findings.get(header)
        # A failure with no finding is one whose control gave no answer.
        if any(each.fails for each in results) and (finding or header in stubs):
            state = _failure(finding, is_new=report.old is None or header in added)
        elif any(each.fails or each.is_unchecked for each in results):
            state = HeaderState.UNCHECKED
        elif any((header, each.target, each.std) in failed_before for each in results):
            state = HeaderState.FIXED
        else:
            state = HeaderState.PASSING
        standings.append(HeaderStanding(header, state, finding.id if finding else None, results))
    standings += [
        HeaderStanding(header, HeaderState.NOT_COMPILED, None, []) for header in report.not_compiled
    ]
    rank = {state: place for place, state in enumerate(HeaderState)}
    return sorted(standings, key=lambda standing: (rank[standing.state], standing.header))


def select_headers(
    standings: Sequence[HeaderStanding], state: HeaderState | None, search: str
) -> list[HeaderStanding]:
    """`search` looks in the header's name and its errors."""
    texts = {
        each.header: "\n".join([each.header, *(result.error or "" for result in each.results)]).casefold()
        for each in standings
    }
    found = search_texts(texts, search)
    return [each for each in standings if state in (None, each.state) and each.header in found]


def _failure(finding: Finding | None, is_new: bool) -> HeaderState:
    if is_new:
        return HeaderState.NEW_BROKEN
    # A regression in an internal header is only a warning.
    already = finding is not None and finding.severity is Severity.INFO
    return HeaderState.ALREADY_BROKEN if already else HeaderState.REGRESSED
