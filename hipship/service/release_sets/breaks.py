"""What a set's audit adds to its libraries' own: the breaks that no manager has been shown."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlmodel import Session, col, select

from hipship.checks.headers.includes import INCLUDE_UNRESOLVED
from hipship.evidence.siblings import SiblingUse
from hipship.findings import Report, Verdict
from hipship.service.release_breaks import list_comparisons
from hipship.store.set_tables import ReleaseSet, SetLibrary, SetState
from hipship.store.tables import Build
from hipship.text import count


@dataclass(frozen=True)
class SetBreak:
    id: str
    kind: str
    subject: str
    message: str
    breaking: str | None  # The project that causes it, where that is known.
    broken: str | None
    waived: str | None  # The manager's reason.


@dataclass(frozen=True)
class LibraryVerdict:
    library: SetLibrary
    verdict: (
        Verdict | None
    )  # None where the set's audit has not shown it to be at fault, nor to be free of any.
    breaks: list[str]  # The names of projects.
    broken_by: list[str]


def list_verdicts(release_set: ReleaseSet) -> list[LibraryVerdict]:
    """By project. Both sides of a break fail, since either can be changed to fix it."""
    breaks, verdicts = list_breaks(release_set), []
    standing = [each for each in breaks if each.waived is None]
    is_explained = bool(standing) and all(each.breaking for each in standing)
    otherwise = Verdict.PASS if is_explained or release_set.state is SetState.RELEASED else None
    for library in sorted(release_set.libraries, key=lambda each: each.build.project.name):
        name = library.build.project.name
        verdicts.append(
            LibraryVerdict(
                library,
                Verdict.FAIL if any(name in (each.breaking, each.broken) for each in standing) else otherwise,
                sorted({each.broken for each in breaks if each.breaking == name and each.broken}),
                sorted({each.breaking for each in breaks if each.broken == name and each.breaking}),
            )
        )
    return verdicts


def list_breaks(release_set: ReleaseSet) -> list[SetBreak]:
    return [SetBreak(**each) for each in release_set.breaks or ()]


def find_breaks(session: Session, release_set: ReleaseSet, report: Report) -> list[SetBreak]:
    """A library's own excuse for a removal does not reach the other library that still uses what it removed."""
    judged = {found for library in release_set.libraries for found in _judged_alone(session, library)}
    waived = {waiver["finding"]: waiver["reason"] for waiver in release_set.waivers}
    unjudged = [finding for finding in report.findings if finding.fails_gate and finding.id not in judged]
    uses = {finding.id: use for finding in unjudged if (use := finding.evidence(SiblingUse))}
    named = {finding.caused_by for finding in unjudged if finding.id in uses}
    breaks = []
    for finding in sorted(unjudged, key=lambda finding: finding.id not in uses):
        use = uses.get(finding.id)
        if not use and INCLUDE_UNRESOLVED.matches(finding) and finding.caused_by in named - {None}:
            continue  # The same include, without the libraries' names.
        breaks.append(
            SetBreak(
                finding.id,
                finding.kind,
                finding.subject,
                finding.message,
                use.breaking_library if use else None,
                use.broken_library if use else None,
                waived.get(finding.id),
            )
        )
    return breaks


def _judged_alone(session: Session, library: SetLibrary) -> Iterator[str]:
    """The findings of the audits that lead from the build that the set's users have to this one.

    A break that was excused against an earlier release, or on another line, was not shown as a break for them.
    """
    new, old = library.build, library.old
    start = old.released_at if old and old.id != new.id else None
    builds = {new.id: new}
    if start:
        since = select(Build).where(
            Build.project_id == new.project_id, Build.line == new.line, col(Build.released_at) > start
        )
        builds |= {build.id: build for build in session.exec(since)}
    for build in builds.values():
        for comparison in list_comparisons(session, build):
            against = comparison.audit.old
            if start is None or (against and against.released_at and against.released_at >= start):
                yield from (finding.id for finding in comparison.findings)


def why_refused(breaks: list[SetBreak], report: Report) -> str | None:
    if standing := [each for each in breaks if each.waived is None]:
        first = standing[0]
        pairs = dict.fromkeys(
            f"{each.breaking} breaks {each.broken}. " for each in standing if each.breaking and each.broken
        )
        lead = "".join(pairs) or "The libraries break something together that none breaks alone. "
        more = f" There are {count(len(standing), 'break')} in all." if standing[1:] else ""
        return f"{lead}{first.subject}: {first.message}{more}"
    if gaps := [f"{check.id} ({check.reason})" for check in report.checks if check.is_gap]:
        return f"Its audit is incomplete, as {count(len(gaps), 'check')} could not run: {', '.join(gaps)}."
    return None
