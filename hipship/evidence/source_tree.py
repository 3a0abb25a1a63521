"""What the source tree tells of removed headers: who still includes them, and which commit removed each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from hipship.checks.changes import (
    error_stubs,
    removed_headers,
)
from hipship.checks.check import NotApplicable, Note, Output
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.errors import InputError
from hipship.evidence.stage import Findings, Stage
from hipship.findings import (
    Evidence,
    Finding,
    Kind,
    Place,
    Severity,
)
from hipship.findings.header_evidence import Commit, RemovingCommit
from hipship.options import Depth
from hipship.packages.git import run_git
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.text import decode_name


class SourceLine(Evidence, frozen=True):
    """A line in the source tree, and the CMake file that names its file, if one does."""

    file: str
    line: int
    named_in: str | None

    def place(self) -> Place:
        return Place(self.file, self.line, is_header=False)


INCLUDE_LEFTOVER = Kind(
    id="include-leftover",
    title="Leftover includes in the source",
    noun="leftover include",
    remedy="Include the replacement, or delete the file.",
    evidence=(SourceLine,),
)


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    from hipship.cxx.parse.source_tree import files_in

    source, removed = new.options.source, removed_headers(old, new)
    if source is None:
        raise NotApplicable("no source tree was given (--source)")
    if not removed:
        return
    cmake = {
        file.name: re.sub(rb"#.*", b"", file.data) for file in files_in(source, ("CMakeLists.txt", ".cmake"))
    }
    present: list[str] = []
    leftovers: defaultdict[str, list[Finding]] = defaultdict(list)
    for file in files_in(source):
        present.append(file.name)
        for header in removed:
            if posixpath.basename(header).encode() in file.data:
                lines = [include.line for include in file.includes if file.names(include, header)]
                leftovers[header] += [_leftover(header, file.name, line, cmake) for line in lines]
    try:
        commits = _removing_commits(source, removed)
    except (InputError, ChildProcessError) as error:
        commits = {}
        yield Note(f"No commits are named for removed headers: {error}.")
    for header in removed:
        finding = findings[HEADER_REMOVED.id_of(header)]
        named = (name for name in present if f"/{name}".removesuffix(".in").endswith(f"/{header}"))
        if header not in error_stubs(old, new) and (still := next(named, None)):
            message = f"{finding.message} The source still has {still}, so it is the packaging that lost it."
            yield replace(finding, message=message, remedy="Fix the install rules.")
            continue  # within the source tree, its includes still work
        yield from leftovers[header]
        if header in commits:
            yield finding.adding(RemovingCommit(commits[header]))


def _leftover(header: str, file: str, line: int, cmake: dict[str, bytes]) -> Finding:
    name = re.compile(rb"(?<![\w.-])" + re.escape(posixpath.basename(file).encode()) + rb"(?![\w.-])")
    named_in = next((path for path, text in cmake.items() if name.search(text)), None)
    if named_in:
        told = f"{named_in} names this file, so building it fails"
    elif file.endswith(HEADER_SUFFIXES):
        told = "no CMakeLists.txt names this file, and whatever includes it fails"
    else:
        told = "no CMakeLists.txt names this file, so unless a glob takes it, it is dead"
    return INCLUDE_LEFTOVER.finding(
        Severity.WARNING if named_in or file.endswith(HEADER_SUFFIXES) else Severity.INFO,
        f"{file}:{line}",
        f"Still includes {header}; {told}.",
        SourceLine(file, line, named_in),
        caused_by=HEADER_REMOVED.id_of(header),
        id=INCLUDE_LEFTOVER.id_of(file, header),
    )


def _removing_commits(source: Path, headers: Collection[str]) -> dict[str, Commit]:
    """The latest commit that deleted each, in the history of the checked-out commit."""
    commits: dict[str, Commit] = {}
    paths = [":(glob)**/" + re.sub(r"([*?[\\])", r"\\\1", header) for header in headers]
    form = "--format=%x01%H%x00%cs%x00%s"
    options = ("--no-show-signature", "--no-renames", "--diff-filter=D", "--name-only", "-z", form)
    log = run_git(source, "--no-literal-pathspecs", "log", *options, "--", *paths)
    for record in decode_name(log).split("\x01")[1:]:
        commit, date, subject, *deleted = record.split("\0")
        for header in headers:
            if any(f"/{path.strip()}".endswith(f"/{header}") for path in deleted):
                commits.setdefault(header, Commit(commit, subject, date))
    return commits


STAGE = Stage("source", Depth.STATIC, run, needs=(HEADER_REMOVED,), kinds=(INCLUDE_LEFTOVER,))
