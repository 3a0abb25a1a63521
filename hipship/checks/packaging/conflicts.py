"""Packages of one release that cannot be installed together."""

from collections.abc import Iterator

from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Kind,
    Severity,
)
from hipship.options import Depth


class Owners(Evidence, frozen=True):
    """The two packages that ship the path."""

    packages: list[str]


FILE_CONFLICT = Kind(
    id="file-conflict",
    title="Conflicts between packages",
    noun="file conflict",
    remedy="Ship it in one package.",
    evidence=(Owners,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    known = {old.layout.portable(conflict.path) for conflict in old.conflicts}
    for conflict in new.conflicts:
        subject = new.layout.portable(conflict.path)
        first, second = conflict.packages
        yield FILE_CONFLICT.finding(
            Severity.WARNING if subject in known else Severity.BREAK,
            subject,
            f"{first} and {second} both ship it, with different content"
            + (", as before." if subject in known else "."),
            Owners([first, second]),
        )


CHECK = Check("package-conflicts", Depth.FILES, run, kinds=(FILE_CONFLICT,), needs_old=False)
