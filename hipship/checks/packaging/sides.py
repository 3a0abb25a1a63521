"""Whether the two sides look like one release and the next."""

from collections.abc import Iterator

from hipship.checks.changes import (
    added_headers,
    other_files,
    removed_headers,
)
from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import (
    Finding,
    Heading,
    Kind,
    Severity,
)
from hipship.options import Depth
from hipship.packages import Inventory
from hipship.packages.layout import is_byproduct
from hipship.packages.versions import stated_versions
from hipship.text import count

_SMALL = 5  # with fewer files than this, shares mean nothing
_NEARLY_EMPTY = 0.1
_UNRELATED = 0.1


PACKAGE_EMPTIED = Kind(
    id="package-emptied",
    title="Nearly empty release",
    noun="nearly empty release",
    remedy="Check the install rules, and that every package of the release was given.",
    changelog=None,
)
VARIANT_REMOVED = Kind(
    id="variant-removed",
    title="Formats and architectures no longer shipped",
    noun="format or architecture no longer shipped",
    plural="formats or architectures no longer shipped",
    remedy="Ship it again, or tell its users what to install.",
    changelog=Heading.REMOVED,
)
SIDES_SWAPPED = Kind(
    id="sides-swapped",
    title="Swapped sides",
    noun="swapped pair",
    remedy="Give the old release first.",
)
SIDES_UNRELATED = Kind(
    id="sides-unrelated",
    title="Unrelated sides",
    noun="unrelated pair",
    remedy="Check the inputs. If their layout was misread, give --include-root or the prefixes.",
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    if emptied := _emptied(old, new):
        yield PACKAGE_EMPTIED.finding(
            Severity.BREAK,
            "release",
            f"Nearly empty: it went from {emptied}.",
        )
    elif _unrelated(old, new):
        yield SIDES_UNRELATED.finding(
            Severity.WARNING,
            "inputs",
            f"{old.label} and {new.label} have hardly a file in common.",
        )
    if evidence := _swapped(old, new):
        yield SIDES_SWAPPED.finding(
            Severity.WARNING,
            "inputs",
            f"The sides may be swapped: {evidence}.",
        )


def variant_removed(form: str, nearest: str) -> Finding:
    """For the audit to give, since a check sees only one variant of each release."""
    message = f"No longer shipped. Its headers were compared with those of {nearest}."
    return VARIANT_REMOVED.finding(Severity.WARNING, form, message)


def _file_count(inventory: Inventory) -> int:
    return sum(not is_byproduct(path) for path in inventory.files)


def _emptied(old: Inventory, new: Inventory) -> str | None:
    counts = [("header", len(old.headers), len(new.headers))]
    if not (old.headers_only or new.headers_only):
        counts.append(("file", _file_count(old), _file_count(new)))
    for noun, before, after in counts:
        if (before >= _SMALL and after <= _NEARLY_EMPTY * before) or (
            noun == "file" and before and not after
        ):
            return f"{count(before, noun)} to {after:,}"
    return None


def _unrelated(old: AuditSide, new: AuditSide) -> bool:
    if old.headers and new.headers:
        sizes = len(old.headers), len(new.headers)
        # Counted from both sides, since either may reach the other's headers only through a link.
        kept = sum(spelling not in removed_headers(old, new) for spelling in old.headers)
        shared = max(kept, len(new.headers) - len(added_headers(old, new)))
    else:
        sizes = _file_count(old), _file_count(new)
        shared = len(other_files(old, new).kept) + len(other_files(old, new).moved)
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
    "sides", Depth.FILES, run, kinds=(PACKAGE_EMPTIED, VARIANT_REMOVED, SIDES_SWAPPED, SIDES_UNRELATED)
)
