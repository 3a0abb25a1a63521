"""A report's fixes as texts, for a reader who has the report and no source tree."""

from dataclasses import dataclass

from hipship.changelog.draft import draft_changelog
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.findings import Finding, Report
from hipship.findings.header_evidence import CompatibilityHeader, Fix
from hipship.report.kinds import KINDS


@dataclass(frozen=True)
class Fixes:
    headers: list[Finding]  # the removed headers that have a compatibility header
    has_removals: bool  # whether any header was removed
    patch: str  # adds each of them
    changelog: str  # for the release as it is
    changelog_with_fixes: str  # for the release with the patch; empty where there is no patch


def fix_of(finding: Finding) -> CompatibilityHeader | None:
    found = finding.evidence(Fix)
    return found.fix if found else None


def collect_fixes(report: Report) -> Fixes:
    headers = [finding for finding in report.findings if fix_of(finding)]
    patched = draft_changelog(report, KINDS, with_fixes=True) if headers else ""
    has_removals = bool(HEADER_REMOVED.select(report.findings))
    return Fixes(headers, has_removals, "".join(map(_addition, headers)), report.changelog, patched)


def _addition(finding: Finding) -> str:
    fix = finding.expect(Fix).fix
    path = fix.source_path or f"include/{finding.subject}"
    lines = fix.content.removesuffix("\n").split("\n")
    body = "".join(f"+{line}\n" for line in lines)
    return f"--- /dev/null\n+++ {_spelled(f'b/{path}')}\t\n@@ -0,0 +1,{len(lines)} @@\n{body}"


def _spelled(path: str) -> str:
    """As git quotes it, so that a name cannot add lines of its own to the patch."""
    if path.isprintable() and not {'"', "\\"} & set(path):
        return path
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in path.encode())
    return f'"{"".join(plain)}"'
