"""What is done with a build once it exists: cancel, retry, audit again, pin, withdraw, release."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.schemas import BuildOut, NewGate
from app.web.access import CiDep, ManagerDep, SessionDep, SettingsDep, StoreDep, require_reader
from app.web.addresses import PREFIX
from hipship.service import builds, releases
from hipship.service.builds import submissions
from hipship.service.builds.dependencies import list_dependents
from hipship.service.release_breaks import Grounds, fingerprint, list_comparisons
from hipship.service.standing import Standings, State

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
def audit_again(
    build_id: int, token: CiDep, store: StoreDep, request: Request, body: NewGate | None = None
) -> BuildOut:
    """Give the build a new gate. With no body, it must not have passed, or its audit must be outdated.

    What the body gives takes the place of the build's own. An empty changelog removes it.
    """
    body = body or NewGate()
    build = releases.audit_again(
        store, build_id, by=token.name, release=body.release, changelog=body.changelog
    )
    return BuildOut.of(build, request)


@router.post("/withdraw")
def withdraw_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    """Take a build that is not released out of the baselines and the repositories. It cannot be undone."""
    return BuildOut.of(releases.withdraw_build(store, build_id, by=token.name), request)


@router.post("/start-afresh")
def start_afresh(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    """Make it the first build of its line, which must have no release. Its gate then has no baseline."""
    return BuildOut.of(releases.start_afresh(store, build_id, by=token.name), request)


@router.post("/pin")
def pin_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    """Make it the baseline for the later builds of its line, in place of any other pin."""
    return BuildOut.of(releases.pin_build(store, build_id, by=token.name), request)


@router.post("/unpin")
def unpin_build(build_id: int, token: ManagerDep, store: StoreDep, request: Request) -> BuildOut:
    return BuildOut.of(releases.unpin_build(store, build_id, by=token.name), request)


class BreakOut(BaseModel):
    audit: int
    against: int | None = Field(description="The build that it is a break against.")
    id: str
    kind: str
    subject: str
    message: str
    excuse: Grounds | None


class DependentOut(BaseModel):
    project: str
    build: int = Field(description="Its release.")
    label: str


class ReleaseState(BaseModel):
    released: bool
    standing: State
    obstacle: str | None = Field(description="Why it cannot be released now. Null if it can, or is.")
    audit: int | None = Field(description="Its gate, or the audit beside it that holds the build back.")
    can_audit_again: bool
    breaks: list[BreakOut] = Field(description="Against each release that users have, and its baseline.")
    fingerprint: str = Field(description="Of `breaks`. Pass it as `seen` to release only what was read.")
    dependents: list[DependentOut] = Field(
        description="The released projects that depend on this one. Releasing it alone does not check them. "
        "A release set does. A token that is limited to a project sees none."
    )


@router.get("/release", dependencies=[Depends(require_reader)])
def get_release_state(build_id: int, session: SessionDep) -> ReleaseState:
    """Whether it can ship, and what it would break."""
    build = builds.get_build(session, build_id)
    standing, comparisons = Standings(session).of(build), list_comparisons(session, build)
    return ReleaseState(
        released=build.released_at is not None,
        standing=standing.state,
        obstacle=releases.why_not_releasable(session, build),
        audit=standing.audit.id if standing.audit else None,
        can_audit_again=releases.can_audit_again(session, build),
        breaks=[
            BreakOut(
                audit=each.audit.id,
                against=each.audit.old_id,
                id=finding.id,
                kind=finding.kind,
                subject=finding.subject,
                message=finding.message,
                excuse=grounds,
            )
            for each in comparisons
            for finding, grounds in each.breaks
        ],
        fingerprint=fingerprint(comparisons),
        dependents=[
            DependentOut(project=each.project.name, build=each.id, label=each.label)
            for each in list_dependents(session, build)
        ],
    )


@router.post("/release")
def release_build(
    build_id: int,
    token: ManagerDep,
    store: StoreDep,
    settings: SettingsDep,
    request: Request,
    seen: str | None = None,
) -> BuildOut:
    """Needs the standing `ready`, and stored packages that are whole. A released build never changes.

    With a signing key, each RPM gets a signed copy. If one cannot be signed, nothing is released.
    """
    build = releases.release_build(store, build_id, by=token.name, seen=seen, signing=settings)
    return BuildOut.of(build, request)
