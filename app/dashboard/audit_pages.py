"""The pages of an audit, of one finding, of one consumer, and of a build's compile status."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from sqlmodel import Session

from app.dashboard.rendering import render
from app.web.access import SessionDep, StoreDep
from app.web.parameters import Search
from hipship.findings import Report, Severity
from hipship.report.catalogue import Filter
from hipship.report.fixes import collect_fixes
from hipship.report.header_states import HeaderState, select_headers
from hipship.report.view.sections import Section, cut_sections
from hipship.service import audits, builds
from hipship.service.audits.file_comparison import choose_pair, compare_headers, header_pairs
from hipship.service.audits.reports import find_catalogue, get_catalogue, get_finding_of
from hipship.service.builds.compile_status import compare_with_baseline
from hipship.service.changelog_drafts import suggest_statement
from hipship.service.history import find_other_successors, kernels
from hipship.service.waivers import why_not_waivable
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Audit

FINDINGS_IN_PAGE = 50
HEADERS_IN_PAGE = 200
DIFF_ROWS_IN_PAGE = 1000

PageNumber = Annotated[int, Query(ge=1)]
Unset = Literal[""]  # What a form sends for "any".


router = APIRouter()


@dataclass(frozen=True)
class Pager:
    """One page of a long list. A page past the end is the last: a waiver can shorten a list that is open."""

    path: str
    query: dict[str, object]
    total: int
    size: int
    asked: int

    @property
    def last(self) -> int:
        return self.page_of(max(self.total - 1, 0))

    @property
    def number(self) -> int:
        return min(self.asked, self.last)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.start + self.size, self.total)

    def page_of(self, place: int) -> int:
        return place // self.size + 1

    def address(self, page: int = 1, **changes: object) -> str:
        query = self.query | changes | {"page": page if page > 1 else ""}
        return f"{self.path}?{urlencode({k: v for k, v in query.items() if v})}".removesuffix("?")


@router.get("/audits/{audit_id}")
def show_audit(
    audit_id: int,
    request: Request,
    session: SessionDep,
    severity: Severity | Unset = "",
    kind: str = "",
    waived: bool | Unset = "",
    q: Search = "",
    page: PageNumber = 1,
    finding: str = "",
) -> HTMLResponse:
    """`finding` turns to the page that has it."""
    audit = audits.get_audit(session, audit_id)
    catalogue = find_catalogue(session, audit)
    if catalogue is None:
        return render(request, "audit.html", audit=audit, report=None, live=not audit.status.finished)
    wanted = Filter(severity or None, kind or None, None if waived == "" else waived, q.strip())
    sections = catalogue.sections(wanted)
    *starts, total = accumulate((len(section.groups) for section in sections), initial=0)
    if finding and (place := _place_of(finding, sections)) is not None:
        page = place // FINDINGS_IN_PAGE + 1
    query: dict[str, object] = {"severity": severity, "kind": kind, "waived": str(waived).lower(), "q": q}
    pager = Pager(f"/audits/{audit.id}", query, total, FINDINGS_IN_PAGE, page)
    pages = [pager.page_of(start) for start in starts]
    return render(
        request,
        "audit.html",
        **_about(session, audit, catalogue.report),
        kinds=catalogue.kinds,
        consumers=catalogue.consumers,
        wanted=wanted,
        sections=sections,
        section_pages=["" if number == pager.number else pager.address(number) for number in pages],
        matches=sum(len(section.groups) + section.consequences for section in sections),
        shown=cut_sections(sections, pager.start, pager.stop),
        pager=pager,
        sought=catalogue.by_id.get(finding),
        has_kernels=bool(kernels.list_kernel_tallies(session, audit)),
        fixes=collect_fixes(catalogue.report),
        suggest_changelog=partial(suggest_statement, session),
    )


@router.get("/audits/{audit_id}/findings/{finding_id}")
def show_finding(
    audit_id: int, finding_id: str, request: Request, session: SessionDep, page: PageNumber = 1
) -> HTMLResponse:
    audit = audits.get_audit(session, audit_id)
    catalogue = get_catalogue(session, audit)
    finding = get_finding_of(catalogue, finding_id)
    consequences = catalogue.consequences(finding)
    pager = Pager(f"/audits/{audit.id}/findings/{finding.id}", {}, len(consequences), FINDINGS_IN_PAGE, page)
    return render(
        request,
        "audit_finding.html",
        **_about(session, audit, catalogue.report),
        finding=finding,
        cause=catalogue.by_id.get(finding.caused_by or ""),
        consequences=consequences[pager.start : pager.stop],
        pager=pager,
    )


@router.get("/audits/{audit_id}/findings/{finding_id}/files")
def show_files(
    audit_id: int,
    finding_id: str,
    request: Request,
    session: SessionDep,
    store: StoreDep,
    pair: Annotated[int, Query(ge=0)] = 0,
    page: PageNumber = 1,
) -> HTMLResponse:
    audit = audits.get_audit(session, audit_id)
    catalogue = get_catalogue(session, audit)
    finding = get_finding_of(catalogue, finding_id)
    spellings = choose_pair(finding, pair)
    try:
        hunks, obstacle = compare_headers(store, session, audit, catalogue.report, spellings).hunks, None
    except ConflictError as error:
        hunks, obstacle = [], str(error)
    rows = [(row, place == 0) for hunk in hunks for place, row in enumerate(hunk)]
    path = f"/audits/{audit.id}/findings/{finding.id}/files"
    pager = Pager(path, {"pair": pair}, len(rows), DIFF_ROWS_IN_PAGE, page)
    return render(
        request,
        "audit_files.html",
        **_about(session, audit, catalogue.report),
        finding=finding,
        spellings=spellings,
        obstacle=obstacle,
        rows=rows[pager.start : pager.stop],
        pager=pager,
    )


@router.get("/audits/{audit_id}/consumers/{number}")
def show_consumer(
    audit_id: int,
    number: int,
    request: Request,
    session: SessionDep,
    show: Literal["files", "edits"] = "files",
    page: PageNumber = 1,
) -> HTMLResponse:
    """`number` is its place on the audit's page."""
    audit = audits.get_audit(session, audit_id)
    catalogue = get_catalogue(session, audit)
    if not 1 <= number <= len(catalogue.consumers):
        raise NotFoundError(f"The audit has no consumer {number}.")
    section = catalogue.consumers[number - 1]
    edits = section.migration.manual if section.migration else []
    rows, size = (edits, FINDINGS_IN_PAGE) if show == "edits" else (section.files, HEADERS_IN_PAGE)
    pager = Pager(f"/audits/{audit.id}/consumers/{number}", {"show": show}, len(rows), size, page)
    return render(
        request,
        "audit_consumer.html",
        audit=audit,
        report=catalogue.report,
        section=section,
        number=number,
        show=show,
        shown=rows[pager.start : pager.stop],
        pager=pager,
    )


