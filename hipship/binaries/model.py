"""What is known of one binary file."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hipship.binaries.gpu_code import Cost, GpuCode


class Corrupt(Exception):
    """The file breaks its format. The caller adds its name."""


class Variable(NamedTuple):
    """Data that a shared library exports. A vtable is one too."""

    size: int  # 0 where assembly code does not state it
    is_thread_local: bool
    is_writable: bool
    is_protected: bool


@dataclass
class Binary(GpuCode):
    kind: str  # shared, executable, archive, object or gpu
    soname: str | None = None
    needed: list[str] = field(default_factory=list)
    rpaths: list[str] = field(default_factory=list)
    exports: set[str] = field(default_factory=set)  # NAME, or NAME@VERSION
    weak: set[str] = field(
        default_factory=set
    )  # without template instantiations, of which there may be millions
    instantiations: set[str] = field(default_factory=set)  # and vtables, of a linked file only
    undefined: set[str] = field(default_factory=set)
    unknown_symbols: set[str] = field(default_factory=set)  # why some symbols could not be read
    loaded_bytes: int = 0  # of code and data; for an archive, what it adds to a program that needs all of it
    executable_stack: bool = False
    # The rest is of a linked file only.
    versions: list[str] = field(default_factory=list)  # those that it defines, in their order
    weak_versions: set[str] = field(default_factory=set)  # NAME@VERSION, of `weak` and `instantiations`
    compat_versions: set[str] = field(default_factory=set)  # NAME@VERSION, where that is not the default
    required_versions: set[str] = field(default_factory=set)
    import_versions: dict[str, str] = field(default_factory=dict)  # of those in `undefined` that have one
    variables: dict[str, Variable] = field(default_factory=dict)  # by NAME, or NAME@VERSION
    vtable_slots: dict[str, dict[str, int]] = field(default_factory=dict)  # by vtable, then by function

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
        variables = {symbol: Variable(*row) for symbol, row in data["variables"].items()}
        return cls(**{**data, **sets, "kernels": kernels, "variables": variables})
