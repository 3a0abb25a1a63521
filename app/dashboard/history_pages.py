"""The charts over a line's builds, a header's history, and the kernel registers of a pair."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.dashboard import charts
from app.dashboard.release_status import release_status
from app.dashboard.rendering import render
from app.web.access import SessionDep
from app.web.parameters import MAX_PATH
from hipship.service import audits, history, projects
from hipship.service.builds import list_builds_by_id
from hipship.service.history.kernels import read_kernels
from hipship.store.tables import DEFAULT_LINE

WINDOWS = (20, 50, 100, 200)
RUNS_IN_PAGE = 20
KERNELS_IN_PAGE = 20

Text = Annotated[str, Query(max_length=MAX_PATH)]


router = APIRouter()


@router.get("/projects/{name}/charts")
def show_charts(
    name: str,
    request: Request,
    session: SessionDep,
    line: Text = "",
    before: int | None = None,
    limit: Annotated[int, Query(ge=1, le=max(WINDOWS))] = WINDOWS[0],
) -> HTMLResponse:
    project = projects.get_project(session, name)
    lines = projects.list_lines(session, project)
    line = line or (DEFAULT_LINE if DEFAULT_LINE in lines or not lines else lines[0])
    found = history.list_points(session, project, line, before=before, limit=limit + 1)
    builds = found[:limit]
    rows = list_builds_by_id(session, [point.id for point in builds])
    return render(
        request,
        "charts.html",
        project=project,
        lines=lines,
        line=line,
        before=before,
        limit=limit,
        windows=sorted({*WINDOWS, limit}),
        builds=builds,
        answers={build.id: release_status(build) for build in rows},
        has_older=len(found) > limit,
        charts_of=charts.charts_of,
        height=charts.HEIGHT,
        file_size=charts.file_size,
    )


@router.get("/projects/{name}/headers")
def show_header_history(
    name: str, request: Request, session: SessionDep, path: Text = "", before: int | None = None
) -> HTMLResponse:
    project = projects.get_project(session, name)
    header = history.find_header(session, project, path)
    runs = (
        history.list_runs(session, project, header, before=before, limit=RUNS_IN_PAGE + 1) if header else []
    )
    return render(
        request,
        "history.html",
        project=project,
        path=path.strip(),
        header=header,
        before=before,
        runs=runs[:RUNS_IN_PAGE],
        has_older=len(runs) > RUNS_IN_PAGE,
        suggestions=[] if header else history.suggest_headers(session, project, path),
        dropped=[] if path.strip() else history.list_dropped_lately(session, project),
    )


@router.get("/audits/{audit_id}/kernels")
def show_kernels(
    audit_id: int, request: Request, session: SessionDep, target: Text = "", q: Text = "", after: int = 0
) -> HTMLResponse:
    audit = audits.get_audit(session, audit_id)
    found = read_kernels(
        session, audit, target=target, name=q.strip(), after=after, limit=KERNELS_IN_PAGE + 1
    )
    rows = found.kernels[:KERNELS_IN_PAGE]
    most = max((cost["vgprs"] for row in rows for cost in (row.old, row.new)), default=0)
    return render(
        request,
        "charts_kernels.html",
        audit=audit,
        found=found,
        rows=rows,
        has_more=len(found.kernels) > KERNELS_IN_PAGE,
        without_namespaces=charts.without_namespaces,
        steps=charts.round_steps(0, most),
        target=target,
        q=q,
        after=after,
        live=not audit.status.finished,
    )
