"""An RPM's header, v4 or v6: its identity and file list, checked against the digest in its signature."""

import hashlib
import io
import stat
import struct
from dataclasses import dataclass
from typing import Any

from rpmfile.errors import RPMError
from rpmfile.headers import extract_data, get_headers

from hipship.packages.entries import Entry, FileType
from hipship.packages.install_rules import InstallRules, Relation
from hipship.packages.intake import Damaged, Readable, Refused, installed_path, read_exactly
from hipship.text import decode_name

MAGIC = b"\xed\xab\xee\xdb"
_LEAD_SIZE = 96
_SOURCE_TYPE = b"\0\1"
_MAX_TAGS, _MAX_STORE = 0xFFFF, 256 << 20  # rpm's own limits
_INT64 = 5
_GHOST = 1 << 6
_SIGNS = {2: "<", 4: ">", 8: "="}
_HASHES = {
    1: "md5",
    2: "sha1",
    8: "sha256",
    9: "sha384",
    10: "sha512",
    11: "sha224",
    12: "sha3_256",
    14: "sha3_512",
}

_SIG_DIGESTS = {273: "sha256", 279: "sha3_256", 269: "sha1"}
_SIG_SIZE, _SIG_LONG_SIZE, _SIG_MD5 = 1000, 270, 1004
_LONG_FILE_SIZES, _PAYLOAD_SIZE = 5008, 5112


@dataclass(frozen=True)
class RpmFile:
    entry: Entry
    inode: tuple[int, int] | None  # shared by hard links


@dataclass(frozen=True)
class RpmHeader:
    name: str
    version: str
    architecture: str
    files: list[RpmFile]
    requires: tuple[str, ...]
    provides: tuple[str, ...]
    payload_offset: int
    payload_size: int | None
    payload_digest: str | None  # "algorithm:HEX" of the payload as stored
    raw: bytes
    md5: bytes | None  # of the header and the payload together; all that old packages have
    install_rules: InstallRules


@dataclass(frozen=True)
class _Section:
    """Gives the tags that rpmfile cannot: 64-bit ones, and a signature's, which it mixes with the header's."""

    raw: bytes
    index: dict[int, tuple[int, int, int]]
    store: bytes

    def get(self, tag: int) -> Any:
        if tag not in self.index:
            return None
        kind, offset, number = self.index[tag]
        if kind == _INT64:
            values = struct.unpack_from(f">{number}Q", self.store, offset)
            return values[0] if number == 1 else values
        return extract_data(kind, offset, number, self.store)


def _read_section(stream: Readable, what: str) -> _Section:
    intro = read_exactly(stream, 16, what)
    tags, size = struct.unpack_from(">II", intro, 8)
    if not intro.startswith(b"\x8e\xad\xe8") or tags > _MAX_TAGS or size > _MAX_STORE:
        raise Damaged(f"{what} is not valid")
    table = read_exactly(stream, 16 * tags, what)
    store = read_exactly(stream, size, what)
    index = {row[0]: row[1:] for row in struct.iter_unpack(">4I", table)}
    if any(offset > size or number > size for _, offset, number in index.values()):
        raise Damaged(f"{what} points outside itself")
    return _Section(intro + table + store, index, store)


