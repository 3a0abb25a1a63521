"""What a report shows of each consumer: its files by state and by cause, and its migration."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hipship.findings import Finding, Report
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState, Migration
from hipship.text import count

# How many a summary names.
BRIEF_FILES = {FileState.BROKEN: 20, FileState.NOT_CHECKED: 3, FileState.ALREADY_BROKEN: 3}
BRIEF_EDITS = 5

_METHODS = {
    "text": "read, not compiled",
    "compiler": "compiled against both releases",
    "symbols": "by symbols",
}
_STANDINGS = {
    FileState.BROKEN: "break",
    FileState.NOT_CHECKED: "incomplete",
    FileState.ALREADY_BROKEN: "info",
}


@dataclass(frozen=True)
class FileGroup:
    """Files in one state, for the same findings."""

    state: FileState
    causes: tuple[Finding, ...]
    files: tuple[ConsumerFile, ...]

    @property
    def title(self) -> str:
        return describe_state(self.state).capitalize()

    @property
    def standing(self) -> str:
        return _STANDINGS[self.state]

    def reason(self, file: ConsumerFile) -> str:
        """Without what stands above and beside it already: the cause's name and the file's place."""
        reason, place = file.reason, describe_place(file)
        for cause in self.causes[:1]:
            reason = reason.removeprefix(f"{cause.subject}: ")
        reason = re.sub(rf"^{re.escape(place)}(?::\d+)?: ", "", reason)
        is_elsewhere = file.location and file.location != place and file.location not in reason
        return f"{file.location}: {reason}" if is_elsewhere else reason


@dataclass(frozen=True)
class ConsumerSection:
    result: ConsumerResult
    migration: Migration | None
    findings: Mapping[str, Finding]  # the report's, by id

    @cached_property
    def files(self) -> list[ConsumerFile]:
        """The broken first, and among them those of the cause that breaks the most."""
        states = list(FileState)
        sizes = Counter(tuple(file.causes) for file in self.result.files)
        return sorted(
            self.result.files,
            key=lambda file: (states.index(file.state), -sizes[tuple(file.causes)], file.causes, file.path),
        )

    @cached_property
    def counts(self) -> Counter[FileState]:
        return Counter(file.state for file in self.files)

    @cached_property
    def brief(self) -> list[ConsumerFile]:
        """The first few of each state."""
        runs = groupby(self.files, key=lambda file: file.state)
        return [file for state, run in runs for file in list(run)[: BRIEF_FILES[state]]]

    @property
    def standing(self) -> str:
        worst = self.files[0].state if self.files else FileState.ALREADY_BROKEN
        return "pass" if worst is FileState.ALREADY_BROKEN else _STANDINGS[worst]

    @property
    def summary(self) -> str:
        """`12 of 59 files broken, 4 already broken; compiled against both releases`."""
        result = self.result
        total = count(
            result.total, *(("binary", "binaries") if result.checked_by == "symbols" else ("file",))
        )
        parts = [f"{self.counts[FileState.BROKEN]:,} of {total} broken"]
        parts += [
            f"{number:,} {describe_state(state)}"
            for state, number in self.counts.items()
            if state is not FileState.BROKEN
        ]
        return f"{', '.join(parts)}; {_METHODS[result.checked_by]}"

    def causes(self, file: ConsumerFile) -> tuple[Finding, ...]:
        return tuple(self.findings[id] for id in file.causes if id in self.findings)

    def groups(self, files: Sequence[ConsumerFile]) -> list[FileGroup]:
        """`files` are some of its own, in their order."""
        runs = groupby(files, key=lambda file: (file.state, self.causes(file)))
        return [FileGroup(state, causes, tuple(run)) for (state, causes), run in runs]


def consumer_sections(report: Report) -> list[ConsumerSection]:
    """The one with the most broken files first."""
    findings = {finding.id: finding for finding in report.findings} if report.consumers else {}
    migrations = {migration.consumer: migration for migration in report.migrations}
    sections = [
        ConsumerSection(each, None if each.checked_by == "symbols" else migrations.get(each.name), findings)
        for each in report.consumers
    ]
    return sorted(sections, key=lambda section: -section.counts[FileState.BROKEN])


def files_broken_by(consumers: Sequence[ConsumerResult]) -> dict[str, list[ConsumerFile]]:
    """By the id of a finding."""
    broken: dict[str, list[ConsumerFile]] = {}
    for file in (file for each in consumers for file in each.files if file.state is FileState.BROKEN):
        for cause in file.causes:
            broken.setdefault(cause, []).append(file)
    return broken


def describe_state(state: FileState) -> str:
    return state.replace("-", " ")


def describe_place(file: ConsumerFile) -> str:
    """Its path, with the line if the fault lies in the file itself."""
    return file.location if file.location and file.location.startswith(f"{file.path}:") else file.path


def describe_migration(migration: Migration) -> str:
    if not migration.files:
        done = "Nothing can be rewritten"
    elif migration.compiled:
        done = f"The patch edits {count(len(migration.files), 'file')}, checked by the compiler"
    else:
        done = f"The patch edits {count(len(migration.files), 'file')}, not compiled"
    left = count(len(migration.manual), "place needs", "places need")
    return f"{done}. {left} a person." if migration.manual else f"{done}."
