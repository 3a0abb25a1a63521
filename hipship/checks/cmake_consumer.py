"""A small CMake project that finds each package in a relocated prefix and links each of its targets."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.checks.inherited import weighed
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.packages.cmake_files import read_exports

if TYPE_CHECKING:
    from hipship.toolchain.cmake_consumer import Attempt


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.toolchain.cmake_consumer import consume
    from hipship.toolchain.sandbox import sandbox_problem

    if comparison.new.headers_only or not read_exports(comparison.new).packages:
        raise NotApplicable("the new release has no CMake package")
    compiler = comparison.compiler
    if problem := sandbox_problem():
        raise NotApplicable(f"a package's CMake code runs only in the sandbox, and {problem}")
    comparison.options.on_progress(f"Linking the CMake targets of {comparison.new.label}")
    attempts = consume(compiler, comparison.new)
    failures = [attempt for attempt in attempts if attempt.error]
    # The old release is the control, and is needed only where the new one fails.
    controls = {(c.package, c.target): c for c in consume(compiler, comparison.old)} if failures else {}
    unchecked, newly_unchecked = [], []
    for attempt in failures:
        control = controls.get((attempt.package, attempt.target))
        package_control = controls.get((attempt.package, ""))
        worked = control is not None and control.error is None
        if attempt.missing and not _was_shipped(comparison, attempt.missing):
            unchecked.append(attempt)
            newly_unchecked += [attempt] * worked
            yield Finding(
                "cmake-unchecked",
                Severity.WARNING if worked else Severity.INFO,
                _subject(attempt),
                f"Not checked: it needs {attempt.missing}, which is neither given nor installed.",
                "Give that package too, or install it.",
                details={"missing": attempt.missing},
            )
            continue
        before = control or package_control
        finding = Finding(
            "cmake-consumer-broken",
            # A control that could not be tried shows nothing either way.
            Severity.WARNING if before and before.missing else Severity.BREAK,
            _subject(attempt),
            f"A project that {'links' if attempt.target else 'calls'} it fails, with the release in another prefix.",
            "Ship what it needs, and name files from the prefix and dependencies with find_dependency().",
            caused_by=_cause(comparison, attempt),
            details={"package": attempt.package, "error": attempt.error},
        )
        yield weighed(comparison, finding, bool(before and before.error and not before.missing))
    if newly_unchecked:
        first = newly_unchecked[0]
        raise CannotRun(
            f"{_subject(first)} worked before, and now needs {first.missing}; give it with --dependency"
        )
    if len(unchecked) == len(attempts):
        raise NotApplicable(f"not checked: {_subject(unchecked[0])} needs {unchecked[0].missing}")


def _subject(attempt: "Attempt") -> str:
    return attempt.target or f"find_package({attempt.package})"


def _was_shipped(comparison: Comparison, missing: str) -> bool:
    """What either release holds is no outside dependency."""
    name = posixpath.basename(missing)
    names = {f"lib{name[2:]}.so", f"lib{name[2:]}.a"} if name.startswith("-l") else {name}
    return any(
        missing in read_exports(side).packages
        or any(
            posixpath.basename(path) in names and side.resolve(path) for path in side.files if "/lib" in path
        )
        for side in (comparison.old, comparison.new)
    )


def _cause(comparison: Comparison, attempt: "Attempt") -> str | None:
    """The finding about a path that the error names."""
    for finding in comparison.findings.values():
        if (
            finding.kind in ("cmake-file-missing", "build-path-leak")
            and finding.severity is not Severity.INFO
        ):
            paths = finding.details.get("paths") or [posixpath.basename(finding.details["path"])]
            if any(path in (attempt.error or "") for path in paths):
                return finding.id
    return None


CHECK = Check(
    "cmake-consumer", Depth.COMPILE, "Each CMake target linked from a relocated prefix", run, needs_old=False
)
