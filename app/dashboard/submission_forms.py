"""The forms that submit a build or an upload."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool

from app.dashboard.csrf import check_csrf_token, refuse_other_sites
from app.dashboard.forms import FOR_CI, CiForm, Form, acting_as, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from app.web.uploads import peek_fields, receive_upload
from hipship.errors import InputError
from hipship.options import Release
from hipship.service import projects
from hipship.service.builds import submissions
from hipship.service.projects import read_project
from hipship.store.tables import DEFAULT_LINE, Role, Token
from hipship.store.transient_errors import is_disk_full
from hipship.toolchain.targets import parse_targets

router = APIRouter()

_OWN_FIELDS = ("csrf", "once", "back")  # Those that the API's upload does not have.


@router.get("/projects/{name}/start", dependencies=FOR_CI)
def ask_for_build(name: str, request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "start.html", project=projects.get_project(session, name))


@router.post("/projects/{name}/start")
def start_build(name: str, form: CiForm, store: StoreDep, session: SessionDep) -> Response:
    project = projects.get_project(session, name)
    ref, targets = form.text("ref") or None, form.text("gpu_targets")
    try:
        build = submissions.queue_build(
            store,
            name,
            label=form.text("label") or None,
            line=form.text("line") or DEFAULT_LINE,
            ref=ref,
            gpu_targets=parse_targets(targets) if targets else None,
            release=form.choice("release", Release),
            changelog=form.text("changelog").replace("\r\n", "\n") or None,
            by=form.token.name,
            idempotency=form.idempotency,
        )
    except InputError as error:
        return form.refuse(error, "start.html", project=project)
    return go_to(f"/builds/{build.id}")


@router.get("/projects/{name}/upload", dependencies=FOR_CI)
def ask_for_upload(name: str, request: Request, session: SessionDep, settings: SettingsDep) -> HTMLResponse:
    project = projects.get_project(session, name)
    return render(request, "upload.html", project=project, max_bytes=settings.max_upload_bytes)


@router.post("/projects/{name}/upload")
async def upload_packages(
    name: str,
    token: Annotated[Token, Depends(acting_as(Role.CI))],
    request: Request,
    store: StoreDep,
    settings: SettingsDep,
) -> Response:
    refuse_other_sites(request)
    project = await run_in_threadpool(read_project, store, name)
    # A browser sends fields in the form's order, so the CSRF token is known before a byte is stored.
    fields, body = await peek_fields(request)
    check_csrf_token(request, fields.get("csrf", ""))
    form = Form(request, token, fields)
    try:
        async with receive_upload(
            request, store.work_dir, settings.max_upload_bytes, body=body, ignored=_OWN_FIELDS
        ) as upload:
            build = await upload.add_to(store, name, by=token.name, idempotency=form.idempotency)
    except (InputError, HTTPException) as error:
        if is_disk_full(error):
            raise
        refusal = error if isinstance(error, InputError) else InputError(error.detail)
        return form.refuse(refusal, "upload.html", project=project, max_bytes=settings.max_upload_bytes)
    return go_to(f"/builds/{build.id}")
