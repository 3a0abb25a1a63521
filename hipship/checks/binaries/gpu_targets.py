"""GPUs that the release no longer serves, or that only some of its libraries do."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from hipship.binaries.coverage import uncovered_gpus
from hipship.binaries.release import Binaries
from hipship.checks.changes import (
    binary_pairs,
)
from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Heading,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory

Folders = dict[str, set[str]]  # the targets of the loose code objects in each


class Lacking(Evidence, frozen=True):
    """The libraries and folders that lack the target. Empty where the whole release does."""

    libraries: list[str]


GPU_TARGET_REMOVED = Kind(
    id="gpu-target-removed",
    title="Lost GPU targets",
    noun="lost GPU target",
    remedy="Build every library for it, or say that it is no longer supported.",
    changelog=Heading.REMOVED,
    changelog_label="GPU target",
    evidence=(Lacking,),
)
GPU_TARGET_ADDED = Kind(id="gpu-target-added", title="New GPU targets", noun="new GPU target")


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    old_binaries, new_binaries = old.binaries, new.binaries
    unknown = [
        f"{path}: {reason}"
        for side in (new_binaries, old_binaries)
        for path, one in side.files.items()
        for reason in one.unknown_targets
    ]
    if not (old_binaries.targets or new_binaries.targets or unknown):
        raise NotApplicable("there is no GPU code")
    partners = {after: before for before, after in binary_pairs(old, new)}
    # With some of the new code unread, a target that seems lost may lie there.
    complete = not any(binary.unknown_targets for binary in new_binaries.files.values()) and (
        {new.files[path].digest for path in new_binaries.corrupt}
        <= {old.files[path].digest for path in old_binaries.corrupt}
    )
    # A library whose kernels all went to another file has lost nothing.
    arrived = {
        kernel
        for path, binary in new_binaries.files.items()
        for kernel in binary.kernels
        if path not in partners or kernel not in old_binaries.files[partners[path]].kernels
    }
    for path, before in list(partners.items()):
        if (
            not new_binaries.files[path].code_bytes
            and (had := old_binaries.files[before].kernels)
            and had.keys() <= arrived
        ):
            del partners[path]
    folders = _loose_targets(old_binaries, old), _loose_targets(new_binaries, new)
    for target in dict.fromkeys((*old_binaries.targets, *new_binaries.targets)):
        if (
            target in old_binaries.targets
            and complete
            and (lost := uncovered_gpus(target, new_binaries.targets))
        ):
            where = (
                "The release has no code for it any more"
                if lost == [target]
                else f"Nothing serves {', '.join(lost)} any more"
            )
            yield _finding(target, Severity.BREAK, f"{where}: kernels fail to launch there.", [])
        elif not uncovered_gpus(target, new_binaries.targets) and (
            found := _partly_served(old, new, target, partners, folders if complete else ({}, {}))
        ):
            yield found
        elif target not in old_binaries.targets and old.packages:
            yield GPU_TARGET_ADDED.finding(Severity.INFO, target, "New GPU target.")
    yield Note(f"GPU targets: {_summary(old_binaries.targets, new_binaries.targets, bool(old.packages))}.")
    if unknown:
        raise CannotRun(unknown[0])


def _partly_served(
    old: AuditSide, new: AuditSide, target: str, partners: dict[str, str], folders: tuple[Folders, Folders]
) -> Finding | None:
    old_binaries, new_binaries, portable = old.binaries, new.binaries, new.layout.portable
    lacking = _lacking(target, new_binaries, old_binaries, partners)
    lacked = _lacking(target, old_binaries, old_binaries, {}) if _is_expected(target, old_binaries) else []
    if not _is_expected(target, new_binaries):
        lacking = [
            path
            for path in lacking
            if path in partners and not uncovered_gpus(target, old_binaries.files[partners[path]].code_bytes)
        ]
    fresh = [portable(path) for path in lacking if partners.get(path) not in lacked]
    fresh += [
        f"{folder}/"
        for folder, targets in folders[1].items()
        if uncovered_gpus(target, targets) and not uncovered_gpus(target, folders[0].get(folder, ()))
    ]
    if not (names := fresh or [portable(path) for path in lacking]):
        return None
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    if not fresh:
        return _finding(target, Severity.INFO, f"Missing from {listed}, as before.", names)
    severity = Severity.BREAK if old.packages else Severity.WARNING
    return _finding(
        target, severity, f"Missing from {listed}, though the release has other code for it.", names
    )


def _is_expected(target: str, side: Binaries) -> bool:
    """What only a test or a profiler was built for is not asked of the libraries."""
    files = (binary for binary in side.files.values() if binary.kind != "executable")
    return not uncovered_gpus(target, {one for binary in files for one in binary.code_bytes})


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
        relevant = not uncovered_gpus(target, had_code) if is_named else bool(library.code_bytes or had_code)
        if relevant and not library.unknown_targets and uncovered_gpus(target, library.code_bytes):
            lacking.append(path)
    return lacking


def _finding(target: str, severity: Severity, message: str, libraries: list[str]) -> Finding:
    return GPU_TARGET_REMOVED.finding(severity, target, message, Lacking(libraries))


def _summary(old: list[str], new: list[str], compared: bool) -> str:
    now = ", ".join(new) or "none"
    if not compared:
        return now
    return f"{now}, on both sides" if old == new else f"{now}; before, {', '.join(old) or 'none'}"


CHECK = Check("gpu-targets", Depth.STATIC, run, kinds=(GPU_TARGET_REMOVED, GPU_TARGET_ADDED), needs_old=False)
