"""Names of AMD GPU targets. Their form is checked here, and the toolchain says which ones exist."""

import difflib
import re
from collections.abc import Collection, Iterable

from hipship.binaries.processors import KNOWN, SPIRV, processor_of
from hipship.errors import InputError
from hipship.toolchain.discovery import Toolchain, gpu_processors

DEFAULT_TARGET = "gfx90a"

# A major version, a minor one and a stepping; or a generic target.
_PROCESSOR = re.compile(
    rf"gfx(?:[6-9]\d\d|90[ac]|[12]\d\d[0-9a-f])(?:-strict)?|gfx\d\d?(?:-\d)?-generic|{SPIRV}", re.ASCII
)
_FEATURE = re.compile(r"(xnack|sramecc)[+-]")
# The GPUs that TheRock builds for: data centre, discrete and integrated.
_KINDS = {
    "dcgpu": "908 90a 942 950 1250",
    "dgpu": "900 906 1010 1011 1012 1030 1031 1032 1034 1100 1101 1102 1200 1201",
    "igpu": "90c 1033 1035 1036 1103 1150 1151 1152 1153",
}


def _families() -> dict[str, list[str]]:
    """TheRock's names, as gfx94X-dcgpu, gfx950-all and igpu-all, each with its GPUs."""
    families: dict[str, list[str]] = {}
    for kind, numbers in _KINDS.items():
        for gpu in (f"gfx{number}" for number in numbers.split()):
            names = [f"{stem}-{suffix}" for stem in (gpu, f"{gpu[:-1]}X") for suffix in (kind, "all")]
            for name in (f"{kind}-all", *names):
                families.setdefault(name, []).append(gpu)
    return {name: sorted(gpus, key=lambda gpu: (len(gpu), gpu)) for name, gpus in families.items()}


_FAMILIES = _families()


def parse_targets(targets: str | Iterable[str]) -> tuple[str, ...]:
    """Targets separated by `;`, `,` or spaces, in order and once each. A family stands for its GPUs."""
    text = targets if isinstance(targets, str) else " ".join(targets)
    parsed = []
    for name in re.findall(r"[^;,\s]+", text):
        processor, *features = name.split(":")
        if processor not in _FAMILIES and not _PROCESSOR.fullmatch(processor):
            raise InputError(f"unknown GPU target {name!r}; {_hint(processor, (*KNOWN, SPIRV, *_FAMILIES))}")
        if not all(_FEATURE.fullmatch(feature) for feature in features):
            raise InputError(
                f"unknown GPU target {name!r}; its features can be xnack and sramecc, with + or -"
            )
        parsed += [":".join([gpu, *features]) for gpu in _FAMILIES.get(processor, [processor])]
    return tuple(dict.fromkeys(parsed))


def check_known(targets: Iterable[str], toolchain: Toolchain) -> None:
    """Refuses a name that neither hipship nor the toolchain has heard of, as a typo."""
    for target in targets:
        processor = processor_of(target)
        if processor in (*KNOWN, SPIRV):
            continue
        # A compiler that does not list its GPUs answers for itself when it is run.
        if (offered := gpu_processors(toolchain.compiler, toolchain.launch)) and processor not in offered:
            raise InputError(
                f"unknown GPU target {target!r}, which {toolchain.description} does not have; "
                + _hint(processor, (*offered, *KNOWN))
            )


def _hint(name: str, names: Collection[str]) -> str:
    by_lower = {one.lower(): one for one in names}
    # A name with the same characters, as gfx942 for gfx924, is the likeliest.
    close = [one for one in by_lower if sorted(one) == sorted(name.lower())]
    close = close or difflib.get_close_matches(name.lower(), by_lower, n=1)
    return (
        f"did you mean {by_lower[close[0]]}?"
        if close
        else "targets look like gfx90a, gfx942:xnack- or gfx94X-dcgpu"
    )
