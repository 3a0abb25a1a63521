"""An ELF file's sections, symbols and notes.

These tables are unpacked directly: one object of a kernel library has thousands of sections and symbols, and
pyelftools takes 40 microseconds for each. It reads the dynamic section, in dynamic.py.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hipship.binaries.model import Corrupt
from hipship.binaries.window import Window

MAGIC = b"\x7fELF"
EM_AMDGPU = 224
ET_REL, ET_DYN = 1, 3
SHT_SYMTAB, SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 2, 7, 8, 11
_PT_NOTE = 4
_GLOBAL, _WEAK, _UNIQUE = 1, 2, 10
_ABSOLUTE, _EXTENDED = 0xFFF1, 0xFFFF


class Section(NamedTuple):
    name_offset: int
    type: int
    offset: int
    size: int
    link: int


class Symbol(NamedTuple):
    number: int
    name: str
    defined: bool
    weak: bool


@dataclass(frozen=True)
class Elf:
    window: Window
    order: str  # for struct
    is_64: bool
    type: int
    machine: int
    flags: int  # e_flags, whose meaning depends on the machine
    abi_version: int  # e_ident[EI_ABIVERSION]
    sections: list[Section]
    names: bytes  # of the sections; empty where there is no section table

    def name(self, section: Section) -> str:
        return _string(self.names, section.name_offset)

    def content(self, section: Section) -> Window:
        return self.window.part(section.offset, section.size, "a section")

    def table(self, section: Section) -> bytes:
        return self.window.read(section.offset, section.size, "a table")

    def symbols(self, table_type: int) -> Iterator[Symbol]:
        """Those that other files can see."""
        layout = struct.Struct(self.order + ("IBxH16x" if self.is_64 else "I8xBxH"))
        for section in self.sections:
            if section.type != table_type:
                continue
            if section.link >= len(self.sections) or section.size % layout.size:
                raise Corrupt("its symbol table is not valid")
            strings = self.table(self.sections[section.link])
            for number, (name, info, where) in enumerate(layout.iter_unpack(self.table(section))):
                if (binding := info >> 4) in (_GLOBAL, _WEAK, _UNIQUE) and where != _ABSOLUTE:
                    yield Symbol(number, _string(strings, name), where != 0, binding != _GLOBAL)

    def notes(self) -> Iterator[tuple[bytes, int, bytes]]:
        """The owner, type and content of each."""
        for section in self.sections:
            data, at = self.table(section) if section.type == SHT_NOTE else b"", 0
            while at + 12 <= len(data):
                name_size, size, kind = struct.unpack_from(self.order + "3I", data, at)
                start = at + 12 + name_size + -name_size % 4
                yield data[at + 12 : at + 12 + name_size].rstrip(b"\0"), kind, data[start : start + size]
                at = start + size + -size % 4


def _string(table: bytes, offset: int) -> str:
    end = table.find(b"\0", offset)
    if end < 0:
        raise Corrupt("a name lies outside its string table")
    return table[offset:end].decode(errors="backslashreplace")


def _note_segments(window: Window, head: bytes, order: str, is_64: bool) -> list[Section]:
    """A loader needs no section table, so a file may have been stripped of it. Its notes can still be found."""
    at, entry_size, number = struct.unpack_from(order + ("32xQ14xHH" if is_64 else "28xI10xHH"), head)
    layout = struct.Struct(order + ("I4xQ16xQ16x" if is_64 else "II8xI12x"))
    if not (at and number) or entry_size != layout.size:
        raise Corrupt("it has neither sections nor segments")
    segments = list(layout.iter_unpack(window.read(at, number * layout.size, "the segment table")))
    if any(size and offset + size > window.size for _, offset, size in segments):
        raise Corrupt("a segment lies past the end of the file")
    return [Section(0, SHT_NOTE, offset, size, 0) for kind, offset, size in segments if kind == _PT_NOTE]


def read_elf(window: Window) -> Elf:
    head = window.read(0, 52, "the ELF header") + window.peek(52, 12).ljust(12, b"\0")
    if not head.startswith(MAGIC) or head[4] not in (1, 2) or head[5] not in (1, 2):
        raise Corrupt("its ELF header is not valid")
    order, is_64 = "<>"[head[5] - 1], head[4] == 2
    kind, machine, at, flags, entry_size, number, names = struct.unpack_from(
        order + ("HH20xQI6x3H" if is_64 else "HH12xII6x3H"), head, 16
    )
    identity = (window, order, is_64, kind, machine, flags, head[8])
    layout = struct.Struct(order + ("II16xQQI20x" if is_64 else "II8xIII12x"))
    if not at:
        return Elf(*identity, _note_segments(window, head, order, is_64), b"")
    if entry_size != layout.size:
        raise Corrupt("its section table is not valid")
    # Counts that do not fit the header are kept in the first section.
    first = Section(*layout.unpack(window.read(at, layout.size, "the section table")))
    table = window.read(at, (number or first.size) * layout.size, "the section table")
    sections = list(map(Section._make, layout.iter_unpack(table)))
    names = first.link if names == _EXTENDED else names
    if not 0 < names < len(sections) or any(
        s.type != SHT_NOBITS and s.offset + s.size > window.size for s in sections[1:]
    ):
        raise Corrupt("a section lies past the end of the file")
    text = window.read(sections[names].offset, sections[names].size, "the section names")
    return Elf(*identity, sections, text)
