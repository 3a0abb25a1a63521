"""The forms that submit a build or an upload."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session
from starlette.concurrency import run_in_threadpool

from app.dashboard.csrf import check_csrf_token, refuse_other_sites
from app.dashboard.forms import FOR_CI, CiForm, Form, acting_as, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from app.web.uploads import peek_fields, receive_upload
from hipship.errors import InputError, in_field
from hipship.options import Release
from hipship.recipe.overrides import Overrides, parse_variables
from hipship.service import projects
from hipship.service.builds import submissions
from hipship.store.database import Store
from hipship.store.tables import Role, Token
from hipship.store.transient_errors import is_disk_full
from hipship.toolchain.targets import parse_targets

router = APIRouter()

_OWN_FIELDS = ("csrf", "once", "back", "known_line")  # Those that the API's upload does not have.


def _page(session: Session, name: str) -> dict[str, Any]:
    project = projects.get_project(session, name)
    return {"project": project, "lines": projects.list_lines(session, project)}


def _read_page(store: Store, name: str) -> dict[str, Any]:
    with store.read() as session:
        return _page(session, name)


@router.get("/projects/{name}/start", dependencies=FOR_CI)
def ask_for_build(name: str, request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "start.html", **_page(session, name))


def _overrides(form: Form) -> Overrides:
    return Overrides(
        env=parse_variables(filter(None, map(str.strip, form.text("env").split("\n")))),
        version=form.text("version") or None,
        release=form.text("package_release") or None,
    )


@router.post("/projects/{name}/start")
def start_build(name: str, form: CiForm, store: StoreDep) -> Response:
    page = _read_page(store, name)
    ref, targets = form.text("ref") or None, form.text("gpu_targets")
    try:
        with in_field("gpu_targets"):
            gpu_targets = parse_targets(targets) if targets else None
        build = submissions.queue_build(
            store,
            name,
            label=form.text("label") or None,
            line=form.line(),
            ref=ref,
            gpu_targets=gpu_targets,
            overrides=_overrides(form),
            release=form.choice("release", Release),
            changelog=form.text("changelog").replace("\r\n", "\n") or None,
            by=form.token.name,
            idempotency=form.idempotency,
        )
    except InputError as error:
        return form.refuse(error, "start.html", **page)
    return go_to(f"/builds/{build.id}")


@router.get("/projects/{name}/upload", dependencies=FOR_CI)
def ask_for_upload(name: str, request: Request, session: SessionDep, settings: SettingsDep) -> HTMLResponse:
    return render(request, "upload.html", max_bytes=settings.max_upload_bytes, **_page(session, name))


@router.post("/projects/{name}/upload")
async def upload_packages(
    name: str,
    token: Annotated[Token, Depends(acting_as(Role.CI))],
    request: Request,
    store: StoreDep,
    settings: SettingsDep,
) -> Response:
    refuse_other_sites(request)
    page = await run_in_threadpool(_read_page, store, name)
    # A browser sends fields in the form's order, so the CSRF token is known before a byte is stored.
    fields, body = await peek_fields(request)
    check_csrf_token(request, fields.get("csrf", ""))
    form = Form(request, token, fields)
    try:
        line = form.line()
        async with receive_upload(
            request, store.work_dir, settings.max_upload_bytes, body=body, ignored=_OWN_FIELDS
        ) as upload:
            chosen = replace(upload, line=line) if "known_line" in fields else upload
            build = await chosen.add_to(store, name, by=token.name, idempotency=form.idempotency)
    except (InputError, HTTPException) as error:
        if is_disk_full(error):
            raise
        refusal = error if isinstance(error, InputError) else InputError(error.detail)
        refusal.field = refusal.field or "files"  # The other fields' errors name theirs.
        return form.refuse(refusal, "upload.html", max_bytes=settings.max_upload_bytes, **page)
    return go_to(f"/builds/{build.id}")
