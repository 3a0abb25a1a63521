"""Kernels that take more registers or memory than they did, and instances that came or went."""

from collections import defaultdict
from collections.abc import Iterator

from hipship.binaries.gpu_code import Cost
from hipship.binaries.names import demangle, without_parameters
from hipship.binaries.processors import SPIRV
from hipship.binaries.release import Binaries
from hipship.checks.binaries.kernel_pairs import cost_on, rank_kernels
from hipship.checks.binaries.unread_gpu_code import changed_unread, gaps
from hipship.checks.changes import (
    binary_pairs,
)
from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.side import AuditSide
from hipship.findings import (
    Evidence,
    Fact,
    Finding,
    Heading,
    Kind,
    Severity,
)
from hipship.findings.evidence import Record
from hipship.options import Depth
from hipship.text import count

Costs = dict[str, Cost]  # by target

# Each measure with its name, the least growth that counts, and how much it weighs in the ranking.
_MEASURES = {
    "vgpr_spills": ("VGPR spills", 1, 8),
    "scratch": ("scratch bytes", 1, 4),
    "vgprs": ("VGPRs", 4, 2),
    "agprs": ("AGPRs", 4, 2),
    "lds": ("LDS bytes", 256, 2),
    "sgpr_spills": ("SGPR spills", 1, 1),
    "sgprs": ("SGPRs", 8, 0.5),
    "kernarg": ("argument bytes", 16, 0.5),
}
_OCCUPANCY_WEIGHT = 10


class CostOnTarget(Record, frozen=True):
    target: str
    changes: str
    old: dict[str, int | None]
    new: dict[str, int | None]


class KernelCosts(Evidence, frozen=True):
    """The kernel's symbol, and its old and new cost on each target where it grew, worst first."""

    symbol: str
    targets: list[CostOnTarget]

    def explain(self) -> Iterator[Fact]:
        return (Fact("On", row.target, row.changes) for row in self.targets)


KERNEL_RESOURCES = Kind(
    id="kernel-resources",
    title="Kernels that cost more",
    noun="costlier kernel",
    remedy="Time it on that GPU before the release.",
    evidence=(KernelCosts,),
)
KERNEL_REMOVED = Kind(
    id="kernel-removed",
    title="Removed kernels",
    noun="removed kernel",
    changelog=Heading.REMOVED,
)
KERNEL_ADDED = Kind(id="kernel-added", title="New kernels", noun="new kernel")


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    sides = new.binaries, old.binaries
    unknown = gaps(old, new, kernels=True)
    new_kernels, old_kernels = map(_kernels, sides)
    if not (old_kernels or new_kernels or unknown):
        raise NotApplicable(
            "no kernel has a known cost" if any(side.targets for side in sides) else "there are no kernels"
        )
    names = demangle(old_kernels.keys() ^ new_kernels.keys())
    pairs = {symbol: symbol for symbol in old_kernels if symbol in new_kernels}
    # A kernel whose parameters changed, as to 64-bit indexes, has a new symbol and is the same kernel.
    leftovers: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (kernels, others) in enumerate(((old_kernels, new_kernels), (new_kernels, old_kernels))):
        for symbol in kernels.keys() - others.keys():
            leftovers[without_parameters(names[symbol])][side].append(symbol)
    pairs |= {before[0]: after[0] for before, after in leftovers.values() if len(before) == len(after) == 1}
    threshold = new.options.kernel_threshold
    # Two files may each have a kernel of one name, so a kernel is compared within its file where it stayed there.
    in_place = defaultdict(list)
    for old_path, new_path in binary_pairs(old, new):
        was, now = sides[1].files[old_path].kernels, sides[0].files[new_path].kernels
        for symbol in was.keys() & now.keys():
            if was[symbol] != now[symbol]:
                in_place[symbol].append((was[symbol], now[symbol]))
    # A library may have 100,000 kernels with names of kilobytes, so only those that changed are demangled.
    changed = {
        was: now for was, now in pairs.items() if was in in_place or old_kernels[was] != new_kernels[now]
    }
    names |= demangle(set(changed.values()) - names.keys())

    def copies(before: str, after: str) -> list[tuple[Costs, Costs]]:
        stayed = in_place.get(before, [])
        covered = {target for _, costs in stayed for target in costs}
        moved = (
            old_kernels[before],
            {target: cost for target, cost in new_kernels[after].items() if target not in covered},
        )
        return [*stayed, moved]

    yield rank_kernels((after, copies(before, after)) for before, after in pairs.items())
    regressions = []
    for before, after in changed.items():
        if found := _regression(after, names[after], copies(before, after), threshold):
            regressions.append(found)
    yield from (finding for _, finding in sorted(regressions, key=lambda pair: (-pair[0], pair[1].subject)))
    removed, added = (
        sorted(old_kernels.keys() - pairs.keys()),
        sorted(new_kernels.keys() - set(pairs.values())),
    )
    # A kernel that seems to have come or gone may lie in code whose kernels have no known names.
    has_only_spirv = any(set(one.code_bytes) == {SPIRV} for side in sides for one in side.files.values())
    if not (has_only_spirv or any(changed_unread(old, new))):
        for kind, symbols, message in (
            (KERNEL_REMOVED, removed, "No longer built."),
            (KERNEL_ADDED, added, "New kernel."),
        ):
            yield from (
                kind.finding(Severity.INFO, names[symbol], message, id=kind.id_of(symbol))
                for symbol in symbols
            )
        yield Note(
            f"Kernels: {len(pairs):,} in both releases, of which {len(regressions):,} cost more; "
            f"{len(added):,} added, {len(removed):,} removed."
        )
    if unknown:
        raise CannotRun(unknown[0])


