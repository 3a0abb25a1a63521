"""The types that a header takes from the compiler, glibc, libstdc++ and HIP, on 64-bit Linux."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hipship.cxx.abi.model import VOID, Form, Type, array_of

BUILT_IN = frozenset(
    ("void", "bool", "_Bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double")
) | {"__int128", "_Complex"}
_SIZED = re.compile(r"_*(u_?)?int(?:_least|_fast(?=8|64))?(8|16|32|64|128)_t|__([su])(8|16|32|64)")
_HIP_VECTOR = re.compile(r"u?(char|short|int|long|float|double)([24])")
_HIP_NAMES = {"hipFloatComplex": "float2", "hipComplex": "float2", "hipDoubleComplex": "double2"}
_INTEGERS = {
    (1, "unsigned"): "byte char8_t u_char",
    (2, "unsigned"): "char16_t ushort u_short in_port_t sa_family_t",
    (4, "signed"): "wchar_t pid_t key_t clockid_t sig_atomic_t",
    (4, "unsigned"): "char32_t uint u_int uid_t gid_t mode_t socklen_t in_addr_t wint_t",
    (4, "enum"): "hipError_t hipDataType hipMemcpyKind",
    (
        8,
        "signed",
    ): "ssize_t ptrdiff_t intptr_t intmax_t off_t off64_t time_t clock_t streamsize int_fast16_t int_fast32_t",
    (
        8,
        "unsigned",
    ): "size_t uintptr_t uintmax_t ulong u_long dev_t ino_t pthread_t uint_fast16_t uint_fast32_t",
}
_NAMED = {
    **{
        name: Type(Form.INTEGER, name, *facts) for facts, names in _INTEGERS.items() for name in names.split()
    },
    **{
        name: Type(Form.POINTER, name, 8, parts=(VOID,))
        for name in ("nullptr_t", "hipStream_t", "hipEvent_t", "hipDeviceptr_t")
    },
    **{name: Type(Form.FLOAT, name, 2, name) for name in ("_Float16", "__bf16")},
    "dim3": array_of(Type(Form.INTEGER, "uint32_t", 4, "unsigned"), 3),
    "__float128": Type(Form.FLOAT, "__float128", 16, "__float128"),
}


class Container(NamedTuple):
    """A class of the standard library whose size does not depend on its arguments."""

    size: int
    is_trivial: bool = False


_CONTAINERS = {
    Container(8): "unique_ptr exception exception_ptr thread forward_list",
    Container(8, True): "reference_wrapper",
    Container(16): "shared_ptr weak_ptr any runtime_error logic_error invalid_argument out_of_range",
    Container(16, True): "string_view span error_code initializer_list timeval timespec",
    Container(24): "vector list",
    Container(32): "string wstring function",
    Container(40): "mutex recursive_mutex",
    Container(48): "map set multimap multiset condition_variable",
    Container(56): "unordered_map unordered_set",
    Container(80): "deque queue stack",
}
CONTAINERS = {name: facts for facts, names in _CONTAINERS.items() for name in names.split()}
EXCEPTIONS = ("exception", "runtime_error", "logic_error", "invalid_argument", "out_of_range")


def built_in(words: Sequence[str], spelling: str) -> Type:
    if "void" in words:
        return VOID
    if "float" in words or "double" in words:
        name = "float" if "float" in words else "long double" if "long" in words else "double"
        size = {"float": 4, "double": 8}.get(name, 16)
        number = Type(Form.FLOAT, spelling, size, name)
        return array_of(number, 2) if "_Complex" in words else number
    if "bool" in words or "_Bool" in words:
        return Type(Form.INTEGER, spelling, 1, "bool")
    sizes = {"char": 1, "short": 2, "long": 8, "__int128": 16}
    size = next((sizes[word] for word in words if word in sizes), 4)
    return Type(Form.INTEGER, spelling, size, "unsigned" if "unsigned" in words else "signed")


def system_type(name: str) -> Type | None:
    """A number, a vector or a handle."""
    word = name.removeprefix("std::")
    if sized := _SIZED.fullmatch(word):
        sign = "unsigned" if sized[1] or sized[3] == "u" else "signed"
        return Type(Form.INTEGER, name, int(sized[2] or sized[4]) // 8, sign)
    if vector := _HIP_VECTOR.fullmatch(_HIP_NAMES.get(name, name)):
        element = built_in([vector[1]], "")
        return Type(Form.VECTOR, name, element.size * int(vector[2]), f"{element.form} {element.size}")
    return _NAMED.get(word)
