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

# Carries a new secret over the redirect, so that it is in no address, history or log, and no server keeps it.
_NEW_TOKEN_COOKIE = "hipship_new_token"
_NEW_TOKEN_SECONDS = 60


def _context(session: Session) -> dict[str, object]:
    listed = sorted(tokens.list_tokens(session), key=lambda token: (not token.live, -token.id))
    return {"tokens": listed, "projects": [project.name for project in projects.list_projects(session)]}


def _end_of(day: date) -> datetime:
    """The form takes any day, since people type 9999-12-31 to mean never."""
    return min(datetime.combine(day, time(23, 59, 59), UTC), tokens.LATEST_EXPIRY)


@router.get("/tokens", dependencies=FOR_GLOBAL_ADMIN)
def show_tokens(request: Request, session: SessionDep) -> HTMLResponse:
    secret = request.cookies.get(_NEW_TOKEN_COOKIE)
    created = tokens.find_token(session, secret) if secret else None
    response = render(
        request, "tokens.html", status=200, headers=None, created=created, secret=secret, **_context(session)
    )
    if secret:
        response.delete_cookie(_NEW_TOKEN_COOKIE, path="/tokens", httponly=True)
    return response


@router.post("/tokens")
def create_token(form: GlobalAdminForm, store: StoreDep) -> Response:
    try:
        last_day = form.day("expires_at")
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
            return form.refuse(error, "tokens.html", created=None, **_context(session))
    response = go_to("/tokens")
    response.set_cookie(
        _NEW_TOKEN_COOKIE,
        secret,
        max_age=_NEW_TOKEN_SECONDS,
        path="/tokens",
        httponly=True,
        samesite="strict",
        secure=form.request.url.is_secure,
    )
    return response


@router.post("/tokens/{token_id}/revoke")
def revoke_token(token_id: int, form: GlobalAdminForm, store: StoreDep) -> Response:
    with store.write() as session:
        tokens.revoke_token_by_id(session, token_id, by=form.token.name)
    return form.go_back("/tokens")
