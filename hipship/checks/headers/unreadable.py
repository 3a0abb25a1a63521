"""Headers that changed and that could not be read fully. What was not read is not passed."""

from collections.abc import Iterator

from hipship.checks.changes import changed_headers, compared_headers
from hipship.checks.check import CannotRun, Check
from hipship.checks.side import ANY_NAME, AuditSide
from hipship.cxx.parse.directives import without_comments
from hipship.findings import Evidence, Finding, Kind, Severity, Subject
from hipship.options import Depth
from hipship.text import count


class ParseProblems(Evidence, frozen=True):
    """What the parser could not read."""

    problems: list[str]


HEADER_UNREADABLE = Kind(
    id="header-unreadable",
    title="Headers not read fully",
    noun="unreadable header",
    remedy="Audit at depth compile, where the compiler expands the header's macros. Give it what the header includes.",
    subject=Subject.HEADER,
    evidence=(ParseProblems,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    unread = []
    for header, successor in compared_headers(old, new).items():
        for side, index, name in (("old", old.index, header), ("new", new.index, successor)):
            if name and (problems := index.parsed[name].problems):
                message = (
                    f"Not read fully in the {side} release ({problems[0]}). "
                    "Changes in it may be missed, or shown as warnings."
                )
                yield HEADER_UNREADABLE.finding(Severity.INFO, name, message, ParseProblems(list(problems)))
                unread += [header] if _may_hide_a_break(old, new, header) else []
    if unread := sorted(set(unread)):
        more = f" and {count(len(unread) - 1, 'other public header')}" if unread[1:] else ""
        raise CannotRun(f"{unread[0]}{more} changed and could not be read fully")


def _may_hide_a_break(old: AuditSide, new: AuditSide, header: str) -> bool:
    """A removed header is a break already. One in which only comments and spaces changed hides none."""
    successor = changed_headers(old, new).get(header)
    if successor is None or old.is_internal(header, ANY_NAME):
        return False
    before, after = _code(old, header), _code(new, successor)
    return before != after or old.index.context(header) != new.index.context(successor)


def _code(side: AuditSide, header: str) -> list[list[str]]:
    blob = side.headers[header].blob
    return [
        line.split() for line in without_comments(blob.read() if blob else b"").split("\n") if line.strip()
    ]


CHECK = Check("headers-read", Depth.STATIC, run, kinds=(HEADER_UNREADABLE,))
