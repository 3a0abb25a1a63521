"""GPU code that lies outside any library, gathered by what loads it.

A loose code object is for one target, so it is the folder of them that serves a GPU or does not.
"""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from hipship.binaries.gpu_code import GpuCode
from hipship.binaries.kpack_linking import unclaimed_parts
from hipship.binaries.release import Binaries, unversioned
from hipship.packages import Inventory

_FOR_ONE_GPU = re.compile(r"/(?:amd-)?gfx.*")  # library/gfx942/ is a part of library/
_GPU_IN_NAME = re.compile(r"gfx\d+[a-f]?")
_LIBRARY = re.compile(r"lib(.+?)\.(?:a|so)(?:\.|$)")
_NOT_FOR_USERS = re.compile(r"(?:^|/)(?:docs?|examples?|samples?|tests?|benchmarks?)(?:/|$)")


@dataclass
class KernelFolder:
    """A folder, or the code in .kpack files for one library that is not in the release."""

    name: str
    code: list[tuple[str, GpuCode]] = field(default_factory=list)  # each with its file's path
    libraries: list[str] = field(default_factory=list)  # named for it, as librocblas.so for rocblas/library/
    indexed: set[str] = field(default_factory=set)  # the GPUs that its other files are named for
    is_in_use: bool = False  # something other than its code shows that the release still loads from it

    @property
    def targets(self) -> set[str]:
        return {target for _, code in self.code for target in code.code_bytes}


class KernelFolders:
    """Those of one release, each under a key that has no version in it."""

    def __init__(self, binaries: Binaries, inventory: Inventory) -> None:
        self._binaries = binaries
        self._inventory = inventory
        self._layout = inventory.layout
        self._libraries: defaultdict[str, list[str]] = defaultdict(list)
        for path in binaries.libraries:
            if named := _LIBRARY.match(posixpath.basename(path)):
                self._libraries[named[1].lower()].append(path)
        self.with_code: dict[str, KernelFolder] = {}
        self._loose = {path: binary for path, binary in binaries.files.items() if binary.kind == "gpu"}
        for path, binary in self._loose.items():
            for name, part in unclaimed_parts(binary):
                self._add(posixpath.basename(name), path, part)
            if binary.code_bytes and not binary.packed:
                self._add(self._folder_of(path), path, binary)

    def key_of(self, path: str) -> str:
        """The key of the folder that a file lies in."""
        return unversioned(self._folder_of(path))

    def like(self, other: KernelFolder) -> KernelFolder:
        """What this release has in the place of another release's folder, which may be nothing."""
        return self.with_code.get(unversioned(other.name)) or self._without_code(other.name)

    @cached_property
    def _other_files(self) -> dict[str, list[str]]:
        """What is neither a code object nor a link to one, by the key of its folder."""
        others = defaultdict(list)
        for path, entry in self._inventory.files.items():
            if (self._inventory.follow(entry) or entry).path not in self._loose:
                others[self.key_of(path)].append(path)
        return others

    def _folder_of(self, path: str) -> str:
        return _FOR_ONE_GPU.sub("", posixpath.dirname(self._layout.portable(path))) + "/"

    def _add(self, name: str, path: str, code: GpuCode) -> None:
        if (key := unversioned(name)) not in self.with_code:
            self.with_code[key] = self._without_code(name)
        self.with_code[key].code.append((path, code))

    def _without_code(self, name: str) -> KernelFolder:
        if not name.endswith("/"):
            return KernelFolder(name, is_in_use=bool(_LIBRARY.match(name)))
        if _NOT_FOR_USERS.search(name):
            return KernelFolder(name)
        others = self._other_files.get(unversioned(name), [])
        parts = unversioned(name).lower().split("/")
        libraries = [path for part in parts for path in self._libraries.get(part, ())]
        # In lib/ or bin/, the files beside a code object say nothing about it.
        indexes = others if self._binaries.files.keys().isdisjoint(others) else []
        named = (_GPU_IN_NAME.findall(self._layout.portable(path)[len(name) :]) for path in indexes)
        return KernelFolder(
            name, [], libraries, {gpu for gpus in named for gpu in gpus}, bool(libraries or indexes)
        )
