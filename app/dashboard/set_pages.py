"""The list of release sets, and one set as a table of its libraries."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.dashboard.pages import ROWS_IN_PAGE
from app.dashboard.rendering import render
from app.web.access import SessionDep, SettingsDep, StoreDep
from app.web.addresses import api_url
from hipship.service import release_sets
from hipship.service.release_sets.breaks import list_breaks, list_verdicts
from hipship.service.repositories.instructions import set_installations

router = APIRouter(prefix="/release-sets")


@router.get("")
def show_sets(request: Request, session: SessionDep, before: int | None = None) -> HTMLResponse:
    found = release_sets.list_sets(session, before=before, limit=ROWS_IN_PAGE + 1)
    return render(
        request,
        "release_sets.html",
        sets=found[:ROWS_IN_PAGE],
        older=found[-2].id if len(found) > ROWS_IN_PAGE else None,
        turned=before is not None,
        live=not all(each.state.finished for each in found),
    )


@router.get("/{set_id}")
def show_set(
    set_id: int, request: Request, session: SessionDep, store: StoreDep, settings: SettingsDep
) -> HTMLResponse:
    release_set = release_sets.get_set(session, set_id)
    return render(
        request,
        "release_set.html",
        release_set=release_set,
        rows=list_verdicts(release_set),
        breaks=list_breaks(release_set),
        progress=release_sets.describe_progress(session, release_set),
        ways=set_installations(settings, store, api_url(request), release_set),
        live=not release_set.state.finished,
    )
