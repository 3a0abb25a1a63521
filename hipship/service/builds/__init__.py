"""Builds. This module finds and lists them, newest first; those beside it change them."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.store.database import Store
from hipship.store.errors import GoneError, NotFoundError
from hipship.store.rows import clamp_id, get_row
from hipship.store.tables import Artifact, Build, BuildDetail, PackageFile, Project, Status


def get_build(session: Session, build_id: int) -> Build:
    return get_row(session, Build, build_id)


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
    if before is not None:
        query = query.where(Build.id < clamp_id(before))
    return session.exec(query).all()


def list_builds_by_id(session: Session, build_ids: Sequence[int]) -> Sequence[Build]:
    return session.exec(select(Build).where(col(Build.id).in_(build_ids))).all()


def list_retries(session: Session, build: Build) -> Sequence[Build]:
    return session.exec(select(Build).where(Build.retry_of_id == build.id).order_by(col(Build.id))).all()


def get_artifact(session: Session, build_id: int, name: str) -> Artifact:
    """One whose bytes are still stored."""
    build = get_build(session, build_id)
    if reason := why_pruned(build):
        raise NotFoundError(reason)
    for artifact in build.artifacts:
        if artifact.name == name:
            return artifact
    raise NotFoundError(f"Build {build_id} has no artifact named {name!r}.")


def list_files(session: Session, artifact: Artifact) -> Sequence[PackageFile]:
    """What a package holds, by path."""
    return session.exec(
        select(PackageFile).where(PackageFile.artifact_id == artifact.id).order_by(col(PackageFile.position))
    ).all()


def read_build(store: Store, build_id: int) -> Build:
    """The build as it is now, with its project, artifacts and gate, usable outside a session."""
    with store.read() as session:
        return get_build(session, build_id)


def check_not_pruned(build: Build) -> None:
    if build.pruned_at:
        raise GoneError(
            f"Retention removed the packages and the log of build {build.id} on {build.pruned_at:%Y-%m-%d}."
        )


def why_pruned(build: Build) -> str | None:
    """The reason to give for a build that retention has pruned. None for any other."""
    return f"Retention has removed the packages of build {build.id}." if build.pruned_at else None


def why_no_packages(build: Build) -> str | None:
    """Why it has no packages that may be used. None if it has."""
    if build.withdrawn_at:
        return f"Build {build.id} was withdrawn."
    if build.status is not Status.SUCCEEDED:
        return f"Build {build.id} has no packages: its status is {build.status}."
    return why_pruned(build)
