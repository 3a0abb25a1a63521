"""Headers that do not compile alone, grouped by their first error."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import CompileStatus, Finding, HeaderResult, Severity, finding_id
from hipship.options import Depth
from hipship.report.compiled import unchecked_header
from hipship.text import count

_FEW = 0.3  # below this share of headers, the toolchain or its flags do not suit the library


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new, compiler = comparison.old, comparison.new, comparison.compiler
    if not new.headers:
        raise NotApplicable("the new release has no headers")
    comparison.header_status = compiler.check_headers(comparison.new_tree, list(new.headers))
    failures: defaultdict[str, list[HeaderResult]] = defaultdict(list)
    for result in comparison.header_status:
        if result.status is not CompileStatus.PASS:
            failures[result.header].append(result)
    # The old release is the control, and is needed only where the new one fails.
    shared = [header for header in failures if old.find_header(header)]
    controls = compiler.check_headers(comparison.old_tree, shared) if shared else []
    passed = {(c.header, c.target, c.std) for c in controls if c.status is CompileStatus.PASS}
    findings, newly_unchecked, uncovered = [], [], 0
    for header, results in failures.items():
        regressed = [result for result in results if (header, result.target, result.std) in passed]
        first = next((result for result in (*regressed, *results) if not result.missing), results[0])
        finding = _finding(first, first in regressed, header in shared, results)
        is_mild = finding.severity is Severity.BREAK and comparison.is_internal(header)
        findings.append(replace(finding, severity=Severity.WARNING) if is_mild else finding)
        newly_unchecked += [result for result in regressed[:1] if result.missing]
        uncovered += len(results) == len(compiler.setups) and not regressed
    yield from _grouped(comparison, findings)
    covered = len(new.headers) - uncovered
    if uncovered:
        comparison.notes.append(
            f"The compiler covers {covered:,} of {count(len(new.headers), 'header')}; "
            "the rest do not compile alone, and are new or did not before."
        )
    if covered < _FEW * len(new.headers):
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


def _finding(first: HeaderResult, regressed: bool, existed: bool, results: list[HeaderResult]) -> Finding:
    details = {"error": first.error, "results": [result.to_json() for result in results]}
    if first.missing:
        return unchecked_header(first, Severity.WARNING if regressed else Severity.INFO)
    if regressed:
        severity, what = Severity.BREAK, "No longer compiles"
    elif existed:
        severity, what = Severity.INFO, "Did not compile alone before either"
    else:
        severity, what = Severity.WARNING, "New, and does not compile alone"
    message = f"{what} ({first.target}, {first.std})."
    return Finding(
        "header-broken",
        severity,
        first.header,
        message,
        "Include what it uses, or restore what it needs.",
        details=details,
    )


def _grouped(comparison: Comparison, findings: list[Finding]) -> Iterator[Finding]:
    """One bad core header is one cause. Breaks are grouped apart, so that none follows from an old failure."""
    groups: defaultdict[tuple[object, bool], list[Finding]] = defaultdict(list)
    for finding in findings:
        cause = finding.details.get("error") or finding.details.get("missing")
        # Two headers that each run out of time or memory have no error in common.
        is_shared = "missing" in finding.details or "error: " in str(cause)
        groups[cause if is_shared else finding.id, finding.severity is Severity.BREAK].append(finding)
    for (error, _), group in groups.items():
        root = next((finding for finding in group if str(error).startswith(f"{finding.subject}:")), group[0])
        yield replace(
            root,
            caused_by=_unresolved_include(comparison, str(error))
            if root.severity is Severity.BREAK
            else None,
        )
        yield from (replace(finding, caused_by=root.id) for finding in group if finding is not root)


def _unresolved_include(comparison: Comparison, error: str) -> str | None:
    """The finding for the missing header that an error is about."""
    from hipship.toolchain.diagnostics import missing_file

    name = missing_file(error)
    for finding in comparison.findings.values() if name else ():
        is_cause = finding.kind == "include-unresolved" and finding.severity is Severity.BREAK
        if is_cause and f"/{finding.subject}".endswith(f"/{(name or '').lstrip('./')}"):
            return finding_id(finding.kind, finding.subject)
    return None


CHECK = Check("headers-compile", Depth.COMPILE, "Each header compiled alone", run, needs_old=False)
