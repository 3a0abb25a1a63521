"""What a linked ELF file asks of the loader."""

import struct
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

from hipship.binaries.elf import Elf
from hipship.binaries.model import Binary, Corrupt

_SHT_DYNAMIC, _SHT_VERDEF, _SHT_VERNEED, _SHT_VERSYM = 6, 0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF
_FIRST_NAMED_VERSION, _HIDDEN = 2, 0x8000


class Version(NamedTuple):
    name: str
    is_default: bool  # new programs are linked against it


def read_dynamic(elf: Elf, binary: Binary) -> dict[int, Version]:
    """Fills in the SONAME, NEEDED, the search paths and the versions. Gives each symbol's version, by its number."""
    defined: dict[int, str] = {}
    required: dict[int, str] = {}
    try:
        file = ELFFile(elf.window.open())
        for number, section in enumerate(elf.sections):
            if section.type not in (_SHT_DYNAMIC, _SHT_VERDEF, _SHT_VERNEED):
                continue
            found = file.get_section(number)
            if isinstance(found, DynamicSection):
                _read_tags(found, binary)
            elif isinstance(found, GNUVerDefSection):
                defined = {version["vd_ndx"]: next(texts).name for version, texts in found.iter_versions()}
            elif isinstance(found, GNUVerNeedSection):
                required = {one["vna_other"]: one.name for _, each in found.iter_versions() for one in each}
    except (ELFError, ValueError, LookupError, StopIteration, OverflowError, AttributeError) as error:
        raise Corrupt(f"its dynamic section is not valid ({error})") from error
    binary.versions = [name for index, name in sorted(defined.items()) if index >= _FIRST_NAMED_VERSION]
    binary.required_versions = set(required.values())
    versions = {
        index | hidden: Version(name, not hidden)
        for index, name in (defined | required).items()
        for hidden in (0, _HIDDEN)
        if index >= _FIRST_NAMED_VERSION
    }
    table = next((elf.table(section) for section in elf.sections if section.type == _SHT_VERSYM), b"")
    indexes = struct.iter_unpack(elf.order + "H", table[: len(table) & ~1])
    return {number: versions[index] for number, (index,) in enumerate(indexes) if index in versions}


def _read_tags(section: DynamicSection, binary: Binary) -> None:
    for tag in section.iter_tags():
        if soname := getattr(tag, "soname", None):
            binary.soname = soname
        if needed := getattr(tag, "needed", None):
            binary.needed.append(needed)
        if paths := getattr(tag, "runpath", None) or getattr(tag, "rpath", None):
            binary.rpaths += paths.split(":")
