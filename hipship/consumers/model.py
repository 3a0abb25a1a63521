"""A consumer, whichever form it was given in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from hipship.consumers.gathering import Library
from hipship.cxx.parse.source_tree import SourceFile
from hipship.packages import Inventory


class Language(StrEnum):
    C = "c"
    CXX = "c++"
    HIP = "hip"


@dataclass(frozen=True)
class Unit:
    """A file that is compiled by itself: a source file, or a package's header."""

    path: str  # a key of the consumer's `files`
    include_dirs: tuple[str, ...] = ()  # the consumer's own, from its top ("" is the top), in order of search
    flags: tuple[str, ...] = ()  # the rest of its own that bear on whether it compiles, such as -D and -std
    language: Language | None = None  # None: C++ or HIP, as the library's headers are compiled
    targets: tuple[str, ...] = ()
    preludes: tuple[str, ...] = ()  # read before it, as -include asks: keys of `files`, or include spellings
    library_dirs: tuple[str, ...] = ()  # folders below the library's include root that it searches too
    system_dirs: tuple[Path, ...] = ()  # other libraries' include folders, on this machine


@dataclass(frozen=True, eq=False)
class Consumer:
    name: str
    files: Mapping[str, SourceFile]  # its sources and headers, by path from its top
    units: tuple[Unit, ...]
    folder: Path | None = None  # its top. None for a package, for which there is no patch
    packages: Inventory | None = None
    generated: frozenset[str] = frozenset()  # files that its build makes, which no patch may edit
    unread: tuple[str, ...] = ()  # files that its compile_commands.json names, and that could not be read
    library: Library = field(default_factory=lambda: Library(frozenset()))  # the one that it is held against

    @property
    def system_dirs(self) -> list[Path]:
        return list(dict.fromkeys(folder for unit in self.units for folder in unit.system_dirs))


def language_of(path: str) -> Language | None:
    """What the name alone says. A .cpp file may well be HIP."""
    return Language.C if path.endswith(".c") else Language.HIP if path.endswith((".hip", ".cu")) else None
