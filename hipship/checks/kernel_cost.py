"""Kernels that take more registers or memory than they did, and instances that came or went."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hipship.binaries.model import Cost
from hipship.binaries.names import demangle, without_parameters
from hipship.binaries.release import Binaries
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.checks.kernel_pairs import cost_on, rank_kernels
from hipship.findings import Finding, Severity, finding_id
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


def run(comparison: Comparison) -> Iterator[Finding]:
    sides = comparison.new_binaries, comparison.old_binaries
    unknown = [
        f"{path}: {why}"
        for side in sides
        for path, one in side.files.items()
        for why in one.unknown_kernels | one.unknown_targets
    ]
    new, old = map(_kernels, sides)
    if not (old or new or unknown):
        raise NotApplicable("there are no kernels")
    names = demangle(old.keys() ^ new.keys())
    pairs = {symbol: symbol for symbol in old if symbol in new}
    # A kernel whose parameters changed, as to 64-bit indexes, has a new symbol and is the same kernel.
    leftovers: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (kernels, others) in enumerate(((old, new), (new, old))):
        for symbol in kernels.keys() - others.keys():
            leftovers[without_parameters(names[symbol])][side].append(symbol)
    pairs |= {before[0]: after[0] for before, after in leftovers.values() if len(before) == len(after) == 1}
    threshold = comparison.options.kernel_threshold
    # Two files may each have a kernel of one name, so a kernel is compared within its file where it stayed there.
    in_place = defaultdict(list)
    for old_path, new_path in comparison.binary_pairs:
        was, now = sides[1].files[old_path].kernels, sides[0].files[new_path].kernels
        for symbol in was.keys() & now.keys():
            if was[symbol] != now[symbol]:
                in_place[symbol].append((was[symbol], now[symbol]))
    # A library may have 100,000 kernels with names of kilobytes, so only those that changed are demangled.
    changed = {was: now for was, now in pairs.items() if was in in_place or old[was] != new[now]}
    names |= demangle(set(changed.values()) - names.keys())

    def copies(before: str, after: str) -> list[tuple[Costs, Costs]]:
        stayed = in_place.get(before, [])
        covered = {target for _, costs in stayed for target in costs}
        moved = old[before], {target: cost for target, cost in new[after].items() if target not in covered}
        return [*stayed, moved]

    comparison.kernels = rank_kernels((after, copies(before, after)) for before, after in pairs.items())
    regressions = []
    for before, after in changed.items():
        if found := _regression(after, names[after], copies(before, after), threshold):
            regressions.append(found)
    yield from (finding for _, finding in sorted(regressions, key=lambda pair: (-pair[0], pair[1].subject)))
    removed, added = sorted(old.keys() - pairs.keys()), sorted(new.keys() - set(pairs.values()))
    if not unknown and not any(side.corrupt for side in sides):
        for kind, symbols, message in (
            ("kernel-removed", removed, "No longer built."),
            ("kernel-added", added, "New kernel."),
        ):
            yield from (
                Finding(kind, Severity.INFO, names[symbol], message, id=finding_id(kind, symbol))
                for symbol in symbols
            )
        comparison.notes.append(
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
            row = {
                "target": target,
                "changes": ", ".join(text for _, text in changes),
                "old": before._asdict(),
                "new": after._asdict(),
            }
            rows.append((sum(weight for weight, _ in changes), row))
    if not rows:
        return None
    rows.sort(key=lambda pair: -pair[0])
    worst_rows: dict[object, Mapping[str, object]] = {}
    for _, row in rows:
        worst_rows.setdefault(row["target"], row)
    worst, *rest = worst_rows.values()
    others = f" (and on {count(len(rest), 'other target')})" if rest else ""
    return rows[0][0], Finding(
        "kernel-resources",
        Severity.WARNING,
        name,
        f"On {worst['target']}: {worst['changes']}{others}.",
        remedy="Time it on that GPU before the release.",
        details={"symbol": symbol, "targets": [worst, *rest]},
        id=finding_id("kernel-resources", symbol),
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


CHECK = Check(
    "kernel-cost", Depth.STATIC, "Registers, spills, LDS, scratch and occupancy of each kernel", run
)
