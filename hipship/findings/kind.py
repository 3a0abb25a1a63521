"""A kind of finding: all that the gate, the changelog, the reports and the schema need to know of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from hipship.findings.code_evidence import CompileError, Proof, Site, Uses
from hipship.findings.deprecation_evidence import EarlierDeprecation
from hipship.findings.evidence import Evidence
from hipship.findings.finding import Finding, Severity, as_details, finding_id
from hipship.findings.header_evidence import Fix, NoFix, Reach, RemovingCommit, Restore
from hipship.findings.variant_evidence import OnlyIn

# What the evidence stages add to findings, in the order of reading.
ADDED_EVIDENCE: tuple[type[Evidence], ...] = (
    OnlyIn,
    Fix,
    NoFix,
    Restore,
    Proof,
    EarlierDeprecation,
    RemovingCommit,
    Reach,
    Uses,
)


class Heading(StrEnum):
    """The sections of a changelog draft, in their order."""

    CHANGED = "Changed"
    DEPRECATED = "Deprecated"
    REMOVED = "Removed"
    KNOWN_ISSUES = "Known issues"


class Subject(Enum):
    """What a finding's subject is."""

    HEADER = auto()  # an include spelling
    DECLARATION = auto()  # a qualified name that the old release declares
    OTHER = auto()


@dataclass(frozen=True, kw_only=True)
class Kind:
    id: str  # part of every finding's id, so it never changes
    title: str  # of its section in a report
    noun: str  # as the verdict counts it: "3 removed headers"
    remedy: str = ""  # unless a finding has a better one
    changelog: Heading | None = (
        Heading.KNOWN_ISSUES
    )  # None: it has no name to list, and only a waiver excuses it
    changelog_label: str = ""  # an entry is then this, the subject and the message
    subject: Subject = Subject.OTHER
    evidence: tuple[type[Evidence], ...] = ()  # what each of its findings has
    optional_evidence: tuple[type[Evidence], ...] = ()
    plural: str | None = None  # of the noun, where an ending does not make it
    renames: bool = False  # its subject is gone, though the changelog lists it as changed
    is_summary: bool = False  # it says no more than its consequences do
    # A fault of what is still shipped. To announce or accept the removal that caused it is not to accept it.
    outlives_excuse: bool = False

    @property
    def subject_is_gone(self) -> bool:
        return self.renames or self.changelog is Heading.REMOVED

    def id_of(self, subject: str, variant: str = "") -> str:
        return finding_id(self.id, subject, variant)

    def finding(
        self,
        severity: Severity,
        subject: str,
        message: str,
        *evidence: Evidence,
        remedy: str | None = None,
        caused_by: str | None = None,
        id: str = "",
    ) -> Finding:
        """Give an `id`, made by `id_of`, where the subject is not the same in every audit or is not unique."""
        given = {type(each) for each in evidence}
        if not {*self.evidence} <= given <= {*self.evidence, *self.optional_evidence}:
            raise TypeError(f"the kind {self.id} does not declare the evidence {evidence} for a finding")
        remedy = self.remedy if remedy is None else remedy
        return Finding(self.id, severity, subject, message, remedy, caused_by, as_details(evidence), id)

    def matches(self, finding: Finding) -> bool:
        return finding.kind == self.id

    def select(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.kind == self.id]

    def evidence_of(self, finding: Finding) -> list[Evidence]:
        """In the order of reading."""
        classes = (*self.evidence, *self.optional_evidence, *ADDED_EVIDENCE) if finding.details else ()
        return [found for wanted in classes if (found := finding.evidence(wanted)) is not None]


class Kinds:
    """Kinds by id, in the order of reading."""

    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._kinds: dict[str, Kind] = {}
        for kind in kinds:
            if self._kinds.setdefault(kind.id, kind) is not kind:
                raise ValueError(f"two kinds have the id {kind.id}")
        self._ranks = {kind: rank for rank, kind in enumerate(self._kinds)}

    def __iter__(self) -> Iterator[Kind]:
        return iter(self._kinds.values())

    def __getitem__(self, id: str) -> Kind:
        """A report from a later version may have a kind that this one lacks, and must still be shown."""
        return self._kinds.get(id) or Kind(
            id=id,
            title=id.replace("-", " ").capitalize(),
            noun="other change",
            optional_evidence=(Site, CompileError),
        )

    def rank(self, id: str) -> tuple[int, str]:
        return self._ranks.get(id, len(self._ranks)), id
