"""One package and its files, as a reader found them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from hipship.packages.install_rules import InstallRules
from hipship.text import decode_saved_text


class FileType(StrEnum):
    FILE = "file"
    DIR = "dir"
    SYMLINK = "symlink"
    GHOST = "ghost"  # owned by an RPM but not in its payload


@dataclass(frozen=True, slots=True)
class Blob:
    """Where a file's content lies on this machine while its inventory is open."""

    file: Path
    offset: int
    size: int

    def read(self) -> bytes:
        with self.file.open("rb", buffering=0) as stream:
            stream.seek(self.offset)
            return stream.read(self.size)

    def text(self) -> str:
        return decode_saved_text(self.read())

    def chunks(self) -> Iterator[bytes]:
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            left = self.size
            while left and (chunk := stream.read(min(left, 1 << 20))):
                left -= len(chunk)
                yield chunk


@dataclass(frozen=True, slots=True)
class Entry:
    path: str  # as installed: absolute and normalised
    type: FileType
    size: int | None = None  # None where the input does not say
    digest: str | None = None  # "sha256:HEX", or another algorithm from an RPM's header
    link: str | None = None  # a symlink's target
    blob: Blob | None = None  # None unless contents were read and a check may need this file's


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    format: str  # rpm, deb, tar, tree, ...
    origin: str  # the file, folder or URL that it was read from, fit to show
    entries: list[Entry] = field(repr=False)
    has_contents: bool = False
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    headers_only: bool = False  # a source tree, which says nothing of what else would be installed
    generated_headers: frozenset[str] = frozenset()  # paths of headers made from templates, not by a build
    notes: tuple[str, ...] = ()  # what a reader of the report should know of how it was read
    architecture: str = ""  # by Debian's name, as amd64; "" if it is unknown, or installs on any
    install_rules: InstallRules | None = None  # of an RPM or a DEB whose own header was read
    library: str = ""  # which of a set it is of, where the caller has said
