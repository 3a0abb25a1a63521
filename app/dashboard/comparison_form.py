"""The form that compares any two builds."""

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
from hipship.service.builds.labels import AmbiguousLabelError, describe, find_pair
from hipship.store.tables import Project, Status

router = APIRouter()

_SUGGESTED_BUILDS = 20


@router.get("/compare", dependencies=FOR_CI)
def ask_for_comparison(
    request: Request, session: SessionDep, old: str = "", new: str = "", depth: str = ""
) -> HTMLResponse:
    """A link gives each side as an id, or as anything else that the form takes."""
    typed = {"old": old, "new": new}
    ids = {side: int(name) for side, name in typed.items() if name.isdecimal() and len(name) < 19}
    chosen = {side: builds.get_build(session, id_) for side, id_ in ids.items() if id_}
    project = next((build.project for build in chosen.values()), None)
    typed |= {side: describe(build) for side, build in chosen.items()} | {"depth": depth}
    return render(request, "compare.html", typed=typed, suggestions=_suggestions(session, project))


@router.post("/compare")
def compare(form: CiForm, store: StoreDep, session: SessionDep) -> Response:
    try:
        old, new = find_pair(session, form.text("old"), form.text("new"), within=form.token.project)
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
    except AmbiguousLabelError as error:
        return form.refuse(InputError(error.summary), "compare.html", choices=error.choices)
    except InputError as error:
        error.field = error.field or _side_at_fault(session, form)
        return form.refuse(error, "compare.html", suggestions=_suggestions(session, None))
    return go_to(f"/audits/{audit.id}")


def _side_at_fault(session: Session, form: Form) -> str | None:
    """The first side that names no build, or else the first whose build has no packages."""
    empty = None
    for side in ("old", "new"):
        try:
            build_id, _ = find_pair(session, form.text(side), form.text(side), within=form.token.project)
        except AmbiguousLabelError:
            continue
        except InputError:
            return side
        build = builds.get_build(session, build_id)
        if build.status in (Status.FAILED, Status.CANCELLED) or build.pruned_at:
            empty = empty or side
    return empty


def _suggestions(session: Session, project: Project | None) -> list[str]:
    found = builds.list_builds(session, project=project, status=Status.SUCCEEDED, limit=_SUGGESTED_BUILDS)
    return [describe(build) for build in found if not build.pruned_at]
