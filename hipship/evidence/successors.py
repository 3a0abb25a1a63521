"""What took the place of each removed header."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.changes import replacements
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Finding
from hipship.findings.header_evidence import Successor, Successors
from hipship.options import Depth

_VERBS = {"moved": "Moved to", "renamed": "Renamed to", "merged": "Merged into", "split": "Split into"}


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    from hipship.cxx.compare.successors import fate

    uses = Counter(found[0].header for found in replacements(old, new).values() if found)
    shared = {header for header, number in uses.items() if number > 1}
    for header, found in replacements(old, new).items():
        names = [replacement.header for replacement in found]
        what = fate(header, names, old.index, shared)
        if not found:
            message = "Removed, and nothing took its place."
            remedy = "Restore it, or say in the changelog that it is gone."
        elif found[0].drop_in:
            message = f"{_VERBS[what]} {_listed(header, names)}, with the same interface."
            remedy = "Ship a header at the old path that includes the new one and aliases any old names."
        else:
            differs = "none of which is enough by itself" if names[1:] else "whose interface differs"
            message = f"{_VERBS[what]} {_listed(header, names)}, {differs}."
            remedy = "Restore it, or tell users how to move. A forwarding header would not mean the same."
        successors = [
            Successor(r.header, r.drop_in, r.evidence, list(r.differences), r.renames) for r in found
        ]
        finding = findings[HEADER_REMOVED.id_of(header)].adding(Successors(what, successors))
        yield replace(finding, message=message, remedy=remedy)


def _listed(removed: str, headers: list[str]) -> str:
    if len(headers) > 1:
        return f"{len(headers)} headers"
    folder, _, name = headers[0].rpartition("/")
    return name if folder == removed.rpartition("/")[0] else headers[0]


STAGE = Stage("successors", Depth.STATIC, run, needs=(HEADER_REMOVED,))
