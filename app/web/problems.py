"""Every error as an RFC 9457 problem."""

import logging
from collections.abc import Awaitable, Mapping
from http import HTTPStatus
from typing import cast

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from obstore.exceptions import BaseError as StorageError
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hipship.errors import HipshipError, InputError
from hipship.store.errors import ConflictError, GoneError, NotFoundError
from hipship.store.escaping import storable
from hipship.store.transient_errors import is_disk_full, transient_fault, unreachable_server

log = logging.getLogger("hipship.api")

MEDIA_TYPE = "application/problem+json"
_STATUSES = {NotFoundError: 404, ConflictError: 409, GoneError: 410}
_DISK_FULL = "The server's disk is full, and the request took no effect."


class FieldError(BaseModel):
    field: str
    detail: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] | None = None


def problem(
    status: int,
    detail: str,
    *,
    errors: list[FieldError] | None = None,
    headers: Mapping[str, str] | None = None,
) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=storable(detail), errors=errors)
    return JSONResponse(body.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)


def status_of(error: InputError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def install_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(ClientDisconnect)
    async def left(request: Request, error: ClientDisconnect) -> JSONResponse:
        return problem(400, "The client left before it had sent its request.")

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        if is_disk_full(error):  # A package that found no room to unpack in is not a bad package.
            return problem(507, _DISK_FULL)
        return problem(status_of(error), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        errors = []
        for item in error.errors():
            if item["type"] == "json_invalid":
                return problem(400, f"The body is not valid JSON: {item['ctx']['error']}.")
            if isinstance(item.get("input"), bytes):
                return problem(415, "Send the body as JSON, with 'Content-Type: application/json'.")
            place, *path = item["loc"]
            errors.append(FieldError(field=storable(".".join(map(str, path)) or place), detail=item["msg"]))
        return problem(422, "; ".join(f"{each.field}: {each.detail}" for each in errors), errors=errors)

    async def unavailable(request: Request, error: Exception) -> Response:
        if is_disk_full(error):
            refusal = HTTPException(507, _DISK_FULL)
        elif server := unreachable_server(error):
            refusal = HTTPException(503, f"{server} cannot be reached. Try again.", {"Retry-After": "5"})
        else:
            raise error
        log.warning("A request was refused: %s", transient_fault(error))
        # Looked up now, because the dashboard wraps that handler to show a page.
        return await cast(Awaitable[Response], app.exception_handlers[HTTPException](request, refusal))

    for kind in (DBAPIError, StorageError, OSError, HipshipError):
        app.add_exception_handler(kind, unavailable)

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> JSONResponse:
        # Starlette raises it again afterwards, so the server's log gets the traceback.
        return problem(500, "The server met an internal error. Its log has the cause.")