@router.get("/builds/{build_id}/compile-status")
def show_compile_status(
    build_id: int,
    request: Request,
    session: SessionDep,
    state: HeaderState | Unset = "",
    q: Search = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    build = builds.get_build(session, build_id)
    status = compare_with_baseline(session, build)
    found = select_headers(status.headers, state or None, q)
    pager = Pager(
        f"/builds/{build.id}/compile-status", {"state": state, "q": q}, len(found), HEADERS_IN_PAGE, page
    )
    results = [result for each in status.headers for result in each.results]
    return render(
        request,
        "compile_status.html",
        build=build,
        compiled=status,
        counts=Counter(each.state for each in status.headers),
        columns=list(dict.fromkeys((result.target, result.std) for result in results)),
        shown=found[pager.start : pager.stop],
        pager=pager,
        live=not (build.gate or build).status.finished,
    )


def _place_of(finding_id: str, sections: Sequence[Section]) -> int | None:
    groups = (group for section in sections for group in section.groups)
    return next((n for n, group in enumerate(groups) if any(f.id == finding_id for f in group.members)), None)


def _about(session: Session, audit: Audit, report: Report) -> dict[str, Any]:
    """What each page of a finished audit needs."""
    return {
        "audit": audit,
        "report": report,
        "header_pairs": header_pairs,
        "other_successors": find_other_successors(session, audit),
        "waivable": why_not_waivable(audit) is None,
    }
