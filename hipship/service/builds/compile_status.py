"""Which of a build's headers compile alone, beside those of its baseline."""

from dataclasses import dataclass

from sqlmodel import Session

from hipship.findings import Report
from hipship.options import Depth
from hipship.report.header_states import HeaderStanding, compare_headers
from hipship.service.audits.reports import find_catalogue
from hipship.store.tables import Build


@dataclass(frozen=True)
class HeaderStatus:
    headers: list[HeaderStanding]
    knows_fixed: bool
    not_checked: str | None


def compare_with_baseline(session: Session, build: Build) -> HeaderStatus:
    catalogue = find_catalogue(session, build.gate)
    if not (build.gate and catalogue and catalogue.report.header_status):
        return HeaderStatus([], False, why_not_checked(build, catalogue.report if catalogue else None))
    baseline = find_catalogue(session, build.gate.old.gate) if build.gate.old else None
    earlier = baseline.report.header_status if baseline else ()
    unknown = set(baseline.report.not_compiled if baseline else ())
    knows_fixed = bool(earlier) and unknown.isdisjoint(each.header for each in catalogue.report.header_status)
    return HeaderStatus(compare_headers(catalogue.report, earlier), knows_fixed, None)


def why_not_checked(build: Build, report: Report | None) -> str:
    if build.gate is None:
        return f"Headers are checked once a build has succeeded, and this one's status is {build.status}."
    if build.gate.depth is not Depth.COMPILE:
        return f"The build is audited at depth {build.gate.depth}, which compiles no header."
    if report is None:
        return build.gate.error or "The build's audit has not finished."
    gaps = [check.reason for check in report.checks if check.is_gap and check.reason]
    return gaps[0] if gaps else "The build installs no headers."
