"""What an evidence stage is."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from hipship.checks.check import Outcome, Output, Step
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Kind

Findings = Mapping[str, Finding]  # by id


@dataclass(frozen=True, eq=False)
class Stage(Step):
    """It is given the findings of the kinds that it needs, and yields those that it has more to say of."""

    run: Callable[[AuditSide, AuditSide, Findings], Iterable[Output]]
    needs: tuple[Kind, ...] = field(kw_only=True)

    def outcome(self, old: AuditSide, new: AuditSide, findings: Findings) -> Outcome:
        kinds = {kind.id for kind in self.needs}
        needed = {id: finding for id, finding in findings.items() if finding.kind in kinds}
        return self._attempt(old, new, lambda: self.run(old, new, needed))
