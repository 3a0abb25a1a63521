"""Whether the old release had deprecated what the new one removes."""

from collections.abc import Iterator

from hipship.checks.changes import deprecations
from hipship.checks.headers.declarations import DECLARATION_REMOVED, origin_of
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Finding
from hipship.findings.deprecation_evidence import EarlierDeprecation
from hipship.options import Depth


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    marks = deprecations(old)
    for finding in findings.values():
        if HEADER_REMOVED.matches(finding):
            header = old.index.header(finding.subject)  # a link to a folder leads to none
            notice = marks.of_all_in(header) if header else None
        elif origin := origin_of(old, new, finding):
            notice = marks.with_its_scopes(origin.header, origin.difference.old)
        else:
            continue
        yield finding.adding(EarlierDeprecation(notice is not None, notice or None))


STAGE = Stage("earlier-deprecation", Depth.STATIC, run, needs=(HEADER_REMOVED, DECLARATION_REMOVED))
