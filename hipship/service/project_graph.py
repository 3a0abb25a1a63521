"""Which projects depend on which, by their recipes' `depends_on`."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sqlmodel import Session, select

from hipship.errors import InputError
from hipship.store.tables import Project


def check_depends_on(session: Session, name: str, depends_on: Sequence[str]) -> None:
    """Refuse an unknown project, the project itself, and a cycle."""
    if not depends_on:
        return
    others = session.exec(select(Project).where(Project.name != name))
    # The project comes first, so that a cycle is told from there.
    graph = {name: depends_on} | {project.name: project.recipe.depends_on for project in others}
    for other in depends_on:
        if other == name:
            raise _fault("A project cannot depend on itself.")
        if other not in graph:
            raise _fault(f"There is no project named {other!r}.")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise _fault(f"That makes a cycle: {' -> '.join(reversed(error.args[1]))}.") from None


def _fault(message: str) -> InputError:
    return InputError(f"depends_on: {message}", field="depends_on")
