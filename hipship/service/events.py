"""The record of who did what. The database itself refuses to change or delete an entry."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.store.escaping import storable
from hipship.store.rows import clamp_id
from hipship.store.tables import Action, Build, Event, Project

# Actors that are no token.
SERVICE = "(hipship)"
COMMAND_LINE = "(command line)"


def record(session: Session, by: str, action: Action, about: Project | Build | None, summary: str) -> None:
    """In the transaction of the change, so that neither is stored without the other."""
    session.flush()
    build = about if isinstance(about, Build) else None
    project_id = build.project_id if build else about.id if about else None
    session.add(
        Event(
            actor=by,
            action=action,
            project_id=project_id,
            build_id=build.id if build else None,
            summary=storable(summary),
        )
    )


def list_events(
    session: Session,
    *,
    project: Project | None = None,
    build: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Event]:
    query = select(Event).order_by(col(Event.id).desc()).limit(limit)
    if project is not None:
        query = query.where(Event.project_id == project.id)
    if build is not None:
        query = query.where(Event.build_id == build.id)
    if before is not None:
        query = query.where(Event.id < clamp_id(before))
    return session.exec(query).all()
