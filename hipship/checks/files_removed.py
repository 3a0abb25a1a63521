"""Files other than headers that were removed, moved or added."""

import re
from collections.abc import Iterator

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth

# Files that consumers find by name, and what fails without each.
_FOUND_BY_NAME = (
    (re.compile(r"(?:^|/)lib[^/]+\.(?:a|so(?:\.\d+)*)$"), "programs that link it no longer link or load"),
    (re.compile(r"[^/]+(?:-config|Config)\.cmake$"), "find_package() no longer finds the package"),
    (re.compile(r"/pkgconfig/[^/]+\.pc$"), "pkg-config no longer finds the package"),
)
_DOCUMENTATION = re.compile(r"(?:^|/)share/(?:doc|man|info|licenses|lintian)/")
# find_package() and pkg-config search below both lib and share.
_SEARCHED = re.compile(r"^(?:lib|share)/(?:(?:[^/]+/)?cmake|pkgconfig)/")


def run(comparison: Comparison) -> Iterator[Finding]:
    if comparison.old.headers_only or comparison.new.headers_only:
        raise NotApplicable("a git ref has only its headers")
    old, new, files = comparison.old.layout, comparison.new.layout, comparison.other_files
    for entry in files.removed:
        yield _removed(old.portable(entry.path))
    for before, after in files.moved:
        yield _moved(old.portable(before.path), new.portable(after.path))
    yield from _left_the_main_root(comparison)
    for entry in files.added:
        yield Finding("file-added", Severity.INFO, new.portable(entry.path), "New file.")


def _left_the_main_root(comparison: Comparison) -> Iterator[Finding]:
    """Headers that answer to their spelling only in an include folder that a consumer need not search."""
    old, new = comparison.old, comparison.new
    if len(new.layout.include_roots) < 2 or not old.layout.include_roots:
        return
    main = new.layout.include_roots[0]
    if old.layout.relative(old.layout.include_roots[0]) != new.layout.relative(main):
        return
    for spelling, before in old.includables.items():
        after = new.includables.get(spelling)
        if not after or old.layout.spelling(before.path) != (0, spelling):
            continue
        if f"{main}/{spelling}" not in new.files and not new.resolve(f"{main}/{spelling}"):
            to = new.layout.portable(after.path)
            yield Finding(
                "file-removed",
                Severity.BREAK,
                old.layout.portable(before.path),
                f"Removed from the main include folder: only code that searches the folder of {to} finds it.",
                "Ship it again, or leave a link at the old path.",
                details={"moved_to": to},
            )


def _consequence(path: str) -> str | None:
    return next((consequence for pattern, consequence in _FOUND_BY_NAME if pattern.search(path)), None)


def _removed(path: str) -> Finding:
    if _DOCUMENTATION.search(path):
        return Finding("file-removed", Severity.INFO, path, "Documentation removed.")
    if consequence := _consequence(path):
        return Finding("file-removed", Severity.BREAK, path, f"Removed: {consequence}.", "Ship it again.")
    return Finding(
        "file-removed", Severity.WARNING, path, "Removed.", "Ship it again, unless nothing uses it."
    )


def _moved(path: str, to: str) -> Finding:
    details = {"moved_to": to}
    if _SEARCHED.match(path) and _SEARCHED.match(to):
        return Finding(
            "file-removed", Severity.INFO, path, f"Moved to {to}, which is searched too.", details=details
        )
    severity = Severity.BREAK if _consequence(path) else Severity.WARNING
    return Finding(
        "file-removed", severity, path, f"Moved to {to}.", "Leave a link at the old path.", details=details
    )


CHECK = Check("files-removed", Depth.FILES, "Other files that were removed, moved or added", run)
