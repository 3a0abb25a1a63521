"""Headers that do not compile alone, grouped by their first error."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.changes import error_stubs
from hipship.checks.check import CannotRun, Check, NotApplicable, NotCompiled, Note, Output
from hipship.checks.headers import includes
from hipship.checks.headers.affected import affected_headers
from hipship.checks.headers.results import compile_alone, compile_sample, compiled, unchanged_headers
from hipship.checks.side import AuditSide
from hipship.findings import CompileStatus, Evidence, Finding, HeaderResult, Kind, Severity, Subject
from hipship.findings.code_evidence import CompileError
from hipship.options import Depth, Headers
from hipship.text import count

_FEW = 0.3  # below this share of headers, the toolchain or its flags do not suit the library


class FailedCompiles(Evidence, frozen=True):
    """Each target and standard for which the header does not compile."""

    results: list[HeaderResult]


class MissingHeader(Evidence, frozen=True):
    """The outside header without which it could not be checked."""

    missing: str


HEADER_BROKEN = Kind(
    id="header-broken",
    title="Headers that do not compile",
    noun="broken header",
    remedy="Include what it uses, or restore what it needs.",
    subject=Subject.HEADER,
    evidence=(CompileError,),
    optional_evidence=(FailedCompiles,),
    outlives_excuse=True,
)
HEADER_UNCHECKED = Kind(
    id="header-unchecked",
    title="Headers that could not be checked",
    noun="unchecked header",
    remedy="Give the package that has it with --dependency.",
    subject=Subject.HEADER,
    evidence=(MissingHeader,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    """The headers that a change can reach, since no other can hold a break."""
    unchanged = unchanged_headers(old, new)
    if not new.headers:
        raise NotApplicable("the new release has no headers")
    yield from _judge(old, new, [header for header in new.headers if header not in unchanged])


def finish(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    """With the unchanged headers too: all, or enough to show that the toolchain suits the library."""
    unchanged, known = unchanged_headers(old, new), compiled(new)
    if not new.headers:
        raise NotApplicable("the new release has no headers")
    rest = [header for header in new.headers if header in unchanged and header not in known]
    if new.options.headers == Headers.AFFECTED:
        results = (result for side in (old, new) for each in compiled(side).values() for result in each)
        good = {result.header for result in results if result.status is CompileStatus.PASS}
        compile_sample(old, new, rest, math.ceil(_FEW * len(new.headers)) - len(good))
    elif rest:
        new.options.on_progress(
            f"Left to compile: {count(len(rest), 'unchanged header')}, which can hold no break"
        )
        compile_alone(old, new, new, rest)
    left_out = [header for header in rest if header not in known]
    if left_out:
        yield from map(NotCompiled, left_out)
        yield Note(
            f"Not compiled: {len(left_out):,} of {count(len(new.headers), 'header')}, for which every file "
            "that the compiler could read is the same in both releases. Set headers to all for their status."
        )
    yield from _judge(
        old, new, [header for header in new.headers if header in known or header not in unchanged]
    )


def _judge(old: AuditSide, new: AuditSide, headers: list[str]) -> Iterator[Output]:
    compiler, unchanged = new.compiler, unchanged_headers(old, new)
    failures: defaultdict[str, list[HeaderResult]] = defaultdict(list)
    for result in compile_alone(old, new, new, headers):
        yield result
        # A stub that holds an #error is told as a removal.
        if result.status is not CompileStatus.PASS and result.header not in error_stubs(old, new):
            failures[result.header].append(result)
    # The old release is the control. It is needed only where the new one fails, and could fare otherwise.
    shared = {header for header in failures if old.find_header(header)}
    differing = shared - unchanged
    controls = compile_alone(old, new, old, [header for header in failures if header in differing])
    passed = {(c.header, c.target, c.std) for c in controls if c.status is CompileStatus.PASS}
    unanswered = {(c.header, c.target, c.std): c for c in controls if not c.settled}
    findings, newly_unchecked, gaps, uncovered = [], [], [], 0
    for header, failed in failures.items():
        results = []
        for result in failed:
            setup = header, result.target, result.std
            gap = unanswered.get(setup) if result.settled else result
            if gap is None:
                results.append(result)
            elif (
                header not in shared
                or setup in passed
                or (header in differing and header in affected_headers(old, new))
            ):
                gaps.append(gap)
        if not results:
            uncovered += len(failed) == len(compiler.setups)
            continue
        regressed = [result for result in results if (header, result.target, result.std) in passed]
        first = next((result for result in (*regressed, *results) if not result.missing), results[0])
        finding = _finding(first, first in regressed, header in shared, results)
        is_mild = finding.severity is Severity.BREAK and new.is_internal(header)
        findings.append((replace(finding, severity=Severity.WARNING) if is_mild else finding, first))
        newly_unchecked += [result for result in regressed[:1] if result.missing]
        uncovered += len(results) == len(compiler.setups) and not regressed
    yield from grouped(old, new, findings)
    covered, is_whole = len(headers) - uncovered, len(headers) == len(new.headers)
    if uncovered:
        yield Note(
            f"The compiler covers {covered:,} of {count(len(headers), 'header' if is_whole else 'tried header')}; "
            "the rest could not be checked, or do not compile alone and are new or did not before."
        )
    if gaps:
        raise CannotRun(f"{gaps[0].header} could not be checked: {gaps[0].error}")
    if is_whole and covered < _FEW * len(new.headers):
        example = next(iter(failures.values()))[0].error
        raise CannotRun(
            f"only {covered:,} of {count(len(new.headers), 'header')} compile in either release; "
            f"set flags, dependencies or a prelude, or another compiler ({example})"
        )
    if newly_unchecked:
        first = newly_unchecked[0]
        raise CannotRun(
            f"{first.header} compiled before, and now needs {first.missing}; give it with --dependency"
        )


def unchecked_header(header: str, missing: str, severity: Severity) -> Finding:
    message = f"Not checked: it needs {missing}, which is neither in the package nor on this machine."
    return HEADER_UNCHECKED.finding(severity, header, message, MissingHeader(missing))


def _finding(first: HeaderResult, regressed: bool, existed: bool, results: list[HeaderResult]) -> Finding:
    if first.missing:
        return unchecked_header(first.header, first.missing, Severity.WARNING if regressed else Severity.INFO)
    if regressed:
        severity, what = Severity.BREAK, "No longer compiles"
    elif existed:
        severity, what = Severity.INFO, "Did not compile alone before either"
    else:
        severity, what = Severity.WARNING, "New, and does not compile alone"
    message = f"{what} ({first.target}, {first.std})."
    return HEADER_BROKEN.finding(
        severity, first.header, message, CompileError(first.error), FailedCompiles(results)
    )


def grouped(
    old: AuditSide, new: AuditSide, findings: list[tuple[Finding, HeaderResult]]
) -> Iterator[Finding]:
    """One bad core header is one cause. Breaks are grouped apart, so that none follows from an old failure."""
    groups: defaultdict[tuple[str, bool], list[Finding]] = defaultdict(list)
    for finding, result in findings:
        cause = result.missing or result.error or finding.id
        groups[cause, finding.severity is Severity.BREAK].append(finding)
    for (error, is_break), group in groups.items():
        root = next((finding for finding in group if error.startswith(f"{finding.subject}:")), group[0])
        yield replace(root, caused_by=_unresolved_include(old, new, error) if is_break else None)
        yield from (replace(finding, caused_by=root.id) for finding in group if finding is not root)


def _unresolved_include(old: AuditSide, new: AuditSide, error: str) -> str | None:
    """The finding for the missing header that an error is about."""
    from hipship.toolchain.diagnostics import missing_file

    path = error.partition(":")[0]
    if name := missing_file(error) or (path in error_stubs(old, new) and path):
        for finding in includes.INCLUDE_UNRESOLVED.select(includes.CHECK.findings(old, new).values()):
            if finding.severity is Severity.BREAK and f"/{finding.subject}".endswith(f"/{name.lstrip('./')}"):
                return finding.id
    return None


CHECK = Check(
    "headers-compile",
    Depth.COMPILE,
    run,
    kinds=(HEADER_BROKEN, HEADER_UNCHECKED),
    needs_old=False,
    finish=finish,
)
