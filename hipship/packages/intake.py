"""What every reader shares while it streams one package: safe paths, limits, digests and kept contents."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from hipship.options import Limits
from hipship.packages.entries import Blob
from hipship.text import decode_name

CHUNK = 1 << 20
THEROCK_MANIFEST = "/artifact_manifest.txt"
_MAX_PATH = 4096
# A larger file is only hashed, unless it holds code.
_KEEP_UP_TO = 64 << 20
_BINARIES = (b"\x7fELF", b"!<arch>\n", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB", b"KPAK")


class Damaged(Exception):
    """The input breaks its format. The caller adds the input's name."""


class Refused(Exception):
    """The input is well formed, and unsafe or unsupported. The caller adds the input's name."""


class WrongForm(Refused):
    """The input is something else than a release. The caller adds which forms are taken."""


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class Hasher(Protocol):
    def update(self, data: bytes, /) -> None: ...


def installed_path(name: bytes | str) -> str:
    """`./usr//include/` as `/usr/include`. A name that climbs with `..` is refused."""
    text = decode_name(name)
    if len(text) > _MAX_PATH or "\0" in text:
        raise Refused(f"it holds a path that no file system takes: {text[:80]!r}")
    parts = [part for part in text.split("/") if part and part != "."]
    if ".." in parts:
        raise Refused(f"the path {text!r} climbs out of the package with '..'")
    return "/" + "/".join(parts)


def read_exactly(stream: Readable, size: int, what: str) -> bytes:
    data = stream.read(size)
    if len(data) != size:
        raise Damaged(f"it ends in the middle of {what}")
    return data


@dataclass(frozen=True)
class Spool:
    """One file that holds many contents end to end, so that no name from a package reaches the disk."""

    path: Path
    stream: BinaryIO
    keeps_files: bool = True  # False: contents are read and checked, and then dropped.


class Intake:
    """Counts one package's files against the limits, and takes in their contents."""

    def __init__(self, packed_size: int | None, limits: Limits, spool: Spool, wants_contents: bool) -> None:
        self.wants_contents = wants_contents
        self._packed_size = packed_size
        self._limits = limits
        self._spool = spool
        self._files = 0
        self._bytes = 0

    def admit(self, files: int, size: int = 0) -> None:
        """Call with what a package declares, before reading it, so that a bomb is refused at once."""
        limits = self._limits
        self._files += files
        self._bytes += size
        if size < 0:
            raise Damaged("a file has a negative size")
        if self._files > limits.max_files:
            raise Refused(f"it holds more than the limit of {limits.max_files:,} files (max_files)")
        if self._bytes > limits.max_unpacked_bytes:
            raise Refused(
                f"it unpacks to more than the limit of {limits.max_unpacked_bytes:,} bytes (max_unpacked_bytes)"
            )
        if (
            self._packed_size is not None
            and self._bytes > limits.ratio_applies_above
            and self._bytes > self._packed_size * limits.max_expansion_ratio
        ):
            raise Refused(
                f"it expands more than the limit of {limits.max_expansion_ratio:,} times (max_expansion_ratio)"
            )

    def withdraw(self, size: int) -> None:
        """For an admitted file that is an archive, whose own files are counted in its place."""
        self._files -= 1
        self._bytes -= size

    def take(
        self, stream: Readable, path: str, size: int, also: Iterable[Hasher] = ()
    ) -> tuple[str, Blob | None]:
        """Reads one file from the stream, and gives its digest and, if a check may need it, its content."""
        sha256 = hashlib.sha256()
        hashers = (sha256, *also)
        chunk = read_exactly(stream, min(size, CHUNK), path)
        useful = size <= _KEEP_UP_TO or chunk.startswith(_BINARIES)
        wanted = self.wants_contents and self._spool.keeps_files
        # TheRock's manifest says where the other files go, so even a file list needs it.
        spool = self._spool if useful and (wanted or path == THEROCK_MANIFEST) else None
        blob = Blob(spool.path, spool.stream.tell(), size) if spool else None
        left = size
        while chunk:
            for hasher in hashers:
                hasher.update(chunk)
            if spool:
                spool.stream.write(chunk)
            left -= len(chunk)
            chunk = read_exactly(stream, min(left, CHUNK), path) if left else b""
        if spool and path == THEROCK_MANIFEST:
            spool.stream.flush()
        return f"sha256:{sha256.hexdigest()}", blob

    def finish(self, stream: Readable) -> None:
        """Reads to the end, where a compressor keeps its checksum. Only padding may follow an archive."""
        while chunk := stream.read(CHUNK):
            self.admit(0, len(chunk))
            if chunk.strip(b"\0"):
                raise Damaged("data follows the mark that ends the archive")
