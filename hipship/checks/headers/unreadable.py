"""Headers that changed and that the parser could not read fully."""

from collections.abc import Iterator

from hipship.checks.changes import compared_headers
from hipship.checks.check import Check
from hipship.checks.side import AuditSide
from hipship.findings import Evidence, Finding, Kind, Severity, Subject
from hipship.options import Depth


class ParseProblems(Evidence, frozen=True):
    """What the parser could not read."""

    problems: list[str]


HEADER_UNREADABLE = Kind(
    id="header-unreadable",
    title="Headers not read fully",
    noun="unreadable header",
    subject=Subject.HEADER,
    evidence=(ParseProblems,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    compared = {*compared_headers(old, new), *compared_headers(old, new).values()}
    for side, index in (("old", old.index), ("new", new.index)):
        for header, parsed in index.parsed.items():
            if parsed.problems and header in compared:
                message = (
                    f"Not read fully in the {side} release ({parsed.problems[0]}). "
                    "Changes in it may be missed, or shown as warnings."
                )
                problems = ParseProblems(list(parsed.problems))
                yield HEADER_UNREADABLE.finding(Severity.INFO, header, message, problems)


CHECK = Check("headers-read", Depth.STATIC, run, kinds=(HEADER_UNREADABLE,))
