"""Every kind of edit. Importing a module registers its kinds."""

from benchmarks.abi_oracle.catalogue import (
    bases,
    classes,
    constants,
    encapsulation,
    fields,
    functions,
    passing,
    symbols,
    variables,
    virtuals,
)
from benchmarks.abi_oracle.catalogue.kind import KINDS, Kind

__all__ = [
    "KINDS",
    "Kind",
    "bases",
    "classes",
    "constants",
    "encapsulation",
    "fields",
    "functions",
    "passing",
    "symbols",
    "variables",
    "virtuals",
]
