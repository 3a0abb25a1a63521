"""Writes the history tables, in the transaction in which a build succeeds or is withdrawn, or an audit ends."""

from itertools import pairwise

from msgspec import to_builtins
from sqlalchemy import insert, update
from sqlmodel import Session, col, select

from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.findings import Report
from hipship.service.history.successors import successions_in
from hipship.store.escaping import storable, storable_json
from hipship.store.history_tables import (
    BuildFigures,
    HeaderRemoval,
    HeaderRun,
    KernelRow,
    KernelTally,
    SuccessorSearch,
)
from hipship.store.shipped import Shipped, can_be_indexed
from hipship.store.tables import Audit, Build


def record_build(session: Session, build: Build, shipped: Shipped) -> None:
    """Builds do not finish in the order of their ids, so this one may go between two that are recorded."""
    in_line = col(BuildFigures.project_id) == build.project_id, col(BuildFigures.line) == build.line
    order = col(BuildFigures.build_id)
    figures = select(BuildFigures).where(*in_line).limit(1)
    previous = session.exec(figures.where(order < build.id).order_by(order.desc())).first()
    following = session.exec(figures.where(order > build.id).order_by(order)).first()
    if following:
        following.previous_id = build.id
        shift = update(BuildFigures).values(position=BuildFigures.position + 1)
        session.execute(shift.where(*in_line, order > build.id))
    own = BuildFigures(
        build_id=build.id,
        project_id=build.project_id,
        line=build.line,
        position=previous.position + 1 if previous else 0,
        previous_id=previous.build_id if previous else None,
        headers=shipped.headers,
        package_bytes=shipped.package_bytes,
    )
    session.add(own)
    _record_runs(session, build, shipped.spellings, following.build_id if following else None)
    for old, new in pairwise(filter(None, (previous, own, following))):
        _ask_for_successors(session, build, old.build_id, new.build_id)


def forget_build(session: Session, build: Build) -> None:
    """The line's history becomes what it would be had the build never been made."""
    own = session.get_one(BuildFigures, build.id)
    order = col(BuildFigures.build_id)
    later = (
        col(BuildFigures.project_id) == build.project_id,
        col(BuildFigures.line) == build.line,
        order > build.id,
    )
    following = session.exec(select(BuildFigures).where(*later).order_by(order).limit(1)).first()
    next_id = following.build_id if following else None
    session.execute(update(BuildFigures).where(*later).values(position=BuildFigures.position - 1))
    session.delete(own)
    runs = select(HeaderRun).where(HeaderRun.project_id == build.project_id, HeaderRun.line == build.line)
    starting_next = {run.header: run for run in session.exec(runs.where(HeaderRun.first_id == next_id))}
    for run in session.exec(runs.where(HeaderRun.dropped_id == build.id)).all():
        resumed = starting_next.get(run.header)
        run.dropped_id = resumed.dropped_id if resumed else next_id
        if resumed:
            session.delete(resumed)
    for run in session.exec(runs.where(HeaderRun.first_id == build.id)).all():
        if next_id is None or run.dropped_id == next_id:
            session.delete(run)
        else:
            run.first_id = next_id
    if following:
        following.previous_id = own.previous_id
        if own.previous_id:
            _ask_for_successors(session, build, own.previous_id, following.build_id)


def _ask_for_successors(session: Session, of_line: Build, old_id: int, new_id: int) -> None:
    dropped = select(HeaderRun.header).where(
        HeaderRun.project_id == of_line.project_id,
        HeaderRun.line == of_line.line,
        HeaderRun.dropped_id == new_id,
    )
    if session.exec(dropped.limit(1)).first() and not session.get(SuccessorSearch, (old_id, new_id)):
        session.add(SuccessorSearch(old_id=old_id, new_id=new_id))


def _record_runs(session: Session, build: Build, spellings: frozenset[str], next_id: int | None) -> None:
    runs = select(HeaderRun.header, HeaderRun.first_id, HeaderRun.dropped_id).where(
        HeaderRun.project_id == build.project_id, HeaderRun.line == build.line
    )
    ends = col(HeaderRun.dropped_id)
    later = [
        row for test in (ends.is_(None), ends > build.id) for row in session.exec(runs.where(test)).all()
    ]
    inherited = {header: (first, end) for header, first, end in later if first < build.id}
    starting_next = {header for header, first, _ in later if first == next_id}
    new_runs: list[tuple[str, int | None, int | None]] = []

    def change(header: str, first: int | None, **values: int) -> None:
        key = col(HeaderRun.project_id) == build.project_id, col(HeaderRun.header) == header
        statement = update(HeaderRun).where(*key, col(HeaderRun.first_id) == first)
        session.connection().execute(statement.values(values))

    for header in inherited.keys() - spellings:
        first, end = inherited[header]
        change(header, first, dropped_id=build.id)
        if end != next_id:  # The next build ships it, so the run is cut in two.
            new_runs.append((header, next_id, end))
    for header in spellings - inherited.keys():
        if header in starting_next:
            change(header, next_id, first_id=build.id)
        else:
            new_runs.append((header, build.id, next_id))
    if new_runs:
        line = {"project_id": build.project_id, "line": build.line}
        rows = [{**line, "header": header, "first_id": a, "dropped_id": b} for header, a, b in new_runs]
        session.connection().execute(insert(HeaderRun), rows)


def record_audit(session: Session, audit: Audit, report: Report) -> None:
    if audit.gates and (figures := session.get(BuildFigures, audit.new_id)):
        figures.headers = report.new.headers  # The audit has followed links, which a file list cannot.
    ids = {storable(finding.subject): finding.id for finding in HEADER_REMOVED.select(report.findings)}
    session.add_all(
        HeaderRemoval(
            audit_id=audit.id,
            header=header,
            finding=ids[header],
            fate=each.fate,
            replacements=storable_json(to_builtins(each.replacements)),
        )
        for header, each in successions_in(report).items()
        if can_be_indexed(header)
    )
    if report.kernels is None or not report.kernels.pairs:
        return
    session.add_all(
        KernelTally(audit_id=audit.id, target=storable(target), compared=compared, changed=changed)
        for target, (compared, changed) in report.kernels.targets.items()
    )
    rows = [
        {"audit_id": audit.id, "rank": rank, **storable_json(vars(pair))}
        for rank, pair in enumerate(report.kernels.pairs, 1)
    ]
    session.connection().execute(insert(KernelRow), rows)
