"""GPUs that the release no longer serves, or that only some of its libraries do."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from hipship.binaries.coverage import unserved
from hipship.binaries.release import Binaries
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages import Inventory

Folders = dict[str, set[str]]  # the targets of the loose code objects in each


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old_binaries, comparison.new_binaries
    unknown = [
        f"{path}: {reason}"
        for side in (new, old)
        for path, one in side.files.items()
        for reason in one.unknown_targets
    ]
    if not (old.targets or new.targets or unknown):
        raise NotApplicable("there is no GPU code")
    partners = {after: before for before, after in comparison.binary_pairs}
    # With some of the new code unread, a target that seems lost may lie there.
    complete = not any(binary.unknown_targets for binary in new.files.values()) and (
        {comparison.new.files[path].digest for path in new.corrupt}
        <= {comparison.old.files[path].digest for path in old.corrupt}
    )
    # A library whose kernels all went to another file has lost nothing.
    arrived = {
        kernel
        for path, binary in new.files.items()
        for kernel in binary.kernels
        if path not in partners or kernel not in old.files[partners[path]].kernels
    }
    for path, before in list(partners.items()):
        if not new.files[path].code_bytes and (had := old.files[before].kernels) and had.keys() <= arrived:
            del partners[path]
    folders = _loose_targets(old, comparison.old), _loose_targets(new, comparison.new)
    for target in dict.fromkeys((*old.targets, *new.targets)):
        if target in old.targets and complete and (lost := unserved(target, new.targets)):
            where = (
                "The release has no code for it any more"
                if lost == [target]
                else f"Nothing serves {', '.join(lost)} any more"
            )
            yield _finding(target, Severity.BREAK, f"{where}: kernels fail to launch there.", [])
        elif not unserved(target, new.targets) and (
            found := _partly_served(comparison, target, partners, folders if complete else ({}, {}))
        ):
            yield found
        elif target not in old.targets and comparison.old.packages:
            yield Finding("gpu-target-added", Severity.INFO, target, "New GPU target.")
    comparison.notes.append(
        f"GPU targets: {_summary(old.targets, new.targets, bool(comparison.old.packages))}."
    )
    if unknown:
        raise CannotRun(unknown[0])


def _partly_served(
    comparison: Comparison, target: str, partners: dict[str, str], folders: tuple[Folders, Folders]
) -> Finding | None:
    old, new, portable = comparison.old_binaries, comparison.new_binaries, comparison.new.layout.portable
    lacking = _lacking(target, new, old, partners)
    lacked = _lacking(target, old, old, {}) if _is_expected(target, old) else []
    if not _is_expected(target, new):
        lacking = [
            path
            for path in lacking
            if path in partners and not unserved(target, old.files[partners[path]].code_bytes)
        ]
    fresh = [portable(path) for path in lacking if partners.get(path) not in lacked]
    fresh += [
        f"{folder}/"
        for folder, targets in folders[1].items()
        if unserved(target, targets) and not unserved(target, folders[0].get(folder, ()))
    ]
    if not (names := fresh or [portable(path) for path in lacking]):
        return None
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    if not fresh:
        return _finding(target, Severity.INFO, f"Missing from {listed}, as before.", names)
    severity = Severity.BREAK if comparison.old.packages else Severity.WARNING
    return _finding(
        target, severity, f"Missing from {listed}, though the release has other code for it.", names
    )


def _is_expected(target: str, side: Binaries) -> bool:
    """What only a test or a profiler was built for is not asked of the libraries."""
    files = (binary for binary in side.files.values() if binary.kind != "executable")
    return not unserved(target, {one for binary in files for one in binary.code_bytes})


def _loose_targets(side: Binaries, inventory: Inventory) -> Folders:
    """A loose code object is for one target, so it is the folder of them that may lose one."""
    folders: defaultdict[str, set[str]] = defaultdict(set)
    for path, binary in side.files.items():
        if binary.kind == "gpu":
            folder = posixpath.dirname(inventory.layout.portable(path))
            folders[folder.partition("/gfx")[0]].update(binary.code_bytes)
    return folders


def _lacking(target: str, side: Binaries, old: Binaries, partners: dict[str, str]) -> list[str]:
    """The libraries that have or had GPU code, and none for this target."""
    lacking = []
    for path, library in side.libraries.items():
        had_code = old.files[partners[path]].code_bytes if path in partners else {}
        # One that is named for a target, as libkernels_gfx90a.so, is not meant to have the others.
        is_named = "gfx" in posixpath.basename(path)
        relevant = not unserved(target, had_code) if is_named else bool(library.code_bytes or had_code)
        if relevant and not library.unknown_targets and unserved(target, library.code_bytes):
            lacking.append(path)
    return lacking


def _finding(target: str, severity: Severity, message: str, libraries: list[str]) -> Finding:
    remedy = "Build every library for it, or say that it is no longer supported."
    return Finding("gpu-target-removed", severity, target, message, remedy, details={"libraries": libraries})


def _summary(old: list[str], new: list[str], compared: bool) -> str:
    now = ", ".join(new) or "none"
    if not compared:
        return now
    return f"{now}, on both sides" if old == new else f"{now}; before, {', '.join(old) or 'none'}"


CHECK = Check(
    "gpu-targets",
    Depth.STATIC,
    "GPU targets that were lost, or are missing from some libraries",
    run,
    needs_old=False,
)
