"""What is known of the GPU code in one file."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Cost(NamedTuple):
    """What one kernel takes on one target, from its code object's metadata."""

    vgprs: int  # as the metadata counts them, which on gfx90a and later includes the AGPRs
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    lds: int  # bytes for a workgroup
    scratch: int  # bytes for a work item
    kernarg: int  # bytes
    occupancy: int | None  # waves for each SIMD; None for an unknown processor


@dataclass(kw_only=True)
class GpuCode:
    code_bytes: dict[str, int] = field(default_factory=dict)  # by GPU target
    kernels: dict[str, dict[str, Cost]] = field(default_factory=dict)  # by symbol, then by target
    unknown_targets: set[str] = field(default_factory=set)  # why some GPU code's targets could not be read
    unknown_kernels: set[str] = field(default_factory=set)  # why some GPU code's kernels could not be
    unread_code: set[str] = field(default_factory=set)  # the digest of each piece that those two speak of
    damage: str | None = None  # what is wrong with corrupt GPU code, whose targets are then unknown
    is_assembly: bool = False  # a loose code object whose metadata names no target, as a compiler's would
    kpack_name: str | None = None  # its code was moved to .kpack files, where it has this name
    kpack_paths: list[str] = field(default_factory=list)  # where those are looked for
    # A .kpack file's code, by the name of the file that it came from and by target: each a GpuCode, as JSON.
    packed: dict[str, dict[str, Any]] = field(default_factory=dict)

    def set_damage(self, problem: str) -> None:
        self.damage = self.damage or problem
        self.unknown_targets.add(f"its GPU code is corrupt: {self.damage}")

    def add_kernel(self, name: str, target: str, cost: Cost) -> None:
        """Of static kernels that share a name, the costliest counts, whatever order they were linked in."""
        costs = self.kernels.setdefault(name, {})
        costs[target] = max(cost, costs.get(target, cost))

    def add(self, part: "GpuCode") -> None:
        for target, size in part.code_bytes.items():
            self.code_bytes[target] = self.code_bytes.get(target, 0) + size
        for name, costs in part.kernels.items():
            for target, cost in costs.items():
                self.add_kernel(name, target, cost)
        self.unknown_kernels |= part.unknown_kernels
        self.unread_code |= part.unread_code
