"""Each kernel's old and new cost on each target, for the chart of a pair of builds."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping

from hipship.binaries.coverage import share_a_gpu
from hipship.binaries.gpu_code import Cost
from hipship.binaries.names import demangle
from hipship.findings import KernelPair, Kernels

MAX_PAIRS = 2000  # A library may have 100,000 kernels with names of kilobytes, and each build has an audit.

Costs = Mapping[str, Cost]  # by target


def cost_on(target: str, costs: Costs) -> Cost | None:
    """On that target or, failing that, on one for the same GPU."""
    return costs.get(target) or next((c for other, c in costs.items() if share_a_gpu(target, other)), None)


def rank_kernels(kernels: Iterable[tuple[str, Iterable[tuple[Costs, Costs]]]]) -> Kernels:
    """Each symbol comes with the old and new costs of its copies. The one that changed most stands for all."""
    compared, changed = Counter[str](), Counter[str]()

    def rows() -> Iterable[tuple[tuple[int, ...], str, str, Cost, Cost]]:
        for symbol, copies in kernels:
            found = sorted(
                (_rank(before, after), symbol, target, before, after)
                for old, new in copies
                for target, after in new.items()
                if (before := cost_on(target, old))
            )
            for target, row in {row[2]: row for row in reversed(found)}.items():
                compared[target] += 1
                changed[target] += row[3] != row[4]
                yield row

    kept = heapq.nsmallest(MAX_PAIRS, rows())
    names = demangle(row[1] for row in kept)
    return Kernels(
        {target: (number, changed[target]) for target, number in sorted(compared.items())},
        tuple(
            KernelPair(names[symbol], on, old._asdict(), new._asdict()) for _, symbol, on, old, new in kept
        ),
    )


def _rank(old: Cost, new: Cost) -> tuple[int, ...]:
    """Lowest for the biggest change, up or down. Among equals, for the most registers."""
    if old == new:
        return 0, 0, 0, 0, -new.vgprs
    vector = abs(new.vgprs - old.vgprs) + abs(new.vgpr_spills - old.vgpr_spills)
    scalar = abs(new.sgprs - old.sgprs) + abs(new.sgpr_spills - old.sgpr_spills)
    memory = abs(new.lds - old.lds) + abs(new.scratch - old.scratch) + abs(new.kernarg - old.kernarg)
    return -1, -vector, -scalar, -memory, -new.vgprs
