"""Which GPUs can load code built for a target, as the runtime decides it."""

import itertools
import re
from collections.abc import Collection

# The processors that run each generic target's code.
_GENERIC = {
    "gfx9-generic": "900 902 904 906 909 90c",
    "gfx9-4-generic": "942 950",
    "gfx10-1-generic": "1010 1011 1012 1013",
    "gfx10-3-generic": "1030 1031 1032 1033 1034 1035 1036",
    "gfx11-generic": "1100 1101 1102 1103 1150 1151 1152 1153",
    "gfx12-generic": "1200 1201",
}
_SPIRV = "amdgcnspirv"  # compiled for whichever GPU loads it
_FEATURE = re.compile(r":(\w+)([+-])")


def _processors(target: str) -> list[str]:
    name = target.partition(":")[0]
    return [f"gfx{number}" for number in _GENERIC[name].split()] if name in _GENERIC else [name]


def share_a_gpu(target: str, other: str) -> bool:
    return not set(_processors(target)).isdisjoint(_processors(other))


def uncovered_gpus(target: str, by: Collection[str]) -> list[str]:
    """The GPUs, each with its modes, that could load `target` and can load none of `by`.

    A target that does not name a feature, as plain gfx90a does not name xnack, runs with it on or off.
    """
    if _SPIRV in by:
        return []
    fixed = dict(_FEATURE.findall(target))
    lost = []
    for processor in _processors(target):
        offers = [dict(_FEATURE.findall(other)) for other in by if processor in _processors(other)]
        free = sorted({feature for offer in offers for feature in offer} - fixed.keys())
        for signs in itertools.product("+-", repeat=len(free)):
            modes = fixed | dict(zip(free, signs, strict=True))
            if not any(offer.items() <= modes.items() for offer in offers):
                lost.append(
                    processor + "".join(f":{feature}{sign}" for feature, sign in sorted(modes.items()))
                )
    return lost
