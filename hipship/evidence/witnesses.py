"""Has the compiler judge declarations: those that a finding is about, and the edited ones that none is about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.changes import new_tree, old_tree
from hipship.checks.check import CannotRun
from hipship.checks.headers.declarations import KINDS
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Excuse, Finding, worst
from hipship.findings.code_evidence import Proof, Witness
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.evidence.witness_plan import Subject


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    from hipship.evidence.witness_plan import run_trials, subjects_of
    from hipship.evidence.witness_verdicts import judged

    yield from _removed_headers(old, new, HEADER_REMOVED.select(findings.values()))
    if not (subjects := subjects_of(old, new, findings.values())):
        return
    run_trials(old, new, subjects)
    results = {one.finding.id: judged(old, one, one.finding) for one in subjects if one.finding}
    results |= {
        finding.id: finding for finding in _discoveries(subjects, results) if finding.id not in findings
    }
    results |= _summaries({**findings, **results})
    for finding in results.values():
        cause = results.get(finding.caused_by or "")
        # What stands does not follow from what fell.
        yield (
            replace(finding, caused_by=cause.caused_by)
            if cause and cause.excuse and not finding.excuse
            else finding
        )
    for one in subjects:
        if one.trial and one.trial.is_unfinished and not one.trial.failure:
            raise CannotRun(f"{one.old.name} changed, and {one.trial.obstacle}")


def _removed_headers(old: AuditSide, new: AuditSide, findings: Sequence[Finding]) -> Iterator[Finding]:
    from hipship.evidence.preludes import find_preludes
    from hipship.toolchain.probes import Probe

    headers = {one.subject: one for one in findings if one.subject in old.headers}
    if not headers:
        return
    preludes = find_preludes(old, new, [(one, one) for one in headers if one in old.index.outlines])
    probes = {Probe((*preludes.get((one, one), ()), one)): finding for one, finding in headers.items()}
    before, after = (
        new.compiler.check(tree, list(probes), "Compiling witnesses of removed headers")
        for tree in (old_tree(old, new), new_tree(old, new))
    )
    for probe, finding in probes.items():
        pairs = zip(before[probe], after[probe], strict=True)
        if errors := [now.error for was, now in pairs if was.passed and now.settled and not now.passed]:
            yield finding.adding(Proof("confirmed", Witness(probe.text, errors[0])))
        elif gaps := [one.error for one in (*before[probe], *after[probe]) if not one.settled]:
            yield finding.adding(Proof("unconfirmed", note=gaps[0]))
        else:
            why = f"the example does not compile against the old release either ({before[probe][0].error})"
            yield finding.adding(Proof("unconfirmed", note=why))


def _discoveries(subjects: Sequence["Subject"], results: Mapping[str, Finding]) -> Iterator[Finding]:
    """One break is told once: a class that lost a constructor has not also lost a way to be constructed."""
    from hipship.evidence.witness_verdicts import discovered

    broken = [one.old for one in subjects if one.finding and results[one.finding.id].fails_gate]
    names, scopes = {one.name for one in broken}, {one.scope for one in broken if one.is_member}
    for subject in sorted(subjects, key=lambda one: -one.old.name.count("::")):  # members before their class
        old = subject.old
        is_told = old.name in names or old.name in scopes or (old.is_member and old.scope in names)
        if not subject.finding and not is_told and (finding := discovered(subject)):
            names.add(old.name)
            scopes.add(old.scope)
            yield finding


def _summaries(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """A finding that only sums others up falls with them. It may sum up other summaries."""
    kinds = {kind.id for kind in KINDS if kind.is_summary}
    members = defaultdict(list)
    for finding in findings.values():
        members[finding.caused_by].append(finding)

    def settled(summary: Finding) -> Finding:
        if summary.kind not in kinds or not (found := [settled(one) for one in members[summary.id]]):
            return summary
        if not (standing := [one for one in found if not one.excuse]):
            excuse = Excuse("refuted", "the compiler refutes each of the changes that it sums up")
            return replace(summary.adding(Proof("refuted")), excuse=excuse)
        summary = replace(summary, severity=worst(standing))
        if any((proof := one.evidence(Proof)) and proof.outcome == "confirmed" for one in found):
            return summary.adding(Proof("confirmed"))
        return summary.adding(Proof("unconfirmed", note="none of the changes that it sums up was confirmed"))

    return {one.id: settled(one) for one in findings.values() if one.kind in kinds}


STAGE = Stage("witnesses", Depth.COMPILE, run, needs=(HEADER_REMOVED, *KINDS))
