"""The service's figures, each from one aggregate query that reads no report and no file list."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from hipship.store.tables import Artifact, Audit, Build, Project, Status, now
from hipship.store.watch_tables import Watch


@dataclass(frozen=True)
class QueueLoad:
    queued: int = 0
    running: int = 0
    oldest_wait_seconds: float = 0.0


def queue_loads(session: Session) -> dict[str, QueueLoad]:
    """From DBOS's own table, which alone has each job's queue and the time that it entered it."""
    schema = None if session.connection().dialect.name == "sqlite" else "dbos"
    jobs = sa.table(
        "workflow_status", *map(sa.column, ("queue_name", "status", "created_at")), schema=schema
    ).c
    queued = jobs.status == "ENQUEUED"
    query = (
        sa.select(
            jobs.queue_name,
            sa.func.count().filter(queued),
            sa.func.count().filter(~queued),
            sa.func.min(jobs.created_at).filter(queued),
        )
        .where(jobs.status.in_(("ENQUEUED", "PENDING")), jobs.queue_name.is_not(None))
        .group_by(jobs.queue_name)
    )
    return {
        name: QueueLoad(waiting, running, max(now().timestamp() - oldest / 1000, 0) if oldest else 0)
        for name, waiting, running, oldest in session.execute(query)
    }


def count_builds(session: Session) -> list[tuple[str, str, int]]:
    """Project, status and number."""
    groups = col(Project.name), col(Build.status)
    query = sa.select(*groups, sa.func.count()).join_from(Build, Project).group_by(*groups)
    return [(project, status.value, number) for project, status, number in session.execute(query)]


def count_audits(session: Session) -> list[tuple[str, str, str, int]]:
    """Project, status, verdict and number."""
    groups = col(Project.name), col(Audit.status), col(Audit.verdict)
    query = (
        sa.select(*groups, sa.func.count())
        .join_from(Audit, Build, col(Audit.new_id) == Build.id)
        .join(Project)
        .group_by(*groups)
    )
    return [
        (project, status.value, verdict or "none", number)
        for project, status, verdict, number in session.execute(query)
    ]


def build_durations(session: Session, bounds: tuple[int, ...]) -> list[tuple[str, float, list[int]]]:
    """Project, total seconds, and how many of its successful builds took at most each bound, then any time."""
    seconds = col(Build.seconds)
    counts: list[Any] = [*(sa.func.count().filter(seconds <= bound) for bound in bounds), sa.func.count()]
    query = (
        sa.select(col(Project.name), sa.func.sum(seconds), *counts)
        .join_from(Build, Project)
        .where(col(Build.status) == Status.SUCCEEDED, seconds.is_not(None))
        .group_by(col(Project.name))
    )
    return [(row[0], row[1], list(row[2:])) for row in session.execute(query)]


def stored_bytes(session: Session) -> int:
    """Of the packages that builds still have, each distinct file once."""
    files = (
        sa.select(col(Artifact.sha256), col(Artifact.size))
        .join(Build)
        .where(col(Build.pruned_at).is_(None))
        .union(sa.select(col(Artifact.signed_sha256), col(Artifact.signed_size)))
        .subquery()
    )
    return int(session.scalar(sa.select(sa.func.sum(files.c.size))) or 0)


def count_failing_watches(session: Session) -> list[tuple[str, int]]:
    """For each project that has a watch."""
    query = sa.select(col(Project.name), sa.func.count(col(Watch.error))).join_from(Watch, Project)
    return [(project, number) for project, number in session.execute(query.group_by(col(Project.name)))]
