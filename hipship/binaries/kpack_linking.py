"""Gives each library the GPU code that the runtime would find for it in the release's .kpack files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec

from hipship.binaries.gpu_code import GpuCode
from hipship.binaries.processors import processor_of
from hipship.packages import Inventory

_PLACEHOLDER = "@GFXARCH@"


def link_kpacks(files: Mapping[str, GpuCode], inventory: Inventory) -> None:
    """A pack is left with the code that no file of the release reaches, as when its library is not given."""
    users: defaultdict[str, list[str]] = defaultdict(list)
    for path, binary in files.items():
        if binary.kpack_name:
            users[binary.kpack_name].append(path)
    for pack_path, pack in [(path, binary) for path, binary in files.items() if binary.packed]:
        packed, pack.packed, pack.code_bytes = pack.packed, {}, {}
        for name, parts in packed.items():
            for target, part in parts.items():
                reaching = [
                    files[path]
                    for path in users[name]
                    if pack_path in _searched(path, files[path], target, inventory)
                ]
                for binary in reaching or [pack]:
                    binary.add(msgspec.convert(part, GpuCode))
                if not reaching:
                    pack.packed.setdefault(name, {})[target] = part


def unclaimed_parts(pack: GpuCode) -> Iterator[tuple[str, GpuCode]]:
    """What is left in a pack, each part with the name of the file that it was taken from."""
    for name, parts in pack.packed.items():
        yield from ((name, msgspec.convert(part, GpuCode)) for part in parts.values())


def absent_kpacks(files: Mapping[str, GpuCode]) -> list[str]:
    """A sentence for each file whose packs are not in the release."""
    return [
        f"{path} keeps its GPU code in {', '.join(binary.kpack_paths)}, and the release has none for it there."
        for path, binary in files.items()
        if binary.kpack_name and not binary.code_bytes
    ]


def _searched(path: str, binary: GpuCode, target: str, inventory: Inventory) -> Iterator[str | None]:
    """The runtime tries a pack's name with the GPU's features, and without."""
    for pattern in binary.kpack_paths:
        for name in (target, processor_of(target)):
            yield inventory.resolve(
                posixpath.join(posixpath.dirname(path), pattern.replace(_PLACEHOLDER, name))
            )
