"""Has the compiler confirm or refute that a header no longer provides a name."""

from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.changes import new_tree, old_tree
from hipship.checks.check import NotApplicable
from hipship.checks.headers import compiles
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED, losses
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Excuse, Finding, Severity
from hipship.findings.code_evidence import Proof, Witness
from hipship.options import Depth

_TRIED = 8  # names of one finding


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    if not findings:
        raise NotApplicable("no header lost a name with an include")
    from hipship.toolchain.probes import Probe
    from hipship.toolchain.screening import is_c

    lost = {id: losses(old, new)[id] for id in findings}
    probes = {
        id: Probe((loss.header,), "\n".join(dict.fromkeys(uses[:_TRIED])))
        for id, loss in lost.items()
        if (uses := [one.use for one in loss.names if one.use])
    }
    setups = [setup for setup in new.compiler.setups if not is_c(setup)][:1]
    tried = list(probes.values()) if setups else []
    before, after = (
        side.compiler.check(tree, tried, "Trying the names that headers provided", setups)
        for side, tree in ((old, old_tree(old, new)), (new, new_tree(old, new)))
    )
    broken = compiles.HEADER_BROKEN.select(compiles.CHECK.findings(old, new).values())
    causes = {one.subject: one.id for one in broken if one.severity is Severity.BREAK}
    for id, finding in findings.items():
        # Where the header itself still needs the name, that is one fault and not two.
        finding = replace(finding, caused_by=finding.caused_by or causes.get(finding.subject))
        probe, names = probes.get(id), lost[id].names
        if probe is None or not setups:
            yield finding.adding(Proof("unconfirmed", note="no example of its use could be written"))
        elif gaps := [one.error for one in (*before[probe], *after[probe]) if not one.settled]:
            yield finding.adding(Proof("unconfirmed", note=gaps[0]))
        elif not (control := before[probe][0]).passed:
            note = f"the example does not compile against the old release either ({control.error})"
            yield finding.adding(Proof("unconfirmed", note=note))
        elif not (outcome := after[probe][0]).passed:
            yield finding.adding(Proof("confirmed", Witness(probe.text, outcome.error)))
        elif names[_TRIED:] or not all(one.use for one in names):
            yield finding.adding(
                Proof("unconfirmed", note="some names are still provided, and not all were tried")
            )
        else:
            excuse = Excuse("refuted", "the header still provides the names")
            yield replace(finding.adding(Proof("refuted", Witness(probe.text, None))), excuse=excuse)


STAGE = Stage("lost-names", Depth.COMPILE, run, needs=(INCLUDE_DROPPED,))
