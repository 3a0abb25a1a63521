"""RPM packages. The header lists the files; one forward pass over the cpio payload gives their contents.

rpmfile's own payload reader is not used: it reads past members, takes a truncated payload for a whole one,
holds the payload in memory and does not know the stripped cpio of v6 packages and of files over 4 GiB.
"""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import BinaryIO

from hipship.packages.architectures import normalise_architecture
from hipship.packages.compression import decompressed
from hipship.packages.entries import Blob, Entry, FileType, Package
from hipship.packages.intake import CHUNK, Damaged, Intake, installed_path, read_exactly
from hipship.packages.rpm_header import RpmFile, RpmHeader, read_header

_NEWC, _NEWC_CRC, _STRIPPED = b"070701", b"070702", b"07070X"
_TRAILER = b"TRAILER!!!"
_MAX_NAME = 4096

_Content = tuple[str, Blob | None]


def read_rpm(stream: BinaryIO, origin: str, intake: Intake) -> Package:
    header = read_header(stream)
    package = listed_package(header, origin, intake)
    _verify_stored_payload(stream, header)
    if not intake.wants_contents:
        return package
    stream.seek(header.payload_offset)
    payload = decompressed(stream)
    entries = _read_payload(payload, header.files, intake)
    intake.finish(payload)
    return replace(package, entries=entries, has_contents=True)


def listed_package(header: RpmHeader, origin: str, intake: Intake) -> Package:
    """The package as far as its header tells."""
    sizes = {
        file.inode or file.entry.path: file.entry.size or 0
        for file in header.files
        if file.entry.type is not FileType.GHOST
    }
    intake.admit(len(header.files), sum(sizes.values()))
    entries = [file.entry for file in header.files]
    return Package(
        header.name,
        header.version,
        "rpm",
        origin,
        entries,
        False,
        header.requires,
        header.provides,
        architecture=normalise_architecture(header.architecture),
        install_rules=header.install_rules,
    )


def _verify_stored_payload(stream: BinaryIO, header: RpmHeader) -> None:
    """Costs no decompression, so even a reading of the file list alone notices damage."""
    size = stream.seek(0, 2) - header.payload_offset
    if size == 0 or size < (header.payload_size or 0):
        raise Damaged(f"it is cut short: its payload has {size:,} of {header.payload_size or 0:,} bytes")
    if header.payload_digest:
        algorithm, stated = header.payload_digest.split(":", 1)
        hasher = hashlib.new(algorithm)
    elif isinstance(header.md5, bytes):
        stated, hasher = header.md5.hex(), hashlib.md5(header.raw, usedforsecurity=False)
    else:
        return
    stream.seek(header.payload_offset)
    while chunk := stream.read(CHUNK):
        hasher.update(chunk)
    if hasher.hexdigest() != stated:
        raise Damaged(f"its payload does not match its {hasher.name} digest")


def _read_payload(payload: BinaryIO, files: list[RpmFile], intake: Intake) -> list[Entry]:
    by_path = {file.entry.path: file for file in files}
    links_left = Counter(file.inode for file in files if file.inode)
    contents: dict[object, _Content] = {}
    seen: set[str] = set()
    while member := _next_member(payload, files, by_path):
        file, size = member
        entry = file.entry
        if entry.path in seen:
            raise Damaged(f"its payload holds {entry.path} twice")
        seen.add(entry.path)
        if file.inode:
            links_left[file.inode] -= 1
        if size is None:
            # Stripped cpio states no size. Of a set of hard links, only the last carries the data.
            size = 0 if file.inode and links_left[file.inode] else entry.size or 0
        if size not in (0, entry.size):
            raise Damaged(f"{entry.path} has {size:,} bytes, and the header says {entry.size:,}")
        if entry.type is FileType.FILE and size == entry.size:
            contents[entry.path] = contents[file.inode or entry.path] = _take(payload, entry, size, intake)
        elif size > _MAX_NAME:
            raise Damaged(f"{entry.path} is no file and has {size:,} bytes")
        else:
            read_exactly(payload, size, entry.path)
        read_exactly(payload, -size % 4, entry.path)
    return [_with_content(file, contents) for file in files]


def _with_content(file: RpmFile, contents: dict[object, _Content]) -> Entry:
    entry = file.entry
    if entry.type is not FileType.FILE:
        return entry
    content = contents.get(entry.path) or contents.get(file.inode)
    if content is None:
        raise Damaged(f"its header lists {entry.path}, and its payload lacks it")
    return Entry(entry.path, entry.type, entry.size, digest=content[0], blob=content[1])


def _take(payload: BinaryIO, entry: Entry, size: int, intake: Intake) -> _Content:
    algorithm, _, stated = (entry.digest or "sha256:").partition(":")
    other = [] if algorithm == "sha256" else [hashlib.new(algorithm, usedforsecurity=False)]
    digest, blob = intake.take(payload, entry.path, size, other)
    if stated and stated != (other[0].hexdigest() if other else digest.removeprefix("sha256:")):
        raise Damaged(f"{entry.path} does not match its {algorithm} digest")
    return digest, blob


def _next_member(
    payload: BinaryIO, files: list[RpmFile], by_path: dict[str, RpmFile]
) -> tuple[RpmFile, int | None] | None:
    """The next file and, where the payload states it, its size. None at the trailer."""
    magic = read_exactly(payload, 6, "the payload")
    try:
        if magic == _STRIPPED:
            return files[int(read_exactly(payload, 10, "the payload")[:8], 16)], None
        if magic not in (_NEWC, _NEWC_CRC):
            raise Damaged("its payload is not a cpio archive")
        fields = read_exactly(payload, 104, "the payload")
        size, name_size = int(fields[48:56], 16), int(fields[88:96], 16)
    except (ValueError, IndexError) as error:
        raise Damaged("its payload has a bad cpio record") from error
    if not 0 < name_size <= _MAX_NAME:
        raise Damaged("its payload has a bad cpio record")
    name = read_exactly(payload, name_size, "the payload")[:-1]
    if name == _TRAILER:
        return None
    read_exactly(payload, -(110 + name_size) % 4, "the payload")
    path = installed_path(name)
    if path not in by_path:
        raise Damaged(f"its payload holds {path}, and its header does not list it")
    return by_path[path], size
