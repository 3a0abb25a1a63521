"""Write tar.gz and ar archives that say nothing of when, where or by whom they were made."""

import gzip
import io
import os
import stat
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from worker.build.commands import CommandFailed
from worker.build.packaging.staging import StagedFile

AR_MAGIC = b"!<arch>\n"
AR_HEADER_SIZE = 60
_AR_STAMP = b"0".ljust(12) + b"0".ljust(6) * 2  # the time, the user and the group


@contextmanager
def tar_gz(stream: IO[bytes]) -> Iterator[tarfile.TarFile]:
    with (
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as packed,
        # dpkg does not read the PAX format.
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive,
    ):
        yield archive


def write_tarball(path: Path, files: Iterable[StagedFile], stage: Path, epoch: int) -> None:
    with path.open("xb") as stream, tar_gz(stream) as archive:
        add_staged(archive, files, stage, epoch)


def add_staged(
    archive: tarfile.TarFile, files: Iterable[StagedFile], stage: Path, epoch: int, lead: str = ""
) -> None:
    for file in files:
        member = tar_member(lead + file.path[1:], stat.S_IMODE(file.mode), epoch)
        if file.is_folder:
            member.type = tarfile.DIRTYPE
            archive.addfile(member)
        elif file.is_link:
            member.type, member.linkname = tarfile.SYMTYPE, os.readlink(file.within(stage))
            archive.addfile(member)
        else:
            member.size = file.size
            with file.within(stage).open("rb") as content:
                archive.addfile(member, content)


def add_text(archive: tarfile.TarFile, name: str, text: str, epoch: int, mode: int = 0o644) -> None:
    member, data = tar_member(name, mode, epoch), text.encode()
    member.size = len(data)
    archive.addfile(member, io.BytesIO(data))


def tar_member(name: str, mode: int, epoch: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.mode, member.mtime, member.uname, member.gname = mode, epoch, "root", "root"
    return member


@contextmanager
def ar_member(stream: IO[bytes], name: str, epoch: int) -> Iterator[None]:
    """What the block writes to `stream` is the member. Its size is filled in afterwards."""
    start = stream.tell()
    stream.write(bytes(AR_HEADER_SIZE))
    yield
    size = stream.tell() - start - AR_HEADER_SIZE
    header = f"{name:<16}{epoch:<12}{0:<6}{0:<6}{100644:<8}{size:<10}`\n".encode()
    if len(header) != AR_HEADER_SIZE:
        raise CommandFailed(f"{name} has {size:,} bytes, more than a DEB can hold")
    stream.write(b"\n" * (size % 2))
    stream.seek(start)
    stream.write(header)
    stream.seek(0, os.SEEK_END)


def clear_ar_stamps(library: Path) -> None:
    """Not every system's `ar` leaves the time and the owner out of a static library."""
    stamped = []
    with library.open("rb") as stream:
        at = stream.seek(len(AR_MAGIC))
        while (header := stream.read(AR_HEADER_SIZE))[48:58].strip().isdigit():
            if header[16:40].strip(b"0 "):
                stamped.append(at + 16)
            size = int(header[48:58])
            at = stream.seek(size + size % 2, os.SEEK_CUR)
    if stamped:
        with library.open("r+b") as stream:
            for at in stamped:
                stream.seek(at)
                stream.write(_AR_STAMP)
