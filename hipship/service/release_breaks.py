"""All that a manager signs in releasing a build: each break against what users have, with its excuse."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from hipship.findings import Finding, Severity
from hipship.findings.causes import causes
from hipship.service.audits.gates import list_companions
from hipship.service.audits.reports import find_catalogue
from hipship.service.baselines import Place
from hipship.service.standing import Standings
from hipship.store.tables import Audit, Build


@dataclass(frozen=True)
class Grounds:
    """Why a break does not hold the build back."""

    kind: str  # waived, documented, refuted, pinned or afresh
    by: str | None
    words: str
    expires: str | None = None


@dataclass(frozen=True)
class Comparison:
    audit: Audit
    shipped: bool  # Whether users have its old side.
    findings: Sequence[Finding]
    breaks: list[tuple[Finding, Grounds | None]]

    @property
    def causes(self) -> int:
        """How many breaks an audit's page counts: a consequence counts with its cause."""
        return len(causes([finding for finding, _ in self.breaks], self.findings))

    def by_grounds(self) -> dict[Grounds | None, list[Finding]]:
        grouped: dict[Grounds | None, list[Finding]] = {}
        for finding, grounds in self.breaks:
            grouped.setdefault(grounds, []).append(finding)
        return grouped


def list_comparisons(session: Session, build: Build) -> list[Comparison]:
    """Those with the releases that users have, then the gate if its baseline is none of them."""
    gate = build.gate
    if gate is None:
        return []
    standings = Standings(session)
    audits = list_companions(session, gate)
    # What users had is history once the build is released, and the audits are its record.
    shipped = list(audits) if build.released_at else standings.baselines(build).shipped(Place.of(build))
    audits[gate.old_id] = gate
    comparisons = []
    for old_id in dict.fromkeys([*shipped, gate.old_id]):
        if (audit := audits.get(old_id)) and (catalogue := find_catalogue(session, audit)):
            accepted = audit is not gate and audit.old and standings.acceptance(build, gate, audit.old)
            otherwise = Grounds(accepted.kind, accepted.by, accepted.reason) if accepted else None
            breaks = [
                (finding, _grounds(build, finding) or otherwise)
                for finding in catalogue.report.findings
                if finding.severity is Severity.BREAK
            ]
            comparisons.append(
                Comparison(
                    audit, bool(audit.old and audit.old.released_at), catalogue.report.findings, breaks
                )
            )
    return comparisons


def _grounds(build: Build, finding: Finding) -> Grounds | None:
    if (excuse := finding.excuse) is None:
        return None
    by = build.changelog_given_by if excuse.kind == "documented" else excuse.author
    return Grounds(excuse.kind, by, excuse.reason, excuse.expires)


def fingerprint(comparisons: list[Comparison]) -> str:
    """Changes with anything in the list, so that a manager releases only what was shown."""
    shown = [(each.audit.id, [(finding.id, why) for finding, why in each.breaks]) for each in comparisons]
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:32]
