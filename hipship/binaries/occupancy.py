"""How many waves of a kernel fit on one SIMD, by its registers and its LDS."""

import math
import re
from typing import NamedTuple

from hipship.binaries.gpu_code import Cost
from hipship.binaries.processors import processor_of

_SIMDS = 4  # that share one LDS: a compute unit, or from gfx10 on a workgroup processor


class _Limits(NamedTuple):
    waves: int
    vgprs: int  # for each lane of a 64-wide wave; a 32-wide one has twice as many
    granule: int  # likewise
    lds: int
    sgprs_count: bool = False


_FAMILIES = (
    (r"gfx950", _Limits(8, 512, 8, 160 << 10, True)),
    (r"gfx90a|gfx94\d|gfx9-4-generic", _Limits(8, 512, 8, 64 << 10, True)),
    (r"gfx[89]\w\w|gfx9-generic", _Limits(10, 256, 4, 64 << 10, True)),
    (r"gfx101\d|gfx10-1-generic", _Limits(20, 512, 4, 128 << 10)),
    (r"gfx110[01]|gfx1151|gfx120\d|gfx12-generic", _Limits(16, 768, 12, 128 << 10)),
    (r"gfx103\d|gfx11\d\d|gfx10-3-generic|gfx11-generic", _Limits(16, 512, 8, 128 << 10)),
)
_WAVES_BY_SGPRS = ((80, 10), (88, 9), (100, 8))


def occupancy(target: str, cost: Cost, wave_size: int, workgroup_size: int) -> int | None:
    """`workgroup_size` is the largest that the kernel allows. LDS that is asked for at launch is not known."""
    processor = processor_of(target)
    limits = next((limits for pattern, limits in _FAMILIES if re.fullmatch(pattern, processor)), None)
    if limits is None:
        return None
    scale = 64 // wave_size
    granule = limits.granule * scale
    bounds = [limits.waves, limits.vgprs * scale // (math.ceil(max(cost.vgprs, 1) / granule) * granule)]
    if limits.sgprs_count:
        bounds.append(next((waves for most, waves in _WAVES_BY_SGPRS if cost.sgprs <= most), 7))
    if cost.lds:
        bounds.append(math.ceil(limits.lds // cost.lds * math.ceil(workgroup_size / wave_size) / _SIMDS))
    return max(1, min(bounds))
