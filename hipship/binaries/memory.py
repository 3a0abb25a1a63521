"""What an ELF file takes of a program's memory: room for its code and data, and perhaps an executable stack."""

from collections.abc import Container

from hipship.binaries import elf

_EM_386, _EM_X86_64 = 3, 62
_SHF_X86_64_LARGE = 0x10000000
_PT_GNU_STACK, _PF_X = 0x6474E551, 1
_STACK_NOTE = b".note.GNU-stack\0"


def loaded_bytes(file: elf.Elf, left_out: Container[int]) -> int:
    """Those that 32-bit relocations must span. `left_out` are numbers of sections."""
    mask = elf.SHF_ALLOC | elf.SHF_TLS | (_SHF_X86_64_LARGE if file.machine == _EM_X86_64 else 0)
    return sum(
        section.size
        for number, section in enumerate(file.sections)
        if section.flags & mask == elf.SHF_ALLOC and number not in left_out
    )


def has_executable_stack(file: elf.Elf) -> bool:
    """An object file passes its need on to what is linked from it. On x86, a file that does not say has one."""
    if file.type == elf.ET_REL:
        # The note is among the last of thousands of sections.
        notes = (
            one for one in reversed(file.sections) if file.names.startswith(_STACK_NOTE, one.name_offset)
        )
        stated = next((one.flags & elf.SHF_EXECINSTR for one in notes), None)
    else:
        stated = next((one.flags & _PF_X for one in file.segments() if one.type == _PT_GNU_STACK), None)
    return file.machine in (_EM_386, _EM_X86_64) if stated is None else bool(stated)
