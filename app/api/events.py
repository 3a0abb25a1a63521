"""The append-only log of who did what."""

from datetime import datetime

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.web.access import SessionDep, require_reader
from hipship.service import builds, events, projects
from hipship.store.tables import Action

router = APIRouter(
    prefix="/events", tags=["events"], route_class=JsonRoute, dependencies=[Depends(require_reader)]
)


class EventOut(BaseModel):
    id: int
    at: datetime
    actor: str = Field(description="A token's name, or `(hipship)` or `(command line)`.")
    action: Action
    project: str | None
    build: int | None
    summary: str


@router.get("")
def list_events(
    session: SessionDep, page: PageDep, project: str | None = None, build: int | None = None
) -> list[EventOut]:
    """Newest first."""
    found = events.list_events(
        session,
        project=None if project is None else projects.get_project(session, project),
        build=None if build is None else builds.get_build(session, build),
        before=page.before,
        limit=page.limit,
    )
    return [
        EventOut(
            **event.model_dump(), project=event.project.name if event.project else None, build=event.build_id
        )
        for event in found
    ]
