"""zip archives, and so wheels."""

import re
import stat
import zipfile
from dataclasses import replace
from email.parser import BytesHeaderParser
from typing import BinaryIO

from hipship.packages.documents import document_kind
from hipship.packages.entries import Entry, FileType
from hipship.packages.intake import CHUNK, Damaged, Intake, Refused, WrongForm, installed_path
from hipship.text import decode_name

MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_MAX_LINK = 4096
_WHEEL_DATA = re.compile(r"^/[^/]+\.data(?:/(headers|scripts|data|purelib|platlib))?(?=/|$)")
_WHEEL_FOLDERS = {"headers": "/include", "scripts": "/bin"}


def read_zip(stream: BinaryIO, intake: Intake) -> tuple[list[Entry], tuple[str, str] | None]:
    """The entries and, for a wheel, its name and version."""
    try:
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            intake.admit(len(members), sum(member.file_size for member in members))
            entries = {entry.path: entry for entry in (_entry(archive, member, intake) for member in members)}
            if kind := document_kind(archive):
                raise WrongForm(f"it is {kind}")
            if wheel := _wheel_identity(archive):
                entries = {entry.path: entry for entry in map(_as_installed, entries.values())}
            # macOS keeps each file's attributes in a second tree of the same shape.
            return [e for path, e in entries.items() if path.split("/")[1] not in ("", "__MACOSX")], wheel
    except OSError as error:
        if error.errno is not None:
            raise
        raise Damaged(f"bzip2: {error}") from error  # which reports bad data as a bare OSError
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
        raise Damaged(f"the zip archive is cut short or has a bad record ({error})") from error


def _entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo, intake: Intake) -> Entry:
    # Without the flag the name is in no stated encoding, and Unix tools put the file system's bytes there.
    name = member.orig_filename if member.flag_bits & _UTF8_NAME else member.orig_filename.encode("cp437")
    path = installed_path(decode_name(name).replace("\\", "/") if member.create_system == 0 else name)
    if member.flag_bits & _ENCRYPTED:
        raise Refused(f"{path} is encrypted")
    if member.header_offset < 0:
        raise Damaged(f"{path} lies before the start of the archive")
    # Opening compares the file's own record with the index, and reading to its end checks the CRC.
    with archive.open(member) as content:
        if member.filename.endswith(("/", "\\")):
            return Entry(path, FileType.DIR, 0)
        if stat.S_ISLNK(member.external_attr >> 16):
            return Entry(path, FileType.SYMLINK, member.file_size, link=decode_name(content.read(_MAX_LINK)))
        digest, blob = intake.take(content, path, member.file_size)
        content.read(1)
    return Entry(path, FileType.FILE, member.file_size, digest, blob=blob)


def _as_installed(entry: Entry) -> Entry:
    """An installer spreads a wheel's NAME-VERSION.data folder over the prefix."""
    path = _WHEEL_DATA.sub(lambda match: _WHEEL_FOLDERS.get(match[1], ""), entry.path)
    return replace(entry, path=path or "/")


def _wheel_identity(archive: zipfile.ZipFile) -> tuple[str, str] | None:
    for name in archive.namelist():
        if name.endswith(".dist-info/METADATA") and name.count("/") == 1:
            with archive.open(name) as content:
                fields = BytesHeaderParser().parsebytes(content.read(CHUNK))
            if fields["Name"]:
                return decode_name(str(fields["Name"])), decode_name(str(fields["Version"] or ""))
    return None
