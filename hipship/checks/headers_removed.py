"""Headers that code can no longer include."""

import posixpath
from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages import Entry


def run(comparison: Comparison) -> Iterator[Finding]:
    for spelling, entry in comparison.removed_headers.items():
        if entry.link is not None:
            yield _removed_link(comparison, spelling, entry)
            continue
        yield Finding(
            "header-removed",
            _severity(comparison, spelling),
            spelling,
            "Removed: code that includes it no longer compiles.",
            remedy="Restore it, or ship a header here that forwards to its replacement.",
            details={"fate": "unknown", "replacements": []},
        )
    for spelling in comparison.added_headers:
        yield Finding("header-added", Severity.INFO, spelling, "New header.")


def _severity(comparison: Comparison, spelling: str) -> Severity:
    return Severity.WARNING if comparison.is_internal(spelling) else Severity.BREAK


def _removed_link(comparison: Comparison, spelling: str, entry: Entry) -> Finding:
    """A link to a folder is one finding, however many headers were reached through it."""
    old = comparison.old
    path = old.resolve(entry.path)
    what = "folder" if path in old.folders else "header"
    stated = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), entry.link or ""))
    _, target = old.layout.spelling(path or stated) or (0, entry.link or "")
    if comparison.new.find_header(target):
        evidence = f"the removed link led to this {what}"
        details = {
            "fate": "moved",
            "replacements": [{"header": target, "drop_in": True, "evidence": evidence}],
        }
        message, remedy = (
            f"Removed: it was a link to the {what} {target}.",
            f"Restore the link, or use {target}.",
        )
    else:
        details = {"fate": "gone", "replacements": []}
        message, remedy = (
            f"Removed: it was a link to {target}, which is not shipped.",
            f"Restore {target} and the link.",
        )
    return Finding(
        "header-removed",
        _severity(comparison, spelling),
        spelling,
        message,
        remedy,
        details={**details, "link": target},
    )


CHECK = Check("headers-removed", Depth.FILES, "Headers that were removed or added", run)
