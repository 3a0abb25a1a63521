"""Which GPUs can load code built for a target, as the runtime decides it."""

import itertools
import re
from collections.abc import Collection
from functools import lru_cache

from hipship.binaries.processors import KNOWN, SPIRV, processor_of

# The processors that run each generic target's code.
_GENERIC = {
    "gfx9-generic": "900 902 904 906 909 90c",
    "gfx9-4-generic": "942 950",
    "gfx10-1-generic": "1010 1011 1012 1013",
    "gfx10-3-generic": "1030 1031 1032 1033 1034 1035 1036",
    "gfx11-generic": "1100 1101 1102 1103 1150 1151 1152 1153 1154",
    "gfx11-7-generic": "1170 1171 1172",
    "gfx12-generic": "1200 1201",
    "gfx12-5-generic": "1250 1251",
    "gfx13-generic": "1310",
}
_GENERIC_NAME = re.compile(r"(gfx\d+)(?:-(\d))?-generic")
_FEATURE = re.compile(r":(\w+)([+-])")


def _processors(target: str) -> list[str]:
    name = processor_of(target)
    return [f"gfx{number}" for number in _GENERIC[name].split()] if name in _GENERIC else [name]


@lru_cache(maxsize=4096)
def _runs_on(target: str, processor: str) -> bool:
    """Where either name is newer than the table, the version in the two names decides."""
    members, name = _processors(target), processor_of(target)
    if processor in members or not (generic := _GENERIC_NAME.fullmatch(name)):
        return processor in members
    if name in _GENERIC:
        return processor not in KNOWN and any(processor[:-1] == member[:-1] for member in members)
    return bool(re.fullmatch(rf"{generic[1]}{generic[2] or '[0-9]'}[0-9a-f]", processor))


def share_a_gpu(target: str, other: str) -> bool:
    return any(
        _runs_on(one, processor)
        for one, two in ((target, other), (other, target))
        for processor in _processors(two)
    )


def uncovered_gpus(target: str, by: Collection[str]) -> list[str]:
    """The GPUs, each with its modes, that could load `target` and can load none of `by`.

    A target that does not name a feature, as plain gfx90a does not name xnack, runs with it on or off.
    """
    if SPIRV in by:
        return []
    fixed = dict(_FEATURE.findall(target))
    lost = []
    for processor in _processors(target):
        offers = [dict(_FEATURE.findall(other)) for other in by if _runs_on(other, processor)]
        free = sorted({feature for offer in offers for feature in offer} - fixed.keys())
        for signs in itertools.product("+-", repeat=len(free)):
            modes = fixed | dict(zip(free, signs, strict=True))
            if not any(offer.items() <= modes.items() for offer in offers):
                lost.append(
                    processor + "".join(f":{feature}{sign}" for feature, sign in sorted(modes.items()))
                )
    return lost


def serves(targets: Collection[str], target: str) -> bool:
    """Whether every GPU that can load `target` can load one of `targets`."""
    return not uncovered_gpus(target, targets)
