"""Has the compiler confirm or refute each removal and change, with a few lines that use the old form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import CompileStatus, Excuse, Finding
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.toolchain.probes import Probe
    from hipship.toolchain.running import Outcome

_Outcomes = Mapping["Probe", Sequence["Outcome"]]
_SUMMARIES = ("namespace-changed", "members-changed")  # these say no more than their consequences do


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


def run(comparison: Comparison) -> Iterator[Finding]:
    failing = {
        result.header for result in comparison.header_status if result.status is not CompileStatus.PASS
    }
    trials: dict[str, list[_Trial]] = {}
    for finding in list(comparison.findings.values()):
        found = _trials(comparison, finding)
        if found and found[0].after.headers[0] in failing:  # anything would fail after it
            yield _unconfirmed(finding, f"{found[0].after.headers[0]} does not compile alone")
        elif found:
            trials[finding.id] = found
        elif finding.id in comparison.declarations:
            yield _unconfirmed(finding, "no example of its use could be written")
    if not trials:
        return
    compiler, every = comparison.compiler, [trial for some in trials.values() for trial in some]
    probes = list(dict.fromkeys(trial.before for trial in every))
    before = compiler.check(comparison.old_tree, probes, "Compiling witnesses against the old release")
    valid = [trial for trial in every if any(outcome.passed for outcome in before[trial.before])]
    probes = list(dict.fromkeys(probe for trial in valid for probe in (trial.after, trial.control) if probe))
    after = compiler.check(comparison.new_tree, probes, "Compiling witnesses against the new release")
    judged = [_judged(comparison.findings[one], some, before, after) for one, some in trials.items()]
    yield from judged
    yield from _summaries({**comparison.findings, **{finding.id: finding for finding in judged}})


def _trials(comparison: Comparison, finding: Finding) -> list[_Trial]:
    from hipship.cxx.compare.witnesses import witnesses_for
    from hipship.toolchain.probes import Probe

    if finding.kind == "header-removed" and finding.subject in comparison.old.headers:
        return [_Trial(Probe((finding.subject,)), Probe((finding.subject,)))]
    if finding.id not in comparison.declarations:
        return []
    header, difference = comparison.declarations[finding.id]
    # That the old header is gone says nothing of what became of a declaration in its replacement.
    replacement = comparison.compared_headers.get(header) if header in comparison.removed_headers else None
    now = (replacement or header,)
    return [
        _Trial(
            Probe((header,), witness.code),
            Probe(now, witness.code),
            Probe(now, witness.control) if witness.control else None,
            witness.decisive,
        )
        for witness in witnesses_for(difference, comparison.old_index.names(header))
    ]


def _with_proof(finding: Finding, proof: str, **details: object) -> Finding:
    return replace(finding, details={**finding.details, "proof": proof, **details})


def _unconfirmed(finding: Finding, why: str) -> Finding:
    return _with_proof(finding, "unconfirmed", proof_note=why)


def _judged(finding: Finding, trials: Sequence[_Trial], before: _Outcomes, after: _Outcomes) -> Finding:
    valid = [trial for trial in trials if any(outcome.passed for outcome in before[trial.before])]
    if not valid:
        error = before[trials[0].before][0].error
        return _unconfirmed(finding, f"the example does not compile against the old release either ({error})")
    for trial in valid:
        if trial.decisive and all(outcome.passed for outcome in after[trial.after]):
            refuted = _with_proof(finding, "refuted", witness={"code": trial.code, "error": None})
            return replace(refuted, excuse=Excuse("refuted", "the compiler still resolves the name"))
    why = "the example still compiles, which does not show that it means the same"
    for trial in valid:
        for setup, (old, new) in enumerate(zip(before[trial.before], after[trial.after], strict=True)):
            if new.passed or not old.passed:
                continue
            if new.settled and (trial.control is None or after[trial.control][setup].passed):
                return _with_proof(finding, "confirmed", witness={"code": trial.code, "error": new.error})
            why = f"the example fails for another reason ({new.error})"
    return _unconfirmed(finding, why)


def _summaries(findings: Mapping[str, Finding]) -> Iterator[Finding]:
    """A finding that only sums others up falls with them."""
    proofs = defaultdict(set)
    for finding in findings.values():
        summary = findings.get(finding.caused_by or "")
        if summary and summary.kind in _SUMMARIES:
            proofs[summary.id].add(finding.details.get("proof"))
    for cause, found in proofs.items():
        summary = findings[cause]
        standing = [one for one in findings.values() if one.caused_by == cause and not one.excuse]
        if not standing:
            excuse = Excuse("refuted", "the compiler still resolves each of the names")
            yield replace(_with_proof(summary, "refuted"), excuse=excuse)
            continue
        summary = replace(summary, severity=min((one.severity for one in standing), key=lambda s: s.rank))
        if "confirmed" in found:
            yield _with_proof(summary, "confirmed")
        else:
            yield _unconfirmed(summary, "none of the changes that it sums up was confirmed")


CHECK = Check(
    "witnesses", Depth.COMPILE, "A few lines that compile against the old release and not the new", run
)
