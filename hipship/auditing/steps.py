"""Runs the registry's checks and evidence stages in order, and gathers what they yield into a report."""

from collections.abc import Sequence
from dataclasses import replace

from hipship.auditing.announcer import Announcer
from hipship.checks.check import Check, NotCompiled, Note, Outcome, Tally
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Stage
from hipship.findings import Finding, HeaderResult, Kernels, Report, Risk, Verdict
from hipship.findings.consumers import ConsumerResult, Migration
from hipship.gate.release_type import infer_release
from hipship.options import Depth
from hipship.packages.description import describe
from hipship.packages.versions import stated_versions
from hipship.registry import STEPS


def run_steps(
    old: AuditSide, new: AuditSide, steps: Sequence[Check | Stage] = STEPS, announcer: Announcer | None = None
) -> Report:
    """The report is not judged yet."""
    if new.options.consumers and new.options.depth is not Depth.FILES:
        from hipship.consumers.opening import open_consumers

        open_consumers(old, new)  # a bad one is refused before the long work
    outcomes, findings = _run(old, new, steps, announcer or Announcer())
    extras = [extra for outcome in outcomes for extra in outcome.extras]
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
        checks=tuple(outcome.result for outcome in outcomes),
        findings=tuple(findings.values()),
        risk=next((extra for extra in extras if isinstance(extra, Risk)), None),
        kernels=next((extra for extra in extras if isinstance(extra, Kernels)), None),
        header_status=tuple(extra for extra in extras if isinstance(extra, HeaderResult)),
        not_compiled=tuple(str(extra) for extra in extras if isinstance(extra, NotCompiled)),
        consumers=tuple({extra.key: extra for extra in extras if isinstance(extra, ConsumerResult)}.values()),
        migrations=tuple(extra for extra in extras if isinstance(extra, Migration)),
        notes=tuple(dict.fromkeys(notes)),
    )


def _run(
    old: AuditSide, new: AuditSide, steps: Sequence[Check | Stage], announcer: Announcer
) -> tuple[list[Outcome], dict[str, Finding]]:
    """What a check puts off runs last, and the result is as if it had run in its turn."""
    put_off = [replace(step, run=step.finish) for step in steps if isinstance(step, Check) and step.finish]
    outcomes: dict[str, Outcome] = {}
    findings: dict[str, Finding] = {}
    for step in announcer.walk([*steps, *put_off], new.options.depth):
        outcome = step.outcome(old, new) if isinstance(step, Check) else step.outcome(old, new, findings)
        if first := outcomes.get(step.id):
            result = outcome.result if outcome.result.is_gap else first.result
            # If it stopped before it had anything to say, the breaks that it found first still stand.
            outcomes[step.id] = replace(
                outcome if outcome.findings or outcome.extras else first, result=result
            )
            findings = _finished(list(outcomes.values()), first, outcome)
        else:
            outcomes[step.id] = outcome
            findings |= outcome.findings
        if outcome.findings:
            announcer.tell(findings)
    return list(outcomes.values()), findings


def _finished(outcomes: Sequence[Outcome], first: Outcome, last: Outcome) -> dict[str, Finding]:
    """The stages had the first findings. They keep what the stages added, under the causes that are known now."""
    findings = {id: finding for outcome in outcomes for id, finding in outcome.findings.items()}
    for id in first.findings.keys() & last.findings.keys():
        if findings[id].caused_by == first.findings[id].caused_by:
            findings[id] = replace(findings[id], caused_by=last.findings[id].caused_by)
    return findings
