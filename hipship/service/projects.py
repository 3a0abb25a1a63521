"""Projects: their recipes, how their builds are audited, and their release lines."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ConfigDict, Field
from sqlmodel import Session, SQLModel, func, select

from hipship.credentials import hide_address_secrets, hide_credentials
from hipship.errors import in_field
from hipship.options import AuditOptions, CompileSetup, Depth, Headers
from hipship.policy import Policy
from hipship.recipe import Recipe
from hipship.recipe.overrides import hide_in_variables
from hipship.recipe.validation import check_recipe
from hipship.service import events
from hipship.service.audits.policy_changes import gate_again
from hipship.service.idempotency import IdempotencyKey, Repeatable, recall, remember
from hipship.service.names import check_name
from hipship.service.project_consumers import ProjectConsumer, checked_consumers, consumers_of
from hipship.service.project_graph import check_depends_on
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Action, Project
from hipship.toolchain.passes import check_choices


class CompileSettings(Repeatable):
    """For compiling a project's headers. What is left out comes from the service's settings."""

    model_config = ConfigDict(extra="forbid")
    first_fields = "standards flags defines dependencies prelude"

    standards: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = Field(
        default=(), description="Packages on the worker's machine, or their URLs."
    )
    prelude: str | None = None
    headers: Headers | None = Field(
        default=None, description="With `affected`, only those that a change can reach are compiled."
    )


class ProjectSettings(Recipe):
    depth: Depth = Depth.COMPILE
    compile: CompileSettings = CompileSettings()
    policy: Policy = Policy()
    consumers: tuple[ProjectConsumer, ...] = ()


def without_secrets(project: Project, *, query: str = "") -> ProjectSettings:
    """Its settings as any reader may see them. `query` stands in place of an address's query string."""
    recipe = project.recipe
    dependencies = [
        hide_address_secrets(each, query=query) for each in project.compile.get("dependencies", ())
    ]
    shown = {
        "source": recipe.source and hide_credentials(recipe.source),
        "env": hide_in_variables(recipe.env),
        "cmake_options": [hide_credentials(option) for option in recipe.cmake_options],
        "depth": project.depth,
        "compile": project.compile | {"dependencies": dependencies},
        "policy": project.policy or {},
        "consumers": [each.without_secrets() for each in consumers_of(project)],
    }
    return ProjectSettings.model_validate(recipe.model_dump() | shown)


def create_project(
    store: Store,
    name: str,
    recipe: Recipe | None = None,
    *,
    depth: Depth = Depth.COMPILE,
    compile_settings: CompileSettings | None = None,
    policy: Policy | None = None,
    consumers: Sequence[ProjectConsumer] = (),
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
) -> Project:
    with in_field("name"):
        check_name("project name", name)
    project = Project(
        name=name,
        recipe=_checked_recipe(recipe or Recipe()),
        depth=depth,
        compile=_checked_compile_settings(compile_settings or CompileSettings()),
        policy=_stated(policy or Policy()),
    )
    with store.write() as session:
        if recall(session, idempotency):
            return get_project(session, name)
        if find_project(session, name):
            raise ConflictError(f"A project named {name!r} exists already.", field="name")
        project.consumers = checked_consumers(session, name, consumers)
        check_depends_on(session, name, project.recipe.depends_on)
        session.add(project)
        session.flush()
        remember(session, idempotency, project.id)
        events.record(session, by, Action.PROJECT_CREATED, project, f"Created the project {name}")
    return project


def read_project(store: Store, name: str) -> Project:
    with store.read() as session:
        return get_project(session, name)


def change_project(
    store: Store,
    name: str,
    recipe_fields: Mapping[str, Any],
    *,
    depth: Depth | None = None,
    compile_settings: CompileSettings | None = None,
    policy: Policy | None = None,
    consumers: Sequence[ProjectConsumer] | None = None,
    by: str = events.SERVICE,
) -> Project:
    """Change what is given. A build that is already queued keeps the recipe that it was queued with."""
    with store.write() as session:
        project = get_project(session, name)
        before = _fields(project)
        project.recipe = _checked_recipe(
            project.recipe.model_copy(update=recipe_fields), source_is_new="source" in recipe_fields
        )
        check_depends_on(session, name, project.recipe.depends_on)
        project.depth = depth or project.depth
        if compile_settings is not None:
            project.compile = _checked_compile_settings(compile_settings)
        if policy is not None:
            project.policy = _stated(policy)
        if consumers is not None:
            project.consumers = checked_consumers(session, name, consumers)
        # Names only: a value may hold a password.
        if changed := [field for field, value in _fields(project).items() if value != before[field]]:
            events.record(session, by, Action.PROJECT_CHANGED, project, f"Changed {', '.join(changed)}")
        if "policy" in changed:
            gate_again(store, session, project.id)
    return project


def _checked_recipe(recipe: Recipe, *, source_is_new: bool = True) -> Recipe:
    check_recipe(recipe)
    if source_is_new and recipe.source and os.path.isdir(recipe.source):
        # The worker may start in another directory.
        return recipe.model_copy(update={"source": os.path.abspath(recipe.source)})
    return recipe


def _checked_compile_settings(chosen: CompileSettings) -> dict[str, Any]:
    """Only those that were given, so that the rest follow the service's settings."""
    for key, options in (
        ("standards", AuditOptions(standards=chosen.standards)),
        ("flags", AuditOptions(setup=CompileSetup(flags=chosen.flags))),
        ("defines", AuditOptions(setup=CompileSetup(defines=chosen.defines))),
    ):
        with in_field(f"compile.{key}"):
            check_choices(options)
    return chosen.model_dump(exclude_unset=True)


def _stated(policy: Policy) -> dict[str, Any] | None:
    """Only the keys that were given, so that the rest follow the service's settings."""
    return policy.model_dump(mode="json", exclude_unset=True) or None


def _fields(project: Project) -> dict[str, Any]:
    return project.recipe.model_dump() | {
        name: getattr(project, name) for name in ("depth", "compile", "policy", "consumers")
    }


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
