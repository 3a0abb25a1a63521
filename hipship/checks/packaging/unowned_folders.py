"""Folders that RPMs fill and do not own, which stay behind after uninstall."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from hipship.checks.check import Check, NotApplicable
from hipship.checks.preexisting import downgrade_preexisting, stable_path
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.layout import is_byproduct
from hipship.packages.ownership import is_common_folder
from hipship.text import count


class FolderCount(Evidence, frozen=True):
    """How many folders stay behind, this one among them."""

    folders: int


FOLDER_UNOWNED = Kind(
    id="folder-unowned",
    title="Folders that no package owns",
    noun="unowned folder",
    remedy="List it with %dir, or require the package that owns it.",
    evidence=(FolderCount,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if not _is_rpm(new):
        raise NotApplicable("only RPMs leave folders behind")
    known = {stable_path(old, folder) for folder in _unowned(old)} if _is_rpm(old) else set()
    unowned = _unowned(new)
    fresh = {folder for folder in unowned if stable_path(new, folder) not in known}
    # Apart, so that an old fault hides no new one below it.
    for folders, existed in ((fresh, False), (unowned - fresh, True)):
        for top, number in sorted(Counter(_topmost(folder, folders) for folder in folders).items()):
            below = f" and {count(number - 1, 'folder')} below it" if number > 1 else ""
            finding = FOLDER_UNOWNED.finding(
                Severity.WARNING,
                new.layout.portable(top),
                f"Uninstalling leaves this folder{below} behind, since no package given owns it.",
                FolderCount(number),
            )
            yield downgrade_preexisting(old, finding, existed)


def _is_rpm(inventory: Inventory) -> bool:
    return all(package.format == "rpm" for package in inventory.packages)


def _unowned(inventory: Inventory) -> set[str]:
    return {
        folder
        for folder in inventory.folders - inventory.entries.keys()
        if not is_common_folder(inventory, folder) and not is_byproduct(f"{folder}/")
    }


def _topmost(folder: str, folders: set[str]) -> str:
    while (parent := posixpath.dirname(folder)) in folders:
        folder = parent
    return folder


CHECK = Check(
    "unowned-folders", Depth.FILES, run, kinds=(FOLDER_UNOWNED,), needs_old=False, reads_packaging=True
)
