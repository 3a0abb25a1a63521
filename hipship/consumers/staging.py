"""Lays a consumer's files out beside a release's headers, for the compiler to read."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hipship.consumers.model import Consumer, Unit
from hipship.errors import InputError
from hipship.packages import Inventory
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.header_tree import HeaderTree

_FOLDER, _TOP = ".consumer", "hipship-consumer"
_ABSOLUTE_INCLUDE = re.compile(rb'^([ \t]*#[ \t]*include[ \t]*)["<](/[^">\n]+)[">]', re.M)
_OWN_FILE = re.compile(rf"(?:{re.escape(_FOLDER)}/)?({_TOP}/[^:\'\n]+)")


@dataclass(frozen=True)
class Staged:
    tree: HeaderTree
    consumer: Consumer
    top: str  # The spelling of its top. That lies deep enough for a build folder beside it to have a place too.

    def spelling(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.top, path))

    def place(self, path: str) -> Path:
        return self.tree.root / _FOLDER / self.spelling(path)

    def tree_for(self, unit: Unit) -> HeaderTree:
        tree = self.tree
        below = [root / folder for folder in unit.library_dirs for root in tree.include_dirs]
        own = (*map(self.place, unit.include_dirs), tree.root / _FOLDER, *below)
        preludes = (self.spelling(name) if name in self.consumer.files else name for name in unit.preludes)
        return replace(tree, first_dirs=own, preludes=(*tree.preludes, *preludes))

    def named(self, text: str) -> str:
        """With the consumer's files by their paths from its top."""
        return _OWN_FILE.sub(lambda found: os.path.relpath(found[1], self.top), text)

    def own_path(self, file: str) -> str | None:
        """For a file that the compiler names."""
        return self.named(file) if _OWN_FILE.fullmatch(file) else None


def stage(
    compiler: Compiler,
    release: Inventory,
    consumer: Consumer,
    edited: Mapping[str, bytes],
) -> Staged:
    absent = sorted(name for name in consumer.library.spellings if not release.find_header(name))
    paths = (*consumer.files, *(folder for unit in consumer.units for folder in unit.include_dirs))
    depth = max((path.split("/").count("..") for path in paths), default=0)
    # A file in the build folder may come back down by name, as in ../../project/x.h.
    above = consumer.folder.parts[len(consumer.folder.parts) - depth :] if consumer.folder else ()
    staged = Staged(
        compiler.lay_out(release, absent, consumer.system_dirs), consumer, "/".join((_TOP, *above))
    )

    def moved(include: re.Match[bytes]) -> bytes:
        """CMake's unity builds and precompiled headers include by absolute path."""
        path = os.path.relpath(os.fsdecode(include[2]), consumer.folder or "/")
        is_own = consumer.folder and path in consumer.files
        return include[1] + os.fsencode(f"<{staged.spelling(path)}>") if is_own else include[0]

    try:
        for path, file in consumer.files.items():
            staged.place(path).parent.mkdir(parents=True, exist_ok=True)
            staged.place(path).write_bytes(_ABSOLUTE_INCLUDE.sub(moved, edited.get(path, file.data)))
        for folder in {folder for unit in consumer.units for folder in unit.include_dirs}:
            staged.place(folder).mkdir(parents=True, exist_ok=True)  # an include may start from it with ../
    except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"consumer {consumer.name} has both a file and a folder at {path}") from error
    return staged
