"""The pages that show the service, a project, a build and what people did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.project_fields import describe_settings
from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from hipship.recipe.overrides import Overrides
from hipship.service import audits, events, projects, watches, workers
from hipship.service.audits.reports import find_catalogue
from hipship.service.baselines import find_baseline
from hipship.service.builds import get_build, get_build_detail, list_builds, list_retries
from hipship.service.builds.logs import read_piece
from hipship.service.waivers import list_waivers, read_statuses
from hipship.store.tables import Build, Origin, Project, Status
from worker.build import CTestResult, Unit
from worker.records.stored import installs_of, provenance_of

BUILDS_IN_OVERVIEW = 4
JOBS_IN_OVERVIEW = 20
BUILDS_IN_PAGE = 20
ROWS_IN_PAGE = 50
LOG_TAIL_BYTES = 64 * 1024

router = APIRouter()


@dataclass(frozen=True)
class Listing:
    """A project's newest builds."""

    project: Project
    builds: Sequence[Build]
    baselines: set[int]


@dataclass(frozen=True)
class Line:
    name: str
    baseline: Build | None


def _in_progress(build: Build) -> bool:
    return not (build.gate or build).status.finished


def _lines(session: Session, project: Project, names: Iterable[str]) -> list[Line]:
    return [Line(name, find_baseline(session, project, name)) for name in dict.fromkeys(names)]


def _baselines(lines: Iterable[Line]) -> set[int]:
    return {line.baseline.id for line in lines if line.baseline}


@router.get("/")
def show_overview(request: Request, session: SessionDep) -> HTMLResponse:
    listings = []
    for project in projects.list_projects(session):
        builds = list_builds(session, project=project, limit=BUILDS_IN_OVERVIEW)
        lines = _lines(session, project, (build.line for build in builds))
        listings.append(Listing(project, builds, _baselines(lines)))
    queue = workers.list_queue(session)
    return render(
        request,
        "overview.html",
        listings=listings,
        queue=queue,
        jobs_shown=JOBS_IN_OVERVIEW,
        workers=workers.list_workers(session),
        alive={worker.id for worker in workers.list_live_workers(session)},
        live=bool(queue),
    )


@router.get("/projects/{name}")
def show_project(
    name: str,
    request: Request,
    session: SessionDep,
    line: str = "",
    status: Status | Literal[""] = "",
    before: int | None = None,
    waivers_before: int | None = None,
) -> HTMLResponse:
    project = projects.get_project(session, name)
    found = list_builds(
        session,
        project=project,
        line=line or None,
        status=status or None,
        before=before,
        limit=BUILDS_IN_PAGE + 1,
    )
    builds = found[:BUILDS_IN_PAGE]
    lines = _lines(session, project, projects.list_lines(session, project))
    waivers = list_waivers(session, project, before=waivers_before, limit=BUILDS_IN_PAGE + 1)
    return render(
        request,
        "project.html",
        project=project,
        recipe=projects.without_secrets(project),
        settings=describe_settings(project),
        lines=lines,
        baselines=_baselines(lines),
        builds=builds,
        filters={key: value for key, value in (("line", line), ("status", status)) if value},
        older=builds[-1].id if len(found) > len(builds) else None,
        turned=before is not None,
        waivers=read_statuses(session, waivers[:BUILDS_IN_PAGE]),
        older_waivers=waivers[-2].id if len(waivers) > BUILDS_IN_PAGE else None,
        watches=[watches.read_status(session, watch) for watch in watches.list_watches(session, project)],
        live=any(map(_in_progress, builds)),
    )


def _worst_first(result: Unit | CTestResult) -> tuple[bool, float, str]:
    return result.status != "fail", -(result.seconds or 0), result.name


@router.get("/builds/{build_id}")
def show_build(build_id: int, request: Request, session: SessionDep, store: StoreDep) -> HTMLResponse:
    build = get_build(session, build_id)
    piece, log_fault = None, None
    if build.origin is Origin.BUILT and not build.pruned_at:
        session.close()  # Or each request would hold one connection while it waits for another.
        try:
            piece = read_piece(store, build_id, -LOG_TAIL_BYTES)
        except OSError as error:  # The rest of the page needs only the database.
            log_fault = str(error)
        build = get_build(session, build_id)
    detail = get_build_detail(session, build)
    log = piece.data if piece else b""
    if log_is_cut := piece is not None and piece.size > len(log):
        log = log.partition(b"\n")[2] or log
    baseline = find_baseline(session, build.project, build.line)
    catalogue = find_catalogue(session, build.gate)
    return render(
        request,
        "build.html",
        build=build,
        report=catalogue.report if catalogue else None,
        overrides=Overrides.model_validate(build.overrides or {}).without_secrets(),
        retries=list_retries(session, build),
        is_baseline=baseline is not None and baseline.id == build.id,
        units=sorted((Unit(**unit) for unit in detail.units), key=_worst_first),
        tests=sorted((CTestResult(**test) for test in detail.tests), key=_worst_first),
        provenance=provenance_of(detail),
        installs=installs_of(detail),
        comparisons=[audit for audit in audits.list_audits(session, build=build) if not audit.gates],
        events=events.list_events(session, build=build, limit=ROWS_IN_PAGE),
        log=log.decode(errors="backslashreplace").replace("\r\n", "\n"),
        log_end=piece.end if piece and not piece.build_ended else None,
        log_start=piece and piece.started_at,
        log_is_cut=log_is_cut,
        log_fault=log_fault,
        live=_in_progress(build) or (piece is not None and not piece.build_ended),
    )


@router.get("/activity")
def show_activity(
    request: Request, session: SessionDep, project: str = "", before: int | None = None
) -> HTMLResponse:
    only = projects.get_project(session, project) if project else None
    found = events.list_events(session, project=only, before=before, limit=ROWS_IN_PAGE + 1)
    return render(
        request,
        "activity.html",
        project=only,
        events=found[:ROWS_IN_PAGE],
        older=found[-2].id if len(found) > ROWS_IN_PAGE else None,
        turned=before is not None,
    )
