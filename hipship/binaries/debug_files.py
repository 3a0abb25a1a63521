"""Finds a library's DWARF: in itself, in a separate debug file, and in the file that dwz moved a part of it to.

abidiff reports no change, and no error, when one of them is missing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hipship.binaries import elf
from hipship.binaries.model import Corrupt
from hipship.binaries.window import Window
from hipship.packages import Entry, Inventory
from hipship.packages.layout import is_byproduct

_NT_GNU_BUILD_ID = 3


class UnusableDebugInformation(Exception):
    """It was given, and a part of it is missing or damaged."""


class _Links(NamedTuple):
    build_id: str
    has_dwarf: bool
    dwz_build_id: (
        str | None
    )  # of the file that holds a part of its DWARF; "" if DWARF 5's .debug_sup names it


@dataclass(frozen=True)
class DebugFiles:
    inventory: Inventory

    @cached_property
    def _scanned(self) -> tuple[dict[str, tuple[Entry, _Links]], list[str]]:
        found, damaged = {}, []
        for path, entry in self.inventory.files.items():
            try:
                links = _links(entry) if is_byproduct(path) or path.endswith(".debug") else None
            except Corrupt as error:
                damaged.append(f"{path} in {self.inventory.label} is corrupt: {error}")
                continue
            if links and links.build_id:
                found[links.build_id] = entry, links
        return found, damaged

    @property
    def by_build_id(self) -> dict[str, tuple[Entry, _Links]]:
        return self._scanned[0]

    def of(self, library: Entry) -> dict[str, Entry] | None:
        """The other files that its DWARF is in, by build id. None if it has no DWARF."""
        links, files = _links(library), {}
        if links and not links.has_dwarf and links.build_id in self.by_build_id:
            files[links.build_id], links = self.by_build_id[links.build_id]
        if not (links and links.has_dwarf):
            if damaged := self._scanned[1]:
                raise UnusableDebugInformation(damaged[0])
            return None
        if links.dwz_build_id is not None:
            if links.dwz_build_id not in self.by_build_id:
                raise UnusableDebugInformation(
                    f"a part of the DWARF of {library.path} is in a dwz file that was not found in "
                    f"{self.inventory.label}; give all of its debug packages, or none"
                )
            files[links.dwz_build_id] = self.by_build_id[links.dwz_build_id][0]
        return files


def _links(entry: Entry) -> _Links | None:
    """None for a file that is not ELF."""
    if entry.blob is None:
        return None
    with entry.blob.file.open("rb") as stream:
        window = Window(stream.fileno(), entry.blob.offset, entry.blob.size)
        if window.peek(0, len(elf.MAGIC)) != elf.MAGIC:
            return None
        file = elf.read_elf(window)
        sections = {file.name(one): one for one in file.sections if file.names and one.type != elf.SHT_NOBITS}
        notes = (data for owner, kind, data in file.notes() if (owner, kind) == (b"GNU", _NT_GNU_BUILD_ID))
        dwz_build_id = "" if ".debug_sup" in sections else None
        if link := sections.get(".gnu_debugaltlink"):
            dwz_build_id = file.table(link).partition(b"\0")[2].hex()  # after the file's path
        has_dwarf = not sections.keys().isdisjoint((".debug_info", ".zdebug_info"))
        return _Links(next(notes, b"")[:64].hex(), has_dwarf, dwz_build_id)
