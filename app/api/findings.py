"""An audit's findings, a page at a time, and the files that they are about."""

from typing import Annotated, Any, Self

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from app.api.json_route import JsonRoute
from app.api.paging import WindowDep
from app.web.access import SessionDep, StoreDep, require_reader
from app.web.parameters import Search
from hipship.findings import Excuse, Finding, Severity
from hipship.report.catalogue import Filter
from hipship.service import audits
from hipship.service.audits.file_comparison import Comparison, choose_pair, compare_headers
from hipship.service.audits.reports import get_catalogue, get_finding_of

router = APIRouter(
    prefix="/audits/{audit_id}/findings",
    tags=["audits"],
    route_class=JsonRoute,
    dependencies=[Depends(require_reader)],
)


class FindingOut(BaseModel):
    id: str = Field(description="The same in every audit that has it.", examples=["6577c9f3f918"])
    kind: str = Field(examples=["header-removed"])
    severity: Severity
    subject: str = Field(examples=["lib/old.h"])
    message: str = Field(examples=["Renamed to new.h."])
    remedy: str = Field(examples=["Ship the compatibility header."])
    caused_by: str | None = Field(description="The id of another finding.")
    details: dict[str, Any] = Field(
        description="Its keys depend on the kind.", examples=[{"fate": "renamed"}]
    )
    excuse: Excuse | None = Field(description="Why it does not count against the release.")

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(**finding.to_json())


class FindingPage(BaseModel):
    total: int = Field(description="How many fit the filter, on all pages.", examples=[1])
    findings: list[FindingOut]


class FilesOut(Comparison):
    old_header: str = Field(examples=["lib/old.h"])
    new_header: str = Field(examples=["lib/new.h"])


@router.get("")
def list_findings(
    audit_id: int,
    session: SessionDep,
    window: WindowDep,
    severity: Severity | None = None,
    kind: Annotated[str | None, Query(examples=["header-removed"])] = None,
    waived: bool | None = None,
    q: Search = "",
) -> FindingPage:
    """Worst first. The `Link` header leads to the next page. 409 while the audit has no report."""
    catalogue = get_catalogue(session, audits.get_audit(session, audit_id))
    found = catalogue.select(Filter(severity, kind or None, waived, q))
    return FindingPage(total=len(found), findings=list(map(FindingOut.of, window.cut(found))))


@router.get("/{finding_id}")
def get_finding(audit_id: int, finding_id: str, session: SessionDep) -> FindingOut:
    catalogue = get_catalogue(session, audits.get_audit(session, audit_id))
    return FindingOut.of(get_finding_of(catalogue, finding_id))


@router.get("/{finding_id}/files")
def compare_files(
    audit_id: int,
    finding_id: str,
    session: SessionDep,
    store: StoreDep,
    pair: Annotated[
        int, Query(ge=0, description="Which replacement of a removed header; 0 is the best.")
    ] = 0,
) -> FilesOut:
    """The old header and the new one, from the stored packages. 409, with the reason, if they cannot be had."""
    audit = audits.get_audit(session, audit_id)
    catalogue = get_catalogue(session, audit)
    old, new = choose_pair(get_finding_of(catalogue, finding_id), pair)
    comparison = compare_headers(store, session, audit, catalogue.report, (old, new))
    return FilesOut(old_header=old, new_header=new, **dict(comparison))
