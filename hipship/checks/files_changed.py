"""Headers and other files whose content changed."""

from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages import Entry
from hipship.packages.inventory import differs


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    for spelling, before in old.headers.items():
        after = new.files.get(new.find_header(spelling) or "")
        if after and differs(before, after):
            yield _changed("header-changed", spelling, before, after)
    for before, after in comparison.other_files.kept:
        # A link changes with the version in its target's name, and the target speaks for itself.
        if (before.link is None or after.link is None) and differs(before, after):
            yield _changed("file-changed", new.layout.portable(after.path), before, after)


def _changed(kind: str, subject: str, before: Entry, after: Entry) -> Finding:
    if before.type is not after.type:
        message = f"Was a {before.type}, and is now a {after.type}."
    elif before.size == after.size:
        message = "Content changed, at the same size."
    else:
        message = f"Content changed, from {before.size:,} to {after.size:,} bytes."
    return Finding(
        kind, Severity.INFO, subject, message, details={"old_size": before.size, "new_size": after.size}
    )


CHECK = Check("files-changed", Depth.STATIC, "Files whose content changed", run)
