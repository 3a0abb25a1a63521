"""Whether a release is a patch, a minor or a major one."""

from collections.abc import Iterable

from hipship.options import Release
from hipship.packages.versions import Version


def infer_release(pairs: Iterable[tuple[Version, Version]]) -> tuple[Release, str]:
    """The type that pairs of old and new versions show, and why. Doubt gives the stricter type."""
    steps = []
    for old, new in pairs:
        step = f"{old.text} to {new.text}"
        if new.numbers < old.numbers:
            return Release.PATCH, f"assumed, since the version goes down from {step}"
        if new.numbers > old.numbers:
            same = sum(old.numbers[:length] == new.numbers[:length] for length in (1, 2))
            steps.append(((Release.MAJOR, Release.MINOR, Release.PATCH)[same], step))
    if not steps:
        return Release.PATCH, "assumed, since no version says otherwise"
    release, step = min(steps, key=lambda row: list(Release).index(row[0]))
    agree = all(other is release for other, _ in steps)
    return release, f"inferred from {step}" + ("" if agree else ", the smallest step among the versions")
