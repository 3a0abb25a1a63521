"""Reads, written once for the API, the dashboard and the command line.

`get_*` raises NotFoundError. Builds and audits are listed newest first, and `before` (an id) turns the page.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from sqlalchemy.orm import selectinload
from sqlmodel import Session, SQLModel, col, func, or_, select

from hipship.findings import Report
from hipship.store.errors import NotFoundError
from hipship.store.tables import (
    UNFINISHED,
    Artifact,
    Audit,
    AuditReport,
    Build,
    BuildDetail,
    PackageFile,
    Project,
    Status,
    Waiver,
    now,
)

# Ids are 32 bits wide on PostgreSQL, and a database driver raises on a number that it cannot hold.
MAX_ID = 2**31 - 1

Row = TypeVar("Row", Build, Audit, Waiver)
WaiverState = Literal["active", "other-baseline", "expired", "revoked"]


def _get(session: Session, table: type[Row], row_id: int) -> Row:
    row = session.get(table, row_id) if 0 < row_id <= MAX_ID else None
    if row is None:
        raise NotFoundError(f"There is no {table.__name__.lower()} {row_id}.")
    return row


def list_projects(session: Session) -> Sequence[Project]:
    return session.exec(select(Project).order_by(Project.name)).all()


def find_project(session: Session, name: str) -> Project | None:
    if not name.isprintable():  # No project has such a name, and PostgreSQL raises on a NUL.
        return None
    return session.exec(select(Project).where(Project.name == name)).first()


def get_project(session: Session, name: str) -> Project:
    project = find_project(session, name)
    if project is None:
        raise NotFoundError(f"There is no project named {name!r}.")
    return project


def list_lines(session: Session, project: Project) -> Sequence[str]:
    """By one step in the index for each line, where DISTINCT would read an entry for each build."""
    builds = SQLModel.metadata.tables["build"].c
    least = select(func.min(builds.line)).where(builds.project_id == project.id)
    lines = select(least.scalar_subquery().label("line")).cte("lines", recursive=True)
    following = least.where(builds.line > lines.c.line).scalar_subquery()
    lines = lines.union_all(select(following).where(lines.c.line.is_not(None)))
    return session.exec(select(lines.c.line).where(lines.c.line.is_not(None)).order_by(lines.c.line)).all()


def get_build(session: Session, build_id: int) -> Build:
    return _get(session, Build, build_id)


def get_build_detail(session: Session, build: Build) -> BuildDetail:
    return session.get(BuildDetail, build.id) or BuildDetail(build_id=build.id)


def list_builds(
    session: Session,
    *,
    project: Project | None = None,
    line: str | None = None,
    status: Status | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Build]:
    query = select(Build).order_by(col(Build.id).desc()).limit(limit)
    if project is not None:
        query = query.where(Build.project_id == project.id)
    if line is not None:
        if not line.isprintable():
            return []
        query = query.where(Build.line == line)
    if status is not None:
        query = query.where(Build.status == status)
    if before is not None and before <= MAX_ID:
        query = query.where(Build.id < max(before, 0))
    return session.exec(query).all()


def find_baseline(
    session: Session,
    project: Project,
    line: str,
    *,
    before: int = MAX_ID,
    pins: bool = True,
    pruned: bool = False,
) -> Build | None:
    """The pinned build, else the last released, else the last that passed, else the line's first.

    Only builds older than the id `before` count, so that a build is never its own baseline.
    A pruned build has no packages to compare with, and counts only with `pruned`. Without `pins`, it is as
    if every pin were lifted.
    """
    builds = select(Build).where(
        Build.project_id == project.id,
        Build.line == line,
        Build.status == Status.SUCCEEDED,
        Build.id < before,
    )
    if not pruned:
        builds = builds.where(col(Build.pruned_at).is_(None))
    passed = col(Build.gate).has(col(Audit.verdict) == "pass")
    pinned = builds.where(col(Build.pinned_at).is_not(None)).order_by(col(Build.pinned_at).desc())
    for query in (
        *([pinned] if pins else []),
        builds.where(col(Build.released_at).is_not(None)).order_by(col(Build.released_at).desc()),
        builds.where(passed).order_by(col(Build.id).desc()),
        builds.order_by(col(Build.id)),
    ):
        if baseline := session.exec(query.limit(1)).first():
            return baseline
    return None


def get_artifact(session: Session, build_id: int, name: str) -> Artifact:
    """One whose bytes are still stored."""
    build = get_build(session, build_id)
    if build.pruned_at:
        raise NotFoundError(f"Retention has removed the packages of build {build_id}.")
    for artifact in build.artifacts:
        if artifact.name == name:
            return artifact
    raise NotFoundError(f"Build {build_id} has no artifact named {name!r}.")


def list_files(session: Session, artifact: Artifact) -> Sequence[PackageFile]:
    """What a package holds, by path."""
    return session.exec(
        select(PackageFile).where(PackageFile.artifact_id == artifact.id).order_by(col(PackageFile.position))
    ).all()


def get_audit(session: Session, audit_id: int) -> Audit:
    return _get(session, Audit, audit_id)


def list_audits(
    session: Session,
    *,
    project: Project | None = None,
    build: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Audit]:
    """`project` is that of the new side; `build` may be on either side."""
    sides: tuple[Any, Any] = (Audit.old, Audit.new)
    query = select(Audit).options(*map(selectinload, sides)).order_by(col(Audit.id).desc()).limit(limit)
    if project is not None:
        query = query.where(Audit.project_id == project.id)
    if build is not None:
        query = query.where(or_(Audit.old_id == build.id, Audit.new_id == build.id))
    if before is not None and before <= MAX_ID:
        query = query.where(Audit.id < max(before, 0))
    return session.exec(query).all()


def get_waiver(session: Session, project: Project, waiver_id: int) -> Waiver:
    waiver = _get(session, Waiver, waiver_id)
    if waiver.project_id != project.id:
        raise NotFoundError(f"The project {project.name!r} has no waiver {waiver_id}.")
    return waiver


def list_waivers(
    session: Session,
    project: Project,
    *,
    baseline: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Waiver]:
    """With their baselines loaded, so that `get_build` takes no query for one."""
    its_baseline: Any = Waiver.baseline
    query = select(Waiver).options(selectinload(its_baseline)).where(Waiver.project_id == project.id)
    query = query.order_by(col(Waiver.id).desc()).limit(limit)
    if baseline is not None:
        query = query.where(Waiver.baseline_id == baseline.id)
    if before is not None and before <= MAX_ID:
        query = query.where(Waiver.id < max(before, 0))
    return session.exec(query).all()


def waiver_state(session: Session, waiver: Waiver) -> WaiverState:
    if waiver.revoked_at:
        return "revoked"
    if waiver.expires and waiver.expires < now().date():
        return "expired"
    # Kept for the session, which lasts one request: a list would otherwise take five queries a waiver.
    key = "baselines", waiver.project_id
    if key not in session.info:
        project = session.get_one(Project, waiver.project_id)
        found = (find_baseline(session, project, line) for line in list_lines(session, project))
        session.info[key] = {baseline.id for baseline in found if baseline}
    return "active" if waiver.baseline_id in session.info[key] else "other-baseline"


def list_unfinished_jobs(session: Session) -> list[Build | Audit]:
    """The builds and audits that are in a queue or running."""
    builds = session.exec(select(Build).where(col(Build.status).in_(UNFINISHED)))
    # Asked for `not waiting`, SQLite takes that column's index, and reads every audit that there has been.
    audits = session.exec(select(Audit).where(col(Audit.status).in_(UNFINISHED)))
    return [*builds, *(audit for audit in audits if not audit.waiting)]


def find_report_json(session: Session, audit: Audit) -> dict[str, Any] | None:
    """The audit's JSON, once its job has succeeded."""
    stored = session.get(AuditReport, audit.id) if audit.status is Status.SUCCEEDED else None
    return stored.document if stored else None


def find_report(session: Session, audit: Audit | None) -> Report | None:
    """The audit's report, once its job has succeeded. `build.gate` may be passed as it is."""
    document = find_report_json(session, audit) if audit else None
    return None if document is None else Report.from_json(document)
