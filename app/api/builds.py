"""Builds: their state, log, files, compile status and packages."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import PlainTextResponse, StreamingResponse

from app.access import SessionDep, StoreDep, require_reader
from app.api import waivers
from app.api.json_route import JsonRoute
from app.api.schemas import (
    BuildOut,
    CompileStatusOut,
    FileOut,
    PackageFiles,
    PageDep,
    ProvenanceOut,
    TestsOut,
)
from hipship.options import Depth
from hipship.report.model import Report
from hipship.store import queries
from hipship.store.logs import read_log
from hipship.store.tables import Build, Status
from worker.build import CTestResult, Provenance, Unit

router = APIRouter(
    prefix="/builds", tags=["builds"], route_class=JsonRoute, dependencies=[Depends(waivers.current_verdicts)]
)

# Logs and packages hold what a build's author chose, so a browser must not guess that they are HTML.
_NO_SNIFF = {"X-Content-Type-Options": "nosniff"}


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
    found = queries.list_builds(
        session,
        project=None if project is None else queries.get_project(session, project),
        line=line,
        status=status,
        before=page.before,
        limit=page.limit,
    )
    return [BuildOut.of(build, request) for build in found]


@router.get("/{build_id}", dependencies=[Depends(require_reader)])
def get_build(build_id: int, session: SessionDep, request: Request) -> BuildOut:
    return BuildOut.of(queries.get_build(session, build_id), request)


@router.get("/{build_id}/log", response_class=PlainTextResponse, dependencies=[Depends(require_reader)])
def get_log(
    build_id: int,
    session: SessionDep,
    store: StoreDep,
    offset: Annotated[int, Query(description="Bytes to skip; a negative number counts from the end.")] = 0,
) -> PlainTextResponse:
    """The log so far."""
    build = _unpruned(queries.get_build(session, build_id))
    return PlainTextResponse(read_log(store, build, offset=offset), headers=_NO_SNIFF)


@router.get("/{build_id}/files", dependencies=[Depends(require_reader)])
def list_files(build_id: int, session: SessionDep) -> list[PackageFiles]:
    """What each of the build's packages holds."""
    return [
        PackageFiles(
            artifact=artifact.name,
            package=artifact.package,
            version=artifact.version,
            files=[
                FileOut(path=f.path, type=f.type, size=f.size) for f in queries.list_files(session, artifact)
            ],
        )
        for artifact in queries.get_build(session, build_id).artifacts
    ]


@router.get("/{build_id}/compile-status", dependencies=[Depends(require_reader)])
def get_compile_status(build_id: int, session: SessionDep) -> CompileStatusOut:
    """The build's own compiles, and the header checks of the audit that gates it."""
    build = queries.get_build(session, build_id)
    report = queries.find_report(session, build.gate)
    results = list(report.header_status) if report else []
    return CompileStatusOut(
        units=[Unit(**unit) for unit in queries.get_build_detail(session, build).units],
        results=results,
        not_checked=None if results else _why_not_checked(build, report),
    )


@router.get("/{build_id}/tests", dependencies=[Depends(require_reader)])
def get_tests(build_id: int, session: SessionDep) -> TestsOut:
    """What CTest ran, in the recipe's tier."""
    build = queries.get_build(session, build_id)
    results = [CTestResult(**test) for test in queries.get_build_detail(session, build).tests]
    return TestsOut(tier=build.recipe.tests if build.recipe else None, results=results)


@router.get("/{build_id}/provenance", dependencies=[Depends(require_reader)])
def get_provenance(build_id: int, session: SessionDep) -> ProvenanceOut:
    """What the build was made from, and the checksums of what it made."""
    build = queries.get_build(session, build_id)
    stored = queries.get_build_detail(session, build).provenance
    checksums = {artifact.name: artifact.sha256 for artifact in build.artifacts}
    return ProvenanceOut(provenance=Provenance(**stored) if stored else None, checksums=checksums)


def _why_not_checked(build: Build, report: Report | None) -> str:
    if build.gate is None:
        return f"Headers are checked once a build has succeeded, and this one's status is {build.status}."
    if build.gate.depth is not Depth.COMPILE:
        return f"The build is audited at depth {build.gate.depth}, which compiles no header."
    if report is None:
        return build.gate.error or "The build's audit has not finished."
    gaps = [check.reason for check in report.checks if check.is_gap and check.reason]
    return gaps[0] if gaps else "The build installs no headers."


@router.head("/{build_id}/artifacts/{name}", include_in_schema=False, dependencies=[Depends(require_reader)])
@router.get(
    "/{build_id}/artifacts/{name}",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
    dependencies=[Depends(require_reader)],
)
def download_artifact(
    build_id: int, name: str, request: Request, session: SessionDep, store: StoreDep
) -> StreamingResponse:
    _unpruned(queries.get_build(session, build_id))
    artifact = queries.get_artifact(session, build_id, name)
    headers = {
        "Content-Disposition": _attachment(artifact.name),
        "Content-Length": str(artifact.size),
        "ETag": f'"{artifact.sha256}"',
        **_NO_SNIFF,
    }
    chunks = () if request.method == "HEAD" else store.blobs.stream(artifact.sha256)
    return StreamingResponse(chunks, 200, headers, "application/octet-stream")


def _unpruned(build: Build) -> Build:
    if build.pruned_at:
        raise HTTPException(
            410,
            f"Retention removed the packages and the log of build {build.id} on {build.pruned_at:%Y-%m-%d}.",
        )
    return build


def _attachment(name: str) -> str:
    """RFC 6266: a name that needs no escaping, and the real one, encoded, where they differ."""
    plain = re.sub(r"[^A-Za-z0-9._+~^-]", "_", name)
    header = f'attachment; filename="{plain}"'
    return header if plain == name else f"{header}; filename*=UTF-8''{quote(name, safe='')}"
