"""A binary that cannot be read is an error with its name. It must never pass for one with no symbols."""

from collections.abc import Iterator

from hipship.binaries.release import is_script
from hipship.checks.binaries.unread_gpu_code import changed_damage
from hipship.checks.changes import (
    other_files,
)
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import (
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth

BINARY_CORRUPT = Kind(
    id="binary-corrupt",
    title="Corrupt binaries",
    noun="corrupt binary",
    remedy="Build it again.",
    plural="corrupt binaries",
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    was, now = old.binaries, new.binaries
    if not (was.files or was.corrupt or now.files or now.corrupt):
        raise NotApplicable("there are no binaries")
    corrupt = now.corrupt | changed_damage(old, new)
    for before, after in other_files(old, new).kept:
        was_binary = before.path in was.files and after.link is None
        if was_binary and after.path not in now.files and after.path not in corrupt and not is_script(after):
            corrupt[after.path] = "it no longer starts as a binary does"
    for path, problem in corrupt.items():
        yield BINARY_CORRUPT.finding(
            Severity.WARNING, new.layout.portable(path), f"Cannot be read: {problem}."
        )
    errors = [
        f"{inventory.layout.relative(path)} in the {side} release is corrupt: {problem}"
        for side, inventory, problems in (("new", new, corrupt), ("old", old, was.corrupt))
        for path, problem in problems.items()
    ]
    if errors:
        raise CannotRun("; ".join(errors[:3]) + (f"; and {len(errors) - 3} more" if len(errors) > 3 else ""))


CHECK = Check("binaries", Depth.STATIC, run, kinds=(BINARY_CORRUPT,), needs_old=False)
