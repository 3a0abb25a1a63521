"""Whether the two sides look like one release and the next."""

from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.versions import stated_versions
from hipship.text import count

_SMALL = 5  # with fewer files than this, shares mean nothing
_NEARLY_EMPTY = 0.1
_UNRELATED = 0.1


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    if emptied := _emptied(old, new):
        yield Finding(
            "package-emptied",
            Severity.BREAK,
            "release",
            f"Nearly empty: it went from {emptied}.",
            remedy="Check the install rules, and that every package of the release was given.",
        )
    elif _unrelated(comparison):
        yield Finding(
            "sides-unrelated",
            Severity.WARNING,
            "inputs",
            f"{old.label} and {new.label} have hardly a file in common.",
            remedy="Check the inputs. If their layout was misread, give --include-root or the prefixes.",
        )
    if evidence := _swapped(old, new):
        yield Finding(
            "sides-swapped",
            Severity.WARNING,
            "inputs",
            f"The sides may be swapped: {evidence}.",
            remedy="Give the old release first.",
        )


def _emptied(old: Inventory, new: Inventory) -> str | None:
    counts = [("header", len(old.headers), len(new.headers))]
    if not (old.headers_only or new.headers_only):
        counts.append(("file", len(old.files), len(new.files)))
    for noun, before, after in counts:
        if (before >= _SMALL and after <= _NEARLY_EMPTY * before) or (
            noun == "file" and before and not after
        ):
            return f"{count(before, noun)} to {after:,}"
    return None


def _unrelated(comparison: Comparison) -> bool:
    old, new = comparison.old, comparison.new
    if old.headers and new.headers:
        sizes = len(old.headers), len(new.headers)
        # Counted from both sides, since either may reach the other's headers only through a link.
        kept = sum(spelling not in comparison.removed_headers for spelling in old.headers)
        shared = max(kept, len(new.headers) - len(comparison.added_headers))
    else:
        sizes = len(old.files), len(new.files)
        shared = len(comparison.other_files.kept) + len(comparison.other_files.moved)
    tops = [{spelling.partition("/")[0] for spelling in side.headers} for side in (old, new)]
    if min(sizes) < _SMALL and (tops[0] & tops[1] or not all(tops)):
        return False
    return shared < _UNRELATED * min(sizes)


def _swapped(old: Inventory, new: Inventory) -> str | None:
    """Only a hint: a build number can go down from one release to the next."""
    for before, after in stated_versions(old, new):
        if before.numbers != after.numbers:
            is_swapped = before.numbers > after.numbers
            return f"the old one is {before.text} and the new one {after.text}" if is_swapped else None
    return None


CHECK = Check(
    "sides", Depth.FILES, "A release that became nearly empty; sides that look swapped or unrelated", run
)
