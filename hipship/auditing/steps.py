"""Runs the registry's checks and evidence stages in order, and gathers what they yield into a report."""

from collections.abc import Sequence

from hipship.checks.check import Check, Extra, Note, Tally
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Stage
from hipship.findings import CheckResult, Finding, HeaderResult, Kernels, Report, Risk, Verdict
from hipship.findings.consumers import ConsumerResult, Migration
from hipship.gate.release_type import infer_release
from hipship.options import Depth
from hipship.packages.description import describe
from hipship.packages.versions import stated_versions
from hipship.registry import STEPS


def run_steps(old: AuditSide, new: AuditSide, steps: Sequence[Check | Stage] = STEPS) -> Report:
    """The report is not judged yet."""
    if new.options.consumers and new.options.depth is not Depth.FILES:
        from hipship.consumers.opening import open_consumers

        open_consumers(old, new)  # a bad one is refused before the long work
    findings: dict[str, Finding] = {}
    results: list[CheckResult] = []
    extras: list[Extra] = []
    for step in steps:
        outcome = step.outcome(old, new) if isinstance(step, Check) else step.outcome(old, new, findings)
        findings |= outcome.findings
        results.append(outcome.result)
        extras += outcome.extras
    given = new.options.release
    release, release_reason = (given, "as given") if given else infer_release(stated_versions(old, new))
    outdated = [extra for extra in extras if isinstance(extra, Tally)][:-1]
    said = [extra for extra in extras if isinstance(extra, Note)]
    for tally in outdated:
        said.remove(tally)
    notes = (*old.notes, *new.notes, *map(str, said))
    return Report(
        verdict=Verdict.INCOMPLETE,
        reason="",
        release=release,
        release_reason=release_reason,
        depth=new.options.depth,
        old=describe(old) if old.packages else None,
        new=describe(new),
        checks=tuple(results),
        findings=tuple(findings.values()),
        risk=next((extra for extra in extras if isinstance(extra, Risk)), None),
        kernels=next((extra for extra in extras if isinstance(extra, Kernels)), None),
        header_status=tuple(extra for extra in extras if isinstance(extra, HeaderResult)),
        consumers=tuple({extra.key: extra for extra in extras if isinstance(extra, ConsumerResult)}.values()),
        migrations=tuple(extra for extra in extras if isinstance(extra, Migration)),
        notes=tuple(dict.fromkeys(notes)),
    )
