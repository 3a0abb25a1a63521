"""Tokens, for an admin of the whole service."""

from datetime import UTC, date, datetime, time

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_GLOBAL_ADMIN, GlobalAdminForm, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.errors import InputError
from hipship.service import projects, tokens
from hipship.store.tables import Role

router = APIRouter()


def _context(session: Session) -> dict[str, object]:
    listed = sorted(tokens.list_tokens(session), key=lambda token: (not token.live, -token.id))
    return {"tokens": listed, "projects": [project.name for project in projects.list_projects(session)]}


def _end_of(day: date) -> datetime:
    """The form takes any day, since people type 9999-12-31 to mean never."""
    return min(datetime.combine(day, time(23, 59, 59), UTC), tokens.LATEST_EXPIRY)


@router.get("/tokens", dependencies=FOR_GLOBAL_ADMIN)
def show_tokens(request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "tokens.html", status=200, headers=None, **_context(session))


@router.post("/tokens")
def create_token(form: GlobalAdminForm, store: StoreDep) -> Response:
    """The secret is in this answer only, and so in no address, history or log."""
    try:
        last_day = form.day("expires")
        with store.write() as session:
            secret = tokens.create_token(
                session,
                form.text("name"),
                form.choice("role", Role) or Role.VIEWER,
                project=form.text("project") or None,
                expires_at=_end_of(last_day) if last_day else None,
                by=form.token.name,
            )
    except InputError as error:
        with store.read() as session:
            return form.refuse(error, "tokens.html", **_context(session))
    with store.read() as session:
        return render(
            form.request, "tokens.html", status=201, headers=None, secret=secret, **_context(session)
        )


@router.post("/tokens/revoke")
def revoke_token(form: GlobalAdminForm, store: StoreDep) -> Response:
    with store.write() as session:
        # A second click is no error.
        tokens.revoke_token(session, form.text("name"), by=form.token.name, ended_ok=True)
    return go_to("/tokens")
