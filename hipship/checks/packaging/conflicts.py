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
        if subject not in known:
            severity, ending = Severity.BREAK, "."
        elif new.options.baseline_failed:  # this is the one fault that fails a first build
            severity, ending = Severity.BREAK, ". The baseline had this too, and did not pass."
        else:
            severity, ending = Severity.WARNING, ", as before."
        yield FILE_CONFLICT.finding(
            severity,
            subject,
            f"{first} and {second} both ship it, with different content{ending}",
            Owners([first, second]),
        )


CHECK = Check(
    "package-conflicts", Depth.FILES, run, kinds=(FILE_CONFLICT,), needs_old=False, reads_packaging=True
)
