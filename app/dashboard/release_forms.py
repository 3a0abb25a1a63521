"""The forms that act on a build or a finding: cancel, retry, audit again, pin, waive, release."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from app.dashboard.forms import FOR_MANAGER, CiForm, ManagerForm, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.errors import InputError
from hipship.service import audits, builds, releases, waivers
from hipship.service.builds import submissions
from hipship.service.waivers import lifecycle
from hipship.service.waivers.subjects import find_subjects

router = APIRouter()


@router.post("/builds/{build_id}/cancel")
def cancel_build(build_id: int, form: CiForm, store: StoreDep) -> Response:
    submissions.cancel_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.post("/builds/{build_id}/retry")
def retry_build(build_id: int, form: CiForm, store: StoreDep) -> Response:
    build = submissions.retry_build(store, build_id, by=form.token.name, idempotency=form.idempotency)
    return go_to(f"/builds/{build.id}")


@router.post("/builds/{build_id}/audit")
def audit_again(build_id: int, form: CiForm, store: StoreDep) -> Response:
    releases.audit_again(store, build_id, by=form.token.name)
    return go_to(f"/builds/{build_id}")


@router.post("/builds/{build_id}/pin")
def pin_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.pin_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.post("/builds/{build_id}/unpin")
def unpin_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    releases.unpin_build(store, build_id, by=form.token.name)
    return form.go_back(f"/builds/{build_id}")


@router.get("/builds/{build_id}/release", dependencies=FOR_MANAGER)
def confirm_release(build_id: int, request: Request, session: SessionDep) -> HTMLResponse:
    build = builds.get_build(session, build_id)
    held = waivers.list_in_force(session, build.gate)
    subjects = find_subjects(session, held, build.gate)
    return render(request, "release.html", build=build, waivers=held, subjects=subjects)


@router.post("/builds/{build_id}/release")
def release_build(build_id: int, form: ManagerForm, store: StoreDep) -> Response:
    if not form.text("confirmed"):
        return go_to(f"/builds/{build_id}/release")
    releases.release_build(store, build_id, by=form.token.name)
    return go_to(f"/builds/{build_id}")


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
