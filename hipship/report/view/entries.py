"""One finding as a reader sees it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

from hipship.findings import Fact, Finding, Kind, Place, Role, Subject
from hipship.findings.code_evidence import Site, Use, Uses
from hipship.findings.header_evidence import Successors
from hipship.report.kinds import KINDS

# Worst first. An excused finding stands under its excuse, whatever its severity.
STANDINGS = ("break", "warning", "waived", "documented", "refuted", "info")


@dataclass(frozen=True)
class Entry:
    """`message` and `remedy` are what to print with it. Either is empty where it is said once for several."""

    finding: Finding
    message: str
    remedy: str

    @property
    def id(self) -> str:
        return self.finding.id

    @property
    def subject(self) -> str:
        return self.finding.subject

    @property
    def kind(self) -> Kind:
        return KINDS[self.finding.kind]

    @property
    def standing(self) -> str:
        excuse = self.finding.excuse
        return excuse.kind if excuse else self.finding.severity.value

    @cached_property
    def header(self) -> str | None:
        """The one that it lies in."""
        site = self.finding.evidence(Site)
        return site.header if site else None

    @cached_property
    def uses(self) -> list[Use]:
        found = self.finding.evidence(Uses)
        return found.uses if found else []

    @property
    def has_replacement(self) -> bool:
        successors = self.finding.evidence(Successors)
        return bool(successors and successors.replacements)

    @property
    def place(self) -> Place | None:
        places = (evidence.place() for evidence in self.kind.evidence_of(self.finding))
        own = Place(self.subject) if self.kind.subject is Subject.HEADER else None
        return next(filter(None, places), own)

    @property
    def excuse(self) -> Fact | None:
        if not (excuse := self.finding.excuse):
            return None
        terms = [f"by {excuse.author}"] if excuse.author else []
        terms += [f"until {excuse.expires}"] if excuse.expires else []
        note = f"{excuse.reason} ({', '.join(terms)})" if terms else excuse.reason
        return Fact(excuse.kind.capitalize(), note=note, brief=True)

    @property
    def facts(self) -> list[Fact]:
        """Its excuse, then its evidence."""
        facts = [self.excuse] if self.excuse else []
        for evidence in self.kind.evidence_of(self.finding):
            for fact in evidence.explain():
                if fact.role is not Role.WITNESS:
                    facts.append(fact)
                # For a header, a witness only repeats that it is gone. Under a cause, it is no news.
                elif self.kind.subject is not Subject.HEADER:
                    facts.append(fact._replace(brief=self.finding.caused_by is None))
        return facts


def entry_of(finding: Finding) -> Entry:
    """What is excused leaves nothing to do."""
    return Entry(finding, finding.message, "" if finding.excuse else finding.remedy)


def by_kind(entries: Iterable[Entry]) -> dict[Kind, list[Entry]]:
    alike: dict[str, list[Entry]] = {}
    for entry in entries:
        alike.setdefault(entry.finding.kind, []).append(entry)
    return {KINDS[kind]: members for kind, members in alike.items()}


def abridge(facts: list[Fact], repeats: int = 3, length: int = 2000) -> tuple[list[Fact], bool]:
    """The first few of each run of one label, none of them very long, and whether anything was left out."""

    def short(text: str) -> str:
        return text if len(text) <= length else f"{text[:length]}…"

    kept = [
        fact._replace(code=short(fact.code), note=short(fact.note))
        for _, run in groupby(facts, key=lambda fact: fact.label)
        for fact in islice(run, repeats)
    ]
    return kept, kept != facts
