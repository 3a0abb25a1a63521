"""What replaced a dropped header, judged from the last build that shipped it.

A gate compares with its baseline, which may be many builds back. It takes a header that was added since for
a successor, though the two were shipped side by side, and never sees one that was added and dropped since.
So where no audit compares the two builds, a worker does, apart from the queues that verdicts wait in.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass

from msgspec import convert, to_builtins
from sqlmodel import Session, col, select

from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.evidence.successors import STAGE
from hipship.findings import CheckStatus, Report
from hipship.findings.header_evidence import Successor, Successors
from hipship.service.builds import get_build, why_pruned
from hipship.store.database import Store
from hipship.store.escaping import storable, storable_json
from hipship.store.history_tables import HeaderRemoval, SuccessorSearch
from hipship.store.tables import UNFINISHED, Audit, Build

UNKNOWN = "unknown"
# After this, another worker takes a search over. One that runs twice gives the same answer.
_CLAIM_SECONDS = 15 * 60


@dataclass(frozen=True)
class Succession:
    fate: str
    replacements: list[Successor]
    not_compared: str | None = None  # Why the fate is unknown.


def successions_in(report: Report) -> dict[str, Succession]:
    """By removed header."""
    return {
        storable(finding.subject): Succession(found.fate, found.replacements)
        for finding in HEADER_REMOVED.select(report.findings)
        if (found := finding.evidence(Successors))
    }


def read_successions(
    session: Session, old_id: int, new_id: int, headers: Collection[str]
) -> dict[str, Succession]:
    """Of headers that the old build ships and the next one of its line drops."""
    search = session.get(SuccessorSearch, (old_id, new_id))
    found = convert(search.found if search else {}, dict[str, Succession])
    found |= _audited(session, old_id, new_id)
    if search is None or search.due is not None:
        reason = "A worker has yet to compare the two builds."
    else:
        reason = search.error or "Comparing the two builds shows no removal, as where a link leads to it."
    return {header: found.get(header) or Succession(UNKNOWN, [], reason) for header in headers}


def _audited(session: Session, old_id: int, new_id: int) -> dict[str, Succession]:
    """From the audits of just this pair. The gate's answer wins, and then the latest."""
    query = (
        select(HeaderRemoval)
        .join(Audit, col(Audit.id) == HeaderRemoval.audit_id)
        .where(Audit.old_id == old_id, Audit.new_id == new_id, HeaderRemoval.fate != UNKNOWN)
        .order_by(col(Audit.gates), col(Audit.id))
    )
    return {
        row.header: Succession(row.fate, convert(row.replacements, list[Successor]))
        for row in session.exec(query)
    }


def claim_search(store: Store) -> tuple[Build, Build] | None:
    """The old and new build of the newest search that has work to do. Those that have none are ended."""
    while True:
        with (
            store.read() as session
        ):  # Every worker asks often, so the write lock is taken only for a reason.
            if _next_search(session) is None:
                return None
        with store.write() as session:
            if (search := _next_search(session)) is None:
                return None
            old, new = get_build(session, search.old_id), get_build(session, search.new_id)
            search.error = _why_not_searched(old, new)
            if not (search.error or _is_audited(session, old, new)):
                search.due = int(time.time()) + _CLAIM_SECONDS
                return old, new
            search.due = None


def _next_search(session: Session) -> SuccessorSearch | None:
    """A build's audits go first: they may give the answer, and somebody waits for them."""
    being_audited = select(Audit.new_id).where(col(Audit.status).in_(UNFINISHED))
    query = select(SuccessorSearch).where(
        col(SuccessorSearch.due).between(0, int(time.time())),
        col(SuccessorSearch.new_id).not_in(being_audited),
    )
    newest = col(SuccessorSearch.due), col(SuccessorSearch.new_id).desc()
    return session.exec(query.order_by(*newest).limit(1)).first()


def _is_audited(session: Session, old: Build, new: Build) -> bool:
    """An audit that read the headers has a fate for each that it reports."""
    query = (
        select(HeaderRemoval.audit_id, HeaderRemoval.fate)
        .join(Audit, col(Audit.id) == HeaderRemoval.audit_id)
        .where(Audit.old_id == old.id, Audit.new_id == new.id)
    )
    fates = session.exec(query.distinct()).all()
    return bool({audit for audit, _ in fates} - {audit for audit, fate in fates if fate == UNKNOWN})


def _why_not_searched(old: Build, new: Build) -> str | None:
    too_shallow = f"The project's depth was {new.project.depth}, and finding one takes depth {STAGE.depth}."
    return (
        why_pruned(old)
        or why_pruned(new)
        or (None if new.project.depth.reaches(STAGE.depth) else too_shallow)
    )


def finish_search(store: Store, old: Build, new: Build, outcome: Report | str) -> None:
    """`outcome` is the two builds' report, or the error that there was in its place. The first to finish wins."""
    with store.write() as session:
        search = session.get_one(SuccessorSearch, (old.id, new.id))
        if search.due is None:
            return
        search.due = None
        if isinstance(outcome, str):
            search.error = storable(f"Comparing the two builds failed: {outcome}")
        elif any(check.id == STAGE.id and check.status is CheckStatus.RAN for check in outcome.checks):
            known = {header: each for header, each in successions_in(outcome).items() if each.fate != UNKNOWN}
            search.found = {header: storable_json(to_builtins(each)) for header, each in known.items()}
        else:
            search.error = "The headers' text could not be read, as where a build is only a file list."
