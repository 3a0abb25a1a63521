"""The dashboard: pages rendered on the server, from the same queries as the API."""

from fastapi import Depends, FastAPI

from app.access import require_reader
from app.api.waivers import current_verdicts
from app.dashboard import audit_pages, decisions, history_pages, new_work, pages, sign_in, token_pages
from app.dashboard.errors import install_error_pages

_PARTS = (
    audit_pages,
    decisions,
    history_pages,
    new_work,
    pages,
    token_pages,
)


def install(app: FastAPI) -> None:
    """Call it after the API's error handlers are in place, since the error pages take their words."""
    guards = [Depends(require_reader), Depends(current_verdicts)]
    for part in _PARTS:
        app.include_router(part.router, include_in_schema=False, dependencies=guards)
    app.include_router(sign_in.router, include_in_schema=False)
    install_error_pages(app)
