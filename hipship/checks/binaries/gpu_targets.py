"""GPUs that the release no longer serves, or that only some of its libraries do."""

from collections.abc import Iterator

from hipship.binaries.coverage import uncovered_gpus
from hipship.binaries.kpack_linking import absent_kpacks
from hipship.checks.binaries.target_gaps import Gap, TargetGaps
from hipship.checks.binaries.unread_gpu_code import gaps, unchanged_unread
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
    was, now = old.binaries.targets, new.binaries.targets
    unknown, absent = gaps(old, new, kernels=False), absent_kpacks(new.binaries.files)
    if absent:
        yield Note(absent[0] + f" The same holds for {len(absent) - 1:,} more." * (len(absent) > 1))
    if same := [new.layout.portable(path) for path in unchanged_unread(old, new)]:
        yield Note(f"GPU code in {_some(same)} could not be read in full. It is the same on both sides.")
    if not (was or now or unknown):
        raise NotApplicable("no GPU code could be read" if absent or same else "there is no GPU code")
    target_gaps = TargetGaps(old, new)
    for target in dict.fromkeys((*was, *now)):
        lost = uncovered_gpus(target, now)
        if lost and not target_gaps.unread:
            where = (
                "The release has no code for it any more"
                if lost == [target]
                else f"Nothing serves {', '.join(lost)} any more"
            )
            yield _finding(target, Severity.BREAK, f"{where}: kernels fail to launch there.", [])
        elif lacking := list(target_gaps.of(target)):
            yield _partly_served(target, lacking, is_served=not lost, is_first=not old.packages)
        elif target not in was and old.packages:
            yield GPU_TARGET_ADDED.finding(Severity.INFO, target, "New GPU target.")
    yield Note(f"GPU targets: {_summary(was, now, bool(old.packages))}.")
    if unknown:
        raise CannotRun(unknown[0])


def _partly_served(
    target: str, lacking: list[tuple[str, Gap]], *, is_served: bool, is_first: bool
) -> Finding:
    worst = max(gap for _, gap in lacking)
    names = [name for name, gap in lacking if gap >= min(worst, Gap.LEFT_OUT)]
    shown = _some(names)
    if worst is Gap.AS_BEFORE:
        return _finding(target, Severity.INFO, f"Missing from {shown}, as before.", names)
    severity = Severity.WARNING if is_first or worst is Gap.DOUBTFUL else Severity.BREAK
    rest = ", though the release has other code for it" if is_served else ": kernels fail to launch there"
    return _finding(target, severity, f"Missing from {shown}{rest}.", names)


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _finding(target: str, severity: Severity, message: str, libraries: list[str]) -> Finding:
    return GPU_TARGET_REMOVED.finding(severity, target, message, Lacking(libraries))


def _summary(old: list[str], new: list[str], compared: bool) -> str:
    now = ", ".join(new) or "none"
    if not compared:
        return now
    return f"{now}, on both sides" if old == new else f"{now}; before, {', '.join(old) or 'none'}"


CHECK = Check("gpu-targets", Depth.STATIC, run, kinds=(GPU_TARGET_REMOVED, GPU_TARGET_ADDED), needs_old=False)
