"""What is known of one binary file."""

from dataclasses import dataclass, field
from typing import Any

from hipship.binaries.gpu_code import Cost, GpuCode


class Corrupt(Exception):
    """The file breaks its format. The caller adds its name."""


@dataclass
class Binary(GpuCode):
    kind: str  # shared, executable, archive, object or gpu
    soname: str | None = None
    needed: list[str] = field(default_factory=list)
    rpaths: list[str] = field(default_factory=list)
    has_dwarf: bool = False
    exports: set[str] = field(default_factory=set)  # NAME, or NAME@VERSION
    weak: set[str] = field(
        default_factory=set
    )  # without template instantiations, of which there may be millions
    instantiations: set[str] = field(default_factory=set)  # and vtables, of a linked file only
    undefined: set[str] = field(default_factory=set)
    unknown_symbols: set[str] = field(default_factory=set)  # why some symbols could not be read

    @property
    def is_library(self) -> bool:
        return self.kind in ("shared", "archive")

    def to_json(self) -> dict[str, Any]:
        return {key: sorted(value) if isinstance(value, set) else value for key, value in vars(self).items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Binary":
        sets = {key: set(data[key]) for key, value in vars(cls("")).items() if isinstance(value, set)}
        # Few costs are distinct, and each kernel's lists are let go as soon as it is converted.
        distinct: dict[Cost, Cost] = {}
        kernels = data["kernels"]
        for name, costs in kernels.items():
            found = ((target, Cost(*numbers)) for target, numbers in costs.items())
            kernels[name] = {target: distinct.setdefault(cost, cost) for target, cost in found}
        return cls(**{**data, **sets, "kernels": kernels})
