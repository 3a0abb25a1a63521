"""How many compiles this machine has the cores and the memory for."""

import math
import os
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

# For a project's first build. A compile that takes more is killed at worst, and tried again.
_UNKNOWN_PEAK = 2 << 30
# Sources grow between builds, and the page cache and the linker need some too.
_HEADROOM = 1.2
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.high", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


@dataclass(frozen=True)
class Capacity:
    cores: int
    memory_bytes: int


def measure_capacity(root: Path = Path("/")) -> Capacity:
    """What is free now, within every cgroup (v1 or v2) that this process is in."""
    cores = len(os.sched_getaffinity(0))
    for group in _cgroups(root, "cpu"):
        quota = _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        )
        if len(quota) == 2:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    memory = _field(root / "proc/meminfo", "MemAvailable:") * 1024
    for group in _cgroups(root, "memory"):
        for limit, usage, reclaimable in _MEMORY_FILES:
            if len(figures := _numbers(group / limit, group / usage)) == 2:
                memory = min(memory, figures[0] - figures[1] + _field(group / "memory.stat", reclaimable))
    return Capacity(cores, max(memory, 0))


def choose_jobs(
    capacity: Capacity, asked: int | None, units: Sequence[str], earlier_peaks: Mapping[str, int]
) -> int:
    """As many as would fit if the largest compiles all ran together. At least one."""
    most = asked or capacity.cores
    usual = statistics.median(earlier_peaks.values()) if earlier_peaks else _UNKNOWN_PEAK
    peaks = sorted((earlier_peaks.get(unit, usual) for unit in units), reverse=True)[:most]
    fitting = sum(total * _HEADROOM <= capacity.memory_bytes for total in accumulate(peaks))
    return most if fitting == len(peaks) else max(fitting, 1)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and those above it. In a container, only the top one may exist."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(name.lstrip("/"))
            yield from (mount / path for path in (group, *group.parents))


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _numbers(*paths: Path) -> list[int]:
    """`max` and -1, which mean no limit, are left out."""
    return [int(word) for path in paths for word in _text(path).split() if word.isdigit()]


def _field(path: Path, name: str) -> int:
    found = re.search(rf"^{name}\s+(\d+)", _text(path), re.MULTILINE)
    return int(found[1]) if found else 0
