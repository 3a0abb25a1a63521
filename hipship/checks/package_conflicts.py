"""Packages of one release that cannot be installed together."""

from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old, comparison.new
    known = {old.layout.portable(conflict.path) for conflict in old.conflicts}
    for conflict in new.conflicts:
        subject = new.layout.portable(conflict.path)
        first, second = conflict.packages
        yield Finding(
            "file-conflict",
            Severity.WARNING if subject in known else Severity.BREAK,
            subject,
            f"{first} and {second} both ship it, with different content"
            + (", as before." if subject in known else "."),
            remedy="Ship it in one package.",
            details={"packages": [first, second]},
        )


CHECK = Check(
    "package-conflicts", Depth.FILES, "One path in two packages, with different content", run, needs_old=False
)
