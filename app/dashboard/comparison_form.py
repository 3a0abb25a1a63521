"""The form that compares any two builds."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_CI, CiForm, Form, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep, authorize_builds
from hipship.errors import InputError
from hipship.options import Depth, Release
from hipship.service import builds
from hipship.service.audits import scheduling
from hipship.store.tables import Build, Project, Status

router = APIRouter()

_SUGGESTED_BUILDS = 20


@router.get("/compare", dependencies=FOR_CI)
def ask_for_comparison(
    request: Request, session: SessionDep, old: int | None = None, new: int | None = None
) -> HTMLResponse:
    chosen = {side: builds.get_build(session, id_) for side, id_ in (("old", old), ("new", new)) if id_}
    project = next((build.project for build in chosen.values()), None)
    typed = {side: _describe(build) for side, build in chosen.items()}
    return render(request, "compare.html", typed=typed, suggestions=_suggestions(session, project))


@router.post("/compare")
def compare(form: CiForm, store: StoreDep, session: SessionDep) -> Response:
    try:
        old, new = _build_id(form, "old"), _build_id(form, "new")
        authorize_builds(form.request, form.token, old, new)
        audit = scheduling.request_audit(
            store,
            old,
            new,
            form.choice("depth", Depth),
            release=form.choice("release", Release),
            by=form.token.name,
            idempotency=form.idempotency,
        )
    except InputError as error:
        return form.refuse(error, "compare.html", suggestions=_suggestions(session, None))
    return go_to(f"/audits/{audit.id}")


def _describe(build: Build) -> str:
    return f"#{build.id} {build.project.name} {build.label}"


def _suggestions(session: Session, project: Project | None) -> list[str]:
    found = builds.list_builds(session, project=project, status=Status.SUCCEEDED, limit=_SUGGESTED_BUILDS)
    return [_describe(build) for build in found if not build.pruned_at]


def _build_id(form: Form, side: str) -> int:
    if found := re.match(r"#?([0-9]{1,18})(\s|$)", form.text(side)):
        return int(found[1])
    raise InputError(f"Give the {side} build by its number, such as #12, or choose it from the list.")
