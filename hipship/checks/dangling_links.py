"""Symbolic links that lead nowhere."""

from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.checks.inherited import place, weighed
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.packages import Entry, Inventory
from hipship.packages.layout import is_byproduct
from hipship.packages.ownership import dead_end, may_come_from_elsewhere


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    known = {place(old, link.path) for link, _ in _dangling(old)}
    for link, end in _dangling(new):
        name = new.layout.portable(link.path)
        spelling = new.layout.header_spelling(link.path)
        if finding_id("file-removed", name) in comparison.findings or (
            spelling and spelling[1] in comparison.removed_headers
        ):
            continue  # already reported, as the loss of what was there
        cause = finding_id("file-removed", new.layout.portable(end))
        finding = Finding(
            "link-dangling",
            Severity.WARNING if name.startswith(("share/doc/", "share/man/")) else Severity.BREAK,
            name,
            f"A link to {link.link}, which leads to nothing that is shipped.",
            "Ship what it leads to, or remove the link.",
            caused_by=cause if cause in comparison.findings else None,
            details={"link": link.link},
        )
        yield weighed(comparison, finding, place(new, link.path) in known)


def _dangling(inventory: Inventory) -> Iterator[tuple[Entry, str]]:
    for path, entry in inventory.files.items():
        end = dead_end(inventory, path) if entry.link is not None and not is_byproduct(path) else None
        if end and not may_come_from_elsewhere(inventory, end, path):
            yield entry, end


CHECK = Check("dangling-links", Depth.FILES, "Symbolic links that lead nowhere", run, needs_old=False)
