"""The third step: hipship audits each labelled edit, and its answer is held to the label."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.oracle.edits import Edit, trees
from benchmarks.oracle.labelling import Answer, Label, labels
from benchmarks.oracle.library import PRIVATE_NAMES, Library, write_files
from benchmarks.oracle.work import Work
from hipship import AuditOptions, Depth, Finding, Severity, audit
from hipship.options import CompileSetup


@dataclass(frozen=True)
class Score:
    """What hipship said. It is apart from the label, so that either can be made again."""

    id: str
    verdict: str  # or "error", where the audit raised one
    breaks: tuple[str, ...]
    warnings: tuple[str, ...]
    cpu_seconds: float
    error: str = ""


def scores(work: Work, depth: Depth) -> dict[str, Score]:
    return {each.id: each for each in work.read(f"scores-{depth}", Score)}


def outcome(label: Label, score: Score) -> str:
    """One of "right", "missed" and "false". An audit that raises an error is never right."""
    if label.answer is Answer.HARMLESS:
        return "false" if score.breaks or score.verdict == "error" else "right"
    return "right" if score.breaks or (score.warnings and label.answer is Answer.CHANGED) else "missed"


def write_trees(library: Library, edit: Edit, folder: Path) -> None:
    for side, files in zip(("old", "new"), trees(library, edit), strict=True):
        write_files(folder / side / "include", files)


def score(work: Work, edits: list[Edit], depth: Depth) -> Iterator[Score]:
    library, known = work.library(), labels(work)
    # The edits to one header share its includes, and so what hipship has cached of them.
    for edit in sorted(edits, key=lambda edit: edit.header):
        with tempfile.TemporaryDirectory(prefix="oracle-") as folder:
            write_trees(library, edit, Path(folder))
            options = _options(library, edit, depth, work.folder / "cache")
            found = _audit(edit, known[edit.id], Path(folder), options)
        work.append(f"scores-{depth}", found)
        yield found


def _options(library: Library, edit: Edit, depth: Depth, cache: Path) -> AuditOptions:
    return AuditOptions(
        depth=depth,
        internal_names=PRIVATE_NAMES,
        targets=() if library.language == "hip" else ("host",),
        standards=(edit.standard or library.standard,),
        setup=CompileSetup(flags=library.flags),
        jobs=1,
        cache_dir=cache.resolve(),
    )


def _audit(edit: Edit, label: Label, folder: Path, options: AuditOptions) -> Score:
    started = sum(os.times()[:4])
    try:
        report = audit(folder / "old", folder / "new", options)
    except Exception as error:  # a fault in hipship is a result, and the other edits still count
        return Score(edit.id, "error", (), (), 0, repr(error))
    seconds = round(sum(os.times()[:4]) - started, 2)
    breaks = [each for each in report.findings if each.fails_gate]
    warnings = [each for each in report.findings if each.severity is Severity.WARNING and not each.excuse]
    if warnings and not breaks and label.answer is Answer.CHANGED:
        # A warning that the old tree gets against itself did not find the edit.
        standing = {each.id for each in audit(folder / "old", folder / "old", options).findings}
        warnings = [each for each in warnings if each.id not in standing]
    return Score(edit.id, report.verdict.value, _described(breaks), _described(warnings), seconds)


def _described(findings: list[Finding]) -> tuple[str, ...]:
    return tuple(f"{each.kind} {each.subject}: {each.message}"[:300] for each in findings[:3])


def tally(works: list[Work], depth: Depth) -> dict[str, Counter[str]]:
    """By kind, and under "all": the scored edits of each label, and their outcomes."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for work in works:
        known, scored = labels(work), scores(work, depth)
        for edit in work.edits():
            label, found = known.get(edit.id), scored.get(edit.id)
            if label and label.is_scored and found:
                side = "harmless" if label.answer is Answer.HARMLESS else "breaks"
                for row in (edit.kind, "all"):
                    counts[row].update((side, outcome(label, found), found.verdict))
                    counts[row]["cpu_ms"] += round(found.cpu_seconds * 1000)
    return counts
