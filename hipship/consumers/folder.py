"""A consumer's source folder. It has no flags, so each file's include folders are worked out from its includes."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from hipship.consumers.gathering import Gatherer, Library
from hipship.consumers.model import Consumer, Unit, language_of
from hipship.cxx.parse.directives import Include
from hipship.cxx.parse.source_tree import SOURCE_SUFFIXES, SourceFile
from hipship.cxx.standard_headers import is_standard
from hipship.errors import InputError
from hipship.packages.git import configured
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.tree import walk

_WHOLE_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh")  # the others are pieces of a file


def is_source(path: str) -> bool:
    return path.endswith(SOURCE_SUFFIXES) and not path.endswith(HEADER_SUFFIXES)


def read_folder(given: Path, library: Library) -> Consumer:
    top = given.resolve()
    gatherer = Gatherer(top, [top], library)
    # CMakeFiles holds what CMake wrote to try the compiler.
    paths = sorted(path[1:] for path, _ in walk(top) if "/CMakeFiles/" not in path)
    code = [path for path in paths if path.removesuffix(".in").endswith(SOURCE_SUFFIXES)]
    if not code:
        raise InputError(f"{given} holds no C, C++ or HIP file, and no package")
    own = [path for path in code if gatherer.read(path)]
    generated = _fill_templates(gatherer.files)
    by_name = defaultdict(list)
    for path in dict.fromkeys([*paths, *generated]):
        by_name[posixpath.basename(path)].append(path)
    units, reached = [], set()
    # A header that no source file includes stands for itself.
    for path in [*filter(is_source, own), *(path for path in own if path.endswith(_WHOLE_HEADERS))]:
        if is_source(path) or path not in reached:
            unit, read = _unit(path, gatherer, by_name, library)
            units.append(unit)
            reached |= read if is_source(path) else set()
    return Consumer(top.name, gatherer.files, tuple(units), top, generated=frozenset(generated))


def _fill_templates(files: dict[str, SourceFile]) -> list[str]:
    """Adds the headers that CMake would make, unless the tree has them already."""
    names = {posixpath.basename(path) for path in files}
    made = [
        path[:-3] for path in files if path.endswith(".in") and posixpath.basename(path[:-3]) not in names
    ]
    for path in made:
        files[path] = SourceFile(path, configured(files[f"{path}.in"].data.decode()).encode())
    return made


def _unit(
    unit: str, gatherer: Gatherer, by_name: Mapping[str, Sequence[str]], library: Library
) -> tuple[Unit, set[str]]:
    """With the folders that it needs; and the files that it reads with them."""
    folders: list[str] = []
    library_dirs: set[str] = set()

    def distance(path: str) -> tuple[int, int]:
        return -len(os.path.commonpath([f"/{unit}", f"/{path}"])), path.count("/")

    def nearest(include: Include) -> str | None:
        name = posixpath.normpath(include.name)
        if is_standard(name) or (name in library.spellings and not include.quoted):
            return None
        candidates = [
            path for path in by_name.get(posixpath.basename(name), ()) if f"/{path}".endswith(f"/{name}")
        ]
        found = min(filter(gatherer.read, candidates), key=distance, default=None)
        if found:
            folders.append(found.removesuffix(name).rstrip("/"))
        elif name not in library.spellings and (below := library.folder_with(name)):
            library_dirs.add(below)
        return found

    read = gatherer.follow([unit], folders, nearest)
    return Unit(
        unit, tuple(folders), language=language_of(unit), library_dirs=tuple(sorted(library_dirs))
    ), read
