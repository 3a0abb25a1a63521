"""TheRock's .kpack files, which hold the GPU code that was taken out of libraries, and the marker left behind."""

import struct
import tempfile
from collections.abc import Iterator
from typing import IO, Any, TypeVar

import msgpack
import msgspec

from hipship.binaries.bundles import MAX_UNPACKED, UnknownFormat
from hipship.binaries.model import Corrupt
from hipship.binaries.window import Window
from hipship.packages.compression import ERRORS, zstd
from hipship.packages.intake import CHUNK

MAGIC = b"KPAK"
MARKER_SECTION = ".rocm_kpack_ref"
_HEADER = struct.Struct("<4xIQ")  # the version, and where the table of contents starts
_VERSION = 1

T = TypeVar("T")


class Marker(msgspec.Struct):
    kernel_name: str  # under which the packs keep this file's code
    kpack_search_paths: list[str]  # from the file's folder


class _Entry(msgspec.Struct):
    ordinal: int
    original_size: int = MAX_UNPACKED


class _Blob(msgspec.Struct):
    offset: int
    size: int


class _Contents(msgspec.Struct):
    toc: dict[str, dict[str, _Entry]]  # by NAME#UNIT, then by target
    compression_scheme: str = "none"
    blobs: list[_Blob] = []
    zstd_offset: int = 0
    zstd_size: int = 0


def read_marker(section: Window) -> Marker:
    try:
        return _decode(section, Marker)
    except ValueError as error:
        raise UnknownFormat(f"its {MARKER_SECTION} section is in an unknown form ({error})") from error


def code_objects(pack: Window) -> Iterator[tuple[str, str, Window]]:
    """The name of the file that each belongs to, its target and its code. A window lasts until the next is taken."""
    version, at = _HEADER.unpack(pack.read(0, _HEADER.size, "the kpack header"))
    if version != _VERSION:
        raise UnknownFormat(f"its GPU code is in a kpack of version {version}")
    try:
        contents = _decode(pack.part(at, pack.size - at, "the kpack's table of contents"), _Contents)
    except ValueError as error:
        raise Corrupt(f"the kpack's table of contents is not valid ({error})") from error
    if contents.compression_scheme not in ("none", "zstd-per-kernel"):
        raise UnknownFormat(f"its GPU code is in a kpack compressed with {contents.compression_scheme}")
    is_plain = contents.compression_scheme == "none"
    stored = (
        [pack.part(blob.offset, blob.size, "a code object") for blob in contents.blobs]
        if is_plain
        else list(_frames(pack.part(contents.zstd_offset, contents.zstd_size, "the kpack's code")))
    )
    with tempfile.TemporaryFile() as scratch:
        for key, entries in contents.toc.items():
            for target, entry in entries.items():
                if not 0 <= entry.ordinal < len(stored):
                    raise Corrupt(f"the kpack lists code for {key} on {target} that it lacks")
                code = stored[entry.ordinal]
                name = key.rpartition("#")[0] or key
                yield name, target, code if is_plain else _unpacked(code, entry.original_size, scratch)


def _decode(window: Window, form: type[T]) -> T:
    """Raises ValueError. As in the runtime, whatever follows the value is ignored."""
    unpacker = msgpack.Unpacker(max_buffer_size=max(window.size, 1))
    unpacker.feed(window.read(0, window.size, "a table"))
    try:
        value: Any = unpacker.unpack()
        return msgspec.convert(value, form)
    except (TypeError, msgpack.UnpackException, msgspec.ValidationError) as error:
        raise ValueError(str(error) or "it is cut short") from error


def _frames(blob: Window) -> Iterator[Window]:
    """A count, and then each zstd frame after its size."""
    at = 4
    for _ in range(int.from_bytes(blob.read(0, 4, "the kpack's code"), "little")):
        size = int.from_bytes(blob.read(at, 4, "a code object"), "little")
        yield blob.part(at + 4, size, "a code object")
        at += 4 + size


def _unpacked(frame: Window, stated: int, scratch: IO[bytes]) -> Window:
    scratch.seek(0)
    try:
        with zstd.ZstdFile(frame.open()) as stream:
            while chunk := stream.read(CHUNK):
                if scratch.tell() + len(chunk) > min(stated, MAX_UNPACKED):
                    raise Corrupt("a code object in the kpack is larger than it states")
                scratch.write(chunk)
    except ERRORS as error:
        raise Corrupt(f"a code object in the kpack is not valid ({error})") from error
    scratch.flush()
    return Window(scratch.fileno(), 0, scratch.tell())
