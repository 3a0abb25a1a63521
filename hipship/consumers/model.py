"""A consumer, whichever form it was given in."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hipship.cxx.parse.source_tree import SourceFile
from hipship.packages import Inventory


@dataclass(frozen=True)
class Unit:
    """A file that is compiled by itself: a source file, or a package's header."""

    path: str  # a key of the consumer's `files`
    include_dirs: tuple[str, ...] = ()  # the consumer's own, from its top, in the order of search
    flags: tuple[str, ...] = ()  # the rest of its own that bear on whether it compiles, such as -D and -std


@dataclass(frozen=True, eq=False)
class Consumer:
    name: str
    files: Mapping[str, SourceFile]  # its sources and headers, by path from its top
    units: tuple[Unit, ...]
    folder: Path | None = None  # its top. None for a package, for which there is no patch
    packages: Inventory | None = None
