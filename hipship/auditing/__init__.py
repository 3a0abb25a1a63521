"""An audit from end to end: read both sides, run the checks and stages, and judge the findings."""

import posixpath
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hipship.auditing.announcer import Announcer
from hipship.auditing.comparisons import Inventories, compare
from hipship.changelog.draft import draft_changelog
from hipship.checks.side import AuditSide, Workspace
from hipship.findings import Finding, Report, Subject
from hipship.gate.verdict import excuse, judge
from hipship.grouping import grouped
from hipship.options import AuditOptions, Changelog, Depth, Paths, Release
from hipship.packages import Package
from hipship.packages.alternatives import with_alternatives
from hipship.packages.opening import lay_out, open_packages
from hipship.packages.release_names import baseline_names
from hipship.packages.variants import split_variants
from hipship.registry import KINDS

Inputs = str | Path | Sequence[str | Path]


def audit(old: Inputs | None, new: Inputs, options: AuditOptions | None = None) -> Report:
    """What `new` breaks for code written against `old`. Each side is one input, or several that ship together.

    Every format and architecture among them is audited.
    With no `old`, as for a first build, only the checks that need no comparison run.
    """
    options = options or AuditOptions()
    changelog = options.changelog
    if changelog is None and options.source:
        from hipship.changelog.sections import find_changelog

        changelog = find_changelog(options.source)
    with ExitStack() as stack:
        announcer = Announcer(options.on_progress, options.on_finding)
        workspace = Workspace(replace(options, on_progress=announcer.say), stack)
        report, olds = compare(*_read(old, new, options, stack), workspace, announcer)
        if report.old:
            report = replace(report, changelog=draft_changelog(report, KINDS))
        if changelog:
            report = _with_changelog(report, changelog, olds)
    baseline = baseline_names(report.old) if report.old else []
    return judge(report, options.waivers, baseline, datetime.now(UTC).date())


def _read(
    old: Inputs | None, new: Inputs, options: AuditOptions, stack: ExitStack
) -> tuple[Inventories, Inventories]:
    def read(inputs: Sequence[str | Path], paths: Paths) -> list[Package]:
        contents = options.depth is not Depth.FILES
        return stack.enter_context(
            open_packages(
                inputs, contents, options.limits, paths, options.on_progress, libraries=options.libraries
            )
        )

    old_inputs, new_inputs = ([side] if isinstance(side, str | Path) else side or [] for side in (old, new))
    # Side by side, since decompressing and hashing let other threads run.
    with ThreadPoolExecutor(1) as pool:
        reading = None if old is None else pool.submit(read, old_inputs, options.old_paths)
        try:
            new_packages = read(new_inputs, options.new_paths)
        finally:
            old_packages = reading.result() if reading else []
    before, old_notes = split_variants(old_packages, options.old_paths)
    after, new_notes = split_variants(new_packages, options.new_paths, before)
    return (
        lay_out(with_alternatives(before), old_inputs, old_notes, options.old_paths),
        lay_out(with_alternatives(after, before), new_inputs, new_notes, options.new_paths),
    )


def _with_changelog(report: Report, changelog: Changelog, olds: Sequence[AuditSide]) -> Report:
    from hipship.changelog.matching import find_documented

    if report.old is None:
        return report
    if report.release is Release.PATCH:
        note = f"In a patch release no changelog excuses a break, so {changelog.name} was not used."
        return replace(report, notes=(*report.notes, note))
    excuses, note = find_documented(
        report.findings,
        KINDS,
        changelog,
        report.old,
        report.new,
        lambda finding: [name for old in olds for name in _namesakes(old, finding)],
    )
    return replace(report, findings=excuse(report.findings, excuses), notes=(*report.notes, note))


def _namesakes(old: AuditSide, finding: Finding) -> list[str]:
    """What else of the old release a reader could take the finding's own name for."""
    if KINDS[finding.kind].subject is not Subject.DECLARATION:
        by_file_name = old.once(_namesakes, lambda: grouped(old.includables, posixpath.basename))
        return by_file_name.get(posixpath.basename(finding.subject), [])
    index, word = old.index, finding.subject.rpartition("::")[2]
    headers = index.mentioning(word)
    index.load(headers)
    found = [
        declared
        for header in headers
        for declared in index.words(header).get(word, ())
        if "private" not in declared.flags and not old.is_internal(header, declared.name)
    ]
    # A member is not mistaken for what stands in a namespace.
    is_free = any(declared.name == finding.subject and not declared.is_member for declared in found)
    return [declared.name for declared in found if not (is_free and declared.is_member)]
