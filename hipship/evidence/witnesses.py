"""Has the compiler confirm or refute each removal and change, with a few lines that use the old form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hipship.checks.changes import (
    compared_headers,
    new_tree,
    old_tree,
    removed_headers,
)
from hipship.checks.headers.compiles import header_results
from hipship.checks.headers.declarations import KINDS, origin_of
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import (
    CompileStatus,
    Excuse,
    Finding,
    worst,
)
from hipship.findings.code_evidence import Proof, Witness
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.toolchain.probes import Probe
    from hipship.toolchain.running import Outcome

_Outcomes = Mapping["Probe", Sequence["Outcome"]]


@dataclass(frozen=True)
class _Trial:
    before: "Probe"
    after: "Probe"  # the same, but with the replacement of a removed header
    control: "Probe | None" = None
    decisive: bool = False

    @property
    def code(self) -> str:
        if self.before == self.after:
            return self.before.text
        return f"// In the new release, with <{self.after.headers[0]}>\n{self.before.text}"


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    failing = {
        result.header for result in header_results(old, new) if result.status is not CompileStatus.PASS
    }
    trials: dict[str, list[_Trial]] = {}
    judged: dict[str, Finding] = {}
    for finding in findings.values():
        found = _trials(old, new, finding)
        if found and found[0].after.headers[0] in failing:  # anything would fail after it
            judged[finding.id] = _unconfirmed(finding, f"{found[0].after.headers[0]} does not compile alone")
        elif found:
            trials[finding.id] = found
        elif origin_of(old, new, finding):
            judged[finding.id] = _unconfirmed(finding, "no example of its use could be written")
    yield from judged.values()
    if not trials:
        return
    compiler, every = new.compiler, [trial for some in trials.values() for trial in some]
    probes = list(dict.fromkeys(trial.before for trial in every))
    before = compiler.check(old_tree(old, new), probes, "Compiling witnesses against the old release")
    valid = [trial for trial in every if any(outcome.passed for outcome in before[trial.before])]
    probes = list(dict.fromkeys(probe for trial in valid for probe in (trial.after, trial.control) if probe))
    after = compiler.check(new_tree(old, new), probes, "Compiling witnesses against the new release")
    judged |= {one: _judged(findings[one], some, before, after) for one, some in trials.items()}
    yield from (judged[one] for one in trials)
    yield from _summaries({**findings, **judged})


def _trials(old: AuditSide, new: AuditSide, finding: Finding) -> list[_Trial]:
    from hipship.cxx.compare.witnesses import witnesses_for
    from hipship.toolchain.probes import Probe

    if HEADER_REMOVED.matches(finding) and finding.subject in old.headers:
        return [_Trial(Probe((finding.subject,)), Probe((finding.subject,)))]
    if (origin := origin_of(old, new, finding)) is None:
        return []
    header, difference = origin
    # That the old header is gone says nothing of what became of a declaration in its replacement.
    replacement = compared_headers(old, new).get(header) if header in removed_headers(old, new) else None
    now = (replacement or header,)
    return [
        _Trial(
            Probe((header,), witness.code),
            Probe(now, witness.code),
            Probe(now, witness.control) if witness.control else None,
            witness.decisive,
        )
        for witness in witnesses_for(difference, old.index.names(header))
    ]


def _unconfirmed(finding: Finding, why: str) -> Finding:
    return finding.adding(Proof("unconfirmed", note=why))


def _judged(finding: Finding, trials: Sequence[_Trial], before: _Outcomes, after: _Outcomes) -> Finding:
    valid = [trial for trial in trials if any(outcome.passed for outcome in before[trial.before])]
    if not valid:
        error = before[trials[0].before][0].error
        return _unconfirmed(finding, f"the example does not compile against the old release either ({error})")
    for trial in valid:
        if trial.decisive and all(outcome.passed for outcome in after[trial.after]):
            refuted = finding.adding(Proof("refuted", Witness(trial.code, None)))
            return replace(refuted, excuse=Excuse("refuted", "the compiler still resolves the name"))
    why = "the example still compiles, which does not show that it means the same"
    for trial in valid:
        for setup, (old, new) in enumerate(zip(before[trial.before], after[trial.after], strict=True)):
            if new.passed or not old.passed:
                continue
            if new.settled and (trial.control is None or after[trial.control][setup].passed):
                return finding.adding(Proof("confirmed", Witness(trial.code, new.error)))
            why = f"the example fails for another reason ({new.error})"
    return _unconfirmed(finding, why)


def _summaries(findings: Mapping[str, Finding]) -> Iterator[Finding]:
    """A finding that only sums others up falls with them."""
    summaries = {
        each.id: each for kind in KINDS if kind.is_summary for each in kind.select(findings.values())
    }
    members = defaultdict(list)
    for finding in findings.values():
        if finding.caused_by in summaries:
            members[finding.caused_by].append(finding)
    for cause, found in members.items():
        summary = summaries[cause]
        standing = [one for one in found if not one.excuse]
        if not standing:
            excuse = Excuse("refuted", "the compiler still resolves each of the names")
            yield replace(summary.adding(Proof("refuted")), excuse=excuse)
            continue
        summary = replace(summary, severity=worst(standing))
        if any((proof := one.evidence(Proof)) and proof.outcome == "confirmed" for one in found):
            yield summary.adding(Proof("confirmed"))
        else:
            yield _unconfirmed(summary, "none of the changes that it sums up was confirmed")


STAGE = Stage("witnesses", Depth.COMPILE, run, needs=(HEADER_REMOVED, *KINDS))
