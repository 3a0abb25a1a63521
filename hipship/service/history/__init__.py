"""Reads of history: figures over a line's builds, and a header's runs of builds.

Each takes a project, which a project-limited session has already had to give.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec import convert
from sqlalchemy import Row, String, and_, func
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, select

from hipship.findings.header_evidence import Successor
from hipship.report.pasted import read_pasted
from hipship.service.history.successors import UNKNOWN, Succession, read_successions
from hipship.service.projects import list_lines
from hipship.store.escaping import storable
from hipship.store.history_tables import BuildFigures, HeaderRemoval, HeaderRun
from hipship.store.rows import MAX_ID, clamp_id
from hipship.store.tables import Audit, Build, Project


@dataclass(frozen=True)
class Point:
    """A successful build, with what the charts show of it."""

    id: int
    label: str
    created_at: datetime
    verdict: str | None
    released: bool
    pruned: bool
    headers: int
    package_bytes: int
    seconds: float | None


@dataclass(frozen=True)
class Removal:
    """An audit that reports the drop. The fate and replacements are the run's, whatever that audit names."""

    audit: int
    finding: str
    fate: str
    replacements: list[Successor]


@dataclass(frozen=True)
class Run:
    """Successive successful builds of a line that all ship a header."""

    line: str
    first: Point
    last: Point
    builds: int
    dropped_by: Point | None
    successors: Succession | None  # From comparing `last` with `dropped_by`.
    removal: Removal | None


@dataclass(frozen=True)
class Drop:
    header: str
    last: Point
    dropped_by: Point
    successors: Succession


_PointRow = Row[*tuple[Any, ...]]
_POINTS = (
    select_columns(
        *map(col, (Build.id, Build.label, Build.created_at, Audit.verdict)),
        col(Build.released_at).is_not(None),
        col(Build.pruned_at).is_not(None),
        *map(col, (BuildFigures.headers, BuildFigures.package_bytes, Build.seconds)),
        *map(col, (BuildFigures.position, BuildFigures.previous_id)),
    )
    .join_from(BuildFigures, Build, col(Build.id) == BuildFigures.build_id)
    .outerjoin(Audit, and_(col(Audit.new_id) == Build.id, col(Audit.gates)))
)


def _point(row: _PointRow) -> Point:
    return Point(*row[:-2])


def _latest_of(session: Session, project: Project, line: str, before: int, limit: int) -> Sequence[_PointRow]:
    order = col(BuildFigures.build_id)
    query = _POINTS.where(
        col(BuildFigures.project_id) == project.id, col(BuildFigures.line) == line, order < before
    )
    return session.connection().execute(query.order_by(order.desc()).limit(limit)).all()


def list_points(
    session: Session, project: Project, line: str, *, before: int | None = None, limit: int = 50
) -> list[Point]:
    """Newest first."""
    return [_point(row) for row in _latest_of(session, project, storable(line), clamp_id(before), limit)]


def find_header(session: Session, project: Project, text: str) -> str | None:
    """The include spelling that the text names, if a build has ever shipped it. The longest that is known wins."""
    spellings = {storable(each) for each in (text.strip(), *read_pasted(text))}
    query = select(HeaderRun.header).where(HeaderRun.project_id == project.id).distinct()
    return max(session.exec(query.where(col(HeaderRun.header).in_(spellings))), key=len, default=None)


def suggest_headers(session: Session, project: Project, text: str, *, limit: int = 20) -> Sequence[str]:
    """Spellings that hold what the text names or, failing that, its last part. The shortest come first.

    Underscores do not count, since `BlockScan` is found in `block_scan.hpp`.
    """
    named, header = read_pasted(storable(text)), col(HeaderRun.header)
    last_parts = [re.split("/|::", each)[-1] for each in named[-1:]]
    fragments = (each.replace("_", "") for each in (*named[-1:], *last_parts))
    joined = func.replace(header, "_", "", type_=String)
    for fragment in dict.fromkeys(filter(None, fragments)):
        query = (
            select(HeaderRun.header)
            .where(HeaderRun.project_id == project.id, joined.icontains(fragment, autoescape=True))
            .group_by(header)
            .order_by(func.length(header), header)
        )
        if found := session.exec(query.limit(limit)).all():
            return found
    return []


