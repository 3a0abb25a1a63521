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
    places = {path[1:]: item.path for path, item in walk(top) if "/CMakeFiles/" not in path}
    paths = sorted(places)
    code = [path for path in paths if path.removesuffix(".in").endswith(SOURCE_SUFFIXES)]
    own = [path for path in code if gatherer.read(places[path])]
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

    def candidates(name: str) -> list[str]:
        alike = by_name.get(posixpath.basename(name), ())
        return [path for path in alike if f"/{path}".endswith(f"/{name}") and gatherer.read(path)]

    def library_folder(name: str) -> str | None:
        return None if is_standard(name) or name in library.spellings else library.folder_with(name)

    def shortens_spellings(path: str) -> bool:
        names = (include.name for include in gatherer.directives(path).includes if not include.quoted)
        return any(library_folder(name) and not candidates(name) for name in names)

    def nearest(includer: str, include: Include) -> str | None:
        name = posixpath.normpath(include.name)
        if is_standard(name) or (name in library.spellings and not include.quoted):
            return None
        found, below = min(candidates(name), key=distance, default=None), library_folder(name)
        # Where both have the name, the includes beside it show which is meant.
        if below and (not found or (not include.quoted and shortens_spellings(includer))):
            library_dirs.add(below)
            return None
        if found:
            folders.append(found.removesuffix(name).rstrip("/"))
        return found

    read = gatherer.follow([unit], folders, nearest)
    below = tuple(sorted(library_dirs))
    return Unit(unit, tuple(folders), language=language_of(unit), library_dirs=below), read
