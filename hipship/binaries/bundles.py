"""clang offload bundles: the containers that hold one GPU code object for each target."""

import struct
import tempfile
import zlib
from collections.abc import Iterator
from typing import IO

from hipship.binaries.model import Corrupt
from hipship.binaries.window import Window
from hipship.packages.compression import ERRORS, zstd

MAGIC, COMPRESSED_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the id
# After the magic, version and method: the total size (not in version 1), the unpacked size and a hash.
_COMPRESSED = {1: struct.Struct("<8xI8x"), 2: struct.Struct("<12xI8x"), 3: struct.Struct("<16xQ8x")}
_ZLIB, _ZSTD = 0, 1
_MAX_ENTRIES, _MAX_ID, MAX_UNPACKED, _CHUNK = 1024, 1024, 32 << 30, 1 << 20


class UnknownFormat(Exception):
    """GPU code that is kept in a way which this reader does not know."""


def target_of(entry_id: str) -> str | None:
    """`hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-` is for gfx90a:xnack-. None for the host's entry."""
    if entry_id.startswith("host"):
        return None
    return entry_id.partition("-amdhsa-")[2].removeprefix("unknown").lstrip("-") or entry_id


def code_objects(window: Window) -> Iterator[tuple[str, Window]]:
    """Each target's code, from every bundle in a section or a file. A window lasts until the next is taken."""
    at = 0
    while (at := _after_padding(window, at)) < window.size:
        rest = window.part(at, window.size - at, "a bundle")
        head = rest.peek(0, len(MAGIC))
        if head == MAGIC:
            entries, size = _entries(rest)
            yield from entries
        elif head.startswith(COMPRESSED_MAGIC):
            with tempfile.TemporaryFile() as unpacked:
                size = _decompress(rest, unpacked)
                yield from _entries(Window(unpacked.fileno(), 0, unpacked.tell()))[0]
        else:
            raise UnknownFormat(f"its GPU code is in an unknown container, which starts with {head[:8]!r}")
        at += size


def _after_padding(window: Window, at: int) -> int:
    while chunk := window.peek(at, 8192):
        rest = chunk.lstrip(b"\0")
        at += len(chunk) - len(rest)
        if rest:
            break
    return at


def _entries(bundle: Window) -> tuple[list[tuple[str, Window]], int]:
    """The entries for GPUs, and the bundle's size."""
    head = bundle.read(0, len(MAGIC) + 8, "an offload bundle")
    number, at = int.from_bytes(head[-8:], "little"), len(head)
    if not head.startswith(MAGIC) or number > _MAX_ENTRIES:
        raise Corrupt("an offload bundle is not valid")
    entries, end = [], 0
    for _ in range(number):
        offset, size, id_size = _ENTRY.unpack(bundle.read(at, _ENTRY.size, "an offload bundle"))
        if id_size > _MAX_ID:
            raise Corrupt("an offload bundle is not valid")
        target = target_of(
            bundle.read(at + _ENTRY.size, id_size, "an offload bundle").decode(errors="replace")
        )
        at += _ENTRY.size + id_size
        if size:
            code, end = bundle.part(offset, size, f"the code for {target}"), max(end, offset + size)
            entries += [(target, code)] if target else []
    return entries, max(at, end)


def _decompress(bundle: Window, out: IO[bytes]) -> int:
    """Gives the compressed size, found by where the stream ends, since version 1 does not state it."""
    version, method = struct.unpack("<4xHH", bundle.read(0, 8, "a compressed bundle"))
    if version not in _COMPRESSED or method not in (_ZLIB, _ZSTD):
        raise UnknownFormat(f"its GPU code is in a compressed bundle of version {version}, method {method}")
    at = _COMPRESSED[version].size
    (stated,) = _COMPRESSED[version].unpack(bundle.read(0, at, "a compressed bundle"))
    if stated > MAX_UNPACKED:
        raise Corrupt(f"a compressed bundle claims {stated:,} bytes")
    options = {zstd.DecompressionParameter.window_log_max: 31}
    stream = zlib.decompressobj() if method == _ZLIB else zstd.ZstdDecompressor(options=options)  # type: ignore[arg-type]
    try:
        while not stream.eof and out.tell() <= stated:
            data = getattr(stream, "unconsumed_tail", b"")
            if not data and getattr(stream, "needs_input", True):
                data = bundle.peek(at, _CHUNK)
                at += len(data)
            if not out.write(stream.decompress(data, _CHUNK)) and not data and not stream.eof:
                raise Corrupt("a compressed bundle is cut short")
    except ERRORS as error:
        raise Corrupt(f"a compressed bundle is not valid ({error})") from error
    if out.tell() != stated:
        raise Corrupt("a compressed bundle does not have the size that it states")
    out.flush()
    return at - len(stream.unused_data)
