"""Exported CMake targets that were removed, or that name files which are not shipped."""

from collections.abc import Iterator

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.checks.inherited import place, weighed
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.cmake_files import Exports, read_exports
from hipship.packages.ownership import dead_end, may_come_from_elsewhere


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    if old.headers_only or new.headers_only:
        raise NotApplicable("a git ref has only its headers")
    before, after = read_exports(old), read_exports(new)
    if not before.targets and not after.targets:
        raise NotApplicable("no CMake target is exported")
    for target, file in before.targets.items():
        if target not in after.targets:
            is_mild = after.computes_names or comparison.is_internal("", target)
            yield Finding(
                "cmake-target-removed",
                Severity.WARNING if is_mild else Severity.BREAK,
                target,
                "No longer defined by name; it may be one of those whose names are computed."
                if after.computes_names
                else "No longer exported: projects that link it no longer configure.",
                "Export it again, or leave an ALIAS of its successor.",
                caused_by=_removal(comparison, old.layout.portable(file)),
                details={"file": old.layout.portable(file)},
            )
    known = {(target, place(old, path)) for target, path, _ in _not_shipped(old, before)}
    for target, path, key in _not_shipped(new, after):
        name = new.layout.portable(path)
        finding = Finding(
            "cmake-file-missing",
            Severity.BREAK,
            target,
            f"Its {key} names {name}, which is not shipped.",
            "Ship it, or stop exporting the target.",
            caused_by=_removal(comparison, name),
            details={"path": name, "property": key},
            id=finding_id("cmake-file-missing", target, place(new, path)),
        )
        yield weighed(comparison, finding, (target, place(new, path)) in known)


def _not_shipped(inventory: Inventory, exports: Exports) -> Iterator[tuple[str, str, str]]:
    for (target, path), key in exports.named_files.items():
        end = dead_end(inventory, path) if target in exports.targets else None
        if end and not may_come_from_elsewhere(inventory, end, exports.targets[target]):
            yield target, path, key


def _removal(comparison: Comparison, path: str) -> str | None:
    cause = comparison.findings.get(finding_id("file-removed", path))
    return cause.id if cause and cause.severity is not Severity.INFO else None


CHECK = Check(
    "cmake-targets", Depth.STATIC, "Exported CMake targets and the files that they name", run, needs_old=False
)
