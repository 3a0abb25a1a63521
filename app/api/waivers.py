"""A project's waivers."""

from typing import Self

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field
from sqlmodel import Session

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.api.schemas import NewWaiver, WaiverOut
from app.web.access import ManagerDep, SessionDep, StoreDep, require_reader
from app.web.addresses import PREFIX
from hipship.findings import Severity, Verdict
from hipship.service import builds, projects, waivers
from hipship.service.standing import State
from hipship.service.waivers import lifecycle
from hipship.service.waivers.reach import Reach
from hipship.store.tables import Waiver

router = APIRouter(prefix="/{name}/waivers", route_class=JsonRoute)


class ReachedFinding(BaseModel, from_attributes=True):
    id: str = Field(examples=["6577c9f3f918"])
    kind: str = Field(examples=["header-removed"])
    severity: Severity
    subject: str = Field(examples=["lib/old.h"])


class ReachedAudit(BaseModel, from_attributes=True):
    audit: int = Field(validation_alias="audit_id", examples=[9])
    build: int = Field(validation_alias="build_id", examples=[7])
    before: Verdict
    after: Verdict
    findings: list[ReachedFinding] = Field(description="Those that gain an excuse, or lose their only one.")


class ReachedBuild(BaseModel, from_attributes=True):
    build: int = Field(validation_alias="build_id", examples=[7])
    before: State
    after: State
    audited_again: bool = Field(description="It rests on a pass that falls, so it gets a new gate.")


class ReachedLine(BaseModel, from_attributes=True):
    line: str = Field(examples=["main"])
    before: int | None = Field(examples=[6])
    after: int | None = Field(examples=[7])


class ReachOut(BaseModel, from_attributes=True):
    """What a waiver or a revoke would change now. A waiver also holds for later audits against its baseline."""

    matched: int | None = Field(description="As the waiver would have it. Null for a revoke.", examples=[4])
    replaces: list[int] = Field(description="The waivers of the same id or pattern that it would revoke.")
    audits: list[ReachedAudit]
    builds: list[ReachedBuild] = Field(description="Each standing, where a gate is touched.")
    baselines: list[ReachedLine] = Field(description="The lines whose next build gets another baseline.")

    @classmethod
    def of(cls, reach: Reach) -> Self:
        return cls.model_validate(reach)


def _out(session: Session, waiver: Waiver) -> WaiverOut:
    (status,) = waivers.read_statuses(session, [waiver])
    return WaiverOut.of(status)


@router.get("", dependencies=[Depends(require_reader)])
def list_waivers(
    name: str, session: SessionDep, page: PageDep, baseline: int | None = None
) -> list[WaiverOut]:
    """Newest first, with those that were revoked or have expired."""
    found = waivers.list_waivers(
        session,
        projects.get_project(session, name),
        baseline=None if baseline is None else builds.get_build(session, baseline),
        before=page.before,
        limit=page.limit,
    )
    return list(map(WaiverOut.of, waivers.read_statuses(session, found)))


@router.post("", status_code=201)
def create_waiver(
    name: str,
    body: NewWaiver,
    token: ManagerDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    session: SessionDep,
    response: Response,
) -> WaiverOut:
    """Excuse findings against one baseline. Audits that were made against it are judged again at once.

    The same waiver again gives the first one. With other terms, it takes the first one's place.
    """
    waiver = lifecycle.create_waiver(
        store,
        name,
        finding=body.finding,
        baseline_id=body.baseline,
        reason=body.reason,
        author=token.name,
        expires=body.expires,
        idempotency=idempotency and idempotency.for_request(body),
    )
    response.headers["Location"] = f"{PREFIX}/projects/{name}/waivers/{waiver.id}"
    return _out(session, waiver)


@router.post("/preview")
def preview_waiver(name: str, body: NewWaiver, token: ManagerDep, store: StoreDep) -> ReachOut:
    """What creating it would change. Nothing is saved."""
    terms = lifecycle.Terms(body.finding, body.reason, token.name, body.expires)
    return ReachOut.of(lifecycle.preview_waiver(store, name, body.baseline, terms))


@router.get("/{waiver_id}", dependencies=[Depends(require_reader)])
def get_waiver(name: str, waiver_id: int, session: SessionDep) -> WaiverOut:
    return _out(session, waivers.get_waiver(session, projects.get_project(session, name), waiver_id))


@router.post("/{waiver_id}/revoke")
def revoke_waiver(
    name: str, waiver_id: int, token: ManagerDep, store: StoreDep, session: SessionDep
) -> WaiverOut:
    """What it excused counts again, except in builds that are released."""
    return _out(session, lifecycle.revoke_waiver(store, name, waiver_id, by=token.name))


@router.post("/{waiver_id}/revoke/preview")
def preview_revocation(name: str, waiver_id: int, token: ManagerDep, store: StoreDep) -> ReachOut:
    """What revoking it would change. Nothing is saved."""
    return ReachOut.of(lifecycle.preview_revocation(store, name, waiver_id))
