"""Finds the GPU code in a file, and reads its targets and kernels."""

from hipship.binaries import bundles, elf
from hipship.binaries.gpu_code import GpuCode
from hipship.binaries.kernels import kernel_costs, read_metadata
from hipship.binaries.window import Window

BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_OTHER_CONTAINERS = (".llvm.offloading", ".rocm_kpack_ref")


def is_gpu_file(path: str, head: bytes) -> bool:
    """It goes by its name too, so that an unknown format is not skipped."""
    return path.endswith((".hsaco", ".co")) or head.startswith((bundles.MAGIC, bundles.COMPRESSED_MAGIC))


def read_section(file: elf.Elf, section: elf.Section, name: str, binary: GpuCode) -> None:
    """Any section of a host file."""
    if name == ".hip_fatbin" and section.type != elf.SHT_NOBITS:
        read_bundles(file.content(section), binary)
    elif name.startswith(bundles.MAGIC.decode()):  # as -fgpu-rdc leaves them
        if target := bundles.target_of(name[len(bundles.MAGIC) :]):
            read_code(target, file.content(section), binary)
    elif name in _OTHER_CONTAINERS:
        binary.unknown_targets.add(f"its GPU code is kept through a {name} section")


def read_bundles(window: Window, binary: GpuCode) -> None:
    try:
        for target, code in bundles.code_objects(window):
            read_code(target, code, binary)
    except bundles.UnknownFormat as reason:
        binary.unknown_targets.add(str(reason))


def read_code(target: str | None, code: Window, binary: GpuCode) -> None:
    """With no `target`, it is a loose code object, which names its own."""
    head = code.peek(0, 4)
    metadata = read_metadata(elf.read_elf(code)) if head == elf.MAGIC else None
    target = target or bundles.target_of(str((metadata or {}).get("amdhsa.target", "host")))
    if target is None:
        binary.unknown_targets.add("its metadata names no target, as in code objects before version 4")
        return
    binary.code_bytes[target] = binary.code_bytes.get(target, 0) + code.size
    if metadata is None:
        form = "LLVM bitcode" if head in BITCODE else "in a form that has no kernel metadata"
        binary.unknown_kernels.add(f"its code for {target} is {form}")
        return
    for name, cost in kernel_costs(metadata, target).items():
        # Of static kernels that share a name, the costliest counts, whatever order they were linked in.
        costs = binary.kernels.setdefault(name, {})
        costs[target] = max(cost, costs.get(target, cost))
