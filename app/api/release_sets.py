"""Release sets: builds of several projects, audited and released as one."""

from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field
from sqlmodel import Session

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.web.access import SessionDep, SettingsDep, StoreDep, require_reader, require_role
from app.web.addresses import PREFIX
from hipship.service import release_sets
from hipship.service.release_sets.breaks import SetBreak, list_breaks, list_verdicts
from hipship.service.release_sets.requesting import NewSet, request_set
from hipship.store.set_tables import ReleaseSet, SetState
from hipship.store.tables import Role, Token

router = APIRouter(prefix="/release-sets", tags=["release sets"], route_class=JsonRoute)

_GlobalManagerDep = Annotated[Token, Depends(require_role(Role.MANAGER, everywhere=True))]


class LibraryOut(BaseModel):
    project: str
    build: int
    label: str
    against: int | None = Field(description="The build that users have. Null for a new library.")
    carried: bool = Field(description="The request did not name it: it is a release that users keep.")
    gate: str | None = Field(description="The verdict of its own audit.")
    verdict: str | None = Field(description="In the set. Null where its audit has not told.")
    breaks: list[str] = Field(description="The projects that it breaks.")
    broken_by: list[str]


class SetOut(BaseModel):
    id: int
    label: str
    line: str
    state: SetState
    reason: str | None = Field(description="Why it was refused.")
    progress: str | None
    previous: int | None = Field(description="The set that it was audited against.")
    libraries: list[LibraryOut]
    dropped: list[str]
    breaks: list[SetBreak] = Field(description="Those that no library's own audit has.")
    requested_by: str
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, release_set: ReleaseSet, session: Session) -> Self:
        libraries = [
            LibraryOut(
                project=each.library.build.project.name,
                build=each.library.build_id,
                label=each.library.build.label,
                against=each.library.old_id,
                carried=each.library.carried,
                gate=each.library.build.verdict,
                verdict=each.verdict,
                breaks=each.breaks,
                broken_by=each.broken_by,
            )
            for each in list_verdicts(release_set)
        ]
        return cls(
            **release_set.model_dump(exclude={"breaks", "progress"}),
            progress=release_sets.describe_progress(session, release_set),
            previous=release_set.previous_id,
            libraries=libraries,
            breaks=list_breaks(release_set),
        )


@router.post("", status_code=201)
def create_release_set(
    token: _GlobalManagerDep,
    body: NewSet,
    idempotency: IdempotencyDep,
    store: StoreDep,
    settings: SettingsDep,
    response: Response,
) -> SetOut:
    """Queue the audit of these builds as one. It ends with all of them released, or with none.

    409 unless each could be released now. Poll the set until its state is `released` or `refused`.
    """
    key = idempotency and idempotency.for_request(body.model_dump(exclude_defaults=True))
    release_set = request_set(store, body, by=token.name, signing=settings, idempotency=key)
    response.headers["Location"] = f"{PREFIX}/release-sets/{release_set.id}"
    with store.read() as session:
        return SetOut.of(release_set, session)


@router.get("", dependencies=[Depends(require_reader)])
def list_release_sets(session: SessionDep, page: PageDep) -> list[SetOut]:
    """Newest first. A token that is limited to one project sees none."""
    found = release_sets.list_sets(session, before=page.before, limit=page.limit)
    return [SetOut.of(each, session) for each in found]


@router.get("/{set_id}", dependencies=[Depends(require_reader)])
def get_release_set(set_id: int, session: SessionDep) -> SetOut:
    return SetOut.of(release_sets.get_set(session, set_id), session)


@router.get("/{set_id}/report", dependencies=[Depends(require_reader)])
def get_release_set_report(set_id: int, session: SessionDep) -> dict[str, Any]:
    """The whole audit, as `hipship audit --format json` writes it, before any excuse. 409 while it has none."""
    return release_sets.get_set_report(session, release_sets.get_set(session, set_id)).to_json()
