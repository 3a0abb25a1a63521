"""The results of `compile-check` as a report, so that they can be written in any format."""

from collections.abc import Iterator, Mapping, Sequence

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
from hipship.options import Depth
from hipship.text import count


def report_compiles(side: Side, results: Sequence[HeaderResult]) -> Report:
    """With no old release as a control, every header that fails is a break."""
    failures: dict[str, list[HeaderResult]] = {}
    for result in results:
        if result.status is not CompileStatus.PASS:
            failures.setdefault(result.header, []).append(result)
    findings = list(_findings(failures))
    unchecked = [finding for finding in findings if finding.kind == "header-unchecked"]
    failed = len(findings) - len(unchecked)
    total = len({result.header for result in results}) - len(unchecked)
    reason = f"Compiled {count(total, 'header')}, each alone, and {failed or 'none'} failed."
    check = CheckResult("headers-compile", CheckStatus.RAN)
    if unchecked:
        needs = ", ".join(sorted({finding.details["missing"] for finding in unchecked}))
        gap = f"{count(len(unchecked), 'header')} could not be checked for want of {needs}"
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


def unchecked_header(result: HeaderResult, severity: Severity) -> Finding:
    return Finding(
        "header-unchecked",
        severity,
        result.header,
        f"Not checked: it needs {result.missing}, which is neither in the package nor on this machine.",
        "Give the package that has it with --dependency.",
        details={"missing": result.missing},
    )


def _findings(failures: Mapping[str, Sequence[HeaderResult]]) -> Iterator[Finding]:
    for header, results in failures.items():
        if failed := [result for result in results if not result.missing]:
            setups = "; ".join(f"{each.target}, {each.std}" for each in failed)
            message = f"Does not compile alone ({setups})."
            yield Finding(
                "header-broken", Severity.BREAK, header, message, details={"error": failed[0].error}
            )
        else:
            yield unchecked_header(results[0], Severity.WARNING)
