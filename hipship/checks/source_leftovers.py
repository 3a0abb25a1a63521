"""What the source tree tells of removed headers: who still includes them, and which commit removed each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.errors import InputError
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.packages.git import run_git
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.text import decode_name


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.cxx.parse.source_tree import files_in

    source, removed = comparison.options.source, comparison.removed_headers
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
    commits = _removing_commits(comparison, source, removed)
    for header in removed:
        finding = comparison.findings[finding_id("header-removed", header)]
        if still := next(
            (name for name in present if f"/{name}".removesuffix(".in").endswith(f"/{header}")), None
        ):
            message = f"{finding.message} The source still has {still}, so it is the packaging that lost it."
            yield replace(finding, message=message, remedy="Mend the install rules.")
            continue  # within the source tree, its includes still work
        yield from leftovers[header]
        if header in commits:
            yield replace(finding, details={**finding.details, "commit": commits[header]})


def _leftover(header: str, file: str, line: int, cmake: dict[str, bytes]) -> Finding:
    name = re.compile(rb"(?<![\w.-])" + re.escape(posixpath.basename(file).encode()) + rb"(?![\w.-])")
    named_in = next((path for path, text in cmake.items() if name.search(text)), None)
    if named_in:
        told = f"{named_in} names this file, so building it fails"
    elif file.endswith(HEADER_SUFFIXES):
        told = "no CMakeLists.txt names this file, and whatever includes it fails"
    else:
        told = "no CMakeLists.txt names this file, so unless a glob takes it, it is dead"
    return Finding(
        "include-leftover",
        Severity.WARNING if named_in or file.endswith(HEADER_SUFFIXES) else Severity.INFO,
        f"{file}:{line}",
        f"Still includes {header}; {told}.",
        remedy="Include the replacement, or delete the file.",
        caused_by=finding_id("header-removed", header),
        details={"file": file, "line": line, "named_in": named_in},
        id=finding_id("include-leftover", file, header),
    )


def _removing_commits(
    comparison: Comparison, source: Path, headers: Collection[str]
) -> dict[str, dict[str, str]]:
    """The latest commit that deleted each, in the history of the checked-out commit."""
    commits: dict[str, dict[str, str]] = {}
    paths = [":(glob)**/" + re.sub(r"([*?[\\])", r"\\\1", header) for header in headers]
    form = "--format=%x01%H%x00%cs%x00%s"
    try:
        log = run_git(
            source,
            "--no-literal-pathspecs",
            "log",
            "--no-show-signature",
            "--no-renames",
            "--diff-filter=D",
            "--name-only",
            "-z",
            form,
            "--",
            *paths,
        )
    except InputError as error:
        comparison.notes.append(f"No commits are named for removed headers: {error}.")
        return commits
    for record in decode_name(log).split("\x01")[1:]:
        commit, date, subject, *deleted = record.split("\0")
        for header in headers:
            if any(f"/{path.strip()}".endswith(f"/{header}") for path in deleted):
                commits.setdefault(header, {"id": commit, "subject": subject, "date": date})
    return commits


CHECK = Check(
    "source", Depth.STATIC, "Leftover includes of removed headers, and the commits that removed them", run
)
