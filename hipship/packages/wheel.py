"""What makes a zip archive a wheel, and where its files lie once it is installed."""

import io
import re
import zipfile
from dataclasses import replace
from email.parser import BytesHeaderParser
from typing import IO, Any, BinaryIO, cast

from hipship.packages.compression import ERRORS
from hipship.packages.entries import Entry
from hipship.packages.intake import CHUNK, Damaged, Intake
from hipship.packages.tar import tar_entries
from hipship.text import decode_name

# A wheel cannot hold links, so ROCm's keeps its development files in a tar, which is unpacked on first use.
DEVEL_TAR = re.compile(r"/_devel\.tar(?:\.(?:xz|zst|gz|bz2))?$")
_DATA = re.compile(r"^/[^/]+\.data(?:/(headers|scripts|data|purelib|platlib))?(?=/|$)")
_FOLDERS = {"headers": "/include", "scripts": "/bin"}


def wheel_identity(archive: zipfile.ZipFile) -> tuple[str, str] | None:
    for name in archive.namelist():
        if name.endswith(".dist-info/METADATA") and name.count("/") == 1:
            with archive.open(name) as content:
                fields = BytesHeaderParser().parsebytes(content.read(CHUNK))
            if fields["Name"]:
                return decode_name(str(fields["Name"])), decode_name(str(fields["Version"] or ""))
    return None


def as_installed(entry: Entry) -> Entry:
    """An installer spreads a wheel's NAME-VERSION.data folder over the prefix."""
    path = _DATA.sub(lambda match: _FOLDERS.get(match[1], ""), entry.path)
    return replace(entry, path=path or "/")


def devel_entries(content: IO[bytes], member: zipfile.ZipInfo, intake: Intake) -> list[Entry]:
    """The files that take the tar's place. Their paths start at the top of the wheel, wherever the tar lies."""
    intake.withdraw(member.file_size)
    try:
        return tar_entries(cast(BinaryIO, io.BufferedReader(_Forward(content))), intake)
    except (Damaged, *ERRORS) as error:
        raise Damaged(f"in {member.filename}, {error}") from error


class _Forward(io.RawIOBase):
    """Seeks by reading. From Python 3.12, a seek in a stored member turns off the check of its CRC."""

    def __init__(self, content: IO[bytes]) -> None:
        self._content = content

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._content.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        left = offset - self.tell() if whence == io.SEEK_SET else offset
        if left < 0:
            raise Damaged("a record of the tar archive points backwards")
        while left and (skipped := len(self._content.read(min(left, CHUNK)))):
            left -= skipped
        return self.tell()

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
