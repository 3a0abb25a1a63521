"""What compiled in a build: its own sources, and each installed header alone."""

from collections import Counter
from dataclasses import dataclass

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field
from sqlmodel import Session

from app.access import SessionDep, require_reader
from app.api import waivers
from app.api.findings import Search
from app.api.json_route import JsonRoute
from app.api.paging import WindowDep
from hipship.findings import HeaderResult, Report
from hipship.options import Depth
from hipship.report.header_states import HeaderStanding, HeaderState, compare_headers, select_headers
from hipship.store import queries
from hipship.store.reports import find_catalogue
from hipship.store.tables import Build
from worker.build import Unit

router = APIRouter(
    prefix="/builds",
    tags=["builds"],
    route_class=JsonRoute,
    dependencies=[Depends(require_reader), Depends(waivers.current_verdicts)],
)


class CompileStatusOut(BaseModel):
    units: list[Unit] = Field(description="Each source file that the build compiled.")
    results: list[HeaderResult] = Field(description="Each installed header, compiled alone.")
    not_checked: str | None = Field(description="Why `results` is empty.")


class HeaderPage(BaseModel):
    total: int = Field(description="How many fit the filter, on all pages.", examples=[1])
    counts: dict[HeaderState, int] = Field(
        description="Of all the build's headers.", examples=[{"regressed": 1, "passing": 563}]
    )
    headers: list[HeaderStanding]
    knows_fixed: bool = Field(description="False if the baseline's own audit compiled no headers.")
    not_checked: str | None = Field(description="Why no header was compiled.")


@dataclass(frozen=True)
class HeaderStatus:
    headers: list[HeaderStanding]
    knows_fixed: bool
    not_checked: str | None


def compare_with_baseline(session: Session, build: Build) -> HeaderStatus:
    catalogue = find_catalogue(session, build.gate)
    if not (build.gate and catalogue and catalogue.report.header_status):
        return HeaderStatus([], False, _why_not_checked(build, catalogue.report if catalogue else None))
    baseline = find_catalogue(session, build.gate.old.gate) if build.gate.old else None
    earlier = baseline.report.header_status if baseline else ()
    return HeaderStatus(compare_headers(catalogue.report, earlier), bool(earlier), None)


@router.get("/{build_id}/compile-status/headers")
def list_header_states(
    build_id: int, session: SessionDep, window: WindowDep, state: HeaderState | None = None, q: Search = ""
) -> HeaderPage:
    """Each header beside the baseline's, regressions first. The `Link` header leads to the next page."""
    status = compare_with_baseline(session, queries.get_build(session, build_id))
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
    build = queries.get_build(session, build_id)
    catalogue = find_catalogue(session, build.gate)
    report = catalogue.report if catalogue else None
    results = list(report.header_status) if report else []
    return CompileStatusOut(
        units=[Unit(**unit) for unit in queries.get_build_detail(session, build).units],
        results=results,
        not_checked=None if results else _why_not_checked(build, report),
    )


def _why_not_checked(build: Build, report: Report | None) -> str:
    if build.gate is None:
        return f"Headers are checked once a build has succeeded, and this one's status is {build.status}."
    if build.gate.depth is not Depth.COMPILE:
        return f"The build is audited at depth {build.gate.depth}, which compiles no header."
    if report is None:
        return build.gate.error or "The build's audit has not finished."
    gaps = [check.reason for check in report.checks if check.is_gap and check.reason]
    return gaps[0] if gaps else "The build installs no headers."
