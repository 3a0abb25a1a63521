"""Reads what a host file defines and needs. Of an object file only names are kept: an archive has millions."""

import re
from collections.abc import Mapping

from hipship.binaries import elf
from hipship.binaries.dynamic import Version
from hipship.binaries.model import Binary, Variable
from hipship.binaries.names import plain_name

# Made by the linker or by the HIP compiler, some with a new hash in every build.
_INCIDENTAL = re.compile(
    r"_init$|_fini$|_end$|_edata$|__bss_start$|__hip_(cuid|fatbin|gpubin_handle)|__gnu_lto_"
)
_VISIBILITY, _PROTECTED = 3, 3
_RELRO = (b".data.rel.ro", b".bss.rel.ro")  # writable only until the loader has relocated them


def read_object_symbols(file: elf.Elf, binary: Binary, instantiated: set[int]) -> set[int]:
    """Gives the sections that a linker would drop, since an earlier member of the archive has the same."""
    repeated = set()
    for symbol in file.symbols(elf.SHT_SYMTAB):
        name = symbol.name
        if _INCIDENTAL.match(name):
            continue
        if not symbol.defined:
            binary.undefined.update(() if symbol.weak else (name,))
        elif not symbol.weak:
            if symbol.section == elf.SHN_COMMON and name not in binary.exports:
                binary.loaded_bytes += symbol.size
            binary.exports.add(name)
        elif name in binary.weak or hash(name) in instantiated:
            repeated.add(symbol.section)
        elif plain_name(name):
            binary.weak.add(name)
        else:
            instantiated.add(hash(name))
    return {at for at in repeated if at < len(file.sections) and file.sections[at].flags & elf.SHF_GROUP}


def read_dynamic_symbols(file: elf.Elf, versions: Mapping[int, Version], binary: Binary) -> None:
    symbols = {one.number: one for one in file.symbols(elf.SHT_DYNSYM) if not _INCIDENTAL.match(one.name)}
    for number, symbol in symbols.items():
        name, version = symbol.name, versions.get(number)
        if not symbol.defined:
            if not symbol.weak:
                binary.undefined.add(name)
                binary.import_versions.update({name: version.name} if version else {})
            continue
        spelled = f"{name}@{version.name}" if version else name
        if symbol.weak:
            (binary.weak if plain_name(name) else binary.instantiations).add(name)
            binary.weak_versions.update([spelled] if version else [])
        else:
            binary.exports.add(spelled)
        if version and not version.is_default:
            binary.compat_versions.add(spelled)
        if binary.kind == "shared" and (variable := _variable(file, symbol)):
            binary.variables[spelled] = variable
    if binary.kind == "shared":
        binary.vtable_slots = _vtable_slots(file, symbols)


def _variable(file: elf.Elf, symbol: elf.Symbol) -> Variable | None:
    if symbol.type in (elf.STT_FUNC, elf.STT_GNU_IFUNC) or symbol.section >= len(file.sections):
        return None
    section = file.sections[symbol.section]
    if symbol.type == elf.STT_NOTYPE and section.flags & elf.SHF_EXECINSTR:
        return None  # a function in assembly
    is_writable = bool(section.flags & elf.SHF_WRITE) and not file.names.startswith(
        _RELRO, section.name_offset
    )
    return Variable(
        symbol.size, symbol.type == elf.STT_TLS, is_writable, symbol.other & _VISIBILITY == _PROTECTED
    )


def _vtable_slots(file: elf.Elf, symbols: Mapping[int, elf.Symbol]) -> dict[str, dict[str, int]]:
    """The place of each exported function in each primary vtable, from the relocations that fill it."""
    vtables = [one for one in symbols.values() if one.defined and one.name.startswith("_ZTV")]
    filled = dict(file.dynamic_relocations()) if vtables else {}
    found = {}
    for vtable in vtables:
        places = range(
            vtable.address, vtable.address + min(vtable.size, file.window.size), 8 if file.is_64 else 4
        )
        names = [symbol.name if (symbol := symbols.get(filled.get(at, 0))) else "" for at in places]
        # The class's typeinfo comes before the slots, and again before those of each further base.
        starts = [at for at, name in enumerate(names) if name.startswith("_ZTI")]
        slots = names[starts[0] + 1 : starts[1] if len(starts) > 1 else None] if starts else []
        # The names of templates would fill the memory, and __cxa_pure_virtual stands for any function.
        if kept := {name: at for at, name in enumerate(slots) if name.startswith("_Z") and plain_name(name)}:
            found[vtable.name] = kept
    return found
