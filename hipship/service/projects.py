"""Creates and changes projects."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlmodel import Session, SQLModel, func, select

from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.service import events
from hipship.service.idempotency import Once, recall, remember
from hipship.service.names import check_name
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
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
