"""History: figures over a line's builds, which builds shipped a header, and the kernels of a pair."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.api.json_route import JsonRoute
from app.api.paging import MAX_LIMIT, PageDep
from app.web.access import SessionDep, require_reader
from app.web.parameters import MAX_PATH
from hipship.findings import Verdict
from hipship.service import audits, history, projects
from hipship.service.history import kernels
from hipship.store.tables import DEFAULT_LINE

router = APIRouter(tags=["history"], route_class=JsonRoute, dependencies=[Depends(require_reader)])


_PASSED = {
    "id": 6,
    "label": "1.1.0",
    "created_at": "2026-03-02T09:30:00Z",
    "verdict": "pass",
    "released": True,
    "pruned": False,
    "headers": 40,
    "package_bytes": 1_204_000,
    "seconds": 312.5,
}
_MOVED: dict[str, Any] = {
    "fate": "moved",
    "replacements": [{"header": "mylib/io/print.hpp", "drop_in": True, "evidence": "the same text"}],
}
_RUN = {
    "line": "main",
    "first": _PASSED | {"id": 1, "label": "1.0.0"},
    "last": _PASSED,
    "builds": 5,
    "dropped_by": _PASSED | {"id": 7, "label": "1.2.0", "verdict": "fail", "released": False, "headers": 39},
    "successors": _MOVED | {"not_compared": None},
    "removal": _MOVED | {"audit": 9, "finding": "5d41402abc4b"},
}
_COST = {"vgprs": 64, "agprs": 0, "sgprs": 28, "vgpr_spills": 0, "sgpr_spills": 0}
_COST |= {"lds": 16384, "scratch": 0, "kernarg": 72, "occupancy": 8}
_KERNEL = {"rank": 1, "kernel": "gemm<float>(Arguments)", "target": "gfx90a", "old": _COST}


def _showing(example: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [example]})


class _Read(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class BuildFiguresOut(_Read):
    model_config = _showing(_PASSED)

    id: int = Field(description="The build's.")
    label: str
    created_at: datetime
    verdict: Verdict | None
    released: bool
    pruned: bool
    headers: int = Field(description="In its public include folders.")
    package_bytes: int = Field(description="Formats that hold the same files count once.")
    seconds: float | None = Field(description="Null for packages that were built elsewhere.")


class ReplacementOut(_Read):
    header: str
    drop_in: bool
    evidence: str = ""


class _Fate(_Read):
    fate: str = Field(description="moved, renamed, split, merged, gone or unknown.")
    replacements: list[ReplacementOut] = Field(description="Best first.")


class SuccessorsOut(_Fate):
    not_compared: str | None = Field(default=None, description="Why the fate is unknown.")


class RemovalOut(_Fate):
    """The finding that reports it, with the fate and replacements of `successors`."""

    audit: int
    finding: str


class HeaderRunOut(_Read):
    """Successive successful builds of a line that all ship the header."""

    line: str
    first: BuildFiguresOut
    last: BuildFiguresOut
    builds: int
    dropped_by: BuildFiguresOut | None = Field(description="Null while the line's latest build ships it.")
    successors: SuccessorsOut | None = Field(description="From comparing `last` with `dropped_by`.")
    removal: RemovalOut | None = Field(description="Null unless an audit of that build reports the removal.")


class HeaderHistoryOut(BaseModel):
    model_config = _showing({"header": "mylib/print.hpp", "runs": [_RUN], "suggestions": []})

    header: str | None = Field(description="The include spelling; null if no build has shipped the path.")
    runs: list[HeaderRunOut] = Field(description="Newest first. `before` is compared with `first.id`.")
    suggestions: list[str] = Field(description="With no `header`: up to 20 spellings that hold the text.")


class KernelCostOut(BaseModel):
    vgprs: int = Field(description="On gfx90a and later, with the AGPRs.")
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    lds: int = Field(description="Bytes for a workgroup.")
    scratch: int = Field(description="Bytes for a work item.")
    kernarg: int = Field(description="Bytes of arguments.")
    occupancy: int | None = Field(description="Waves for each SIMD; null for an unknown processor.")


class KernelPairOut(_Read):
    rank: int
    kernel: str
    target: str
    old: KernelCostOut
    new: KernelCostOut


class KernelTargetOut(_Read):
    target: str
    compared: int
    changed: int


class KernelsOut(BaseModel):
    model_config = _showing(
        {
            "targets": [{"target": "gfx90a", "compared": 1, "changed": 1}],
            "kept": 1,
            "kernels": [_KERNEL | {"new": _COST | {"vgprs": 96, "occupancy": 5}}],
            "not_compared": None,
        }
    )

    targets: list[KernelTargetOut] = Field(description="How many kernels both builds have on each.")
    kept: int = Field(description="How many of those are stored with their figures: the first 2,000.")
    kernels: list[KernelPairOut] = Field(description="Biggest change first, then by VGPRs.")
    not_compared: str | None = Field(description="Why `targets` is empty.")


@router.get("/projects/{name}/figures")
def list_figures(
    name: str, session: SessionDep, page: PageDep, line: str = DEFAULT_LINE
) -> list[BuildFiguresOut]:
    """What the charts show: the successful builds of a line, newest first."""
    project = projects.get_project(session, name)
    points = history.list_points(session, project, line, before=page.before, limit=page.limit)
    return [BuildFiguresOut.model_validate(point) for point in points]


@router.get("/projects/{name}/headers")
def get_header_history(
    name: str,
    path: Annotated[
        str,
        Query(
            max_length=MAX_PATH,
            description="An include spelling or part of one; or a pasted path, `#include` line or error.",
            examples=["mylib/print.hpp"],
        ),
    ],
    session: SessionDep,
    page: PageDep,
    request: Request,
    response: Response,
) -> HeaderHistoryOut:
    """Which builds shipped a header, which dropped it, and what replaced it."""
    project = projects.get_project(session, name)
    header = history.find_header(session, project, path)
    if header is None:
        suggestions = history.suggest_headers(session, project, path)
        return HeaderHistoryOut(header=None, runs=[], suggestions=list(suggestions))
    runs = history.list_runs(session, project, header, before=page.before, limit=page.limit)
    if len(runs) == page.limit:
        response.headers["Link"] = (
            f'<{request.url.include_query_params(before=runs[-1].first.id)}>; rel="next"'
        )
    return HeaderHistoryOut(header=header, runs=list(map(HeaderRunOut.model_validate, runs)), suggestions=[])


@router.get("/audits/{audit_id}/kernels")
def list_kernels(
    audit_id: int,
    session: SessionDep,
    request: Request,
    response: Response,
    target: str | None = None,
    q: Annotated[str | None, Query(max_length=MAX_PATH, description="Part of a kernel's name.")] = None,
    after: Annotated[int, Query(ge=0, description="Only ranks above this one.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 50,
) -> KernelsOut:
    """Registers, spills and memory of each kernel that both builds have, on each target."""
    audit = audits.get_audit(session, audit_id)
    found = kernels.read_kernels(session, audit, target=target, name=q, after=after, limit=limit)
    if len(found.kernels) == limit:
        following = request.url.include_query_params(after=found.kernels[-1].rank)
        response.headers["Link"] = f'<{following}>; rel="next"'
    return KernelsOut.model_validate(found, from_attributes=True)
