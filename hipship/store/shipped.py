"""What a build ships, from its packages' file lists alone, so that it can be known of a pruned build too.

Migration 0004 fills the history tables with it, and imports it by this name.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hipship.errors import InputError
from hipship.packages.entries import Entry, FileType, Package
from hipship.packages.inventory import merge
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.sets import one_format

MAX_SPELLING_BYTES = 2000  # PostgreSQL cannot index a much longer one.


class FileList(NamedTuple):
    file_name: str
    size: int
    files: Iterable[tuple[str, str, int | None]]  # path, type and size


@dataclass(frozen=True)
class Shipped:
    spellings: frozenset[str]  # of the files and links in the include roots
    headers: int
    package_bytes: int


def can_be_indexed(spelling: str) -> bool:
    return len(spelling.encode()) <= MAX_SPELLING_BYTES


def shipped_by(lists: Sequence[FileList]) -> Shipped:
    """Formats that hold the same files count once, as in an audit."""
    packages = [
        Package(name, "", _format(name), name, [Entry(path, FileType(kind), n) for path, kind, n in files])
        for name, _, files in lists
    ]
    try:
        kept, _ = one_format(packages)
        includables = merge("", kept).includables
    except InputError:  # Two releases side by side, which the build's audit refuses.
        kept, includables = packages, {}
    names = {package.name for package in kept}
    return Shipped(
        frozenset(filter(can_be_indexed, includables)),
        # A list does not say where a link leads, and one without a header's suffix mostly leads to a folder.
        sum(e.type is FileType.FILE or e.path.endswith(HEADER_SUFFIXES) for e in includables.values()),
        sum(each.size for each in lists if each.file_name in names),
    )


def _format(file_name: str) -> str:
    suffix = file_name.rpartition(".")[2].lower()
    return {"rpm": "rpm", "deb": "deb", "ddeb": "deb", "zip": "zip", "whl": "zip"}.get(suffix, "tar")
