"""A project's watched dnf and apt repositories."""

from datetime import datetime
from typing import Self

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.paging import WindowDep
from app.web.access import GlobalAdminDep, SessionDep, SettingsDep, StoreDep, require_reader, require_role
from app.web.addresses import PREFIX
from hipship.service import projects, watches
from hipship.store.tables import DEFAULT_LINE, Role
from hipship.store.watch_tables import Watch

router = APIRouter(prefix="/{name}/watches", route_class=JsonRoute)


class NewWatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repository: str = Field(
        max_length=watches.MAX_REPOSITORY_LENGTH,
        description="The repository and its packages. Its host must be in the setting `allowed_hosts`.",
        examples=["dnf:https://example.com/el9#mylib,mylib-devel"],
    )
    line: str = DEFAULT_LINE
    interval_seconds: int = Field(
        default=watches.DEFAULT_INTERVAL_SECONDS, ge=1, le=watches.MAX_INTERVAL_SECONDS
    )


class WatchOut(BaseModel):
    id: int
    repository: str = Field(description="Without its password and query string.")
    line: str
    interval_seconds: int
    due_at: datetime
    polled_at: datetime | None
    error: str | None = Field(description="Why the last poll failed.")
    builds: list[int] = Field(description="Those that it has imported.")
    refused: list[str] = Field(description="Each published build that could not be imported, and why.")

    @classmethod
    def of(cls, watch: Watch, session: Session) -> Self:
        return cls(**vars(watches.read_status(session, watch)))


@router.get("", dependencies=[Depends(require_reader)])
def list_watches(name: str, session: SessionDep, window: WindowDep) -> list[WatchOut]:
    found = watches.list_watches(session, projects.get_project(session, name))
    return [WatchOut.of(watch, session) for watch in window.cut(found)]


@router.post("", status_code=201)
def create_watch(
    name: str,
    body: NewWatch,
    token: GlobalAdminDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    settings: SettingsDep,
    session: SessionDep,
    response: Response,
) -> WatchOut:
    """Import and audit the repository's newest build, and each one that it publishes from now on."""
    watch = watches.create_watch(
        store,
        name,
        body.repository,
        line=body.line,
        interval_seconds=body.interval_seconds,
        allowed_hosts=settings.allowed_hosts,
        by=token.name,
        idempotency=idempotency and idempotency.for_request(body),
    )
    response.headers["Location"] = f"{PREFIX}/projects/{name}/watches/{watch.id}"
    return WatchOut.of(watch, session)


@router.get("/{watch_id}", dependencies=[Depends(require_reader)])
def get_watch(name: str, watch_id: int, session: SessionDep) -> WatchOut:
    return WatchOut.of(watches.get_watch(session, projects.get_project(session, name), watch_id), session)


@router.post("/{watch_id}/poll", status_code=202, dependencies=[Depends(require_role(Role.CI))])
def poll_watch(name: str, watch_id: int, store: StoreDep, session: SessionDep) -> WatchOut:
    """Have a worker poll it now, as after publishing."""
    return WatchOut.of(watches.make_due(store, name, watch_id), session)


@router.delete("/{watch_id}", status_code=204)
def delete_watch(name: str, watch_id: int, token: GlobalAdminDep, store: StoreDep) -> None:
    """Stop watching. The builds that it imported stay."""
    watches.delete_watch(store, name, watch_id, by=token.name)
