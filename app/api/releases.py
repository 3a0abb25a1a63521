"""What is done with a build once it exists: cancel, retry, audit again, pin, release."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.schemas import BuildOut
from app.web.access import CiDep, ManagerDep, SessionDep, StoreDep, require_reader
from app.web.addresses import PREFIX
from hipship.service import builds, releases
from hipship.service.builds import submissions

router = APIRouter(prefix="/builds/{build_id}", tags=["builds"], route_class=JsonRoute)


@router.post("/cancel")
def cancel_build(build_id: int, token: CiDep, store: StoreDep, request: Request) -> BuildOut:
    """Stop a queued or running build, and every process that it started."""
    return BuildOut.of(submissions.cancel_build(store, build_id, by=token.name), request)


@router.post("/retry", status_code=201)
def retry_build(
    build_id: int,
    token: CiDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    request: Request,
    response: Response,
) -> BuildOut:
    """Queue a failed or cancelled build again, as a new build, with the project's present recipe."""
    build = submissions.retry_build(store, build_id, by=token.name, idempotency=idempotency)
    response.headers["Location"] = f"{PREFIX}/builds/{build.id}"
    return BuildOut.of(build, request)


@router.post("/audit")
def audit_again(build_id: int, token: CiDep, store: StoreDep, request: Request) -> BuildOut:
    """Give a new gate to a build that has not passed, or whose baseline a pin or a release has moved."""
    return BuildOut.of(releases.audit_again(store, build_id, by=token.name), request)


@router.post("/pin")
def pin_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    """Make it the baseline for the later builds of its line, in place of any other pin."""
    return BuildOut.of(releases.pin_build(store, build_id, by=token.name), request)


@router.post("/unpin")
def unpin_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    return BuildOut.of(releases.unpin_build(store, build_id, by=token.name), request)


class ReleaseState(BaseModel):
    released: bool
    obstacle: str | None = Field(description="Why it cannot be released now. Null if it can, or is.")
    can_audit_again: bool


@router.get("/release", dependencies=[Depends(require_reader)])
def get_release_state(build_id: int, session: SessionDep) -> ReleaseState:
    """Whether it can ship."""
    build = builds.get_build(session, build_id)
    return ReleaseState(
        released=build.released_at is not None,
        obstacle=releases.release_obstacle(session, build),
        can_audit_again=releases.can_audit_again(session, build),
    )


@router.post("/release")
def release_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    """Needs a passing gate. A released build and its verdict never change."""
    return BuildOut.of(releases.release_build(store, build_id, by=token.name), request)
