"""What takes room in each class, in the order written: also the fields that have no name, and unnamed classes."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hipship.cxx.parse.tokens import after_brackets

CONVENTIONS = ("ms_abi", "regcall", "vectorcall", "preserve_most", "preserve_all")  # those of x86-64
_PLAIN = ("packed", "no_unique_address", "trivial_abi", *CONVENTIONS)
_ALIGNING = ("aligned", "alignas", "Alignas", "align")
_LARGEST_ALIGNMENT = "16"  # what `aligned` means alone
_PACK = re.compile(r"\s*pack\s*\((.*)\)")


class Slot(NamedTuple):
    """A non-static data member. Texts are tokens, joined by spaces."""

    word: str  # empty for a bit-field that pads, and for an anonymous struct or union
    type: str
    line: int
    flags: Sequence[str]
    bits: str = ""
    body: int | None = None  # the index of the unnamed class that `auto` stands for in its type


class Body(NamedTuple):
    name: str  # qualified; of an unnamed class, that of its scope
    line: int
    flags: list[str]
    slots: list[Slot]
    holders: list[str]  # the qualified names that are declared with an unnamed class
    is_named: bool

    @classmethod
    def from_json(cls, row: list[Any]) -> "Body":
        row[3] = [Slot(word, type_, line, tuple(flags), *rest) for word, type_, line, flags, *rest in row[3]]
        return cls(*row)


def layout_flags(attribute: Sequence[str]) -> Iterator[str]:
    """Those that an attribute's tokens set: `packed`, `aligned(2 * 8)`, a calling convention and so on."""
    for at, token in enumerate(attribute):
        if (word := token.strip("_")) in _PLAIN:
            yield word
        elif word in _ALIGNING:
            is_called = attribute[at + 1 : at + 2] == ["("]
            given = attribute[at + 2 : after_brackets(attribute, at + 1) - 1] if is_called else ()
            yield f"aligned({' '.join(given) or _LARGEST_ALIGNMENT})"


def is_layout_flag(flag: str) -> bool:
    return flag in _PLAIN or flag.startswith("aligned(")


class Packing:
    """The value of `#pragma pack` at each line."""

    def __init__(self, pragmas: Iterable[tuple[int, str]]) -> None:
        """Each is a line, and the text after `#pragma` or inside `_Pragma`."""
        self._lines: list[int] = []
        self._values = [""]
        stack = []
        for line, text in sorted(pragmas, key=lambda pragma: pragma[0]):
            if found := _PACK.match(text):
                first, *others = (word.strip() for word in found[1].split(","))
                value = self._values[-1]
                if first == "push":
                    stack.append(value)
                elif first == "pop":
                    value = stack.pop() if stack else ""
                else:
                    value = first
                self._lines.append(line)
                self._values.append(next((word for word in others if word.isdigit()), value))

    def flags_at(self, line: int) -> list[str]:
        value = self._values[bisect_left(self._lines, line)]
        return [f"pack({value})"] if value else []
