"""Binaries that grew, passed their budget, or near the size at which linking fails."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from hipship.binaries.model import Binary
from hipship.binaries.release import unversioned
from hipship.checks.changes import (
    binary_pairs,
)
from hipship.checks.check import Check, NotApplicable
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Fact,
    Finding,
    Kind,
    Severity,
)
from hipship.findings.evidence import Record
from hipship.options import Depth

RELOCATION_LIMIT = 2 << 30  # what x86-64's 32-bit relocations reach
_NEAR = 0.8
_LEAST_GROWTH = 64 << 10


class Budget(Evidence, frozen=True):
    """The budget and the size, in bytes."""

    budget: int
    size: int


class CodeSize(Record, frozen=True):
    target: str
    changes: str
    old: int
    new: int


class Growth(Evidence, frozen=True):
    """The bytes of the file in each release, and of its code for each GPU target."""

    old_size: int
    new_size: int
    targets: list[CodeSize]

    def explain(self) -> Iterator[Fact]:
        return (Fact("On", row.target, row.changes) for row in self.targets)


SIZE_OVER_BUDGET = Kind(
    id="size-over-budget",
    title="Over budget",
    noun="exceeded size budget",
    remedy="Build fewer instances, or raise the budget.",
    evidence=(Budget,),
)
SIZE_NEAR_LIMIT = Kind(
    id="size-near-limit",
    title="Near the linker's limit",
    noun="very large file",
    remedy="Build with --offload-compress, or split it.",
)
SIZE_GROWN = Kind(
    id="size-grown",
    title="Grown binaries",
    noun="grown file",
    remedy="Check that the growth is meant.",
    evidence=(Growth,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    options = new.options
    if not new.binaries.files:
        raise NotApplicable("there are no binaries")
    partners = {after: before for before, after in binary_pairs(old, new)}
    for path, binary in new.binaries.files.items():
        name, size = new.layout.portable(path), new.files[path].size or 0
        old_size = old.files[partners[path]].size or 0 if path in partners else 0
        before = old.binaries.files[partners[path]] if path in partners else Binary("")
        if grown := _grown(name, old_size, size, before, binary, options.size_threshold):
            yield grown
        if binary.loaded_bytes >= _NEAR * RELOCATION_LIMIT:
            yield _near_limit(name, binary)
        for pattern, budget in options.size_budgets.items():
            file, _, target = pattern.partition("@")
            if fnmatchcase(posixpath.basename(name), file) or fnmatchcase(name, file):
                used = [_bytes_for(one, target) for one in (before, binary)] if target else [old_size, size]
                if used[1] > budget:
                    is_new = used[0] <= budget and bool(old.packages)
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
        CodeSize(target, f"{_amount(was)} to {_amount(now)}", was, now)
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
    return SIZE_GROWN.finding(
        Severity.WARNING,
        name,
        message,
        Growth(old_size, size, targets),
        id=SIZE_GROWN.id_of(unversioned(name)),
    )


def _near_limit(name: str, binary: Binary) -> Finding:
    """A warning even for an archive past the limit, since a program links only the members that it needs."""
    size, limit = _amount(binary.loaded_bytes), _amount(RELOCATION_LIMIT)
    if binary.kind == "archive":
        message = f"Its members have {size} of code and data, and a program that takes {limit} fails to link."
    else:
        message = f"It has {size} of code and data, and linking fails near {limit}."
    return SIZE_NEAR_LIMIT.finding(
        Severity.WARNING, name, message, id=SIZE_NEAR_LIMIT.id_of(unversioned(name))
    )


def _over_budget(name: str, pattern: str, target: str, used: int, budget: int, is_new: bool) -> Finding:
    what = f"Its code for {target}" if target else "It"
    return SIZE_OVER_BUDGET.finding(
        Severity.BREAK if is_new else Severity.WARNING,
        name,
        f"{what} has {_amount(used)}, over the budget of {_amount(budget)}.",
        Budget(budget, used),
        id=SIZE_OVER_BUDGET.id_of(unversioned(name), pattern),
    )


CHECK = Check(
    "sizes", Depth.STATIC, run, kinds=(SIZE_OVER_BUDGET, SIZE_NEAR_LIMIT, SIZE_GROWN), needs_old=False
)
