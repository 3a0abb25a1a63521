"""Builds: their state, files, tests and provenance."""

from fastapi import APIRouter, Depends, Request

from app.api.json_route import JsonRoute
from app.api.paging import PageDep
from app.api.schemas import (
    BuildOut,
    FileOut,
    PackageFiles,
    ProvenanceOut,
    TestsOut,
)
from app.web.access import SessionDep, require_reader
from hipship.service import builds, projects
from hipship.store.tables import Status
from worker.build import CTestResult
from worker.build.model import InstallCheck
from worker.records.stored import installs_of

router = APIRouter(prefix="/builds", tags=["builds"], route_class=JsonRoute)


@router.get("", dependencies=[Depends(require_reader)])
def list_builds(
    session: SessionDep,
    request: Request,
    page: PageDep,
    project: str | None = None,
    line: str | None = None,
    status: Status | None = None,
) -> list[BuildOut]:
    """Newest first."""
    found = builds.list_builds(
        session,
        project=None if project is None else projects.get_project(session, project),
        line=line,
        status=status,
        before=page.before,
        limit=page.limit,
    )
    return [BuildOut.of(build, request) for build in found]


@router.get("/{build_id}", dependencies=[Depends(require_reader)])
def get_build(build_id: int, session: SessionDep, request: Request) -> BuildOut:
    return BuildOut.of(builds.get_build(session, build_id), request)


@router.get("/{build_id}/files", dependencies=[Depends(require_reader)])
def list_files(build_id: int, session: SessionDep) -> list[PackageFiles]:
    """What each of the build's packages holds."""
    return [
        PackageFiles(
            artifact=artifact.name,
            package=artifact.package,
            version=artifact.version,
            files=[
                FileOut(path=f.path, type=f.type, size=f.size) for f in builds.list_files(session, artifact)
            ],
        )
        for artifact in builds.get_build(session, build_id).artifacts
    ]


@router.get("/{build_id}/tests", dependencies=[Depends(require_reader)])
def get_tests(build_id: int, session: SessionDep) -> TestsOut:
    """What CTest ran, in the recipe's tier."""
    build = builds.get_build(session, build_id)
    results = [CTestResult(**test) for test in builds.get_build_detail(session, build).tests]
    return TestsOut(tier=build.recipe.tests if build.recipe else None, results=results)


@router.get("/{build_id}/installs", dependencies=[Depends(require_reader)])
def get_installs(build_id: int, session: SessionDep) -> tuple[InstallCheck, ...]:
    """What rpm and dpkg said when the packages were installed into an empty root. An upload has none."""
    return installs_of(builds.get_build_detail(session, builds.get_build(session, build_id)))


@router.get("/{build_id}/provenance", dependencies=[Depends(require_reader)])
def get_provenance(build_id: int, session: SessionDep) -> ProvenanceOut:
    """What the build was made from, and the checksums of what it made."""
    build = builds.get_build(session, build_id)
    stored = builds.get_build_detail(session, build).provenance
    checksums = {artifact.name: artifact.sha256 for artifact in build.artifacts}
    return ProvenanceOut.model_validate({"provenance": stored or None, "checksums": checksums})
