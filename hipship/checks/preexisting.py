"""Only what is new fails a release: how a fault of one release stands against the one before."""

import re
from dataclasses import replace

from hipship.findings import Finding, Severity
from hipship.packages import Inventory

_VERSION = re.compile(r"(?<=\.so)(?:\.\d+)+|\d+(?:\.\d+)+")


def without_versions(name: str) -> str:
    return _VERSION.sub("*", name)


def stable_path(inventory: Inventory, path: str) -> str:
    """A name for the path that stays the same when the prefix or a version changes."""
    return re.sub(r"^share/(?=cmake/|pkgconfig/)", "lib/", without_versions(inventory.layout.portable(path)))


def downgrade_preexisting(old: Inventory, finding: Finding, existed: bool) -> Finding:
    """Information if the old release had the fault too, and a warning if it cannot show that it did not."""
    if existed:
        return replace(
            finding, severity=Severity.INFO, message=f"{finding.message} The old release had this too."
        )
    # A git ref or a plain list of names cannot show that the fault is new.
    can_tell = not old.headers_only and any(entry.size is not None for entry in old.files.values())
    return finding if can_tell else replace(finding, severity=Severity.WARNING)
