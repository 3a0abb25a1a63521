"""Which definition glibc's loader gives a program for a symbol that it was linked against."""

from dataclasses import dataclass
from functools import cached_property

from hipship.binaries.model import Binary


@dataclass(frozen=True)
class Definitions:
    """Those of one linked file. A symbol is NAME, or NAME@VERSION, and binding makes no difference."""

    binary: Binary

    @cached_property
    def symbols(self) -> set[str]:
        binary = self.binary
        versioned = {symbol.partition("@")[0] for symbol in binary.weak_versions}
        return binary.exports | binary.weak_versions | ((binary.weak | binary.instantiations) - versioned)

    def find(self, symbol: str) -> str | None:
        if symbol in self.symbols:
            return symbol
        name, _, version = symbol.partition("@")
        if version:
            return name if name in self.symbols else None
        # A program from before there were versions takes the first version, and else the default one.
        for number, each in enumerate(self.binary.versions):
            found = f"{name}@{each}"
            if found in self.symbols and (number == 0 or found not in self.binary.compat_versions):
                return found
        return None

    def lacks_version_of(self, symbol: str) -> bool:
        version = symbol.partition("@")[2]
        return bool(version) and version not in self.binary.versions
