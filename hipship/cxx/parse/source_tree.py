"""The C++ and HIP files of someone's source tree."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hipship.cxx.parse.directives import Include, read_directives, without_comments
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.tree import walk
from hipship.text import decode_saved_text

SOURCE_SUFFIXES = (*HEADER_SUFFIXES, ".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".hip", ".ixx", ".cppm")


@dataclass
class SourceFile:
    name: str  # from the top of the tree
    data: bytes  # in UTF-8 with LF line ends, however it was saved

    @cached_property
    def code(self) -> str:
        """Without comments; line N follows the Nth newline."""
        return without_comments(self.data)

    @cached_property
    def includes(self) -> list[Include]:
        """Not those that it only tests for, nor those that it includes after testing."""
        found = read_directives(self.code).includes
        tested = {include.name for include in found if include.is_test}
        return [include for include in found if include.name not in tested]

    @cached_property
    def _lines(self) -> list[str]:
        return self.data.decode().split("\n")

    def line(self, number: int) -> str:
        return self._lines[number - 1].strip()[:200]

    def names(self, include: Include, spelling: str) -> bool:
        """Whether the include, by its full spelling or from beside this file, means that header."""
        beside = posixpath.normpath(posixpath.join("/", posixpath.dirname(self.name), include.name))
        return posixpath.normpath(include.name) == spelling or (
            include.quoted and beside.endswith(f"/{spelling}")
        )


def files_in(folder: Path, suffixes: tuple[str, ...] = SOURCE_SUFFIXES) -> Iterator[SourceFile]:
    for name, item in sorted(walk(folder), key=lambda pair: pair[0]):
        if (
            name.removesuffix(".in").endswith(suffixes)
            and item.is_file(follow_symlinks=False)
            and os.access(item, os.R_OK)
        ):
            yield SourceFile(name[1:], decode_saved_text(Path(item.path).read_bytes()).encode())
