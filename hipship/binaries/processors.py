"""AMD's GPUs as an ELF header numbers them. A GPU that is not here is a target like any other."""

SPIRV = "amdgcnspirv"  # compiled for whichever GPU loads it

# LLVM's EF_AMDGPU_MACH_AMDGCN values, eight to a row from 0x20. A dash is a number that is not in use.
_ROWS = """
    600 601 700 701 702 703 704 -
    801 802 803 810 900 902 904 906
    908 909 90c 1010 1011 1012 1030 1031
    1032 1033 602 705 805 1035 1034 90a
    940 1100 1013 1150 1103 1036 1101 1102
    1200 1250 1151 941 942 - 1201 950
    1310 9-generic 10-1-generic 10-3-generic 11-generic 1152 - 1154
    1153 12-generic 1251 12-5-generic 1172 1170 1171 9-4-generic
    - - 11-7-generic 13-generic
"""
_FIRST, _NUMBER_MASK = 0x20, 0xFF
_BY_NUMBER = {number: f"gfx{name}" for number, name in enumerate(_ROWS.split(), _FIRST) if name != "-"}
KNOWN = tuple(_BY_NUMBER.values())

_ABI_V4 = 2  # the ABI version byte of a code object of version 4
# Each feature with its bit up to version 3, its lowest bit from version 4, and the GPUs that have it.
_FEATURES = (
    ("sramecc", 9, 10, ("gfx906", "gfx908", "gfx90a", "gfx94", "gfx95")),
    ("xnack", 8, 8, ("gfx801", "gfx810", "gfx9", "gfx101")),
)
_SIGNS = {2: "-", 3: "+"}  # 0 is unsupported, and 1 is either


def processor_of(target: str) -> str:
    """gfx90a for gfx90a:xnack-."""
    return target.partition(":")[0]


def target_in_header(flags: int, abi_version: int) -> str | None:
    """The target that the runtime takes from a code object's e_flags. None if they name no processor."""
    number = flags & _NUMBER_MASK
    if number < _FIRST:
        return None
    target = processor = _BY_NUMBER.get(number, f"amdgcn-{number:#x}")
    for feature, bit, field, having in _FEATURES:
        if abi_version >= _ABI_V4:
            sign = _SIGNS.get(flags >> field & 3)
        else:  # which cannot say "either"
            sign = "-+"[flags >> bit & 1] if processor.startswith(having) else None
        target += f":{feature}{sign}" if sign else ""
    return target
