"""Which packages a project's or a release set's repositories hold, now or at an earlier moment.

It follows from when builds finished, were released, withdrawn or pruned, so all servers agree without talking.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, func, or_
from sqlmodel import Session, col, select

from hipship.store.errors import NotFoundError
from hipship.store.set_tables import ReleaseSet, SetState
from hipship.store.tables import Artifact, Build, Project, Status, StoredFile

CANDIDATES_IN_LINE = 10


class Channel(StrEnum):
    RELEASED = "released"
    CANDIDATES = "candidates"


class Manager(StrEnum):
    DNF = "dnf"
    APT = "apt"

    @property
    def suffix(self) -> str:
        return ".rpm" if self is Manager.DNF else ".deb"


@dataclass(frozen=True)
class Repository:
    owner: Project | ReleaseSet
    channel: Channel
    manager: Manager

    @classmethod
    def of_set(cls, release_set: ReleaseSet, manager: Manager) -> "Repository":
        if release_set.state is not SetState.RELEASED:
            raise NotFoundError(f"Release set {release_set.id} has no repository: it is {release_set.state}.")
        return cls(release_set, Channel.RELEASED, manager)

    @property
    def name(self) -> str:
        """A set's starts as no project's can."""
        return self.owner.name if isinstance(self.owner, Project) else f"_set-{self.owner.id}"

    @property
    def path(self) -> str:
        """Below the API's address."""
        if isinstance(self.owner, Project):
            return f"projects/{self.owner.name}/repos/{self.channel}/{self.manager}"
        return f"release-sets/{self.owner.id}/repos/{self.manager}"

    @property
    def holds_build(self) -> ColumnElement[bool]:
        if isinstance(self.owner, Project):
            return col(Build.project_id) == self.owner.id
        return col(Build.id).in_([library.build_id for library in self.owner.libraries])

    def file_of(self, package: Artifact) -> StoredFile:
        """The copy that it serves. A candidate's older metadata stays as it was when the build is released."""
        return package.signed if package.signed and self.channel is Channel.RELEASED else package.audited


def list_changes(session: Session, repository: Repository, limit: int) -> list[datetime]:
    """The last moments at which its contents may have changed, newest first. The first is the project's start."""
    project = repository.owner
    if isinstance(project, ReleaseSet):  # It never changes.
        return [project.finished_at] if project.finished_at else []
    columns = [col(Build.released_at)]
    if repository.channel is Channel.CANDIDATES:
        columns += [col(Build.finished_at), col(Build.pruned_at), col(Build.withdrawn_at)]
    moments = {project.created_at}
    for column in columns:
        query = select(column).where(
            Build.project_id == project.id, Build.status == Status.SUCCEEDED, column.is_not(None)
        )
        moments.update(filter(None, session.exec(query.order_by(column.desc()).limit(limit))))
    return sorted(moments, reverse=True)[:limit]


def list_packages(session: Session, repository: Repository, at: datetime | None = None) -> Sequence[Artifact]:
    """Of two with one version, the one to serve is first: the newer candidate, or the earlier release.

    So a later release never replaces the bytes that consumers got under a released version.
    """
    at = at or list_changes(session, repository, 1)[0]
    own = repository.holds_build
    released, pruned, withdrawn = map(col, (Build.released_at, Build.pruned_at, Build.withdrawn_at))
    query = select(Artifact).where(col(Artifact.name).endswith(repository.manager.suffix))
    if repository.channel is Channel.RELEASED:
        query = query.join(Build).where(own, released <= at).order_by(released)
    else:
        age = func.row_number().over(partition_by=Build.line, order_by=col(Build.id).desc()).label("age")
        ranked = (
            select(Build.id, age)
            .where(own, Build.status == Status.SUCCEEDED, col(Build.finished_at) <= at)
            .where(*(or_(end.is_(None), end > at) for end in (released, pruned, withdrawn)))
            .subquery()
        )
        query = query.where(
            col(Artifact.build_id).in_(select(ranked.c.id).where(ranked.c.age <= CANDIDATES_IN_LINE))
        )
    found = session.exec(query.order_by(col(Artifact.build_id).desc(), col(Artifact.id)))
    # SQLite's LIKE ignores case.
    return [artifact for artifact in found if artifact.name.endswith(repository.manager.suffix)]


def find_package(session: Session, repository: Repository, sha256: str) -> Artifact:
    """A package that the repository has or had, since a client may hold older metadata. Unpruned if any is."""
    either = or_(col(Artifact.sha256) == sha256, col(Artifact.signed_sha256) == sha256)
    query = (
        select(Artifact)
        .join(Build)
        .where(either, repository.holds_build)
        .order_by(col(Build.pruned_at).is_not(None), col(Build.id).desc())
    )
    if repository.channel is Channel.RELEASED:
        query = query.where(col(Build.released_at).is_not(None))
    for artifact in session.exec(query):
        if repository.file_of(artifact).sha256 == sha256:
            return artifact
    raise NotFoundError(f"The repository has no package with the SHA-256 {sha256}.")
