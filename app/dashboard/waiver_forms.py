"""The forms that grant and revoke waivers."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from app.dashboard.forms import FOR_MANAGER, ManagerForm
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.errors import InputError
from hipship.service import audits
from hipship.service.waivers import lifecycle

router = APIRouter()


@router.get("/audits/{audit_id}/waive", dependencies=FOR_MANAGER)
def ask_for_waiver(audit_id: int, request: Request, session: SessionDep, finding: str = "") -> HTMLResponse:
    audit = audits.get_audit(session, audit_id)
    return render(request, "waive.html", audit=audit, typed={"finding": finding})


@router.post("/audits/{audit_id}/waive")
def waive(audit_id: int, form: ManagerForm, store: StoreDep, session: SessionDep) -> Response:
    audit = audits.get_audit(session, audit_id)
    try:
        lifecycle.waive_findings(
            store,
            audit_id,
            finding=form.text("finding"),
            reason=" ".join(form.text("reason").split()),
            author=form.token.name,
            expires=form.day("expires"),
            idempotency=form.idempotency,
        )
    except InputError as error:
        return form.refuse(error, "waive.html", audit=audit)
    return form.go_back(f"/audits/{audit_id}")


@router.post("/projects/{name}/waivers/{waiver_id}/revoke")
def revoke_waiver(name: str, waiver_id: int, form: ManagerForm, store: StoreDep) -> Response:
    lifecycle.revoke_waiver(store, name, waiver_id, by=form.token.name)
    return form.go_back(f"/projects/{name}#waivers")
