"""The audit of a pull request: its headers against the merge base's, judged by its own changelog."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from hipship.auditing import audit
from hipship.changelog.draft import draft_changelog
from hipship.changelog.proposed import ProposedChangelog
from hipship.changelog.sections import choose_changelog, decode_changelog, read_changelog
from hipship.config_file import NAME as CONFIG
from hipship.errors import InputError
from hipship.findings import Finding, Report, Severity, Side, Verdict
from hipship.gate.verdict import failing_causes, judge
from hipship.gate.waivers import WAIVER_STALE
from hipship.options import AuditOptions, Depth, Paths, Release, Waiver
from hipship.packages.git import SCHEME
from hipship.packages.git_change import Change, roots_among
from hipship.packages.release_names import baseline_names
from hipship.registry import KINDS
from hipship.text import count, listed


def read_proposed_changelog(change: Change, named: Path | None) -> ProposedChangelog:
    """As the change has it. One that is named and is not in the repository is new as a whole."""
    if named is None:
        path = choose_changelog(change.new_paths) or "CHANGELOG.md"
    else:
        path = named.resolve().as_posix().removeprefix(f"{change.top.resolve()}/")
        if path not in change.new_paths:
            return ProposedChangelog(path, read_changelog(named).text, "")
    old_path = next((file.old_path for file in change.files if file.path == path), path)
    now, before = change.read(change.new, path), change.read(change.old, old_path)
    return ProposedChangelog(path, *(decode_changelog(path, data or b"").text for data in (now, before)))


def audit_change(
    change: Change, changelog: ProposedChangelog, options: AuditOptions, old_waivers: Sequence[Waiver]
) -> Report:
    """The report's changelog holds only what is still to add. `old_waivers` are those that the change found."""
    old_roots, new_roots = (
        roots_among(change.roots, paths) for paths in (change.old_paths, change.new_paths)
    )
    if not new_roots:
        raise InputError(
            f"this change leaves no file in {listed(change.roots)}, so nothing can be compared. "
            "If the headers moved, name both folders with --include-root"
        )
    touches_headers = bool(roots_among(change.roots, change.touched))
    report = audit(
        f"{SCHEME}{change.top}@{change.old}" if old_roots else None,
        f"{SCHEME}{change.top}@{change.new}",
        replace(
            options,
            depth=options.depth if touches_headers else Depth.FILES,
            old_paths=Paths(include_roots=old_roots),
            new_paths=Paths(include_roots=new_roots),
            release=options.release or Release.MINOR,
            changelog=changelog,
            waivers=(),
        ),
    )
    report = _with_waivers(report, change, options.waivers, old_waivers)
    nameable = replace(report, findings=tuple(filter(_can_be_named, report.findings)))
    to_add = draft_changelog(nameable, KINDS, title=changelog.next_title)
    # Each side has its own note on its generated headers, which no pull request needs.
    notes = [note for note in report.notes if not note.startswith(SCHEME)]
    if all(finding.severity is not Severity.BREAK for finding in report.findings):
        notes = [note for note in notes if changelog.name not in note]
    report = replace(
        report,
        old=report.old and replace(report.old, label=change.labels[0]),
        new=replace(report.new, label=change.labels[1]),
        release_reason="as given" if options.release else "assumed, since a pull request has no version",
        changelog="" if report.release is Release.PATCH else to_add,
        notes=(*_cautions(change, changelog), *notes),
    )
    if not touches_headers and report.verdict is Verdict.PASS:
        return replace(report, reason="No header changed.")
    return replace(report, reason=_why_it_fails(report, changelog)) if report.changelog else report


def _with_waivers(report: Report, change: Change, waivers: Sequence[Waiver], old: Sequence[Waiver]) -> Report:
    """A waiver for a past release must not excuse a new break, and is no concern of this change."""
    tag = Side(change.last_tag(), [], "", [], 0, 0)
    current = {*baseline_names(tag), change.base_name, change.base_name.partition("/")[2]}
    kept = [waiver for waiver in waivers if waiver not in old or waiver.baseline in current]
    report = judge(report, kept, [waiver.baseline for waiver in kept], datetime.now(UTC).date())
    others = {waiver.finding for waiver in old}
    findings = (
        each for each in report.findings if not (WAIVER_STALE.matches(each) and each.subject in others)
    )
    return replace(report, findings=tuple(findings))


def _can_be_named(finding: Finding) -> bool:
    """Whether it fails the change, and an entry in the changelog would clear it."""
    kind = KINDS[finding.kind]
    return finding.fails_gate and bool(kind.changelog) and not (kind.outlives_excuse and finding.caused_by)


def _why_it_fails(report: Report, changelog: ProposedChangelog) -> str:
    failing = failing_causes(report.findings)
    reason = f"This change has {count(len(failing), 'break')} that {changelog.name} does not name."
    if rest := [each for each in report.findings if each.fails_gate and not _can_be_named(each)]:
        nouns = sorted({KINDS[each.kind].noun for each in rest})
        reason += f" No entry excuses its {listed(nouns)}: that needs a fix or a waiver."
    return reason


def _cautions(change: Change, changelog: ProposedChangelog) -> list[str]:
    notes = []
    if CONFIG in change.touched:
        notes.append(
            f"This change edits {CONFIG}, which says what is public and what is waived. Review that."
        )
    left_out = change.left_out()
    if names := [*roots_among(change.roots, left_out), *({changelog.name} & {*left_out})]:
        state = "staged" if change.is_staged else "committed"
        notes.append(f"Edits to {listed(names)} are not {state}, so they were not read.")
    return notes
