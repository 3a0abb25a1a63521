"""Tokens, for an admin of the whole service."""

from datetime import UTC, datetime, time

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.forms import FOR_OWNER, OwnerForm, go_to
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.errors import InputError
from hipship.service import projects, tokens
from hipship.store.tables import Role

router = APIRouter()


def _context(session: Session) -> dict[str, object]:
    listed = sorted(tokens.list_tokens(session), key=lambda token: (not token.live, -token.id))
    return {"tokens": listed, "projects": [project.name for project in projects.list_projects(session)]}


@router.get("/tokens", dependencies=FOR_OWNER)
def show_tokens(request: Request, session: SessionDep) -> HTMLResponse:
    return render(request, "tokens.html", status=200, headers=None, **_context(session))


@router.post("/tokens")
def create_token(form: OwnerForm, store: StoreDep) -> Response:
    """The secret is in this answer only, and so in no address, history or log."""
    try:
        last_day = form.day("expires")
        with store.write() as session:
            secret = tokens.create_token(
                session,
                form.text("name"),
                form.choice("role", Role) or Role.VIEWER,
                project=form.text("project") or None,
                expires_at=datetime.combine(last_day, time(23, 59, 59), UTC) if last_day else None,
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
def revoke_token(form: OwnerForm, store: StoreDep) -> Response:
    name = form.text("name")
    with store.write() as session:
        named = [token for token in tokens.list_tokens(session) if token.name == name]
        if not named or any(token.live for token in named):  # Otherwise this is a second click.
            tokens.revoke_token(session, name, by=form.token.name)
    return go_to("/tokens")
