"""Makes one report of those on each variant. In every respect the worst of them stands."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from hipship.findings import CheckResult, CheckStatus, CompileStatus, Finding, Report
from hipship.findings.consumers import ConsumerResult, FileState
from hipship.findings.variant_evidence import OnlyIn
from hipship.text import listed

T = TypeVar("T")

_RISKS = ("low", "medium", "high")
_STATES = tuple(FileState)


@dataclass(frozen=True)
class Part:
    variant: str
    report: Report
    is_shipped: bool = True  # False: an old variant, and the report has only what its users lose


def merge_parts(parts: Sequence[Part]) -> Report:
    """The first part gives the sides and the release type."""
    whole = [part for part in parts if part.is_shipped]
    shipped = {part.variant for part in whole}
    findings = _gather(parts, lambda report: report.findings, lambda finding: finding.id)
    checks = _gather(whole, lambda report: report.checks, lambda check: check.id)
    compiled = _gather(whole, lambda report: report.header_status, lambda r: (r.header, r.target, r.std))
    consumers = _gather(whole, lambda report: report.consumers, lambda consumer: consumer.key)
    migrations = _gather(whole, lambda report: report.migrations, lambda migration: migration.consumer)
    risks = [part.report.risk for part in whole if part.report.risk]
    return replace(
        parts[0].report,
        findings=tuple(_finding(found, shipped) for found in findings),
        checks=tuple(_check(results, shipped) for results in checks),
        header_status=tuple(
            min((result for _, result in results), key=lambda result: result.status is CompileStatus.PASS)
            for results in compiled
        ),
        not_compiled=tuple(
            sorted(
                {header for part in whole for header in part.report.not_compiled}
                - {result.header for part in whole for result in part.report.header_status}
            )
        ),
        risk=max(risks, key=lambda risk: _RISKS.index(risk.level), default=None),
        kernels=next((part.report.kernels for part in whole if part.report.kernels), None),
        consumers=tuple(_consumer([result for _, result in results]) for results in consumers),
        migrations=tuple(
            max((each for _, each in found), key=lambda each: len(each.files)) for found in migrations
        ),
        notes=tuple(_notes(whole, shipped)),
    )


def _gather(
    parts: Sequence[Part], items: Callable[[Report], Iterable[T]], key: Callable[[T], Hashable]
) -> Iterable[list[tuple[str, T]]]:
    """The items that share a key, each after its variant."""
    alike: dict[Hashable, list[tuple[str, T]]] = {}
    for part in parts:
        for item in items(part.report):
            alike.setdefault(key(item), []).append((part.variant, item))
    return alike.values()


def _finding(found: Sequence[tuple[str, Finding]], shipped: set[str]) -> Finding:
    def gravity(finding: Finding) -> tuple[bool, int]:
        return finding.excuse is not None, finding.severity.rank  # the compiler may refute it in one variant

    least = min(gravity(finding) for _, finding in found)
    worst = [(variant, finding) for variant, finding in found if gravity(finding) == least]
    finding = worst[0][1]
    if any(other.caused_by != finding.caused_by for _, other in worst):
        # An excuse for its cause in one variant says nothing of another, where it has a cause of its own.
        finding = replace(finding, caused_by=None)
    variants = list(dict.fromkeys(variant for variant, _ in worst))
    return finding if shipped <= set(variants) else finding.adding(OnlyIn(variants))


def _consumer(results: Sequence[ConsumerResult]) -> ConsumerResult:
    best_first = sorted(
        (file for each in results for file in each.files), key=lambda f: -_STATES.index(f.state)
    )
    files = {file.path: file for file in best_first}
    total = max(result.total for result in results)
    return ConsumerResult(
        results[0].name, results[0].checked_by, total, [files[path] for path in sorted(files)]
    )


def _check(results: Sequence[tuple[str, CheckResult]], shipped: set[str]) -> CheckResult:
    if gaps := [(variant, result) for variant, result in results if result.is_gap]:
        variant, gap = gaps[0]
        return gap if shipped <= dict(gaps).keys() else replace(gap, reason=f"in {variant}, {gap.reason}")
    return min((result for _, result in results), key=lambda result: result.status is not CheckStatus.RAN)


def _notes(parts: Sequence[Part], shipped: set[str]) -> Iterator[str]:
    for said in _gather(parts, lambda report: report.notes, lambda note: note):
        variants, note = list(dict(said)), said[0][1]
        yield note if shipped <= set(variants) else f"For {listed(variants)}: {note}"
