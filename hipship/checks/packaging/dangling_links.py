"""Symbolic links whose target is not shipped."""

from collections.abc import Iterator

from hipship.checks.changes import (
    removed_headers,
)
from hipship.checks.check import Check
from hipship.checks.packaging import files_removed
from hipship.checks.preexisting import downgrade_preexisting, stable_path
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Entry, Inventory
from hipship.packages.layout import is_byproduct
from hipship.packages.ownership import may_come_from_elsewhere, missing_target


class LinkTarget(Evidence, frozen=True):
    """What the link says."""

    link: str


LINK_DANGLING = Kind(
    id="link-dangling",
    title="Dangling links",
    noun="dangling link",
    remedy="Ship its target, or remove the link.",
    evidence=(LinkTarget,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    removals = files_removed.CHECK.findings(old, new)
    known = {stable_path(old, link.path) for link, _ in _dangling(old)}
    for link, end in _dangling(new):
        name = new.layout.portable(link.path)
        spelling = new.layout.header_spelling(link.path)
        if files_removed.FILE_REMOVED.id_of(name) in removals or (
            spelling and spelling[1] in removed_headers(old, new)
        ):
            continue  # already reported, as the loss of what was there
        cause = files_removed.FILE_REMOVED.id_of(new.layout.portable(end))
        finding = LINK_DANGLING.finding(
            Severity.WARNING if name.startswith(("share/doc/", "share/man/")) else Severity.BREAK,
            name,
            f"A link to {link.link}, which is not shipped.",
            LinkTarget(link.link or ""),
            caused_by=cause if cause in removals else None,
        )
        yield downgrade_preexisting(old, finding, stable_path(new, link.path) in known)


def _dangling(inventory: Inventory) -> Iterator[tuple[Entry, str]]:
    for path, entry in inventory.files.items():
        end = missing_target(inventory, path) if entry.link is not None and not is_byproduct(path) else None
        if end and not may_come_from_elsewhere(inventory, end, path):
            yield entry, end


CHECK = Check("dangling-links", Depth.FILES, run, kinds=(LINK_DANGLING,), needs_old=False)
