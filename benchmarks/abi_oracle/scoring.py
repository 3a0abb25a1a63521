"""The third step: hipship audits each labelled pair, stripped, and its answer is held to the label."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

from benchmarks.abi_oracle.labelling import Label, trees
from benchmarks.abi_oracle.pairs import Pair
from benchmarks.oracle.labelling import Answer
from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work
from hipship import AuditOptions, Depth, Finding, Severity, audit
from hipship.checks.check import Check
from hipship.registry import STEPS


@dataclass(frozen=True)
class Score:
    """What hipship said. It is apart from the label, so that either can be made again."""

    id: str
    verdict: str  # or "error", where the audit raised one
    binary_breaks: tuple[str, ...] = ()
    other_breaks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str = ""

    @property
    def breaks(self) -> tuple[str, ...]:
        return self.binary_breaks + self.other_breaks


def scores(work: Work, depth: Depth) -> dict[str, Score]:
    return {each.id: each for each in work.read(f"scores-{depth}", Score)}


def outcome(pair: Pair, label: Label, score: Score) -> str:
    """One of "right", "missed" and "false". An audit that raises an error is never right."""
    if label.answer is Answer.BREAK:
        return "right" if score.breaks else "missed"
    # A source break or a new SONAME rightly fails a release, though old programs still run.
    may_fail = label.source_error or pair.old.soname != pair.new.soname
    return "false" if score.error or (score.binary_breaks if may_fail else score.breaks) else "right"


def is_binary(kind: str) -> bool:
    """Whether a break of this kind says that an old program fails with the new library."""
    named = kind == "layout-changed" or kind.startswith("symbol-")
    return named or (kind in _kinds_of_binary_checks() and kind != "soname-changed")


@cache
def _kinds_of_binary_checks() -> frozenset[str]:
    return frozenset(
        kind.id
        for step in STEPS
        if isinstance(step, Check) and step.run.__module__.startswith("hipship.checks.binaries.")
        for kind in step.kinds
    )


def score(work: Work, chosen: list[Pair], depth: Depth, jobs: int) -> Iterator[Score]:
    if gone := [pair.id for pair in chosen if not trees(work, pair).is_dir()]:
        raise OracleError(f"The libraries of {gone[0]} are gone from {work.folder}. Run `label --again`.")
    one = partial(_audit, work, depth)
    with ProcessPoolExecutor(jobs) as pool:  # it starts no process until it is used
        for found in pool.map(one, chosen) if jobs > 1 else map(one, chosen):
            work.append(f"scores-{depth}", found)
            yield found


def _audit(work: Work, depth: Depth, pair: Pair) -> Score:
    # No cache: it could keep an earlier hipship's answer, and the pairs share no file.
    options = AuditOptions(depth=depth, targets=("host",), jobs=1)
    try:
        report = audit(trees(work, pair) / "old", trees(work, pair) / "new", options)
    except Exception as error:  # a fault in hipship is a result, and the other pairs still count
        return Score(pair.id, "error", error=repr(error))
    breaks = [each for each in report.findings if each.fails_gate]
    return Score(
        pair.id,
        report.verdict.value,
        _described([each for each in breaks if is_binary(each.kind)]),
        _described([each for each in breaks if not is_binary(each.kind)]),
        _described(
            [each for each in report.findings if each.severity is Severity.WARNING and not each.excuse]
        ),
    )


def _described(findings: list[Finding]) -> tuple[str, ...]:
    return tuple(f"{each.kind} {each.subject}: {each.message}"[:300] for each in findings[:3])
