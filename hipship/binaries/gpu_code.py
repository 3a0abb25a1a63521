"""What is known of the GPU code in one file."""

from dataclasses import dataclass, field
from typing import NamedTuple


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
