"""An ELF file's sections, segments, symbols, relocations and notes.

These tables are unpacked directly: one object of a kernel library has thousands of sections and symbols, and
pyelftools takes 40 microseconds for each. It reads the dynamic section, in dynamic.py.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from hipship.binaries.model import Corrupt
from hipship.binaries.window import Window

MAGIC = b"\x7fELF"
EM_AMDGPU = 224
ET_REL, ET_DYN = 1, 3
SHT_SYMTAB, SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 2, 7, 8, 11
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_GROUP, SHF_TLS = 0x1, 0x2, 0x4, 0x200, 0x400
STT_NOTYPE, STT_FUNC, STT_TLS, STT_GNU_IFUNC = 0, 2, 6, 10
SHN_COMMON = 0xFFF2
_SHT_RELA, _SHT_REL = 4, 9
_PT_NOTE = 4
_GLOBAL, _WEAK, _UNIQUE = 1, 2, 10
_ABSOLUTE, _EXTENDED = 0xFFF1, 0xFFFF


class Section(NamedTuple):
    name_offset: int
    type: int
    flags: int
    offset: int
    size: int
    link: int


class Segment(NamedTuple):
    type: int
    offset: int
    size: int  # in the file
    flags: int


class Symbol(NamedTuple):
    number: int
    name: str
    defined: bool
    weak: bool
    type: int
    other: int  # st_other, whose low two bits are the visibility
    section: int
    address: int
    size: int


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
        layout = struct.Struct(self.order + ("IBBHQQ" if self.is_64 else "IIIBBH"))
        for section in self.sections:
            if section.type != table_type:
                continue
            if section.link >= len(self.sections) or section.size % layout.size:
                raise Corrupt("its symbol table is not valid")
            strings = self.table(self.sections[section.link])
            rows = layout.iter_unpack(self.table(section))
            in_order = rows if self.is_64 else map(itemgetter(0, 3, 4, 5, 1, 2), rows)
            for number, (name, info, other, where, address, size) in enumerate(in_order):
                if (binding := info >> 4) in (_GLOBAL, _WEAK, _UNIQUE) and where != _ABSOLUTE:
                    text, is_weak = _string(strings, name), binding != _GLOBAL
                    yield Symbol(number, text, where != 0, is_weak, info & 15, other, where, address, size)

    def segments(self) -> list[Segment]:
        return _segments(self.window, self.order, self.is_64)

    def dynamic_relocations(self) -> Iterator[tuple[int, int]]:
        """The address that each fills, and the number of its symbol. Those with no symbol are left out."""
        words, addend, shift = ("QQ", "8x", 32) if self.is_64 else ("II", "4x", 8)
        for section in self.sections:
            if section.type in (_SHT_RELA, _SHT_REL) and section.flags & SHF_ALLOC:
                layout = struct.Struct(self.order + words + addend * (section.type == _SHT_RELA))
                if section.size % layout.size:
                    raise Corrupt("its relocation table is not valid")
                rows = layout.iter_unpack(self.table(section))
                yield from ((address, info >> shift) for address, info in rows if info >> shift)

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


def _segments(window: Window, order: str, is_64: bool) -> list[Segment]:
    head = window.read(0, 64 if is_64 else 52, "the ELF header")
    at, entry_size, number = struct.unpack_from(order + ("32xQ14xHH" if is_64 else "28xI10xHH"), head)
    layout = struct.Struct(order + ("IIQ16xQ16x" if is_64 else "II8xI4xI4x"))
    if not (at and number) or entry_size != layout.size:
        return []
    rows = layout.iter_unpack(window.read(at, number * layout.size, "the segment table"))
    return list(map(Segment._make, map(itemgetter(0, 2, 3, 1), rows) if is_64 else rows))


def _note_segments(window: Window, order: str, is_64: bool) -> list[Section]:
    """A loader needs no section table, so a file may have been stripped of it. Its notes can still be found."""
    if not (segments := _segments(window, order, is_64)):
        raise Corrupt("it has neither sections nor segments")
    if any(one.size and one.offset + one.size > window.size for one in segments):
        raise Corrupt("a segment lies past the end of the file")
    return [Section(0, SHT_NOTE, 0, one.offset, one.size, 0) for one in segments if one.type == _PT_NOTE]


def read_elf(window: Window) -> Elf:
    head = window.read(0, 52, "the ELF header") + window.peek(52, 12).ljust(12, b"\0")
    if not head.startswith(MAGIC) or head[4] not in (1, 2) or head[5] not in (1, 2):
        raise Corrupt("its ELF header is not valid")
    order, is_64 = "<>"[head[5] - 1], head[4] == 2
    kind, machine, at, flags, entry_size, number, names = struct.unpack_from(
        order + ("HH20xQI6x3H" if is_64 else "HH12xII6x3H"), head, 16
    )
    identity = (window, order, is_64, kind, machine, flags, head[8])
    layout = struct.Struct(order + ("IIQ8xQQI20x" if is_64 else "III4xIII12x"))
    if not at:
        return Elf(*identity, _note_segments(window, order, is_64), b"")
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
