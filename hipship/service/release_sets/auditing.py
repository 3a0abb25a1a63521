"""A set's audit: against the last set, and against what its projects have released since."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hipship.auditing import audit
from hipship.evidence.siblings import SIBLING_BROKEN
from hipship.findings import Report
from hipship.gate.verdict import judge
from hipship.options import AuditOptions, Depth
from hipship.service.builds.packages import fetch_packages
from hipship.service.release_sets.composition import find_shipped
from hipship.store.database import Store
from hipship.store.set_tables import ReleaseSet
from hipship.store.tables import now


def prepare_audit(
    store: Store, release_set: ReleaseSet, folder: Path, options: AuditOptions
) -> Callable[[], Report]:
    """Fetches its packages. What it returns needs no store, and so can run in a process of its own."""
    old = [each.old for each in release_set.libraries if each.old]
    new = [each.build for each in release_set.libraries]
    with store.read() as session:
        shipped = [release for build in new if (release := find_shipped(session, build))]
    if {build.id for build in shipped} <= {build.id for build in (*old, *new)}:
        shipped = []  # They have nothing that neither side has.
    builds = {build.id: build for build in (*old, *shipped, *new)}  # Each is fetched once.
    files = {number: fetch_packages(store, build, folder / str(number)) for number, build in builds.items()}
    options = replace(
        options,
        # Each library's own gate has compiled it, with its own compiler and flags. No one choice would suit all.
        depth=Depth.STATIC,
        # By their names, the packages of rocfoo and of rocfoo-tools would pass for one library's.
        libraries={file: build.project.name for build in builds.values() for file in files[build.id]},
    )
    last, since, proposed = (
        [file for build in side for file in files[build.id]] for side in (old, shipped, new)
    )
    return partial(_audit, last, since, proposed, options)


def _audit(
    old: Sequence[Path], shipped: Sequence[Path], new: Sequence[Path], options: AuditOptions
) -> Report:
    """One library may use what another added after the last set, and now removes. That set does not show it."""
    report = audit(old or None, new, options)
    if not shipped:
        return report
    since = audit(shipped, new, options)
    known = {finding.id for finding in report.findings}
    uses = [
        finding if finding.caused_by in known else replace(finding, caused_by=None)
        for finding in SIBLING_BROKEN.select(since.findings)
        if finding.id not in known
    ]
    checks = {check.id: check for check in (*report.checks, *(each for each in since.checks if each.is_gap))}
    report = replace(report, findings=(*report.findings, *uses), checks=tuple(checks.values()))
    return judge(report, (), [], now().date())
