"""Signing in keeps a token in a cookie. The API's writes ignore it; the dashboard's forms need it."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse

from app.dashboard.csrf import check_csrf_token, refuse_other_sites
from app.dashboard.forms import go_to, local_address, read_fields
from app.dashboard.rendering import render
from app.web.access import TOKEN_COOKIE, SessionDep
from hipship.service.tokens import find_token
from hipship.store.tables import now

router = APIRouter()

_MAX_FORM_BYTES = 8192  # Anyone may post here.
_LONGEST_SIGN_IN = timedelta(days=7)


async def _read_form(request: Request) -> dict[str, str]:
    refuse_other_sites(request)
    return await read_fields(request, _MAX_FORM_BYTES)


_Fields = Annotated[dict[str, str], Depends(_read_form)]


def sign_in_form(request: Request, back: str, *, status: int = 200, error: str | None = None) -> HTMLResponse:
    headers = {"WWW-Authenticate": 'Bearer realm="hipship"'} if status == 401 else None
    return render(request, "sign_in.html", status=status, headers=headers, back=back, error=error)


@router.get("/sign-in")
def show_sign_in(request: Request, back: str = "/") -> HTMLResponse:
    return sign_in_form(request, back)


@router.post("/sign-in")
def sign_in(request: Request, session: SessionDep, form: _Fields) -> Response:
    secret, back = form.get("token", "").strip(), form.get("back", "/")
    token = find_token(session, secret)
    if token is None:
        return sign_in_form(
            request, back, status=401, error="The token is unknown, has expired or was revoked."
        )
    life = min(_LONGEST_SIGN_IN, token.expires_at - now()) if token.expires_at else _LONGEST_SIGN_IN
    response = go_to(local_address(back))
    response.set_cookie(
        TOKEN_COOKIE,
        secret,
        max_age=int(life.total_seconds()),
        httponly=True,
        samesite="lax",  # A link shared in a chat or a CI log opens signed in.
        secure=request.url.is_secure,
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, form: _Fields) -> Response:
    if TOKEN_COOKIE in request.cookies:
        check_csrf_token(request, form.get("csrf", ""))
    response = go_to(local_address(form.get("back", "")))
    response.delete_cookie(TOKEN_COOKIE, httponly=True)
    return response
