"""Compares each variant of the new release with the old one that its users had."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from hipship.auditing.announcer import Announcer
from hipship.auditing.merging import Part, merge_parts
from hipship.auditing.steps import run_steps
from hipship.checks.headers import removed
from hipship.checks.packaging.conflicts import between_architectures
from hipship.checks.packaging.sides import variant_removed
from hipship.checks.side import AuditSide, Workspace
from hipship.evidence import successors
from hipship.findings import Finding, Report
from hipship.packages import FileType, Inventory
from hipship.packages.description import describe
from hipship.packages.layout import is_byproduct
from hipship.packages.list_types import infer_types
from hipship.packages.variants import Form, Variant
from hipship.registry import STEPS
from hipship.text import listed

Inventories = Mapping[Variant, Inventory]

_NOT_SHIPPED = ("git", "list", "tree")  # these stand for a release, and nobody downloads them
_PACKAGING_STEPS = [step for step in STEPS if step.reads_packaging]


def compare(
    old: Inventories, new: Inventories, workspace: Workspace, announcer: Announcer
) -> tuple[Report, list[AuditSide]]:
    """One report for all variants, not judged yet, and the old sides that it was made from."""
    olds: list[AuditSide] = []
    run = partial(run_steps, announcer=announcer)

    def sides(was: Variant, now: Variant) -> tuple[AuditSide, AuditSide]:
        pair = workspace.sides(infer_types(old[was], new[now]), infer_types(new[now], old[was]))
        olds.append(pair[0])
        return pair

    if len(old) == len(new) == 1:
        return run(*sides(*old, *new)), olds
    files = {variant: _files(inventory) for variant, inventory in (*old.items(), *new.items())}
    audited: dict[Hashable, Report] = {}
    parts = []
    pairs = [(_nearest(now, list(old)), now) for now in new]
    pairs += [(was, _nearest(was, list(new))) for was in old if all(was is not each for each, _ in pairs)]
    for number, (was, now) in enumerate(pairs):
        if number >= len(new) and _unserved(was.forms, list(new)):
            # Its users must change format or machine, so only their code's includes can be held against it.
            if not any(files[was] == files[other] and now is each for other, each in pairs[:number]):
                report = run(*sides(was, now), (removed.CHECK, successors.STAGE))
                lost = removed.HEADER_REMOVED.select(report.findings)
                parts.append(Part(str(was), replace(report, findings=tuple(lost)), is_shipped=False))
        elif same := audited.get((files[was], files[now])):
            parts.append(Part(str(now), _repackaged(same, run(*sides(was, now), _PACKAGING_STEPS))))
            olds.pop()  # its headers are another's, and need not be parsed again
        else:
            workspace.options.on_progress(f"Auditing {now}")
            audited[files[was], files[now]] = run(*sides(was, now))
            parts.append(Part(str(now), audited[files[was], files[now]]))
    merged = merge_parts(parts)
    return replace(
        merged,
        # Waivers name the old release by this, which must not depend on the formats of the new one.
        old=merged.old and describe(next(iter(old.values()))),
        findings=(
            *merged.findings,
            *_no_longer_shipped(list(old), list(new)),
            *between_architectures(old.values(), new.values()),
        ),
        notes=(*_notes(list(new), files), *merged.notes),
    ), olds


def _nearest(variant: Variant, others: Sequence[Variant]) -> Variant:
    """Its counterpart. Without one, an architecture has more bearing on the files than a format has."""

    def likeness(other: Variant) -> list[int]:
        pairs = [(ours, theirs) for ours in variant.forms for theirs in other.forms]
        return [
            sum(ours == theirs for ours, theirs in pairs),
            sum(ours.serves(theirs) for ours, theirs in pairs),
            sum(ours.architecture == theirs.architecture != "" for ours, theirs in pairs),
            sum(ours.format == theirs.format for ours, theirs in pairs),
        ]

    return max(others, key=likeness)


def _unserved(forms: Sequence[Form], new: Sequence[Variant]) -> list[Form]:
    return [form for form in forms if not any(form.serves(other) for now in new for other in now.forms)]


def _no_longer_shipped(old: Sequence[Variant], new: Sequence[Variant]) -> Iterator[Finding]:
    if any(form.format in _NOT_SHIPPED for now in new for form in now.forms):
        return
    gone = {form: was for was in old for form in _unserved(was.forms, new) if form.format not in _NOT_SHIPPED}
    for form, was in gone.items():
        yield variant_removed(str(form), str(_nearest(was, new)))


def _files(inventory: Inventory) -> Hashable:
    """Equal for two variants only if they are known to put the same bytes at the same places in their prefixes."""
    layout = inventory.layout
    entries = [entry for path, entry in inventory.files.items() if not is_byproduct(path)]
    if any(entry.type is FileType.FILE and entry.digest is None for entry in entries):
        return object()
    rows = frozenset((layout.relative(entry.path), entry.link or entry.digest) for entry in entries)
    dwarf = {entry.digest for path, entry in inventory.files.items() if "/lib/debug/" in path and entry.blob}
    return rows, frozenset(dwarf), tuple(map(layout.relative, layout.include_roots))


def _repackaged(same_files: Report, packaging: Report) -> Report:
    """The report on other packages of the same files, with what is found of these packages in place of theirs."""
    kinds = {kind.id for step in _PACKAGING_STEPS for kind in step.kinds}
    results = {result.id: result for result in packaging.checks}
    return replace(
        same_files,
        findings=(*(each for each in same_files.findings if each.kind not in kinds), *packaging.findings),
        checks=tuple(results.get(result.id, result) for result in same_files.checks),
        notes=(*same_files.notes, *packaging.notes),
    )


def _notes(new: Sequence[Variant], files: Mapping[Variant, Hashable]) -> Iterator[str]:
    if len(new) > 1:
        alike: dict[Hashable, list[str]] = {}
        for variant in new:
            alike.setdefault(files[variant], []).append(str(variant))
        same = (f" The same files are in {listed(names)}." for names in alike.values() if len(names) > 1)
        yield f"Audited {listed(list(map(str, new)))}.{''.join(same)}"
