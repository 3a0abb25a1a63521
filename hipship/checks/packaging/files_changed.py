"""Headers and other files whose content changed."""

from collections.abc import Iterator

from hipship.checks.changes import (
    other_files,
)
from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Finding,
    Heading,
    Kind,
    Severity,
    Subject,
)
from hipship.options import Depth
from hipship.packages import Entry
from hipship.packages.inventory import differs


class Sizes(Evidence, frozen=True):
    """The file's size in bytes in each release, where it is known."""

    old_size: int | None
    new_size: int | None


HEADER_CHANGED = Kind(
    id="header-changed",
    title="Changed headers",
    noun="changed header",
    changelog=Heading.CHANGED,
    subject=Subject.HEADER,
    evidence=(Sizes,),
)
FILE_CHANGED = Kind(
    id="file-changed",
    title="Changed files",
    noun="changed file",
    changelog=Heading.CHANGED,
    evidence=(Sizes,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    for spelling, before in old.headers.items():
        after = new.files.get(new.find_header(spelling) or "")
        if after and differs(before, after):
            yield _changed(HEADER_CHANGED, spelling, before, after)
    for before, after in other_files(old, new).kept:
        # A link changes with the version in its target's name, and the target speaks for itself.
        if (before.link is None or after.link is None) and differs(before, after):
            yield _changed(FILE_CHANGED, new.layout.portable(after.path), before, after)


def _changed(kind: Kind, subject: str, before: Entry, after: Entry) -> Finding:
    if before.type is not after.type:
        message = f"Was a {before.type}, and is now a {after.type}."
    elif before.size == after.size:
        message = "Content changed, at the same size."
    else:
        message = f"Content changed, from {before.size:,} to {after.size:,} bytes."
    return kind.finding(Severity.INFO, subject, message, Sizes(before.size, after.size))


CHECK = Check("files-changed", Depth.STATIC, run, kinds=(HEADER_CHANGED, FILE_CHANGED))
