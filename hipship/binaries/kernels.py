"""The kernels of an AMDGPU code object and what each costs, from its metadata note."""

import re
from collections.abc import Mapping
from typing import Any

import msgpack

from hipship.binaries.elf import Elf
from hipship.binaries.gpu_code import Cost
from hipship.binaries.model import Corrupt
from hipship.binaries.occupancy import occupancy

_NT_AMDGPU_METADATA = 32
# What -fgpu-rdc adds to the name of a static kernel. It changes with the path of the source.
_UNIT_HASH = re.compile(r"(\.|__)(?:intern|static|anon)\1[0-9a-f]+$")
_FIELDS = (
    ".vgpr_count",
    ".agpr_count",
    ".sgpr_count",
    ".vgpr_spill_count",
    ".sgpr_spill_count",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".kernarg_segment_size",
)


def read_metadata(elf: Elf) -> dict[str, Any] | None:
    """None for a code object of version 2, whose metadata has another form. Linking may leave several notes."""
    notes = [
        content for owner, kind, content in elf.notes() if (owner, kind) == (b"AMDGPU", _NT_AMDGPU_METADATA)
    ]
    try:
        # Tensile's own settings lie there too, with numbers for keys.
        parts = [msgpack.unpackb(note, unicode_errors="replace", strict_map_key=False) for note in notes]
        kernels = [kernel for part in parts for kernel in part.get("amdhsa.kernels", ())]
        return {**parts[0], "amdhsa.kernels": kernels} if parts else None
    except (ValueError, TypeError, AttributeError, msgpack.UnpackException) as error:
        raise Corrupt(f"the metadata of its GPU code is not valid ({error})") from error


def kernel_costs(metadata: Mapping[str, Any], target: str) -> dict[str, Cost]:
    costs = {}
    try:
        for kernel in metadata["amdhsa.kernels"]:
            cost = Cost._make((*(int(kernel.get(name, 0)) for name in _FIELDS), None))
            waves = occupancy(
                target, cost, int(kernel[".wavefront_size"]), int(kernel[".max_flat_workgroup_size"])
            )
            costs[_UNIT_HASH.sub("", str(kernel[".name"]))] = cost._replace(occupancy=waves)
    except (ValueError, TypeError, AttributeError, KeyError, ArithmeticError) as error:
        raise Corrupt(f"the metadata of a kernel for {target} is not valid ({error!r})") from error
    return costs
