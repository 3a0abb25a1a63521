"""The libraries and kernel folders that lack a GPU target, and whether each did before."""

import posixpath
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

from hipship.binaries.coverage import serves, share_a_gpu
from hipship.binaries.gpu_code import GpuCode
from hipship.binaries.kernel_folders import KernelFolder, KernelFolders
from hipship.binaries.processors import SPIRV, processor_of
from hipship.binaries.release import Binaries
from hipship.checks.binaries.unread_gpu_code import changed_unread
from hipship.checks.changes import binary_pairs
from hipship.checks.side import AuditSide


class Gap(IntEnum):
    """Least first."""

    AS_BEFORE = 1
    DOUBTFUL = 2  # in a new folder, which may be meant for only some GPUs, or where the old code is unread
    LEFT_OUT = 3  # the target is new to the release, or the library is
    LOST = 4


class TargetGaps:
    def __init__(self, old: AuditSide, new: AuditSide) -> None:
        self._old, self._new = old.binaries, new.binaries
        self._portable = new.layout.portable
        self._successors = dict(binary_pairs(old, new))
        self._before = {after: self._old.files[before] for before, after in self._successors.items()}
        self._old_folders, self._new_folders = KernelFolders(self._old, old), KernelFolders(self._new, new)
        # New files in which a target that seems lost may lie.
        self.unread = {
            path
            for path in changed_unread(old, new).new
            if path in self._new.corrupt or self._new.files[path].unknown_targets
        }

    def of(self, target: str) -> Iterator[tuple[str, Gap]]:
        """Each library and folder by its name in a report."""
        is_expected, was_expected = _is_expected(target, self._new), _is_expected(target, self._old)
        for path, library in self._new.libraries.items():
            if serves(library.code_bytes, target) or not self._is_judged(path, library):
                continue
            before = self._before.get(path, GpuCode())
            if serves(before.code_bytes, target):
                yield self._portable(path), Gap.LOST
            elif is_expected and _is_for_every_gpu(path, library, before):
                lacked = was_expected and bool(before.code_bytes or before.kpack_name)
                gap = Gap.AS_BEFORE if lacked else Gap.LEFT_OUT
                yield self._portable(path), Gap.DOUBTFUL if before.unknown_targets else gap
        unread = set(map(self._new_folders.key_of, self.unread))
        for key, folder in (self._old_folders.with_code | self._new_folders.with_code).items():
            was, now = self._old_folders.like(folder), self._new_folders.like(folder)
            if key in unread or (self._has_unread_pack and not key.endswith("/")):
                continue
            if self._lost(target, was, now):
                yield now.name, Gap.LOST
            elif unserved := self._never_served(target, was, now):
                yield now.name, unserved

    def _is_judged(self, path: str, library: GpuCode) -> bool:
        if path in self.unread:
            return False
        if library.kpack_name:
            return not self._has_unread_pack
        if library.code_bytes or path not in self._before:
            return True
        # It has lost nothing if all its kernels went to another file, which may be one that was not read.
        had = self._before[path].kernels
        return not (self.unread or (had and had.keys() <= self._arrived.keys()))

    @cached_property
    def _has_unread_pack(self) -> bool:
        return any(path.endswith(".kpack") for path in self.unread)

    @cached_property
    def _arrived(self) -> dict[str, set[str]]:
        """The kernels that are new to the file that holds them, each with its targets."""
        arrived: dict[str, set[str]] = {}
        for path, binary in self._new.files.items():
            had = self._before[path].kernels if path in self._before else {}
            for kernel in binary.kernels.keys() - had.keys():
                arrived.setdefault(kernel, set()).update(binary.kernels[kernel])
        return arrived

    def _lost(self, target: str, was: KernelFolder, now: KernelFolder) -> bool:
        if not serves(was.targets, target):
            return False
        if serves(now.targets, target):
            # rocBLAS finds a GPU's code through an index that is named for the GPU.
            gpu = processor_of(target)
            has_own_code = gpu in map(processor_of, now.targets)
            return has_own_code and bool(now.indexed) and gpu in was.indexed - now.indexed
        is_wanted = now.code or now.is_in_use or any(self._moved(other, was) for other in was.targets)
        return bool(is_wanted) and not self._moved(target, was)

    def _moved(self, target: str, folder: KernelFolder) -> bool:
        """Whether the folder's files for the target, or most of its kernels, now lie elsewhere."""
        held = [(path, code) for path, code in folder.code if _touches(code, target)]
        files = [self._new.files[self._successors[path]] for path, _ in held if path in self._successors]
        if serves({one for file in files if not file.packed for one in file.code_bytes}, target):
            return True
        kernels = {kernel for _, code in held for kernel in code.kernels}
        return 2 * sum(serves(self._arrived.get(kernel, ()), target) for kernel in kernels) > len(kernels)

    def _never_served(self, target: str, was: KernelFolder, now: KernelFolder) -> Gap | None:
        """For a target that the folder's library has. Assembly is written for one GPU, and not owed to others."""
        is_compiled = any(not code.is_assembly for _, code in now.code)
        if not is_compiled or target not in _unserved(now, self._new):
            return None
        if not was.code:
            return Gap.DOUBTFUL
        # A folder that served only some of its library's GPUs is not expected to serve a new one.
        return Gap.AS_BEFORE if _unserved(was, self._old) else Gap.LEFT_OUT


def _touches(code: GpuCode, target: str) -> bool:
    return any(share_a_gpu(target, other) for other in code.code_bytes)


def _unserved(folder: KernelFolder, side: Binaries) -> set[str]:
    """The targets of its libraries for which a folder has nothing at all."""
    targets, own = {one for path in folder.libraries for one in side.files[path].code_bytes}, folder.targets
    return {
        target
        for target in targets - {SPIRV}
        if SPIRV not in own and not any(share_a_gpu(target, other) for other in own)
    }


def _is_expected(target: str, side: Binaries) -> bool:
    """What only a test, a profiler or an assembly kernel is for is not asked of the libraries."""
    files = (one for one in side.files.values() if one.kind != "executable" and not one.is_assembly)
    return serves({one for binary in files for one in binary.code_bytes}, target)


def _is_for_every_gpu(path: str, library: GpuCode, before: GpuCode) -> bool:
    # One that is named for a target, as libkernels_gfx90a.so, is not meant to have the others.
    if "gfx" in posixpath.basename(path) or library.unknown_targets:
        return False
    return bool(library.code_bytes or library.kpack_name or before.code_bytes)
