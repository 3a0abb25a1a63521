"""A small CMake project that finds each package in a relocated prefix and links each of its targets."""

import posixpath
import re
from collections.abc import Iterator
from platform import machine
from typing import TYPE_CHECKING

from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.consumers.cmake_attempts import attempts_on, outside_need
from hipship.checks.packaging import build_paths, cmake_targets, linked_paths
from hipship.checks.preexisting import downgrade_preexisting
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Kind,
    Severity,
)
from hipship.findings.code_evidence import CompileError
from hipship.options import Depth
from hipship.packages.architectures import normalise_architecture
from hipship.packages.cmake_files import read_exports

if TYPE_CHECKING:
    from hipship.toolchain.cmake_consumer import Attempt

# As GNU ld, gold and lld refuse a library of another architecture.
_WRONG_MACHINE = re.compile(r"file in wrong format|incompatible (?:with|target)")


class CMakePackage(Evidence, frozen=True):
    """The name that was given to find_package()."""

    package: str


class MissingDependency(Evidence, frozen=True):
    """The outside package or library without which it could not be checked."""

    missing: str


CMAKE_CONSUMER_BROKEN = Kind(
    id="cmake-consumer-broken",
    title="CMake consumers that fail",
    noun="failing CMake consumer",
    remedy="Ship what it needs, and name files from the prefix and dependencies with find_dependency().",
    evidence=(CMakePackage, CompileError),
)
CMAKE_UNCHECKED = Kind(
    id="cmake-unchecked",
    title="CMake packages that could not be checked",
    noun="unchecked CMake package",
    remedy="Give that package too, or install it.",
    evidence=(MissingDependency,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    if new.headers_only or not read_exports(new).packages:
        raise NotApplicable("the new release has no CMake package")
    attempts = [attempt for attempt in attempts_on(new, old, new) if not attempt.component]
    foreign = {package.architecture for package in new.packages} - {"", normalise_architecture(machine())}
    unlinkable = [each for each in attempts if foreign and _WRONG_MACHINE.search(each.error or "")]
    if unlinkable:
        targets = ", ".join(map(_subject, unlinkable))
        yield Note(f"This machine cannot link {min(foreign)} code, so no project was linked with {targets}.")
    failures = [attempt for attempt in attempts if attempt.error and attempt not in unlinkable]
    # The old release is the control, and is needed only where the new one fails.
    tried = attempts_on(old, old, new) if failures else []
    controls = {(c.package, c.target): c for c in tried if not c.component}
    unchecked, newly_unchecked = [], []
    for attempt in failures:
        control = controls.get((attempt.package, attempt.target))
        package_control = controls.get((attempt.package, ""))
        worked = control is not None and control.error is None
        # A path that the release itself names is its own fault, and no package that could be given.
        cause, need = _cause(old, new, attempt), outside_need(old, new, attempt)
        if need and not (cause and need.startswith("/")):
            unchecked.append(attempt)
            newly_unchecked += [attempt] * worked
            yield CMAKE_UNCHECKED.finding(
                Severity.WARNING if worked else Severity.INFO,
                _subject(attempt),
                f"Not checked: it needs {need}, which is neither given nor installed.",
                MissingDependency(need),
            )
            continue
        before = control or package_control
        finding = CMAKE_CONSUMER_BROKEN.finding(  # A control that could not be tried shows nothing either way.
            Severity.WARNING if before and before.missing else Severity.BREAK,
            _subject(attempt),
            f"A project that {'links' if attempt.target else 'calls'} it fails, with the release in another prefix.",
            CMakePackage(attempt.package),
            CompileError(attempt.error),
            caused_by=cause,
        )
        yield downgrade_preexisting(old, finding, bool(before and before.error and not before.missing))
    if newly_unchecked:
        first = newly_unchecked[0]
        raise CannotRun(
            f"{_subject(first)} worked before, and now needs {first.missing}; give it with --dependency"
        )
    if len(unchecked) == len(attempts):
        raise NotApplicable(f"not checked: {_subject(unchecked[0])} needs {unchecked[0].missing}")


def _subject(attempt: "Attempt") -> str:
    return attempt.target or f"find_package({attempt.package})"


def _cause(old: AuditSide, new: AuditSide, attempt: "Attempt") -> str | None:
    """The finding about a path that the error names."""
    by_path = linked_paths.CHECK.findings(old, new).values()
    leaks = [*build_paths.CHECK.findings(old, new).values(), *(each for each in by_path if each.fails_gate)]
    missing = cmake_targets.CMAKE_FILE_MISSING.select(cmake_targets.CHECK.findings(old, new).values())
    suspects = [
        *((each, each.expect(build_paths.LeakedPaths).paths) for each in leaks),
        *((each, [posixpath.basename(each.expect(cmake_targets.NamedFile).path)]) for each in missing),
    ]
    for finding, paths in suspects:
        if finding.severity is not Severity.INFO and any(path in (attempt.error or "") for path in paths):
            return finding.id
    return None


CHECK = Check(
    "cmake-consumer", Depth.COMPILE, run, kinds=(CMAKE_CONSUMER_BROKEN, CMAKE_UNCHECKED), needs_old=False
)
