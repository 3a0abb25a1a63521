"""Reads a consumer's own files from disk, and leaves out any copy of the library that lies among them."""

import os
import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from hipship.cxx.parse.directives import Include, read_directives
from hipship.cxx.parse.source_tree import SourceFile
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.tree import walk
from hipship.text import decode_name, decode_saved_text


@dataclass(frozen=True)
class Library:
    spellings: frozenset[str]  # of the headers of both releases
    old_spellings: frozenset[str] = frozenset()
    _copies: dict[tuple[str, str], bool] = field(default_factory=dict)

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(str(up) for spelling in self.spellings for up in Path(spelling).parents[:-1])

    def folder_with(self, name: str) -> str | None:
        """The folder of the old release that must be searched, for an include that gives only a spelling's end."""
        alike = self._by_file_name.get(posixpath.basename(name), ())
        found = min((each for each in alike if each.endswith(f"/{name}")), key=len, default=None)
        return found and found.removesuffix(f"/{name}")

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for spelling in sorted(self.old_spellings):
            found.setdefault(posixpath.basename(spelling), []).append(spelling)
        return found

    def owns(self, file: str) -> bool:
        """Whether a file on this machine is a header in a copy of the library, which would hide the releases."""
        parts = file.split("/")
        return any(
            "/".join(parts[at:]) in self.spellings
            and self._is_copy("/".join(parts[:at]), parts[at] if at < len(parts) - 1 else "")
            for at in range(1, len(parts))
        )

    def _is_copy(self, root: str, top: str) -> bool:
        """One name in common does not make a copy: both may have a config.h, or a utils/log.h."""
        if (root, top) not in self._copies:
            if top:
                names = [top + path for path, item in walk(Path(root, top)) if not item.is_dir()]
                names = [name for name in names if name.endswith(HEADER_SUFFIXES) or name in self.spellings]
                shared = [name in self.spellings for name in names]
            else:
                shared = [os.path.isfile(f"{root}/{spelling}") for spelling in self.spellings]
            self._copies[root, top] = 2 * sum(shared) > len(shared)
        return self._copies[root, top]


class Gatherer:
    """Reads nothing outside `areas`, wherever an include or a link leads."""

    def __init__(self, top: Path, areas: Sequence[Path], library: Library) -> None:
        self.top = top
        self.files: dict[str, SourceFile] = {}
        self._areas = areas
        self._library = library
        self._absent: set[str] = set()
        self.directives = cache(lambda path: read_directives(self.files[path].code))

    def key(self, place: str | Path) -> str:
        relative = os.path.relpath(place, self.top)
        return "" if relative == "." else decode_name(relative)

    def holds(self, place: str | Path) -> bool:
        return any(map(Path(os.path.realpath(place)).is_relative_to, self._areas))

    def read(self, path: str) -> str | None:
        """The file's key, if it is the consumer's."""
        place = os.path.normpath(os.path.join(self.top, path))
        key = self.key(place)
        if key not in self.files and key not in self._absent:
            is_readable = os.path.isfile(place) and os.access(place, os.R_OK)
            if is_readable and self.holds(place) and not self._library.owns(place):
                self.files[key] = SourceFile(key, decode_saved_text(Path(place).read_bytes()).encode())
            else:
                self._absent.add(key)
        return key if key in self.files else None

    def find(self, name: str, folders: Iterable[str]) -> str | None:
        return next(filter(None, (self.read(posixpath.join(folder, name)) for folder in folders)), None)

    def follow(
        self,
        starts: Iterable[str],
        folders: Sequence[str],
        otherwise: Callable[[str, Include], str | None] = lambda includer, include: None,
    ) -> set[str]:
        """Reads all that these files include, in any #if branch."""
        pending = list(starts)
        reached = set(pending)
        for path in pending:
            for include in self.directives(path).includes:
                beside = [posixpath.dirname(path)] * include.quoted
                found = self.find(include.name, [*beside, *folders]) or otherwise(path, include)
                if found and found not in reached:
                    reached.add(found)
                    pending.append(found)
        return reached
