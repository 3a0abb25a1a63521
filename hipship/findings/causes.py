"""Which findings follow from which."""

from collections.abc import Iterator, Mapping, Sequence

from hipship.findings.evidence import Evidence, Fact
from hipship.findings.finding import Finding


class RepeatedEdit(Evidence, frozen=True):
    """What a changelog may call the edit, one of its places, and whether it may be told as an addition."""

    edit_names: list[str]
    example: str
    adds: bool = False

    def explain(self) -> Iterator[Fact]:
        yield Fact("Such as", self.example)


class EditPlace(Evidence, frozen=True):
    """It is one place of a repeated edit. What excuses `also_caused_by`, the finding on its class, excuses it too."""

    also_caused_by: str | None


def direct_causes(finding: Finding) -> list[str]:
    """By id: its cause, and where that is a repeated edit, the finding on its class."""
    place = finding.evidence(EditPlace)
    return [id for id in (finding.caused_by, place and place.also_caused_by) if id]


def cause_ids(findings: Sequence[Finding]) -> set[str]:
    return {id for finding in findings for id in direct_causes(finding)}


def lineage(finding: Finding, by_id: Mapping[str, Finding]) -> Iterator[Finding]:
    """The finding, then its cause, then the cause of that."""
    seen = set()
    link: Finding | None = finding
    while link and link.id not in seen:
        yield link
        seen.add(link.id)
        link = by_id.get(link.caused_by or "")


def causes(counted: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Those of `counted` that follow from no other of them, with a name's overloads as one."""
    by_id, ids = {finding.id: finding for finding in findings}, {finding.id for finding in counted}
    roots = ([link for link in lineage(finding, by_id) if link.id in ids][-1] for finding in counted)
    return list({(root.kind, root.subject): root for root in roots}.values())
