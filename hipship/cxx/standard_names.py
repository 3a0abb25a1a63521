"""The standard types that interfaces commonly use, and the standard headers that bring each with them."""

from collections.abc import Iterable
from typing import NamedTuple

from hipship.cxx.standard_headers import CXX_HEADERS


class StandardName(NamedTuple):
    home: str
    arguments: str = ""  # those that make it a type
    others: str | None = ""  # the headers that include it too, in libstdc++ 12; None if almost any may


_STREAMS = "complex filesystem fstream iomanip iostream istream regex sstream"
_STRINGS = f"""{_STREAMS} bitset condition_variable future ios iterator locale memory_resource mutex ostream random
    shared_mutex stdexcept streambuf string system_error"""
_POINTERS = "condition_variable filesystem future regex"
_TUPLES = f"{_POINTERS} functional map memory memory_resource mutex scoped_allocator thread unordered_map unordered_set"
_INTEGERS = [f"{sign}int{size}_t" for sign in ("", "u") for size in (8, 16, 32, 64, "ptr")]
# Its own contents depend on the standard, or it is newer than the measurement.
_UNMEASURED = frozenset(
    ("execution", "format", "print", "ranges", "span", "chrono", "syncstream", "spanstream")
)

STANDARD_NAMES = {
    "any": StandardName("any"),
    "array": StandardName("array", "<int, 1>", "functional"),
    "atomic": StandardName("atomic", "<int>", "future"),
    "bitset": StandardName("bitset", "<1>", "regex"),
    "complex": StandardName("complex", "<float>"),
    "deque": StandardName("deque", "<int>", "queue regex stack"),
    "function": StandardName("functional", "<void()>", "future regex"),
    "istream": StandardName("istream", "", _STREAMS),
    "list": StandardName("list", "<int>"),
    "map": StandardName("map", "<int, int>", "regex"),
    "optional": StandardName("optional", "<int>"),
    "ostream": StandardName("ostream", "", _STREAMS),
    "pair": StandardName("utility", "<int, int>", None),
    "set": StandardName("set", "<int>"),
    "shared_ptr": StandardName("memory", "<int>", _POINTERS),
    "string": StandardName("string", "", _STRINGS),
    "string_view": StandardName("string_view", "", _STRINGS),
    "tuple": StandardName("tuple", "<int>", _TUPLES),
    "unique_ptr": StandardName("memory", "<int>", f"{_POINTERS} thread"),
    "unordered_map": StandardName("unordered_map", "<int, int>", "functional"),
    "unordered_set": StandardName("unordered_set", "<int>"),
    "variant": StandardName("variant", "<int>"),
    "vector": StandardName("vector", "<int>", "functional memory_resource queue random regex"),
    "FILE": StandardName("stdio.h", "*", None),
    "va_list": StandardName("stdarg.h", "", None),
    **dict.fromkeys(("size_t", "ptrdiff_t"), StandardName("stddef.h", "", None)),
    **dict.fromkeys(_INTEGERS, StandardName("stdint.h", "", None)),
}
# These declare nothing but their own few names.
_SELF_CONTAINED = frozenset(
    ("stdbool.h", "stdarg.h", "stddef.h", "float.h", "limits.h", "assert.h", "errno.h")
)


def may_provide(headers: Iterable[str], name: StandardName) -> bool:
    """`headers` are standard ones."""
    if name.others is None:
        return any(one == name.home or one not in _SELF_CONTAINED for one in headers)
    known = {name.home, *name.others.split(), *_UNMEASURED}
    return any(
        one in known or (one not in CXX_HEADERS and not one.endswith(".h")) or "bits/" in one
        for one in headers
    )
