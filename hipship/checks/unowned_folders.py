"""Folders that RPMs fill and do not own, which stay behind after uninstall."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.checks.inherited import place, weighed
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.layout import is_byproduct
from hipship.packages.ownership import is_common_folder
from hipship.text import count


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    if not _is_rpm(new):
        raise NotApplicable("only RPMs leave folders behind")
    known = {place(old, folder) for folder in _unowned(old)} if _is_rpm(old) else set()
    unowned = _unowned(new)
    fresh = {folder for folder in unowned if place(new, folder) not in known}
    # Apart, so that an old fault hides no new one below it.
    for folders, existed in ((fresh, False), (unowned - fresh, True)):
        for top, number in sorted(Counter(_topmost(folder, folders) for folder in folders).items()):
            below = f" and {count(number - 1, 'folder')} below it" if number > 1 else ""
            finding = Finding(
                "folder-unowned",
                Severity.WARNING,
                new.layout.portable(top),
                f"Uninstalling leaves this folder{below} behind, since no package given owns it.",
                "List it with %dir, or require the package that owns it.",
                details={"folders": number},
            )
            yield weighed(comparison, finding, existed)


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


CHECK = Check("unowned-folders", Depth.FILES, "Folders that stay after uninstall", run, needs_old=False)
