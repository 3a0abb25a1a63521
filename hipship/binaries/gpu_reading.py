"""Finds the GPU code in a file, and reads its targets and kernels."""

import hashlib
import io
from collections import defaultdict
from typing import cast

import msgspec

from hipship.binaries import bundles, elf, kpack
from hipship.binaries.gpu_code import GpuCode
from hipship.binaries.kernels import kernel_costs, read_metadata
from hipship.binaries.model import Corrupt
from hipship.binaries.processors import SPIRV, target_in_header
from hipship.binaries.window import Window

BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
GPU_MAGICS = (bundles.MAGIC, bundles.COMPRESSED_MAGIC, kpack.MAGIC)


def is_gpu_file(path: str, head: bytes) -> bool:
    """It goes by its name too, so that an unknown format is not skipped."""
    is_code_object = head.startswith(elf.MAGIC) and int.from_bytes(head[18:20], "little") == elf.EM_AMDGPU
    return is_code_object or path.endswith((".hsaco", ".co", ".kpack")) or head.startswith(GPU_MAGICS)


def read_section(file: elf.Elf, section: elf.Section, name: str, binary: GpuCode) -> None:
    """Any section of a host file. Corrupt GPU code does not keep the file's symbols from being read."""
    if section.type == elf.SHT_NOBITS:
        return
    try:
        # With a kpack marker, the runtime never looks at what is left of .hip_fatbin.
        if name == ".hip_fatbin" and f"{kpack.MARKER_SECTION}\0".encode() not in file.names:
            read_bundles(file.content(section), binary)
        elif name.startswith(bundles.MAGIC.decode()):  # as -fgpu-rdc leaves them
            if target := bundles.target_of(name[len(bundles.MAGIC) :]):
                read_code(target, file.content(section), binary)
        elif name == kpack.MARKER_SECTION:
            marker = kpack.read_marker(file.content(section))
            binary.kpack_name, binary.kpack_paths = marker.kernel_name, marker.kpack_search_paths
        elif name == ".llvm.offloading":
            raise bundles.UnknownFormat(f"its GPU code is kept through a {name} section")
    except bundles.UnknownFormat as reason:
        _unknown_targets(str(reason), file.content(section), binary)
    except Corrupt as error:
        binary.set_damage(str(error))
        binary.unread_code.add(_digest(file.content(section)))


def read_bundles(window: Window, binary: GpuCode) -> None:
    """Offload bundles in a row, or a kpack."""
    try:
        if window.peek(0, len(kpack.MAGIC)) == kpack.MAGIC:
            _read_kpack(window, binary)
        else:
            for target, code in bundles.code_objects(window):
                read_code(target, code, binary)
    except bundles.UnknownFormat as reason:
        _unknown_targets(str(reason), window, binary)


def _read_kpack(window: Window, binary: GpuCode) -> None:
    parts: defaultdict[tuple[str, str], GpuCode] = defaultdict(GpuCode)
    for name, target, code in kpack.code_objects(window):
        read_code(target, code, parts[name, target])
        binary.code_bytes[target] = binary.code_bytes.get(target, 0) + code.size
    for (name, target), part in parts.items():
        binary.packed.setdefault(name, {})[target] = msgspec.to_builtins(part)


def read_code(target: str | None, code: Window, binary: GpuCode) -> None:
    """With no `target`, it is a loose code object, which names its own."""
    head = code.peek(0, 4)
    file = elf.read_elf(code) if head == elf.MAGIC else None
    metadata = read_metadata(file) if file else None
    target = target or bundles.target_of(str((metadata or {}).get("amdhsa.target", "host")))
    if target is None and file:
        target, binary.is_assembly = target_in_header(file.flags, file.abi_version), True
    if target is None:
        _unknown_targets("neither its metadata nor its ELF header names a GPU", code, binary)
        return
    binary.code_bytes[target] = binary.code_bytes.get(target, 0) + code.size
    if target == SPIRV:
        return  # its kernels have no cost until they are compiled for a GPU
    if metadata is None:
        form = "LLVM bitcode" if head in BITCODE else "in a form that has no kernel metadata"
        binary.unknown_kernels.add(f"its code for {target} is {form}")
        binary.unread_code.add(_digest(code))
        return
    for name, cost in kernel_costs(metadata, target).items():
        binary.add_kernel(name, target, cost)


def _unknown_targets(reason: str, code: Window, binary: GpuCode) -> None:
    binary.unknown_targets.add(reason)
    binary.unread_code.add(_digest(code))


def _digest(code: Window) -> str:
    return hashlib.file_digest(cast(io.BufferedReader, code.open()), "sha256").hexdigest()
