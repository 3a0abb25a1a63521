"""Lays a release's headers out on disk, for a compiler to read."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.errors import InputError
from hipship.packages import Entry, FileType, Inventory

NOT_SHIPPED = "is not in the package"
_PRELUDE = "hipship_prelude.h"
_QUOTED_BARE = re.compile(r'include[ \t]*"([^"/\n]+)"')


@dataclass(frozen=True)
class HeaderTree:
    label: str
    root: Path
    include_dirs: tuple[Path, ...]
    own_names: frozenset[str] = (
        frozenset()
    )  # its top folders, and bare names that can only be its own headers
    preludes: tuple[str, ...] = ()
    first_dirs: tuple[Path, ...] = ()  # a consumer's own, which errors do not leave out of a file's name

    @property
    def flags(self) -> list[str]:
        return [f"-I{folder}" for folder in (*self.first_dirs, *self.include_dirs)]


def write_header_tree(
    inventory: Inventory,
    root: Path,
    system_dirs: Sequence[Path],
    absent: Collection[str] = (),
    dependencies: Sequence[Inventory] = (),
    prelude: str | None = None,
) -> HeaderTree:
    """`absent` names headers that this release lacks and another has, which the machine must not supply."""
    include_dirs = _write_headers(inventory, root)
    outside = [
        folder
        for number, dependency in enumerate(dependencies)
        for folder in _write_headers(dependency, root / f".dependency{number}")
    ]
    if hidden := _installed_copy(inventory, [*outside, *system_dirs], absent):
        include_dirs.append(root / ".not-shipped")
        for spelling in hidden:
            stub = include_dirs[-1] / spelling
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.write_text(f"#error {NOT_SHIPPED}\n")
    if prelude and not inventory.find_header(prelude) and os.path.isfile(prelude):
        outside.append(root / ".prelude")
        outside[-1].mkdir()
        shutil.copyfile(prelude, outside[-1] / _PRELUDE)
        prelude = _PRELUDE
    tops = {spelling.partition("/")[0] for spelling in (*inventory.headers, *absent)}
    own_names = frozenset({*tops, *map(os.path.basename, absent), *_quoted_bare_names(inventory)})
    return HeaderTree(
        inventory.label, root, (*include_dirs, *outside), own_names, (prelude,) if prelude else ()
    )


def _quoted_bare_names(inventory: Inventory) -> Iterator[str]:
    """`#include "config.h"` means a sibling, where `#include <zlib.h>` means another library."""
    for entry in inventory.headers.values():
        yield from _QUOTED_BARE.findall(entry.blob.text() if entry.blob else "")


def _write_headers(inventory: Inventory, root: Path) -> list[Path]:
    """Gives the include folders."""

    def place(path: str) -> Path:
        # The prefix is left out, so that an unchanged header has the same name in every release.
        below = "" if path == inventory.layout.prefix else inventory.layout.relative(path)
        return root / (f".outside{below}" if below.startswith("/") else below)

    files: dict[str, Entry] = {entry.path: entry for entry in inventory.headers.values()}
    links: dict[str, str] = {}
    for entry in inventory.includables.values():
        if entry.type is FileType.FILE:
            files[entry.path] = entry
        elif target := inventory.resolve(entry.path):
            links[entry.path] = target
    root.mkdir(parents=True)
    try:
        for path in (*files, *links):
            place(path).parent.mkdir(parents=True, exist_ok=True)
        for path, entry in files.items():
            place(path).write_bytes(entry.blob.read() if entry.blob else b"")
    except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{inventory.label} has both a file and a folder at {path}") from error
    # Links come last, and are made anew from where they lead in the inventory, so that none leaves the root.
    for path, target in links.items():
        if not os.path.lexists(place(path)):
            place(path).symlink_to(os.path.relpath(place(target), place(path).parent))
    return [place(path) for path in inventory.layout.include_roots]


def _installed_copy(
    inventory: Inventory, system_dirs: Sequence[Path], absent: Collection[str]
) -> Collection[str]:
    """Headers of a copy of this library on the machine, which would stand in for those that the release lacks."""
    ours: defaultdict[str, set[str]] = defaultdict(set)
    for spelling in inventory.headers:
        ours[spelling.partition("/")[0]].add(spelling)
    hidden = set()
    for folder in system_dirs:
        hidden |= {spelling for spelling in absent if os.path.isfile(folder / spelling)}
        for top, spellings in ours.items():
            theirs = {str(path.relative_to(folder)) for path in (folder / top).rglob("*") if path.is_file()}
            # One shared name does not make a copy: a library may add a file to `hip/` or `sys/`.
            if 4 * len(theirs & spellings) >= len(theirs):
                hidden |= theirs
    return {spelling for spelling in hidden if not inventory.find_header(spelling)}
