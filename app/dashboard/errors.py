"""Outside the API, an error is a page with the status of the API's problem."""

from collections.abc import Awaitable, Callable
from typing import Any, cast
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.dashboard.rendering import address_of, render
from app.dashboard.sign_in import sign_in_form
from app.dashboard.validation import requirement
from app.web.access import TOKEN_COOKIE
from app.web.problems import Problem
from hipship.errors import InputError

Handler = Callable[[Request, Any], Awaitable[Response]]


def install_error_pages(app: FastAPI) -> None:
    for kind in (HTTPException, InputError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _with_page(cast(Handler, app.exception_handlers[kind])))


def _with_page(as_problem: Handler) -> Handler:
    async def handle(request: Request, error: Exception) -> Response:
        response = await as_problem(request, error)
        if request.url.path.startswith(("/api/", "/healthz")):
            return response
        problem = Problem.model_validate_json(bytes(response.body))
        if problem.status == 401:
            return sign_in_form(request, address_of(request), status=401, error=_why_signed_out(request))
        corrected = None
        if isinstance(error, RequestValidationError):
            problem.detail, corrected = _explain_address(request, error)
        headers = error.headers if isinstance(error, HTTPException) else None
        return render(
            request,
            "error.html",
            status=problem.status,
            headers=headers,
            problem=problem,
            corrected=corrected,
            sent=request.method == "POST",
        )

    return handle


def _why_signed_out(request: Request) -> str | None:
    stale = (
        "The token that you signed in with is no longer valid." if TOKEN_COOKIE in request.cookies else None
    )
    if request.method != "POST":
        return stale
    return f"{stale or 'You are signed out.'} Nothing was done. Sign in, then send the form again."


def _explain_address(request: Request, error: RequestValidationError) -> tuple[str, str | None]:
    """What is wrong with each parameter and, if the page needs none of them, its address without them."""
    faults: dict[tuple[str, str], list[Any]] = {}
    for item in error.errors():
        faults.setdefault(item["loc"][:2], []).append(item)
    sentences = [
        f"In the address, {name if place == 'query' else 'the ' + name.replace('_', ' ')} {requirement(items)}."
        for (place, name), items in faults.items()
    ]
    if any(place != "query" for place, _ in faults):
        return " ".join(sentences), None
    kept = [pair for pair in request.query_params.multi_items() if ("query", pair[0]) not in faults]
    return " ".join(sentences), f"{address_of(request).partition('?')[0]}?{urlencode(kept)}".removesuffix("?")
