"""What took the place of each removed header."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, finding_id
from hipship.options import Depth

_TOLD = {"moved": "Moved to", "renamed": "Renamed to", "merged": "Merged into", "split": "Split into"}


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.cxx.compare.successors import fate

    found = comparison.replacements
    uses = Counter(replacements[0].header for replacements in found.values() if replacements)
    shared = {header for header, number in uses.items() if number > 1}
    for header, replacements in found.items():
        finding = comparison.findings[finding_id("header-removed", header)]
        names = [replacement.header for replacement in replacements]
        what = fate(header, names, comparison.old_index, shared)
        if not replacements:
            message = "Removed, and nothing took its place."
            remedy = "Restore it, or say in the changelog that it is gone."
        elif replacements[0].drop_in:
            message = f"{_TOLD[what]} {_listed(header, names)}, with the same interface."
            remedy = "Ship a header at the old path that includes the new one and aliases any old names."
        else:
            differs = "none of which is enough by itself" if names[1:] else "whose interface differs"
            message = f"{_TOLD[what]} {_listed(header, names)}, {differs}."
            remedy = "Restore it, or tell users how to move. A forwarding header would not mean the same."
        details = [
            {
                "header": r.header,
                "drop_in": r.drop_in,
                "evidence": r.evidence,
                "differences": list(r.differences),
                "renames": r.renames,
            }
            for r in replacements
        ]
        yield replace(
            finding,
            message=message,
            remedy=remedy,
            details={**finding.details, "fate": what, "replacements": details},
        )


def _listed(removed: str, headers: list[str]) -> str:
    if len(headers) > 1:
        return f"{len(headers)} headers"
    folder, _, name = headers[0].rpartition("/")
    return name if folder == removed.rpartition("/")[0] else headers[0]


CHECK = Check("successors", Depth.STATIC, "What replaced each removed header", run)
