"""A project's consumers: the git sources and the other projects that its audits check."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session, select

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.validation import check_recipe
from hipship.service.baselines import Baselines, find_baseline
from hipship.service.names import check_name
from hipship.store.tables import DEFAULT_LINE, Build, Project, Status

_MOST = 100


class ProjectConsumer(BaseModel):
    """Code that uses the project: a source, or another project."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str | None = Field(default=None, description="A git URL, or a folder on the workers.")
    ref: str | None = Field(default=None, description="A branch, tag or commit. Null: the default branch.")
    subfolder: str | None = Field(default=None, description="The part of the source that is checked.")
    project: str | None = Field(default=None, description="Its released packages, or else its baseline's.")
    name: str | None = Field(default=None, description="What reports call it.")

    @property
    def label(self) -> str:
        path = self.subfolder or hide_credentials(self.source or "")
        return self.name or self.project or PurePosixPath(path).name.removesuffix(".git") or "source"

    def without_secrets(self) -> "ProjectConsumer":
        return self.model_copy(update={"source": self.source and hide_credentials(self.source)})


def consumers_of(project: Project) -> tuple[ProjectConsumer, ...]:
    return tuple(map(ProjectConsumer.model_validate, project.consumers or ()))


def checked_consumers(
    session: Session, project_name: str, consumers: Sequence[ProjectConsumer]
) -> list[dict[str, Any]] | None:
    """As they are stored."""
    try:
        if len(consumers) > _MOST:
            raise InputError(f"A project may have up to {_MOST}.")
        checked = [_checked(session, project_name, each) for each in consumers]
    except InputError as error:
        raise InputError(f"consumers: {error}", field="consumers") from None
    return [each.model_dump(exclude_none=True) for each in checked] or None


def _checked(session: Session, project_name: str, consumer: ProjectConsumer) -> ProjectConsumer:
    source, other = consumer.source, consumer.project
    if (source is None) == (other is None):
        raise InputError("Each needs either a source or a project.")
    if consumer.name is not None:
        check_name("consumer's name", consumer.name)
    check_recipe(Recipe().model_copy(update=consumer.model_dump(include={"source", "ref", "subfolder"})))
    if other is not None:
        check_name("project name", other)
        if other == project_name:
            raise InputError("A project cannot be its own consumer.")
        if session.exec(select(Project.id).where(Project.name == other)).first() is None:
            raise InputError(f"There is no project named {other!r}.")
    if source and os.path.isdir(source):  # The worker may start in another directory.
        return consumer.model_copy(update={"source": os.path.abspath(source)})
    return consumer


def find_consumer_build(session: Session, project_name: str) -> Build | None:
    """The last release of its main line, else its last of any line, else the baseline of its main line."""
    project = session.exec(select(Project).where(Project.name == project_name)).one()
    baselines = Baselines(session, project.id)
    if baselines.releases:
        return session.get(Build, (baselines.last_release(DEFAULT_LINE) or baselines.releases[-1]).id)
    build = find_baseline(session, project, DEFAULT_LINE)
    return build if build and build.status is Status.SUCCEEDED else None
