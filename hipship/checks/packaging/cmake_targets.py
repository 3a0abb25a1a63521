"""Exported CMake targets that were removed, or that name files which are not shipped."""

from collections.abc import Iterator

from hipship.checks.check import Check, NotApplicable
from hipship.checks.packaging import files_removed
from hipship.checks.preexisting import downgrade_preexisting, stable_path
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Heading,
    Kind,
    Place,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.cmake_files import Exports, read_exports
from hipship.packages.ownership import may_come_from_elsewhere, missing_target


class ExportFile(Evidence, frozen=True):
    """The CMake file that exported the target."""

    file: str

    def place(self) -> Place:
        return Place(self.file, is_header=False)


class NamedFile(Evidence, frozen=True):
    """The missing file, and the property of the target that names it."""

    path: str
    property: str


CMAKE_TARGET_REMOVED = Kind(
    id="cmake-target-removed",
    title="Removed CMake targets",
    noun="removed CMake target",
    remedy="Export it again, or leave an ALIAS of its successor.",
    changelog=Heading.REMOVED,
    evidence=(ExportFile,),
)
CMAKE_FILE_MISSING = Kind(
    id="cmake-file-missing",
    title="CMake targets that name missing files",
    noun="broken CMake target",
    remedy="Ship it, or stop exporting the target.",
    evidence=(NamedFile,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if old.headers_only or new.headers_only:
        raise NotApplicable("a git ref has only its headers")
    before, after = read_exports(old), read_exports(new)
    if not before.targets and not after.targets:
        raise NotApplicable("no CMake target is exported")
    for target, file in before.targets.items():
        if target not in after.targets:
            is_mild = after.computes_names or new.is_internal("", target)
            yield CMAKE_TARGET_REMOVED.finding(
                Severity.WARNING if is_mild else Severity.BREAK,
                target,
                "No longer defined by name; it may be one of those whose names are computed."
                if after.computes_names
                else "No longer exported: projects that link it no longer configure.",
                ExportFile(old.layout.portable(file)),
                caused_by=_removal(old, new, old.layout.portable(file)),
            )
    known = {(target, stable_path(old, path)) for target, path, _ in _not_shipped(old, before)}
    for target, path, key in _not_shipped(new, after):
        name = new.layout.portable(path)
        finding = CMAKE_FILE_MISSING.finding(
            Severity.BREAK,
            target,
            f"Its {key} names {name}, which is not shipped.",
            NamedFile(name, key),
            caused_by=_removal(old, new, name),
            id=CMAKE_FILE_MISSING.id_of(target, stable_path(new, path)),
        )
        yield downgrade_preexisting(old, finding, (target, stable_path(new, path)) in known)


def _not_shipped(inventory: Inventory, exports: Exports) -> Iterator[tuple[str, str, str]]:
    for (target, path), key in exports.named_files.items():
        end = missing_target(inventory, path) if target in exports.targets else None
        if end and not may_come_from_elsewhere(inventory, end, exports.targets[target]):
            yield target, path, key


def _removal(old: AuditSide, new: AuditSide, path: str) -> str | None:
    cause = files_removed.CHECK.findings(old, new).get(files_removed.FILE_REMOVED.id_of(path))
    return cause.id if cause and cause.severity is not Severity.INFO else None


CHECK = Check(
    "cmake-targets", Depth.STATIC, run, kinds=(CMAKE_TARGET_REMOVED, CMAKE_FILE_MISSING), needs_old=False
)
