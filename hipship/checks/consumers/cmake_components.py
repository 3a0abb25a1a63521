"""Components of a CMake package that are offered and not shipped, or that are no longer offered."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.consumers.cmake import CMakePackage
from hipship.checks.consumers.cmake_attempts import attempts_on, components, outside_need
from hipship.checks.packaging import cmake_targets
from hipship.checks.preexisting import downgrade_preexisting
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Heading, Kind, Severity
from hipship.findings.code_evidence import CompileError
from hipship.options import Depth
from hipship.packages.cmake_files import read_exports

if TYPE_CHECKING:
    from hipship.toolchain.cmake_consumer import Attempt

CMAKE_COMPONENT_MISSING = Kind(
    id="cmake-component-missing",
    title="CMake components that are offered and not shipped",
    noun="missing CMake component",
    remedy="Ship its files, or take it off the config file's list.",
    evidence=(CMakePackage, CompileError),
)
CMAKE_COMPONENT_REMOVED = Kind(
    id="cmake-component-removed",
    title="Removed CMake components",
    noun="removed CMake component",
    remedy="Accept its name again, or tell users what to ask for.",
    changelog=Heading.REMOVED,
    evidence=(CMakePackage, CompileError),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    packages = {} if new.headers_only else read_exports(new).packages
    if not any(components(side).get(package) for package in packages for side in (old, new)):
        raise NotApplicable("no CMake package names a component")
    failures = [each for each in attempts_on(new, old, new) if each.component and each.error]
    # The old release is the control, and is needed only where the new one fails.
    controls = {(c.package, c.component): c for c in attempts_on(old, old, new)} if failures else {}
    unchecked = []
    for attempt in failures:
        control = controls.get((attempt.package, attempt.component))
        worked = control is not None and control.error is None
        if need := attempt.is_offered and outside_need(old, new, attempt):
            unchecked += [f"{_call(attempt)} worked before, and now needs {need}"] * worked
        elif worked:
            yield _finding(attempt, "It worked with the old release.", _lost_target(old, new, attempt))
        elif attempt.is_offered and not attempt.is_optional:
            existed = control is not None and control.is_offered and not control.is_optional
            yield downgrade_preexisting(old, _finding(attempt, "The config file offers it."), existed)
    if unchecked:
        raise CannotRun(f"{unchecked[0]}; give it with --dependency")


def _call(attempt: "Attempt") -> str:
    return f"find_package({attempt.package} COMPONENTS {attempt.component})"


def _finding(attempt: "Attempt", why: str, cause: str | None = None) -> Finding:
    kind = CMAKE_COMPONENT_MISSING if attempt.is_offered else CMAKE_COMPONENT_REMOVED
    return kind.finding(
        Severity.BREAK,
        attempt.component,
        f"{_call(attempt)} fails. {why}",
        CMakePackage(attempt.package),
        CompileError(attempt.error),
        caused_by=None
        if attempt.is_offered
        else cause,  # to announce the removal does not take it off the list
        id=kind.id_of(attempt.component, attempt.package),
    )


def _lost_target(old: AuditSide, new: AuditSide, attempt: "Attempt") -> str | None:
    """The finding for the removed target of the same name."""
    folder = posixpath.dirname(old.layout.portable(read_exports(old).packages[attempt.package]))
    for finding in cmake_targets.CMAKE_TARGET_REMOVED.select(cmake_targets.CHECK.findings(old, new).values()):
        is_own = finding.expect(cmake_targets.ExportFile).file.startswith(folder)
        if is_own and finding.subject.rpartition("::")[2] == attempt.component:
            return finding.id
    return None


CHECK = Check(
    "cmake-components",
    Depth.COMPILE,
    run,
    kinds=(CMAKE_COMPONENT_MISSING, CMAKE_COMPONENT_REMOVED),
    needs_old=False,
)