def list_dropped_lately(session: Session, project: Project, *, limit: int = 10) -> list[tuple[str, Point]]:
    """Headers, each with the build that dropped it, newest first."""
    end = col(HeaderRun.dropped_id)
    query = select(HeaderRun.header, end).where(HeaderRun.project_id == project.id, end.is_not(None))
    query = query.order_by(end.desc(), col(HeaderRun.header)).limit(limit)
    drops = [
        (build_id, header)
        for line in list_lines(session, project)
        for header, build_id in session.exec(query.where(HeaderRun.line == line))
        if build_id
    ]
    latest = sorted(drops, key=lambda drop: -drop[0])[:limit]
    rows = _rows_of(session, {build_id for build_id, _ in latest})
    return [(header, _point(rows[build_id])) for build_id, header in latest]


def list_runs(
    session: Session, project: Project, header: str, *, before: int | None = None, limit: int = 50
) -> list[Run]:
    """Of every line, newest first by the id of their first build."""
    first = col(HeaderRun.first_id)
    query = select(HeaderRun).where(
        HeaderRun.project_id == project.id, HeaderRun.header == header, first < clamp_id(before)
    )
    runs = session.exec(query.order_by(first.desc()).limit(limit)).all()
    drops = {run.dropped_id for run in runs if run.dropped_id}
    rows = _rows_of(session, drops | {run.first_id for run in runs})
    rows |= _rows_of(session, {rows[build_id].previous_id for build_id in drops} - rows.keys())
    reports = _reports(session, project, header, drops)
    found = []
    for run in runs:
        start, drop = rows[run.first_id], rows[run.dropped_id] if run.dropped_id else None
        last = rows[drop.previous_id] if drop else _latest_of(session, project, run.line, MAX_ID, 1)[0]
        length = last.position - start.position + 1
        dropped_by = successors = removal = None
        if drop:
            dropped_by = _point(drop)
            successors = read_successions(session, last.id, drop.id, [header])[header]
            if report := reports.get(drop.id):
                removal = Removal(report.audit_id, report.finding, successors.fate, successors.replacements)
        found.append(Run(run.line, _point(start), _point(last), length, dropped_by, successors, removal))
    return found


def find_other_successors(session: Session, audit: Audit) -> dict[str, Drop]:
    """By finding id, where history does not confirm the successor that an audit names from its two builds."""
    new, end = audit.new, col(HeaderRun.dropped_id)
    if audit.old is None or audit.old.project_id != new.project_id:
        return {}
    query = (
        select(HeaderRemoval, end)
        .join(HeaderRun, col(HeaderRun.header) == HeaderRemoval.header)
        .where(HeaderRemoval.audit_id == audit.id, HeaderRemoval.fate != UNKNOWN)
        .where(HeaderRun.project_id == new.project_id, HeaderRun.line == new.line, end <= new.id)
    )
    latest = {said.header: (said, drop_id) for said, drop_id in session.exec(query.order_by(end)) if drop_id}
    by_drop: defaultdict[int, dict[str, HeaderRemoval]] = defaultdict(dict)
    for said, drop_id in latest.values():
        by_drop[drop_id][said.header] = said
    rows = _rows_of(session, set(by_drop))
    rows |= _rows_of(session, {row.previous_id for row in rows.values()} - rows.keys())
    found = {}
    for drop_id, removed in by_drop.items():
        last, dropped_by = _point(rows[rows[drop_id].previous_id]), _point(rows[drop_id])
        for header, known in read_successions(session, last.id, drop_id, removed).items():
            named = {each.header for each in convert(removed[header].replacements, list[Successor])}
            if known.not_compared:
                differs = last.id != audit.old_id and bool(named)
            else:
                differs = named != {each.header for each in known.replacements}
            if differs:
                found[removed[header].finding] = Drop(header, last, dropped_by, known)
    return found


def _rows_of(session: Session, build_ids: set[int]) -> dict[int, _PointRow]:
    query = _POINTS.where(col(BuildFigures.build_id).in_(build_ids))
    return {row.id: row for row in session.connection().execute(query)} if build_ids else {}


def _reports(
    session: Session, project: Project, header: str, build_ids: set[int]
) -> dict[int, HeaderRemoval]:
    """By build: from its gate, unless only a deeper comparison within the project has looked for a successor."""
    query = (
        select(Audit.new_id, HeaderRemoval)
        .join(
            HeaderRemoval, and_(col(HeaderRemoval.audit_id) == Audit.id, col(HeaderRemoval.header) == header)
        )
        .where(col(Audit.new_id).in_(build_ids), col(Audit.old).has(col(Build.project_id) == project.id))
        .order_by(col(HeaderRemoval.fate) != UNKNOWN, col(Audit.gates), col(Audit.id))
    )
    return dict(session.exec(query).all()) if build_ids else {}
