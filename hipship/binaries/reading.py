"""Reads a library, an archive, a program or loose GPU code into a Binary."""

from collections.abc import Iterator

import arpy

from hipship.binaries import bundles, elf
from hipship.binaries.dynamic import read_dynamic
from hipship.binaries.gpu_reading import BITCODE, read_bundles, read_code, read_section
from hipship.binaries.memory import has_executable_stack, loaded_bytes
from hipship.binaries.model import Binary, Corrupt
from hipship.binaries.symbol_tables import read_dynamic_symbols, read_object_symbols
from hipship.binaries.window import Window
from hipship.packages import Blob

_ARCHIVE, _THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"


def read_binary(blob: Blob) -> Binary:
    """Raises Corrupt."""
    with blob.file.open("rb") as stream:
        window = Window(stream.fileno(), blob.offset, blob.size)
        head = window.peek(0, 8)
        if not head:
            raise Corrupt("it is empty")
        if head == _THIN_ARCHIVE:
            raise Corrupt("it is a thin archive, which only names object files of the machine that built it")
        if head == _ARCHIVE:
            return _read_archive(window)
        binary = Binary("gpu")
        if not head.startswith(elf.MAGIC):
            read_bundles(window, binary)
            if not head.strip(b"\0") and not binary.code_bytes:
                raise Corrupt("it starts with zeros")
        elif (file := elf.read_elf(window)).machine == elf.EM_AMDGPU:
            read_code(None, window, binary)
        else:
            _read_host_file(file, binary, set())
        return binary


def _read_archive(window: Window) -> Binary:
    binary = Binary("archive")
    instantiated: set[int] = set()  # hashes, since the names of a large library would fill the memory
    for name, member in _members(window):
        head = member.peek(0, 4)
        try:
            if head == elf.MAGIC:
                _read_host_file(elf.read_elf(member), binary, instantiated)
            elif member.peek(0, len(bundles.MAGIC)).startswith((bundles.MAGIC, bundles.COMPRESSED_MAGIC)):
                read_bundles(member, binary)
            elif head in BITCODE:
                binary.unknown_symbols.add("it holds LLVM bitcode, as link-time optimisation leaves it")
            elif name.endswith((".o", ".obj")):
                raise Corrupt("it is no object file")
        except Corrupt as error:
            raise Corrupt(f"in its member {name}, {error}") from error
    binary.kind = "archive"
    defined = binary.exports | binary.weak
    binary.undefined = {name for name in binary.undefined - defined if hash(name) not in instantiated}
    return binary


def _members(window: Window) -> Iterator[tuple[str, Window]]:
    end = len(_ARCHIVE)
    try:
        archive = arpy.Archive(fileobj=window.open())
        while header := archive.read_next_header():
            member = window.part(header.file_offset, header.size, "a member of the archive")
            end = header.file_offset + header.size
            if header.name is not None and header.type not in (
                arpy.HEADER_GNU_SYMBOLS,
                arpy.HEADER_GNU_TABLE,
            ):
                yield header.name.decode(errors="replace"), member
    except (arpy.ArchiveFormatError, arpy.ArchiveAccessError, ValueError) as error:
        raise Corrupt(f"the archive is cut short or has a bad record ({error})") from error
    if _last_indexed_member(window) >= end:
        raise Corrupt("the archive is cut short: its index names members that it lacks")


def _last_indexed_member(window: Window) -> int:
    """An archive has no end mark, so only its index shows that it was cut between two members."""
    name = window.peek(len(_ARCHIVE), 16).rstrip()
    width = {b"/": 4, b"/SYM64/": 8}.get(name, 0)
    start = len(_ARCHIVE) + 60
    number = int.from_bytes(window.peek(start, width))
    return int.from_bytes(window.read(start + number * width, width, "the archive's index")) if number else 0


def _read_host_file(file: elf.Elf, binary: Binary, instantiated: set[int]) -> None:
    linked = file.type != elf.ET_REL
    versions = read_dynamic(file, binary) if linked else {}
    binary.kind = {elf.ET_REL: "object", elf.ET_DYN: "shared"}.get(file.type, "executable")
    if not file.names:
        binary.unknown_symbols.add("it was stripped of its section table")
        binary.unknown_targets.add("it was stripped of its section table")
        return
    # A separate debug file keeps the name of the table, and not its content.
    if file.type == elf.ET_DYN and not any(
        one.type == elf.SHT_DYNSYM or (one.type == elf.SHT_NOBITS and file.name(one) == ".dynsym")
        for one in file.sections
    ):
        raise Corrupt("it has no table of dynamic symbols")
    for section in file.sections:
        if file.names.startswith((b".text.", b".rela.", b".group"), section.name_offset):
            continue  # nearly all of them
        name = file.name(section)
        read_section(file, section, name, binary)
        if name == ".interp" and not binary.soname:
            binary.kind = "executable"
        elif name.startswith(".gnu.lto_.symtab"):
            binary.unknown_symbols.add("it holds GCC's link-time optimisation code")
    repeated: set[int] = set()
    if linked:
        read_dynamic_symbols(file, versions, binary)
    else:
        repeated = read_object_symbols(file, binary, instantiated)
    binary.loaded_bytes += loaded_bytes(file, repeated)
    binary.executable_stack |= has_executable_stack(file)