def _kernels(binaries: Binaries) -> dict[str, Costs]:
    kernels: dict[str, Costs] = {}
    for binary in binaries.files.values():
        for symbol, costs in binary.kernels.items():
            kernels[symbol] = kernels[symbol] | costs if symbol in kernels else costs
    return kernels


def _regression(
    symbol: str, name: str, copies: list[tuple[Costs, Costs]], threshold: float
) -> tuple[float, Finding] | None:
    """How bad it is on its worst target, and the finding."""
    rows = []
    for old, target, after in ((old, *one) for old, new in copies for one in sorted(new.items())):
        before = cost_on(target, old)
        if before and (changes := list(_changes(before, after, threshold))):
            changes.sort(reverse=True)
            row = CostOnTarget(
                target, ", ".join(text for _, text in changes), before._asdict(), after._asdict()
            )
            rows.append((sum(weight for weight, _ in changes), row))
    if not rows:
        return None
    rows.sort(key=lambda pair: -pair[0])
    worst_rows: dict[str, CostOnTarget] = {}
    for _, row in rows:
        worst_rows.setdefault(row.target, row)
    first, *rest = worst_rows.values()
    others = f" (and on {count(len(rest), 'other target')})" if rest else ""
    return rows[0][0], KERNEL_RESOURCES.finding(
        Severity.WARNING,
        name,
        f"On {first.target}: {first.changes}{others}.",
        KernelCosts(symbol, [first, *rest]),
        id=KERNEL_RESOURCES.id_of(symbol),
    )


def _changes(old: Cost, new: Cost, threshold: float) -> Iterator[tuple[float, str]]:
    if old.occupancy and new.occupancy and new.occupancy < old.occupancy:
        yield (
            _OCCUPANCY_WEIGHT * (1 - new.occupancy / old.occupancy),
            f"occupancy {old.occupancy} to {new.occupancy}",
        )
    for measure, (label, least, weight) in _MEASURES.items():
        before, after = getattr(old, measure), getattr(new, measure)
        if after - before >= max(least, threshold * before):
            yield weight * (1 - before / after), f"{label} {before:,} to {after:,}"


CHECK = Check("kernel-cost", Depth.STATIC, run, kinds=(KERNEL_RESOURCES, KERNEL_REMOVED, KERNEL_ADDED))
