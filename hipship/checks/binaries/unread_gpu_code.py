"""GPU code that could not be read. It is a gap in an audit only where it differs between the two sides."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from hipship.checks.side import AuditSide, per_audit


class Unread(NamedTuple):
    """The files of each side, corrupt ones included, with unread code that the other side does not have."""

    old: set[str]
    new: set[str]


@per_audit
def changed_unread(old: AuditSide, new: AuditSide) -> Unread:
    sides = _digests(old), _digests(new)
    before, after = (Counter(digest for digests in side.values() for digest in digests) for side in sides)
    return Unread(
        *(
            {path for path, digests in side.items() if not surplus.keys().isdisjoint(digests)}
            for side, surplus in zip(sides, (before - after, after - before), strict=True)
        )
    )


def gaps(old: AuditSide, new: AuditSide, *, kernels: bool) -> list[str]:
    """Why the targets, or with `kernels` the kernels too, could not be compared in full."""
    unread = changed_unread(old, new)
    return [
        f"{path}: {reason}"
        for side, paths in ((new, unread.new), (old, unread.old))
        for path, binary in side.binaries.files.items()
        if path in paths
        for reason in sorted(binary.unknown_targets | (binary.unknown_kernels if kernels else set()))
    ]


def unchanged_unread(old: AuditSide, new: AuditSide) -> list[str]:
    """The new side's files whose unread code the old side has too."""
    return [
        path
        for path, binary in new.binaries.files.items()
        if (binary.unknown_targets or binary.unknown_kernels) and path not in changed_unread(old, new).new
    ]


def changed_damage(old: AuditSide, new: AuditSide) -> dict[str, str]:
    """What is wrong with each new file whose corrupt GPU code the old side does not have."""
    files = new.binaries.files.items()
    return {path: one.damage for path, one in files if one.damage and path in changed_unread(old, new).new}


def _digests(side: AuditSide) -> dict[str, Collection[str]]:
    """Where not even the place of the code is known, the whole file stands for it."""
    binaries = side.binaries
    unread = {
        path: binary.unread_code
        for path, binary in binaries.files.items()
        if binary.unknown_targets or binary.unknown_kernels
    }
    return {path: unread.get(path) or [str(side.files[path].digest)] for path in (*unread, *binaries.corrupt)}
