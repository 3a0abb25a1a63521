"""zip archives, and so wheels."""

import stat
import zipfile
from typing import IO, BinaryIO

from hipship.packages.documents import document_kind
from hipship.packages.entries import Entry, FileType
from hipship.packages.intake import Damaged, Intake, Refused, WrongForm, installed_path
from hipship.packages.wheel import DEVEL_TAR, as_installed, devel_entries, wheel_identity
from hipship.text import decode_name

MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_MAX_LINK = 4096


def read_zip(stream: BinaryIO, intake: Intake) -> tuple[list[Entry], tuple[str, str] | None]:
    """The entries and, for a wheel, its name and version."""
    try:
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            intake.admit(len(members), sum(member.file_size for member in members))
            paths = [_checked_path(member) for member in members]
            wheel = wheel_identity(archive)
            entries: dict[str, Entry] = {}
            for path, member in zip(paths, members, strict=True):
                # Opening compares the file's own record with the index, and reading to its end checks the CRC.
                with archive.open(member) as content:
                    if wheel and DEVEL_TAR.search(path):
                        found = devel_entries(content, member, intake)
                    else:
                        entry = _entry(content, member, path, intake)
                        found = [as_installed(entry) if wheel else entry]
                entries.update((entry.path, entry) for entry in found)
            if kind := document_kind(archive):
                raise WrongForm(f"it is {kind}")
            # macOS keeps each file's attributes in a second tree of the same shape.
            return [e for path, e in entries.items() if path.split("/")[1] not in ("", "__MACOSX")], wheel
    except OSError as error:
        if error.errno is not None:
            raise
        raise Damaged(f"bzip2: {error}") from error  # which reports bad data as a bare OSError
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
        raise Damaged(f"the zip archive is cut short or has a bad record ({error})") from error


def _checked_path(member: zipfile.ZipInfo) -> str:
    # Without the flag the name is in no stated encoding, and Unix tools put the file system's bytes there.
    name = member.orig_filename if member.flag_bits & _UTF8_NAME else member.orig_filename.encode("cp437")
    path = installed_path(decode_name(name).replace("\\", "/") if member.create_system == 0 else name)
    if member.flag_bits & _ENCRYPTED:
        raise Refused(f"{path} is encrypted")
    if member.header_offset < 0:
        raise Damaged(f"{path} lies before the start of the archive")
    return path


def _entry(content: IO[bytes], member: zipfile.ZipInfo, path: str, intake: Intake) -> Entry:
    if member.filename.endswith(("/", "\\")):
        return Entry(path, FileType.DIR, 0)
    if stat.S_ISLNK(member.external_attr >> 16):
        return Entry(path, FileType.SYMLINK, member.file_size, link=decode_name(content.read(_MAX_LINK)))
    digest, blob = intake.take(content, path, member.file_size)
    content.read(1)
    return Entry(path, FileType.FILE, member.file_size, digest, blob=blob)
