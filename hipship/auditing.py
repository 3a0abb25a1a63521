"""An audit from end to end: read both sides, run the checks, and judge the findings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from hipship.changelog.draft import draft_changelog
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.checks.registry import CHECKS
from hipship.errors import ToolchainError
from hipship.findings import CheckResult, CheckStatus, Finding, Report, Side, Verdict
from hipship.gate.verdict import excuse, judge
from hipship.options import AuditOptions, Changelog, Depth, Paths, Release
from hipship.packages import Inventory, open_inventory
from hipship.packages.inventory import merge
from hipship.packages.list_types import borrow_types
from hipship.packages.release_names import baseline_names, infer_release
from hipship.packages.versions import stated_versions

Inputs = str | Path | Sequence[str | Path]


def audit(old: Inputs | None, new: Inputs, options: AuditOptions | None = None) -> Report:
    """What `new` breaks for code written against `old`. Each side is one input, or several that ship together.

    With no `old`, as for a first build, only the checks that need no comparison run.
    """
    options = options or AuditOptions()
    changelog = options.changelog
    if changelog is None and options.source:
        from hipship.changelog.sections import find_changelog

        changelog = find_changelog(options.source)
    with ExitStack() as stack:

        def read(side: Inputs, paths: Paths) -> Inventory:
            inputs = [side] if isinstance(side, str | Path) else side
            contents = options.depth is not Depth.FILES
            return stack.enter_context(
                open_inventory(
                    inputs,
                    contents=contents,
                    limits=options.limits,
                    paths=paths,
                    on_progress=options.on_progress,
                )
            )

        # Side by side, since decompressing and hashing let other threads run.
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(merge, "", []) if old is None else pool.submit(read, old, options.old_paths)
            try:
                after = read(new, options.new_paths)
            finally:
                before = reading.result()
        comparison = Comparison(borrow_types(before, after), borrow_types(after, before), options, stack)
        checks = tuple(_run(check, comparison) for check in CHECKS)
        report = _unjudged_report(comparison, checks)
        if report.old:
            report = replace(report, changelog=draft_changelog(report.findings, report.old, report.new))
        if changelog:
            report = _with_changelog(report, changelog, comparison)
    baseline = baseline_names(report.old) if report.old else []
    return judge(report, options.waivers, baseline, datetime.now(UTC).date())


def _unjudged_report(comparison: Comparison, checks: tuple[CheckResult, ...]) -> Report:
    options = comparison.options
    if options.release:
        release, release_reason = options.release, "as given"
    else:
        release, release_reason = infer_release(stated_versions(comparison.old, comparison.new))
    return Report(
        verdict=Verdict.INCOMPLETE,
        reason="",
        release=release,
        release_reason=release_reason,
        depth=options.depth,
        old=describe(comparison.old) if comparison.old.packages else None,
        new=describe(comparison.new),
        checks=checks,
        findings=tuple(comparison.findings.values()),
        risk=comparison.risk,
        kernels=comparison.kernels,
        header_status=tuple(comparison.header_status),
        notes=tuple(dict.fromkeys((*comparison.old.notes, *comparison.new.notes, *comparison.notes))),
    )


def _with_changelog(report: Report, changelog: Changelog, comparison: Comparison) -> Report:
    from hipship.changelog.matching import find_documented

    if report.old is None:
        return report
    if report.release is Release.PATCH:
        note = f"In a patch release no changelog excuses a break, so {changelog.name} was not used."
        return replace(report, notes=(*report.notes, note))
    excuses, note = find_documented(
        report.findings, changelog, report.old, report.new, partial(_namesakes, comparison)
    )
    return replace(report, findings=excuse(report.findings, excuses), notes=(*report.notes, note))


def _namesakes(comparison: Comparison, finding: Finding) -> list[str]:
    """What else of the old release a reader could take the finding's own name for."""
    if not finding.kind.startswith("declaration-"):
        file_name = finding.subject.rpartition("/")[2]
        return [name for name in comparison.old.includables if name.rpartition("/")[2] == file_name]
    index, word = comparison.old_index, finding.subject.rpartition("::")[2]
    headers = index.mentioning(word)
    index.load(headers)
    found = [
        declared
        for header in headers
        for declared in index.declarations(header)
        if declared.word == word
        and "private" not in declared.flags
        and not comparison.is_internal(header, declared.name)
    ]
    # A member is not mistaken for what stands in a namespace.
    is_free = any(declared.name == finding.subject and not declared.is_member for declared in found)
    return [declared.name for declared in found if not (is_free and declared.is_member)]


def _run(check: Check, comparison: Comparison) -> CheckResult:
    if not comparison.options.depth.reaches(check.depth):
        return CheckResult(check.id, CheckStatus.SKIPPED, f"needs depth {check.depth}", required=False)
    if check.needs_old and not comparison.old.packages:
        return CheckResult(check.id, CheckStatus.SKIPPED, "there is no earlier build", required=False)
    lists = [side.label for side in (comparison.old, comparison.new) if not side.has_contents]
    if lists and check.depth is not Depth.FILES:
        reason = f"needs contents, and {lists[0]} is only a file list; --depth files asks for no more"
        return CheckResult(check.id, CheckStatus.SKIPPED, reason)
    try:
        for finding in check.run(comparison):
            comparison.findings[finding.id] = finding
    except NotApplicable as reason:
        return CheckResult(check.id, CheckStatus.SKIPPED, str(reason), required=False)
    except (CannotRun, ToolchainError) as reason:
        return CheckResult(check.id, CheckStatus.ERROR, str(reason))
    return CheckResult(check.id, CheckStatus.RAN)


def describe(inventory: Inventory) -> Side:
    return Side(
        label=inventory.label,
        packages=[{"name": package.name, "version": package.version} for package in inventory.packages],
        prefix=inventory.layout.prefix,
        include_roots=list(inventory.layout.include_roots),
        files=len(inventory.files),
        headers=len(inventory.headers),
    )
