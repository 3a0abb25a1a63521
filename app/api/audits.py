"""Audits: the one that gates each build, and those asked for between any two."""

from fastapi import APIRouter, Depends, Request, Response

from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.api.schemas import AuditDetail, AuditOut, NewAudit
from app.web.access import CiDep, SessionDep, StoreDep, authorize_builds, require_reader
from app.web.addresses import PREFIX
from hipship.service import audits, builds, projects
from hipship.service.audits import reports, scheduling
from hipship.service.builds.labels import find_pair

router = APIRouter(prefix="/audits", tags=["audits"], route_class=JsonRoute)


@router.get("", dependencies=[Depends(require_reader)])
def list_audits(
    session: SessionDep, request: Request, page: PageDep, project: str | None = None, build: int | None = None
) -> list[AuditOut]:
    """Newest first, without their reports."""
    found = audits.list_audits(
        session,
        project=None if project is None else projects.get_project(session, project),
        build=None if build is None else builds.get_build(session, build),
        before=page.before,
        limit=page.limit,
    )
    return [AuditOut.of(audit, request) for audit in found]


@router.post("", status_code=201)
def start_audit(
    body: NewAudit,
    token: CiDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    session: SessionDep,
    request: Request,
    response: Response,
) -> AuditDetail:
    """Compare any two builds, for information. It waits for builds that have not finished."""
    old, new = find_pair(session, body.old, body.new, within=token.project)
    authorize_builds(request, token, old, new)
    audit = scheduling.request_audit(
        store,
        old,
        new,
        body.depth,
        release=body.release,
        changelog=body.changelog,
        by=token.name,
        idempotency=idempotency and idempotency.for_request(body),
    )
    response.headers["Location"] = f"{PREFIX}/audits/{audit.id}"
    return AuditDetail.of(audit, request, report=reports.find_report_json(session, audit))


@router.get("/{audit_id}", dependencies=[Depends(require_reader)])
def get_audit(audit_id: int, session: SessionDep, request: Request) -> AuditDetail:
    audit = audits.get_audit(session, audit_id)
    return AuditDetail.of(audit, request, report=reports.find_report_json(session, audit))
