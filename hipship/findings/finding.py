"""One thing that an audit found."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, TypeVar

import msgspec

from hipship.findings.evidence import Evidence

E = TypeVar("E", bound=Evidence)


class Severity(StrEnum):
    BREAK = "break"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Lowest for the worst."""
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def finding_id(kind: str, subject: str, variant: str = "") -> str:
    """The same in every audit that has the finding. `variant` tells apart two of one kind and subject."""
    return hashlib.sha256(f"{kind}\0{subject}\0{variant}".encode()).hexdigest()[:12]


def as_details(evidence: Iterable[Evidence]) -> dict[str, Any]:
    return {key: value for each in evidence for key, value in msgspec.to_builtins(each).items()}


@dataclass(frozen=True)
class Excuse:
    """Why a finding does not count against the release."""

    kind: Literal["waived", "documented", "refuted"]
    reason: str
    author: str | None = None
    expires: str | None = None  # an ISO date


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str  # the id of a Kind
    severity: Severity
    subject: str
    message: str
    remedy: str = ""
    caused_by: str | None = None  # the id of another finding
    # The evidence as the JSON has it, for callers. hipship itself goes through `evidence` and `adding`.
    details: Mapping[str, Any] = field(default_factory=dict)
    id: str = ""
    excuse: Excuse | None = None

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", finding_id(self.kind, self.subject))

    @property
    def fails_gate(self) -> bool:
        return self.severity is Severity.BREAK and self.excuse is None

    def evidence(self, wanted: type[E]) -> E | None:
        """None where it has no evidence of that class."""
        if self.details.keys().isdisjoint(wanted.__struct_encode_fields__):
            return None
        try:
            return msgspec.convert(self.details, wanted)
        except msgspec.ValidationError:  # the keys are those of another class
            return None

    def expect(self, wanted: type[E]) -> E:
        """Evidence that every finding of its kind has."""
        return msgspec.convert(self.details, wanted)

    def adding(self, *evidence: Evidence) -> "Finding":
        """With this evidence too, in place of any of the same class."""
        return replace(self, details={**self.details, **as_details(evidence)})

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "severity": self.severity.value,
            "subject": self.subject,
            "message": self.message,
            "remedy": self.remedy,
            "caused_by": self.caused_by,
            "details": dict(self.details),
            "excuse": vars(self.excuse).copy() if self.excuse else None,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Finding":
        excuse = Excuse(**data["excuse"]) if data.get("excuse") else None
        return cls(**{**data, "severity": Severity(data["severity"]), "excuse": excuse})


def worst(findings: Iterable[Finding]) -> Severity:
    return min((finding.severity for finding in findings), key=lambda severity: severity.rank)
