"""Creates and changes projects."""

from collections.abc import Mapping
from typing import Any

from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.store import events
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.names import check_name
from hipship.store.once import Once, recall, remember
from hipship.store.queries import find_project, get_project
from hipship.store.tables import Action, Project


def create_project(
    store: Store,
    name: str,
    recipe: Recipe | None = None,
    *,
    depth: Depth = Depth.COMPILE,
    compile_settings: Mapping[str, Any] | None = None,
    by: str = events.SERVICE,
    once: Once | None = None,
) -> Project:
    project = Project(
        name=check_name("project name", name),
        recipe=recipe or Recipe(),
        depth=depth,
        compile=dict(compile_settings or {}),
    )
    with store.write() as session:
        if recall(session, once):
            return get_project(session, name)
        if find_project(session, name):
            raise ConflictError(f"A project named {name!r} exists already.")
        session.add(project)
        session.flush()
        remember(session, once, project.id)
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
    compile_settings: Mapping[str, Any] | None = None,
    by: str = events.SERVICE,
) -> Project:
    """Change what is given. A build that is already queued keeps the recipe that it was queued with."""
    with store.write() as session:
        project = get_project(session, name)
        before = _fields(project)
        project.recipe = project.recipe.model_copy(update=recipe_fields)
        project.depth = depth or project.depth
        if compile_settings is not None:
            project.compile = dict(compile_settings)
        # Names only: a value may hold a password.
        if changed := [field for field, value in _fields(project).items() if value != before[field]]:
            events.record(session, by, Action.PROJECT_CHANGED, project, f"Changed {', '.join(changed)}")
    return project


def _fields(project: Project) -> dict[str, Any]:
    return {**project.recipe.model_dump(), "depth": project.depth, "compile": project.compile}
