"""Which findings follow from which."""

from collections.abc import Iterator, Mapping, Sequence

from hipship.findings.finding import Finding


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
