"""The bodies of the requests and responses under /projects."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from app.api.schemas import BuildSummary, ChangelogText, ReleaseType
from hipship.options import Depth
from hipship.policy import Policy
from hipship.recipe import GpuTargets, Recipe, Text
from hipship.recipe.overrides import Overrides
from hipship.service.idempotency import Repeatable
from hipship.service.project_consumers import ProjectConsumer
from hipship.service.projects import CompileSettings, ProjectSettings, without_secrets
from hipship.store.tables import DEFAULT_LINE, Project


class ProjectChanges(ProjectSettings):
    """A recipe, and how the project's builds are audited."""

    def recipe_fields(self) -> dict[str, Any]:
        """Those that the request gave."""
        return {name: getattr(self, name) for name in self.model_fields_set & Recipe.model_fields.keys()}


class NewProject(ProjectChanges, Repeatable):
    first_fields = (
        "source ref refs subfolder cmake_options preset toolchain hip_as_cxx readable gpu_targets empty_targets "
        "mixed_targets build_targets prefix formats tests timeout_seconds depth compile name"
    )

    name: str


class NewBuild(Repeatable):
    model_config = ConfigDict(extra="forbid")
    first_fields = "ref line label gpu_targets release changelog"

    ref: str | None = None
    line: str | None = Field(default=None, examples=[DEFAULT_LINE])
    label: str | None = None
    gpu_targets: GpuTargets = None
    release: ReleaseType = None
    changelog: ChangelogText = None
    env: dict[str, Text] = Field(
        default_factory=dict, description="Variables, each of which the recipe's `overridable` must list."
    )
    version: Text | None = Field(
        default=None, description="The packages' version, if the recipe's `overridable` lists `version`."
    )
    package_release: Text | None = Field(
        default=None, description="Their release number, if the recipe's `overridable` lists `release`."
    )
    depends_on: tuple[int, ...] = Field(
        default=(),
        description="Builds of the projects that the recipe depends on, in place of their releases.",
    )

    def overrides(self) -> Overrides:
        return Overrides(env=self.env, version=self.version, release=self.package_release)


class ProjectOut(Recipe):
    name: str
    depth: Depth
    compile: CompileSettings = Field(description="Addresses are without their password and query string.")
    policy: Policy
    consumers: tuple[ProjectConsumer, ...] = Field(description="Sources are without their password.")
    created_at: datetime

    @classmethod
    def of(cls, project: Project, **more: Any) -> Self:
        return cls(name=project.name, created_at=project.created_at, **dict(without_secrets(project)), **more)


class ProjectSummary(ProjectOut):
    latest: BuildSummary | None = Field(description="Its newest build, of any line.")


class LineOut(BaseModel):
    name: str
    baseline: int | None = Field(description="The build that the line's next one would be audited against.")
    pinned: int | None
    released: int | None = Field(description="The build that was released last.")
    latest: BuildSummary


class ProjectDetail(ProjectSummary):
    lines: list[LineOut]
