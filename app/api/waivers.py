"""A project's waivers."""

from fastapi import APIRouter, Depends, Response

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.api.schemas import NewWaiver, WaiverOut
from app.web.access import ManagerDep, SessionDep, StoreDep, require_reader
from app.web.addresses import PREFIX
from hipship.service import builds, projects, waivers
from hipship.service.waivers import lifecycle

router = APIRouter(prefix="/{name}/waivers", route_class=JsonRoute)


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
    return [WaiverOut.of(waiver, session) for waiver in found]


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
    """Excuse findings against one baseline. Audits that were made against it are judged again at once."""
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
    return WaiverOut.of(waiver, session)


@router.get("/{waiver_id}", dependencies=[Depends(require_reader)])
def get_waiver(name: str, waiver_id: int, session: SessionDep) -> WaiverOut:
    return WaiverOut.of(waivers.get_waiver(session, projects.get_project(session, name), waiver_id), session)


@router.post("/{waiver_id}/revoke")
def revoke_waiver(
    name: str, waiver_id: int, token: ManagerDep, store: StoreDep, session: SessionDep
) -> WaiverOut:
    """What it excused counts again, except in builds that are released."""
    return WaiverOut.of(lifecycle.revoke_waiver(store, name, waiver_id, by=token.name), session)