def read_header(stream: Readable) -> RpmHeader:
    """Reads from the start of a package up to its payload, and no further."""
    lead = read_exactly(stream, _LEAD_SIZE, "the RPM lead")
    if not lead.startswith(MAGIC):
        raise Damaged("it does not start as an RPM does")
    if lead[6:8] == _SOURCE_TYPE:
        raise Refused("it is a source RPM; give the packages that are built from it")
    signature = _read_section(stream, "the RPM signature")
    padding = bytes(len(read_exactly(stream, -len(signature.raw) % 8, "the RPM signature")))
    header = _read_section(stream, "the RPM header")
    whole = lead + signature.raw + padding + header.raw
    try:
        _verify(signature, header)
        return _decode(get_headers(io.BytesIO(whole))[1], signature, header, len(whole))
    except (
        RPMError,
        struct.error,
        AssertionError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        # rpmfile checks few bounds and no types, so a bad tag surfaces as any of these.
        raise Damaged(f"the RPM header has a bad tag ({error})") from error


def _verify(signature: _Section, header: _Section) -> None:
    for tag, algorithm in _SIG_DIGESTS.items():
        if (stated := signature.get(tag)) and hashlib.new(
            algorithm, header.raw
        ).hexdigest() != stated.decode():
            raise Damaged(f"the RPM header does not match its {algorithm} digest")


def _many(value: Any) -> list[Any]:
    """rpmfile gives an array of one as a scalar."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _decode(tags: dict[Any, Any], signature: _Section, header: _Section, end: int) -> RpmHeader:
    if tags.get("payloadformat", b"cpio") != b"cpio":
        raise Refused("it is a delta RPM; give the whole package")
    epoch = f"{tags['serial']}:" if "serial" in tags else ""
    release = f"-{decode_name(tags['release'])}" if tags.get("release") else ""
    signed_size = signature.get(_SIG_LONG_SIZE) or signature.get(_SIG_SIZE)
    digests = _many(tags.get("payloaddigest"))
    algorithm = _HASHES[tags.get("payloaddigestalgo", 8)]
    payload_size = header.get(_PAYLOAD_SIZE) or (signed_size and signed_size - len(header.raw))
    files = _files(tags, header)
    return RpmHeader(
        name=decode_name(tags["name"]),
        version=f"{epoch}{decode_name(tags['version'])}{release}",
        architecture=decode_name(tags.get("arch", b"")),
        files=files,
        requires=tuple(dict.fromkeys(map(decode_name, _many(tags.get("requirename"))))),
        provides=tuple(dict.fromkeys(map(decode_name, _many(tags.get("provides"))))),
        payload_offset=end,
        payload_size=int(payload_size) if payload_size else None,
        payload_digest=f"{algorithm}:{digests[0].decode()}" if digests else None,
        raw=header.raw,
        md5=signature.get(_SIG_MD5),
        install_rules=_install_rules(tags, files),
    )


def _install_rules(tags: dict[Any, Any], files: list[RpmFile]) -> InstallRules:
    def relations(*columns: str) -> tuple[Relation, ...]:
        return tuple(
            Relation(
                decode_name(name), "".join(_SIGNS[bit] for bit in _SIGNS if flags & bit), decode_name(version)
            )
            for name, flags, version in zip(*(_many(tags.get(tag)) for tag in columns), strict=False)
        )

    owned = zip(
        files, *(_many(tags.get(tag)) for tag in ("filemodes", "fileusername", "filegroupname")), strict=False
    )
    return InstallRules(
        provides=relations("provides", "provideflags", "provideversion"),
        conflicts=relations("conflictname", "conflictflags", "conflictversion"),
        replaces=relations("obsoletes", "obsoleteflags", "obsoleteversion"),
        # rpm does not compare the modes of links.
        attributes={file.entry.path: (file.entry.link or mode, *owner) for file, mode, *owner in owned},
    )


def _files(tags: dict[Any, Any], header: _Section) -> list[RpmFile]:
    folders = _many(tags.get("dirnames"))
    pairs = zip(_many(tags.get("dirindexes")), _many(tags.get("basenames")), strict=True)
    names = [folders[folder] + base for folder, base in pairs] or _many(tags.get("oldfilenames"))
    sizes = _many(header.get(_LONG_FILE_SIZES) if _LONG_FILE_SIZES in header.index else tags.get("filesizes"))
    algorithm = _HASHES[tags.get("filedigestalgo", 1)]

    def column(tag: str, default: object) -> list[Any]:
        return _many(tags.get(tag)) or [default] * len(names)

    files = []
    for name, size, mode, flags, digest, link, device, inode in zip(
        names,
        sizes,
        column("filemodes", stat.S_IFREG),
        column("fileflags", 0),
        column("filemd5s", b""),
        column("filelinktos", b""),
        column("filedevices", 0),
        column("fileinodes", 0),
        strict=True,
    ):
        path = installed_path(name)
        if flags & _GHOST:
            entry = Entry(path, FileType.GHOST, int(size))
        elif stat.S_ISDIR(mode):
            entry = Entry(path, FileType.DIR, 0)
        elif stat.S_ISLNK(mode):
            entry = Entry(path, FileType.SYMLINK, int(size), link=decode_name(link))
        else:
            entry = Entry(
                path, FileType.FILE, int(size), f"{algorithm}:{digest.decode()}" if digest else None
            )
        files.append(RpmFile(entry, (device, inode) if inode and entry.type is FileType.FILE else None))
    return files
