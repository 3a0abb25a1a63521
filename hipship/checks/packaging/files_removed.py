"""Files other than headers that were removed, moved or added."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from msgspec import field

from hipship.checks.binaries import symbols
from hipship.checks.changes import (
    other_files,
)
from hipship.checks.check import Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Heading,
    Kind,
    Severity,
)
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


class MovedFile(Evidence, frozen=True):
    """The path at which the file is now."""

    new_path: str = field(name="moved_to")

    def destination(self) -> str:
        return self.new_path


FILE_REMOVED = Kind(
    id="file-removed",
    title="Removed files",
    noun="removed file",
    remedy="Ship it again.",
    changelog=Heading.REMOVED,
    optional_evidence=(MovedFile,),
)
FILE_ADDED = Kind(id="file-added", title="New files", noun="new file")


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if old.headers_only or new.headers_only:
        raise NotApplicable("a git ref has only its headers")
    files = other_files(old, new)
    lost = [
        *(_removed(old.layout.portable(entry.path)) for entry in files.removed),
        *(_moved(old.layout.portable(was.path), new.layout.portable(now.path)) for was, now in files.moved),
        *_left_the_main_root(old, new),
    ]
    sonames = symbols.SONAME_CHANGED.select(symbols.CHECK.findings(old, new).values()) if lost else []
    for finding in lost:
        name = f"{posixpath.basename(finding.subject)}."
        cause = next((soname.id for soname in sonames if name.startswith(f"{soname.subject}.")), None)
        yield replace(finding, caused_by=cause)
    for entry in files.added:
        yield FILE_ADDED.finding(Severity.INFO, new.layout.portable(entry.path), "New file.")


def _left_the_main_root(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    """Headers that answer to their spelling only in an include folder that a consumer need not search."""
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
            yield FILE_REMOVED.finding(
                Severity.BREAK,
                old.layout.portable(before.path),
                f"Removed from the main include folder: only code that searches the folder of {to} finds it.",
                MovedFile(to),
                remedy="Ship it again, or leave a link at the old path.",
            )


def _consequence(path: str) -> str | None:
    return next((consequence for pattern, consequence in _FOUND_BY_NAME if pattern.search(path)), None)


def _removed(path: str) -> Finding:
    if _DOCUMENTATION.search(path):
        return FILE_REMOVED.finding(Severity.INFO, path, "Documentation removed.", remedy="")
    if consequence := _consequence(path):
        return FILE_REMOVED.finding(Severity.BREAK, path, f"Removed: {consequence}.")
    return FILE_REMOVED.finding(
        Severity.WARNING, path, "Removed.", remedy="Ship it again, unless nothing uses it."
    )


def _moved(path: str, to: str) -> Finding:
    if _SEARCHED.match(path) and _SEARCHED.match(to):
        severity, message, remedy = Severity.INFO, f"Moved to {to}, which is searched too.", ""
    else:
        severity = Severity.BREAK if _consequence(path) else Severity.WARNING
        message, remedy = f"Moved to {to}.", "Leave a link at the old path."
    return FILE_REMOVED.finding(severity, path, message, MovedFile(to), remedy=remedy)


CHECK = Check("files-removed", Depth.FILES, run, kinds=(FILE_REMOVED, FILE_ADDED))
