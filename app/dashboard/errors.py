"""Outside the API, an error is a page with the status and words of the API's problem."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.dashboard.rendering import address_of, render
from app.dashboard.sign_in import sign_in_form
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
            stale = TOKEN_COOKIE in request.cookies
            message = "The token that you signed in with is no longer valid." if stale else None
            return sign_in_form(request, address_of(request), status=401, error=message)
        headers = error.headers if isinstance(error, HTTPException) else None
        return render(
            request,
            "error.html",
            status=problem.status,
            headers=headers,
            problem=problem,
            sent=request.method == "POST",
        )

    return handle
