"""The dashboard: pages rendered on the server, and forms that call the service."""

from fastapi import Depends, FastAPI

from app.dashboard import (
    audit_pages,
    comparison_form,
    history_pages,
    pages,
    project_forms,
    release_forms,
    set_form,
    set_pages,
    sign_in,
    submission_forms,
    token_pages,
    waiver_forms,
    webhook_pages,
)
from app.dashboard.errors import install_error_pages
from app.web.access import require_reader

_PARTS = (
    audit_pages,
    comparison_form,
    release_forms,
    waiver_forms,
    history_pages,
    submission_forms,
    project_forms,
    pages,
    set_form,
    set_pages,
    token_pages,
    webhook_pages,
)


def install(app: FastAPI) -> None:
    """Call it after the API's error handlers are in place, since the error pages take their words."""
    for part in _PARTS:
        app.include_router(part.router, include_in_schema=False, dependencies=[Depends(require_reader)])
    app.include_router(sign_in.router, include_in_schema=False)
    install_error_pages(app)
