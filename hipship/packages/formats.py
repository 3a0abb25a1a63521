"""Detects a file's format by its content, and reads it with that format's reader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hipship.errors import InputError
from hipship.packages import compression, deb, rpm_header
from hipship.packages.architectures import architecture_in
from hipship.packages.entries import Package
from hipship.packages.intake import Damaged, Intake, Refused, WrongForm
from hipship.packages.rpm import read_rpm
from hipship.packages.tar import tar_entries
from hipship.packages.therock import flatten
from hipship.packages.zip import MAGICS as ZIP_MAGICS
from hipship.packages.zip import read_zip

PACKAGE_SUFFIX = re.compile(r"\.(rpm|d?deb|whl|zip|tar|t[gx]z|tbz2|tzst|tar\.(gz|xz|zst|bz2))$")
_FORMS = "an RPM, a DEB, a tar or zip archive, or a file list"
# A tar from before POSIX has no magic, only its octal mode and owner.
_OLD_TAR = re.compile(rb"[^\0].{98}\0(?:[0-7 ]{7}[\0 ]){3}", re.S)


@contextmanager
def as_input_errors(origin: str) -> Iterator[None]:
    """Turns whatever goes wrong while reading into an error that names the input."""
    try:
        yield
    except (Damaged, *compression.ERRORS) as error:
        raise InputError(f"{origin} is truncated or corrupt: {error}") from error
    except WrongForm as error:
        raise InputError(f"{origin} is refused: {error}. Give {_FORMS} with one path on each line") from error
    except Refused as error:
        raise InputError(f"{origin} is refused: {error}") from error
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(f"cannot read {error.filename or origin}: {error.strerror}") from error


def sniff(stream: BinaryIO) -> str | None:
    """rpm, deb, zip, tar or list, or None for anything else."""
    head = stream.read(512)
    stream.seek(0)
    if head.startswith(rpm_header.MAGIC):
        return "rpm"
    if head.startswith(deb.MAGIC):
        return "deb"
    if head.startswith(ZIP_MAGICS):
        return "zip"
    head = compression.decompressed(stream).read(4096)
    stream.seek(0)
    if head[257:262] == b"ustar" or _OLD_TAR.match(head) or head[:1024] == bytes(1024):
        return "tar"
    from hipship.packages.file_list import looks_like_text  # here, since its patterns take long to compile

    return "list" if head and looks_like_text(head) else None


def read_file(path: Path, origin: str, intake: Intake) -> Package:
    name, version = _name_and_version(origin)
    with as_input_errors(origin), path.open("rb") as stream:
        match form := sniff(stream):
            case "rpm":
                return read_rpm(stream, origin, intake)
            case "deb":
                return deb.read_deb(stream, origin, intake)
            case "list":
                from hipship.packages.file_list import read_file_list

                return read_file_list(compression.decompressed(stream), origin, intake)
            case "tar":
                entries = tar_entries(stream, intake)
            case "zip":
                entries, wheel = read_zip(stream, intake)
                if wheel:
                    form, (name, version) = "wheel", wheel
            case _ if stream.read(1):
                raise InputError(
                    f"{origin} is not {_FORMS}: it is binary data, or text with a control character in it"
                )
            case _:
                raise InputError(f"{origin} is empty")
        return Package(
            name,
            version,
            form,
            origin,
            flatten(entries),
            intake.wants_contents,
            architecture=architecture_in(origin),
        )


def _name_and_version(file_name: str) -> tuple[str, str]:
    """An archive carries neither, so they come from its file name, if that has them."""
    stem = PACKAGE_SUFFIX.sub("", file_name)
    match = re.match(r"(.+?)[-_]v?(\d+(?:\.\d+)+[^-_]*)", stem)
    return (match[1], match[2]) if match else (stem, "")
