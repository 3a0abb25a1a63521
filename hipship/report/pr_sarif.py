"""A pull request's report as SARIF. GitHub shows a result in review only on a line that the change adds."""

import json
import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from urllib.parse import quote

from hipship.checks.headers.template_arguments import NewReads
from hipship.findings import Finding, Place, Report, Severity
from hipship.findings.causes import lineage
from hipship.findings.code_evidence import DeclarationChange
from hipship.findings.header_evidence import Successors
from hipship.packages.git_change import Change, ChangedFile
from hipship.report import sarif
from hipship.report.view.entries import entry_of


def render(report: Report, change: Change, changelog: str) -> str:
    # One edit to internal code may have dozens of consequences, and each would be a remark in the review.
    warnings = {each.id for each in report.findings if each.severity is Severity.WARNING}
    shown = (each for each in report.findings if not {each.id, each.caused_by} <= warnings)
    log = json.loads(sarif.render(replace(report, findings=tuple(shown))))
    places = _Places(report, change, changelog)
    for result in log["runs"][0]["results"]:
        path, line = places.of(result["fingerprints"]["hipshipFinding/v1"])
        location = {"artifactLocation": {"uri": quote(os.fsencode(path))}, "region": {"startLine": line}}
        result["locations"] = [{"physicalLocation": location}]
    return json.dumps(log, indent=2) + "\n"


def _has_old_line(finding: Finding) -> bool:
    return bool(finding.evidence(DeclarationChange) or finding.evidence(NewReads))


class _Places:
    def __init__(self, report: Report, change: Change, changelog: str) -> None:
        self._change, self._changelog = change, changelog
        self._hunks = cache(change.hunks)
        self._findings = {finding.id: finding for finding in report.findings}
        self._first_consequence = {each.caused_by: each for each in reversed(report.findings)}
        self._files = {path: file for file in change.files for path in (file.old_path, file.path)}
        self._kept = [file for file in change.files if file.path in change.new_paths]

    def of(self, id: str) -> tuple[str, int]:
        """The added line nearest to the finding, in a file that the new side has."""
        finding = self._findings[id]
        related = [(file, line, is_old) for files, line, is_old in self._related(finding) for file in files]
        for file, line, is_old in related:
            if file.adds_lines:
                return file.path, self._nearest(file, line, is_old)
        near = related[0][0].path if related else self._change.roots[0]
        if adding := [file for file in self._kept if file.adds_lines]:
            file = max(adding, key=lambda file: len(posixpath.commonpath([file.path, near])))
            return file.path, self._nearest(file, 1, False)
        # The change only deletes. The line beside a deletion is at least in its diff.
        for file, line, is_old in (*related, *((file, 1, False) for file in self._kept)):
            if file.path in self._change.new_paths:
                return file.path, self._nearest(file, line, is_old)
        paths = self._change.new_paths
        return self._changelog if self._changelog in paths else min(paths), 1

    def _related(self, finding: Finding) -> Iterator[tuple[list[ChangedFile], int, bool]]:
        """Changed files that bear on it, the closest first, each with a line and whether that is the old side's."""
        below = self._first_consequence.get(finding.id)
        # A namespace lies where its members do, but a removed header does not lie with those that include it.
        first = [below] if below and not entry_of(finding).place else []
        for each in (*first, *lineage(finding, self._findings)):
            if place := entry_of(each).place:
                yield self._changed(place), place.line or 1, _has_old_line(each)
            successors, moved = each.evidence(Successors), each.evidence(DeclarationChange)
            for successor in successors.replacements if successors else ():
                yield self._changed(Place(successor.header)), 1, False
            if moved and moved.new_header:
                yield self._changed(Place(moved.new_header)), 1, False

    def _changed(self, place: Place) -> list[ChangedFile]:
        folders = self._change.roots if place.is_header else ["."]
        paths = (posixpath.normpath(f"{root}/{place.path}{end}") for root in folders for end in ("", ".in"))
        return [self._files[path] for path in paths if path in self._files]

    def _nearest(self, file: ChangedFile, line: int, is_old: bool) -> int:
        def distance(lines: range) -> int:
            return max(lines.start - line, line - lines.stop + 1, 0)

        hunks = [hunk for hunk in self._hunks(file) if hunk.new] or self._hunks(file)
        if not hunks:  # it was only renamed
            return 1
        old, new = min(hunks, key=lambda hunk: distance(hunk.old if is_old else hunk.new))
        wanted = new.start + line - old.start if is_old else line
        return max(min(wanted, new.stop - 1), new.start, 1)
