"""Projects, and the two ways to add a build to one."""

from fastapi import APIRouter, Depends, Request, Response
from sqlmodel import Session
from starlette.concurrency import run_in_threadpool

from app.api import waivers, watches, webhooks
from app.api.idempotency import IdempotencyDep
from app.api.json_route import JsonRoute
from app.api.openapi import UPLOAD_OPENAPI
from app.api.paging import PageDep, WindowDep
from app.api.project_schemas import (
    LineOut,
    NewBuild,
    NewProject,
    ProjectChanges,
    ProjectDetail,
    ProjectOut,
    ProjectSummary,
)
from app.api.schemas import BuildOut, BuildSummary
from app.web.access import (
    CiDep,
    GlobalAdminDep,
    SessionDep,
    SettingsDep,
    StoreDep,
    authorize_builds,
    require_reader,
)
from app.web.addresses import PREFIX
from app.web.uploads import receive_upload
from hipship.recipe import Recipe
from hipship.service import baselines, builds, projects
from hipship.service.builds import submissions
from hipship.service.projects import read_project
from hipship.store.tables import DEFAULT_LINE, Project

router = APIRouter(prefix="/projects", tags=["projects"], route_class=JsonRoute)
router.include_router(waivers.router)
router.include_router(watches.router)
router.include_router(webhooks.router)


@router.get("", dependencies=[Depends(require_reader)])
def list_projects(session: SessionDep, window: WindowDep) -> list[ProjectSummary]:
    """By name, each with its latest build and verdict."""
    found = window.cut(projects.list_projects(session))
    return [ProjectSummary.of(project, latest=_latest(session, project)) for project in found]


def _latest(session: Session, project: Project, line: str | None = None) -> BuildSummary | None:
    newest = builds.list_builds(session, project=project, line=line, limit=1)
    return BuildSummary.of(newest[0], session) if newest else None


@router.post("", status_code=201)
def create_project(
    body: NewProject, token: GlobalAdminDep, idempotency: IdempotencyDep, store: StoreDep, response: Response
) -> ProjectOut:
    project = projects.create_project(
        store,
        body.name,
        Recipe(**body.recipe_fields()),
        depth=body.depth,
        compile_settings=body.compile,
        policy=body.policy,
        consumers=body.consumers,
        by=token.name,
        idempotency=idempotency and idempotency.for_request(body),
    )
    response.headers["Location"] = f"{PREFIX}/projects/{project.name}"
    return ProjectOut.of(project)


@router.patch("/{name}")
def change_project(name: str, token: GlobalAdminDep, body: ProjectChanges, store: StoreDep) -> ProjectOut:
    """Change the fields that are given. Builds that are already queued keep their recipe.

    A new `policy` gives a new gate to each build that may yet be released.
    """
    given = body.model_fields_set
    project = projects.change_project(
        store,
        name,
        body.recipe_fields(),
        depth=body.depth if "depth" in given else None,
        compile_settings=body.compile if "compile" in given else None,
        policy=body.policy if "policy" in given else None,
        consumers=body.consumers if "consumers" in given else None,
        by=token.name,
    )
    return ProjectOut.of(project)


@router.get("/{name}", dependencies=[Depends(require_reader)])
def get_project(name: str, session: SessionDep) -> ProjectDetail:
    project = projects.get_project(session, name)
    lines = [_line(session, project, line) for line in projects.list_lines(session, project)]
    return ProjectDetail.of(project, latest=_latest(session, project), lines=lines)


def _line(session: Session, project: Project, line: str) -> LineOut:
    baseline, latest = baselines.find_baseline(session, project, line), _latest(session, project, line)
    assert latest is not None  # A line exists through its builds.
    release = baselines.Baselines(session, project.id).last_release(line)
    return LineOut(
        name=line,
        baseline=baseline.id if baseline else None,
        pinned=baseline.id if baseline and baseline.pinned_at and baseline.line == line else None,
        released=release.id if release else None,
        latest=latest,
    )


@router.get("/{name}/builds", dependencies=[Depends(require_reader)])
def list_project_builds(
    name: str, session: SessionDep, request: Request, page: PageDep, line: str | None = None
) -> list[BuildOut]:
    project = projects.get_project(session, name)
    found = builds.list_builds(session, project=project, line=line, before=page.before, limit=page.limit)
    return [BuildOut.of(build, request) for build in found]


@router.post("/{name}/builds", status_code=201)
def start_build(
    name: str,
    token: CiDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    request: Request,
    response: Response,
    body: NewBuild | None = None,
) -> BuildOut:
    """Queue a build of the project's source."""
    body = body or NewBuild()
    authorize_builds(request, token, *body.depends_on)
    build = submissions.queue_build(
        store,
        name,
        label=body.label,
        line=DEFAULT_LINE if body.line is None else body.line,
        ref=body.ref,
        gpu_targets=body.gpu_targets,
        overrides=body.overrides(),
        depends_on=body.depends_on,
        release=body.release,
        changelog=body.changelog,
        by=token.name,
        idempotency=idempotency and idempotency.for_request(body),
    )
    response.headers["Location"] = f"{PREFIX}/builds/{build.id}"
    return BuildOut.of(build, request)


@router.post(
    "/{name}/uploads",
    status_code=201,
    openapi_extra=UPLOAD_OPENAPI,
)
async def upload_packages(
    name: str,
    token: CiDep,
    idempotency: IdempotencyDep,
    store: StoreDep,
    settings: SettingsDep,
    request: Request,
    response: Response,
) -> BuildOut:
    """Add packages that were built elsewhere, as one build."""
    await run_in_threadpool(read_project, store, name)  # A 404 before the gigabytes, not after.
    async with receive_upload(request, store.work_dir, settings.max_upload_bytes) as upload:
        build = await upload.add_to(store, name, by=token.name, idempotency=idempotency)
    response.headers["Location"] = f"{PREFIX}/builds/{build.id}"
    return BuildOut.of(build, request)
