"""Binaries that grew, passed their budget, or near the size at which linking fails."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from hipship.binaries.model import Binary
from hipship.binaries.release import unversioned
from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth

RELOCATION_LIMIT = 2 << 30  # what x86-64's 32-bit relocations reach
_NEAR = 0.8
_LEAST_GROWTH = 64 << 10


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new, options = comparison.old_binaries, comparison.new_binaries, comparison.options
    if not new.files:
        raise NotApplicable("there are no binaries")
    partners = {after: before for before, after in comparison.binary_pairs}
    for path, binary in new.files.items():
        name, size = comparison.new.layout.portable(path), comparison.new.files[path].size or 0
        old_size = comparison.old.files[partners[path]].size or 0 if path in partners else 0
        before = old.files[partners[path]] if path in partners else Binary("")
        if grown := _grown(name, old_size, size, before, binary, options.size_threshold):
            yield grown
        if binary.kind in ("shared", "executable") and size >= _NEAR * RELOCATION_LIMIT:
            message = f"It has {_amount(size)}, and linking fails near {_amount(RELOCATION_LIMIT)}."
            yield Finding(
                "size-near-limit",
                Severity.WARNING,
                name,
                message,
                "Build with --offload-compress, or split it.",
                id=finding_id("size-near-limit", unversioned(name)),
            )
        for pattern, budget in options.size_budgets.items():
            file, _, target = pattern.partition("@")
            if fnmatchcase(posixpath.basename(name), file) or fnmatchcase(name, file):
                used = [_bytes_for(one, target) for one in (before, binary)] if target else [old_size, size]
                if used[1] > budget:
                    is_new = used[0] <= budget and bool(comparison.old.packages)
                    yield _over_budget(name, pattern, target, used[1], budget, is_new)


def _bytes_for(binary: Binary, pattern: str) -> int:
    return max(
        (
            size
            for target, size in binary.code_bytes.items()
            if fnmatchcase(target.partition(":")[0], pattern)
        ),
        default=0,
    )


def _amount(size: int) -> str:
    unit, scale = next(
        ((unit, scale) for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20)) if size >= scale),
        ("KiB", 1 << 10),
    )
    return f"{size / scale:,.1f} {unit}"


def _grown(name: str, old_size: int, size: int, old: Binary, new: Binary, threshold: float) -> Finding | None:
    rows = [(target, old.code_bytes.get(target, 0), now) for target, now in new.code_bytes.items()]
    targets = [
        {"target": target, "changes": f"{_amount(was)} to {_amount(now)}", "old": was, "new": now}
        for target, was, now in sorted(rows, key=lambda row: row[1] - row[2])
    ]
    # Among ten targets, the code for one can grow by half and hardly show in the file's size.
    parts = [(f"Its code for {target} grew", was, now) for target, was, now in rows]
    parts = [("Grew", old_size, size), *sorted(parts, key=lambda part: part[1] - part[2])]
    grown = [
        (what, was, now)
        for what, was, now in parts
        if was and now - was >= max(_LEAST_GROWTH, threshold * was)
    ]
    if not grown:
        return None
    what, was, now = grown[0]
    message = f"{what} by {now / was - 1:.0%}, from {_amount(was)} to {_amount(now)}."
    details = {"old_size": old_size, "new_size": size, "targets": targets}
    return Finding(
        "size-grown",
        Severity.WARNING,
        name,
        message,
        "Check that the growth is meant.",
        details=details,
        id=finding_id("size-grown", unversioned(name)),
    )


def _over_budget(name: str, pattern: str, target: str, used: int, budget: int, is_new: bool) -> Finding:
    what = f"Its code for {target}" if target else "It"
    return Finding(
        "size-over-budget",
        Severity.BREAK if is_new else Severity.WARNING,
        name,
        f"{what} has {_amount(used)}, over the budget of {_amount(budget)}.",
        remedy="Build fewer instances, or raise the budget.",
        details={"budget": budget, "size": used},
        id=finding_id("size-over-budget", unversioned(name), pattern),
    )


CHECK = Check("sizes", Depth.STATIC, "Growth of each binary and target, and budgets", run, needs_old=False)
