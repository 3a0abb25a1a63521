"""Which packages of a set are one library, and which library each file is of."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hipship.packages import Inventory, Package

# What follows a library's name in those of its packages: a role, a GPU target or a version.
_ROLE = re.compile(
    r"-(?:dev|devel|static|libs?|runtime|run|headers|bin|tools|utils|tests?|examples|samples|clients"
    r"|benchmarks|docs?|data|dbg|dbgsym|debuginfo|debugsource|gfx\w+)(?![a-z]).*"
)
_SOVERSION = re.compile(r"-?\d+(?:\.\d+)*(?:t64)?$")


@dataclass(frozen=True)
class Siblings:
    """A package is its position in the new release, since two folders may have one name."""

    old: Inventory
    new: Inventory

    @cached_property
    def libraries(self) -> list[int]:
        """For each package, the first of its library."""
        packages = self.new.packages
        found = list(range(len(packages)))
        for one, package in enumerate(packages):
            for other in range(one):
                if _are_one_library(package, packages[other]):
                    pair = found[one], found[other]
                    found = [min(pair) if each in pair else each for each in found]
        return found

    def owner(self, new_path: str) -> int:
        return self._new_owners[new_path]

    def remover(self, old_path: str) -> tuple[Package, int | None]:
        """The package that now stands for the one that had this file, and its library if it is shipped."""
        was = self._old_owners[old_path]
        now = self._successors[was]
        if now is None:
            return self.old.packages[was], None
        return self.new.packages[now], self.libraries[now]

    @cached_property
    def _old_owners(self) -> Mapping[str, int]:
        return _owners(self.old.packages)

    @cached_property
    def _new_owners(self) -> Mapping[str, int]:
        return _owners(self.new.packages)

    @cached_property
    def _successors(self) -> list[int | None]:
        """By name. A folder's name says little, so then by the files that they share."""
        old, new = self.old, self.new
        holders = {new.layout.portable(path): self._new_owners[path] for path in new.files}
        found: list[int | None] = []
        for package in old.packages:
            own = {at: other for at, other in enumerate(new.packages) if other.library == package.library}
            named = [at for at, other in own.items() if other.name == package.name]
            if len(named) != 1:
                paths = (old.layout.portable(each.path) for each in package.entries)
                shared = Counter(holders[path] for path in paths if holders.get(path) in own)
                named = [at for at, _ in shared.most_common(1)]
            named += [at for at, other in own.items() if other.library or _stem(other) == _stem(package)]
            found.append(next(iter(named), None))
        return found


def _owners(packages: Sequence[Package]) -> dict[str, int]:
    """The first wins, as it does in the inventory."""
    return {entry.path: at for at in reversed(range(len(packages))) for entry in packages[at].entries}


def _stem(package: Package) -> str:
    """`rocblas` for rocblas-devel, librocblas4 and rocblas_lib_gfx94X."""
    name = _ROLE.sub("", package.name.lower().replace("_", "-"))
    return (_SOVERSION.sub("", name[3:]) or name) if name.startswith("lib") else _SOVERSION.sub("", name)


def _are_one_library(one: Package, other: Package) -> bool:
    if one.library or other.library:
        return one.library == other.library
    if one.name == other.name:
        return one.format != "tree"  # as in a/install and b/install
    shorter, longer = sorted((_stem(one), _stem(other)), key=len)
    # composablekernel-ckprofiler has the version of composablekernel. hipblas-common lacks that of hipblas.
    is_part = longer.startswith(f"{shorter}-") and one.version == other.version != ""
    return shorter == longer or is_part
