"""What an audit finds: findings, their kinds and evidence, and the report that holds them."""

from hipship.findings.evidence import Evidence, Fact, Place, Role
from hipship.findings.finding import Excuse, Finding, Severity, finding_id, worst
from hipship.findings.kind import Heading, Kind, Kinds, Subject
from hipship.findings.report import (
    SCHEMA,
    CheckResult,
    CheckStatus,
    CompileStatus,
    HeaderResult,
    KernelPair,
    Kernels,
    Report,
    Risk,
    Side,
    Verdict,
)

__all__ = [
    "SCHEMA",
    "CheckResult",
    "CheckStatus",
    "CompileStatus",
    "Evidence",
    "Excuse",
    "Fact",
    "Finding",
    "HeaderResult",
    "Heading",
    "KernelPair",
    "Kernels",
    "Kind",
    "Kinds",
    "Place",
    "Report",
    "Risk",
    "Role",
    "Severity",
    "Side",
    "Subject",
    "Verdict",
    "finding_id",
    "worst",
]
