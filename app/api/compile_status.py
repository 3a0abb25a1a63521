"""What compiled in a build: its own sources, and each installed header alone."""

from collections import Counter

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from app.api.json_route import JsonRoute
from app.api.paging import WindowDep
from app.web.access import SessionDep, require_reader
from app.web.parameters import Search
from hipship.findings import HeaderResult
from hipship.report.header_states import HeaderStanding, HeaderState, select_headers
from hipship.service import builds
from hipship.service.audits.reports import find_catalogue
from hipship.service.builds.compile_status import compare_with_baseline, why_not_checked
from worker.build import Unit

router = APIRouter(
    prefix="/builds",
    tags=["builds"],
    route_class=JsonRoute,
    dependencies=[Depends(require_reader)],
)


class CompileStatusOut(BaseModel):
    units: list[Unit] = Field(description="Each source file that the build compiled.")
    results: list[HeaderResult] = Field(description="Each installed header, compiled alone.")
    not_compiled: list[str] = Field(description="Left out of `results`, since no change can reach them.")
    not_checked: str | None = Field(description="Why `results` is empty.")


class HeaderPage(BaseModel):
    total: int = Field(description="How many fit the filter, on all pages.", examples=[1])
    counts: dict[HeaderState, int] = Field(
        description="Of all the build's headers.", examples=[{"regressed": 1, "passing": 563}]
    )
    headers: list[HeaderStanding]
    knows_fixed: bool = Field(description="False if the baseline's own audit did not compile these headers.")
    not_checked: str | None = Field(description="Why no header was compiled.")


@router.get("/{build_id}/compile-status/headers")
def list_header_states(
    build_id: int, session: SessionDep, window: WindowDep, state: HeaderState | None = None, q: Search = ""
) -> HeaderPage:
    """Each header beside the baseline's, regressions first. The `Link` header leads to the next page."""
    status = compare_with_baseline(session, builds.get_build(session, build_id))
    found = select_headers(status.headers, state, q)
    return HeaderPage(
        total=len(found),
        counts=Counter(each.state for each in status.headers),
        headers=list(window.cut(found)),
        knows_fixed=status.knows_fixed,
        not_checked=status.not_checked,
    )


@router.get("/{build_id}/compile-status")
def get_compile_status(build_id: int, session: SessionDep) -> CompileStatusOut:
    """The build's own compiles, and the header checks of the audit that gates it."""
    build = builds.get_build(session, build_id)
    catalogue = find_catalogue(session, build.gate)
    report = catalogue.report if catalogue else None
    results = list(report.header_status) if report else []
    return CompileStatusOut(
        units=[Unit(**unit) for unit in builds.get_build_detail(session, build).units],
        results=results,
        not_compiled=list(report.not_compiled) if report else [],
        not_checked=None if results else why_not_checked(build, report),
    )
