"""The record of who did what. The database itself refuses to change or delete an entry."""

from collections.abc import Sequence

from sqlalchemy import union_all
from sqlmodel import Session, col, select

from hipship.store.escaping import storable
from hipship.store.rows import clamp_id
from hipship.store.tables import Action, Audit, Build, Event, Project, Waiver, WaiverMatch

# Actors that are no token.
SERVICE = "(hipship)"
COMMAND_LINE = "(command line)"


def record(session: Session, by: str, action: Action, about: Project | Build | None, summary: str) -> int:
    """In the transaction of the change, so that neither is stored without the other. Returns its id."""
    session.flush()
    build = about if isinstance(about, Build) else None
    project_id = build.project_id if build else about.id if about else None
    event = Event(
        actor=by,
        action=action,
        project_id=project_id,
        build_id=build.id if build else None,
        summary=storable(summary),
    )
    session.add(event)
    session.flush()
    return event.id


def list_events(
    session: Session,
    *,
    project: Project | None = None,
    build: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Event]:
    """A waiver is logged on its baseline, and listed also for each build in whose audits it matches."""
    query = select(Event).order_by(col(Event.id).desc()).limit(limit)
    if project is not None:
        query = query.where(Event.project_id == project.id)
    if build is not None:
        of_waivers = (
            select(event_id).join(WaiverMatch).join(Audit).where(Audit.new_id == build.id)
            for event_id in (Waiver.created_event_id, Waiver.revoked_event_id)
        )
        own = select(Event.id).where(Event.build_id == build.id).correlate(None)
        query = query.where(col(Event.id).in_(union_all(own, *of_waivers)))
    if before is not None:
        query = query.where(Event.id < clamp_id(before))
    return session.exec(query).all()
