"""A report as SARIF 2.1.0, with what GitHub's code scanning needs to show and follow each result."""

import json
import os
import posixpath
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hipship.findings import CheckStatus, Finding, Report, Severity
from hipship.report.sections import arrange, by_kind, title_of
from hipship.report.wording import explain, one_line
from hipship.version import __version__

MOST_RESULTS = 25_000  # GitHub refuses a run that has more
_MOST_RELATED = 100
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.BREAK: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_NAMED_BY_SPELLING = ("header-", "include-")

Json = dict[str, Any]


class Places:
    """Where a finding lies in the repository, as far as that can be known."""

    def __init__(self, report: Report, source: Path | None) -> None:
        side = report.new if report.new.include_roots or not report.old else report.old
        root = next(iter(side.include_roots), "")
        self._root = root.removeprefix(side.prefix.rstrip("/") + "/").strip("/")
        self._consequences = {
            each.caused_by: each for each in reversed(report.findings) if each.details.get("header")
        }
        self._sources: defaultdict[str, list[str]] = defaultdict(list)
        for folder, folders, names in os.walk(source) if source else ():
            folders[:] = [name for name in folders if not name.startswith(".")]
            inside = os.path.relpath(folder, source)
            for name in names:
                self._sources[name].append(posixpath.normpath(f"{inside}/{name}"))

    def of(self, finding: Finding) -> tuple[str, int | None]:
        """A path and a line."""
        details = finding.details
        if details.get("file"):
            return details["file"], details.get("line")
        if details.get("header"):
            return self._header(details["header"]), details.get("line")
        for includer in details.get("included_by") or ():
            header, _, line = includer.rpartition(":")
            return (self._header(header), int(line)) if line.isdecimal() else (self._header(includer), None)
        if finding.kind.startswith(_NAMED_BY_SPELLING):
            return self._header(finding.subject), None
        if consequence := self._consequences.get(finding.id):  # a namespace lies where its members do
            return self._header(consequence.details["header"]), consequence.details.get("line")
        return finding.subject, None

    def _header(self, spelling: str) -> str:
        installed = posixpath.join(self._root, spelling)
        namesakes = self._sources.get(posixpath.basename(spelling), ())
        found = [path for path in namesakes if f"/{path}".endswith(f"/{spelling}")]
        return min(found, key=lambda path: (path != installed, len(path), path), default=installed)


def render(report: Report, everything: bool = False, source: Path | None = None) -> str:
    """`source` is the repository, in which headers are looked up by their include spelling."""
    findings = [
        finding
        for section in arrange(report.findings)
        for group in section.groups
        for finding in group.members
        if everything or finding.severity is not Severity.INFO
    ]
    notifications = [
        _notification("error" if check.is_gap else "note", f"Not checked: {check.id}: {check.reason}")
        for check in report.checks
        if check.status is not CheckStatus.RAN
    ] + [_notification("note", note) for note in report.notes]
    if len(findings) > MOST_RESULTS:
        notifications.append(
            _notification(
                "warning", f"Only the worst {MOST_RESULTS:,} of {len(findings):,} findings are here."
            )
        )
        del findings[MOST_RESULTS:]
    kinds = by_kind(findings)
    indexes = {kind: index for index, kind in enumerate(kinds)}
    places = Places(report, source)
    run = {
        "tool": {
            "driver": {"name": "hipship", "version": __version__, "rules": [*map(_rule, kinds.values())]}
        },
        "invocations": [
            {
                "executionSuccessful": not any(check.is_gap for check in report.checks),
                "exitCode": report.verdict.exit_status,
                "toolExecutionNotifications": notifications,
            }
        ],
        "results": [_result(finding, indexes[finding.kind], places) for finding in findings],
        "properties": {"verdict": report.verdict, "reason": report.reason, "depth": report.depth},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads {0} as a placeholder and [words](address) as a link."""
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _notification(level: str, text: str) -> Json:
    return {"level": level, "message": _message(one_line(text))}


def _rule(alike: list[Finding]) -> Json:
    kind = alike[0].kind
    title = title_of(kind)
    return {
        "id": kind,
        "name": kind.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, found by hipship's audit of the release."},
        "help": {"text": "Each alert gives its evidence and what to do. A waiver can name the finding's id."},
        "defaultConfiguration": {"level": _LEVELS[alike[0].severity]},
        "properties": {"tags": ["compatibility"]},
    }


def _location(path: str, line: int | None) -> Json:
    uri = quote(path.lstrip("/") or ".", errors="backslashreplace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}}


def _result(finding: Finding, rule: int, places: Places) -> Json:
    result = {
        "ruleId": finding.kind,
        "ruleIndex": rule,
        # Code scanning does not read suppressions, so the level too says that this fails nothing.
        "level": "note" if finding.excuse else _LEVELS[finding.severity],
        "message": _message(f"{explain(finding)}\nId: {finding.id}"),
        "locations": [_location(*places.of(finding))],
        # The only fingerprint that code scanning reads. Unlike a hash of the line, the id outlives edits.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "fingerprints": {"hipshipFinding/v1": finding.id},
        "properties": {"subject": finding.subject, "causedBy": finding.caused_by},
    }
    if uses := finding.details.get("uses"):
        result["relatedLocations"] = [
            {"id": number, **_location(use["file"], use["line"]), "message": _message(one_line(use["text"]))}
            for number, use in enumerate(uses[:_MOST_RELATED], 1)
        ]
    if excuse := finding.excuse:
        justification = one_line(f"{excuse.kind}: {excuse.reason}")
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result
