"""A report as SARIF 2.1.0, with what GitHub's code scanning needs to show and follow each result."""

import json
import os
import posixpath
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hipship.findings import CheckStatus, Report, Severity
from hipship.findings.consumers import ConsumerFile
from hipship.report.view.consumers import consumer_sections, files_broken_by
from hipship.report.view.entries import Entry, by_kind, entry_of
from hipship.report.view.sections import arrange
from hipship.report.view.wording import explain, one_line
from hipship.version import __version__

MOST_RESULTS = 25_000  # GitHub refuses a run that has more
_MOST_RELATED = 100
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.BREAK: "error", Severity.WARNING: "warning", Severity.INFO: "note"}

Json = dict[str, Any]


class Places:
    """Where a finding lies in the repository, as far as that can be known."""

    def __init__(self, report: Report, source: Path | None) -> None:
        side = report.new if report.new.include_roots or not report.old else report.old
        root = next(iter(side.include_roots), "")
        self._root = root.removeprefix(side.prefix.rstrip("/") + "/").strip("/")
        entries = (entry_of(each) for each in reversed(report.findings) if each.caused_by)
        self._consequences = {each.finding.caused_by: each for each in entries if each.header}
        self._sources: defaultdict[str, list[str]] = defaultdict(list)
        for folder, folders, names in os.walk(source) if source else ():
            folders[:] = [name for name in folders if not name.startswith(".")]
            inside = os.path.relpath(folder, source)
            for name in names:
                self._sources[name].append(posixpath.normpath(f"{inside}/{name}"))

    def of(self, entry: Entry) -> tuple[str, int | None]:
        """A path and a line. A namespace lies where its members do."""
        place = entry.place or self._consequences.get(entry.id, entry).place
        if place is None:
            return entry.subject, None
        return self._header(place.path) if place.is_header else place.path, place.line

    def _header(self, spelling: str) -> str:
        installed = posixpath.join(self._root, spelling)
        namesakes = self._sources.get(posixpath.basename(spelling), ())
        found = [path for path in namesakes if f"/{path}".endswith(f"/{spelling}")]
        return min(found, key=lambda path: (path != installed, len(path), path), default=installed)


def render(report: Report, everything: bool = False, source: Path | None = None) -> str:
    """`source` is the repository, in which headers are looked up by their include spelling."""
    entries = [
        entry
        for section in arrange(report.findings, report.consumers)
        for group in section.groups
        for entry in group.members
        if everything or entry.finding.severity is not Severity.INFO
    ]
    notifications = [
        _notification("error" if check.is_gap else "note", f"Not checked: {check.id}: {check.reason}")
        for check in report.checks
        if check.status is not CheckStatus.RAN
    ] + [_notification("note", note) for note in report.notes]
    notifications += [
        _notification("note", f"Consumer {section.result.name}: {section.summary}")
        for section in consumer_sections(report)
    ]
    if len(entries) > MOST_RESULTS:
        notifications.append(
            _notification(
                "warning", f"Only the worst {MOST_RESULTS:,} of {len(entries):,} findings are here."
            )
        )
        del entries[MOST_RESULTS:]
    kinds = by_kind(entries)
    indexes = {kind.id: index for index, kind in enumerate(kinds)}
    places, broken = Places(report, source), files_broken_by(report.consumers)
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
        "results": [
            _result(entry, indexes[entry.finding.kind], places, broken.get(entry.id, [])) for entry in entries
        ],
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


def _rule(alike: list[Entry]) -> Json:
    kind, title = alike[0].kind.id, alike[0].kind.title
    return {
        "id": kind,
        "name": kind.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, found by hipship's audit of the release."},
        "help": {"text": "Each alert gives its evidence and what to do. A waiver can name the finding's id."},
        "defaultConfiguration": {"level": _LEVELS[alike[0].finding.severity]},
        "properties": {"tags": ["compatibility"]},
    }


def _location(path: str, line: int | None) -> Json:
    uri = quote(path.lstrip("/") or ".", errors="backslashreplace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}}


def _broken_at(file: ConsumerFile) -> tuple[str, int | None, str]:
    path, _, line = (file.location or "").rpartition(":")
    return file.path, int(line) if path == file.path and line.isdecimal() else None, file.reason


def _result(entry: Entry, rule: int, places: Places, broken: list[ConsumerFile]) -> Json:
    finding = entry.finding
    result = {
        "ruleId": finding.kind,
        "ruleIndex": rule,
        # Code scanning does not read suppressions, so the level too says that this fails nothing.
        "level": "note" if finding.excuse else _LEVELS[finding.severity],
        "message": _message(f"{explain(finding)}\nId: {finding.id}"),
        "locations": [_location(*places.of(entry))],
        # The only fingerprint that code scanning reads. Unlike a hash of the line, the id outlives edits.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "fingerprints": {"hipshipFinding/v1": finding.id},
        "properties": {"subject": finding.subject, "causedBy": finding.caused_by},
    }
    uses: list[tuple[str, int | None, str]] = [(use.file, use.line, use.text) for use in entry.uses]
    if related := uses or [*map(_broken_at, broken)]:
        result["relatedLocations"] = [
            {"id": number, **_location(path, line), "message": _message(one_line(text))}
            for number, (path, line, text) in enumerate(related[:_MOST_RELATED], 1)
        ]
    if excuse := finding.excuse:
        justification = one_line(f"{excuse.kind}: {excuse.reason}")
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result
