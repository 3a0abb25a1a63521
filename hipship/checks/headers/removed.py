"""Headers that code can no longer include."""

import posixpath
from collections.abc import Iterator

from hipship.checks.changes import added_headers, error_stubs, removed_headers
from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import Evidence, Finding, Heading, Kind, Severity, Subject
from hipship.findings.deprecation_evidence import ErrorStub
from hipship.findings.header_evidence import Successor, Successors
from hipship.options import Depth
from hipship.packages import Entry


class RemovedLink(Evidence, frozen=True):
    """The include spelling of what the removed link led to."""

    link: str


HEADER_REMOVED = Kind(
    id="header-removed",
    title="Removed headers",
    noun="removed header",
    remedy="Restore it, or ship a header here that forwards to its replacement.",
    changelog=Heading.REMOVED,
    subject=Subject.HEADER,
    evidence=(Successors,),
    optional_evidence=(RemovedLink, ErrorStub),
)
HEADER_ADDED = Kind(id="header-added", title="New headers", noun="new header", subject=Subject.HEADER)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    for spelling, entry in removed_headers(old, new).items():
        severity = Severity.WARNING if old.is_internal(spelling) else Severity.BREAK
        if stub := error_stubs(old, new).get(spelling):
            message = "Only an #error is left of it: code that includes it no longer compiles."
            yield HEADER_REMOVED.finding(
                severity, spelling, message, Successors("unknown", []), ErrorStub(stub.text)
            )
        elif entry.link is None:
            message = "Removed: code that includes it no longer compiles."
            yield HEADER_REMOVED.finding(severity, spelling, message, Successors("unknown", []))
        else:
            yield _removed_link(old, new, severity, spelling, entry)
    for spelling in added_headers(old, new):
        yield HEADER_ADDED.finding(Severity.INFO, spelling, "New header.")


def _removed_link(old: AuditSide, new: AuditSide, severity: Severity, spelling: str, entry: Entry) -> Finding:
    """A link to a folder is one finding, however many headers were reached through it."""
    path = old.resolve(entry.path)
    what = "folder" if path in old.folders else "header"
    stated = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), entry.link or ""))
    _, target = old.layout.spelling(path or stated) or (0, entry.link or "")
    if new.find_header(target):
        successors = Successors("moved", [Successor(target, True, f"the removed link led to this {what}")])
        message = f"Removed: it was a link to the {what} {target}."
        remedy = f"Restore the link, or use {target}."
    else:
        successors = Successors("gone", [])
        message = f"Removed: it was a link to {target}, which is not shipped."
        remedy = f"Restore {target} and the link."
    return HEADER_REMOVED.finding(severity, spelling, message, successors, RemovedLink(target), remedy=remedy)


CHECK = Check("headers-removed", Depth.FILES, run, kinds=(HEADER_REMOVED, HEADER_ADDED))
