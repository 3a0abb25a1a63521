"""The results of `compile-check` as a report, so that they can be written in any format."""

from collections.abc import Iterator, Mapping, Sequence

from hipship.checks.headers.compiles import CHECK, HEADER_BROKEN, unchecked_header
from hipship.findings import (
    CheckResult,
    CheckStatus,
    CompileStatus,
    Finding,
    HeaderResult,
    Report,
    Severity,
    Side,
    Verdict,
)
from hipship.findings.code_evidence import CompileError
from hipship.options import Depth
from hipship.text import count


def report_compiles(side: Side, results: Sequence[HeaderResult]) -> Report:
    """With no old release as a control, every header that fails is a break."""
    failures: dict[str, list[HeaderResult]] = {}
    for result in results:
        if result.status is not CompileStatus.PASS:
            failures.setdefault(result.header, []).append(result)
    findings = list(_findings(failures))
    unchecked = [found for found in failures.values() if not any(result.fails for result in found)]
    failed = len(failures) - len(unchecked)
    total = len({result.header for result in results}) - len(unchecked)
    reason = f"Compiled {count(total, 'header')}, each alone, and {failed or 'none'} failed."
    check = CheckResult(CHECK.id, CheckStatus.RAN)
    if unchecked:
        gap = f"{count(len(unchecked), 'header')} could not be checked ({_obstacles(unchecked)})"
        reason, check = f"{reason} {gap}.", CheckResult(check.id, CheckStatus.ERROR, gap)
    return Report(
        verdict=Verdict.FAIL if failed else Verdict.INCOMPLETE if unchecked else Verdict.PASS,
        reason=reason,
        depth=Depth.COMPILE,
        old=None,
        new=side,
        checks=(check,),
        findings=tuple(sorted(findings, key=lambda finding: finding.severity.rank)),
        header_status=tuple(results),
    )


def _obstacles(unchecked: Sequence[Sequence[HeaderResult]]) -> str:
    results = [result for found in unchecked for result in found]
    needs = ", ".join(sorted({result.missing for result in results if result.missing}))
    unanswered = [f"{result.header}: {result.error}" for result in results if not result.settled]
    return "; ".join([f"missing: {needs}"] * bool(needs) + unanswered[:1])


def _findings(failures: Mapping[str, Sequence[HeaderResult]]) -> Iterator[Finding]:
    for header, results in failures.items():
        if failed := [result for result in results if result.fails]:
            setups = "; ".join(f"{each.target}, {each.std}" for each in failed)
            message = f"Does not compile alone ({setups})."
            yield HEADER_BROKEN.finding(
                Severity.BREAK, header, message, CompileError(failed[0].error), remedy=""
            )
        elif missing := results[0].missing:
            yield unchecked_header(header, missing, Severity.WARNING)
