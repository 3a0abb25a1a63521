"""A binary that cannot be read is an error with its name. It must never pass for one with no symbols."""

from collections.abc import Iterator

from hipship.binaries.release import is_script
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old_binaries, comparison.new_binaries
    if not (old.files or old.corrupt or new.files or new.corrupt):
        raise NotApplicable("there are no binaries")
    corrupt = dict(new.corrupt)
    for before, after in comparison.other_files.kept:
        was_binary = before.path in old.files and after.link is None
        if was_binary and after.path not in new.files and after.path not in corrupt and not is_script(after):
            corrupt[after.path] = "it no longer starts as a binary does"
    for path, problem in corrupt.items():
        name = comparison.new.layout.portable(path)
        yield Finding(
            "binary-corrupt", Severity.WARNING, name, f"Cannot be read: {problem}.", "Build it again."
        )
    errors = [
        f"{inventory.layout.relative(path)} in the {side} release is corrupt: {problem}"
        for side, inventory, problems in (
            ("new", comparison.new, corrupt),
            ("old", comparison.old, old.corrupt),
        )
        for path, problem in problems.items()
    ]
    if errors:
        raise CannotRun("; ".join(errors[:3]) + (f"; and {len(errors) - 3} more" if len(errors) > 3 else ""))


CHECK = Check("binaries", Depth.STATIC, "Libraries, programs and GPU code can be read", run, needs_old=False)
