"""What a header makes the compiler print: #warning, #error and the pragmas that do the same."""

import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.tokens import split_sections

_PRAGMA = re.compile(r"\s*(?:(message)|(?:GCC|clang)\s+(warning|error))\b(.*)", re.S)
_MACRO_PRAGMA = re.compile(r"\s*clang\s+deprecated\s*\(\s*(\w+)(.*)", re.S)
_CALL = re.compile(r"^[ \t]*(\w+)[ \t]*(?:\(((?:[^()\"]|\"(?:\\.|[^\"\\])*\")*)\))?[ \t;]*$", re.M)
_STRING = re.compile(r'"((?:\\.|[^"\\])*)"')
_OF_ANOTHER_PACKAGE = re.compile(r"\w*(HEADER_DEPRECATED|DEPRECATED_HEADER|PRAGMA_MESSAGE)")
_LONGEST = 400  # characters


class Level(StrEnum):
    MESSAGE = "message"
    WARNING = "warning"
    ERROR = "error"


class Notice(NamedTuple):
    line: int
    level: Level
    text: str
    written: str  # "#warning", or the name of a macro
    macro: str = ""  # it is printed where this macro is used, and not where it stands


def notices_in(source: bytes, printing: Mapping[str, Level]) -> Iterator[Notice]:
    """Those of every #if branch. `printing` has the package's macros that expand to such a pragma."""
    for code, keyword, rest, line in split_sections(without_comments(source)):
        for call in _CALL.finditer(code):
            if found := _called(call[1], call[2] or "", printing):
                yield Notice(line - 1 - code.count("\n", call.start()), *found, call[1])
        if keyword in ("warning", "error"):
            yield Notice(line, Level(keyword), text_of(rest), f"#{keyword}")
        elif keyword == "pragma" and (pragma := _PRAGMA.match(rest)):
            level = Level(pragma[1] or pragma[2])
            yield Notice(line, level, text_of(pragma[3]), f"#pragma {'GCC ' * bool(pragma[2])}{level}")
        elif keyword == "pragma" and (pragma := _MACRO_PRAGMA.match(rest)):
            text = "".join(_STRING.findall(pragma[2]))
            yield Notice(line, Level.WARNING, text_of(text), "#pragma clang deprecated", pragma[1])


def _called(name: str, arguments: str, printing: Mapping[str, Level]) -> tuple[Level, str] | None:
    if name == "_Pragma":
        pragma = _PRAGMA.match(text_of(arguments))
        return pragma and (Level(pragma[1] or pragma[2]), text_of(pragma[3]))
    if name in printing or _OF_ANOTHER_PACKAGE.fullmatch(name):
        return printing.get(name, Level.MESSAGE), text_of(arguments)
    return None


def text_of(written: str) -> str:
    """As it is printed: without the brackets and quotes around it."""
    text = re.sub(r"\\[ \t]*\n", "", written).strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    if text.startswith('"') and text.endswith('"'):
        text = re.sub(
            r"\\(.)", lambda escape: " " if escape[1] in "nt" else escape[1], "".join(_STRING.findall(text))
        )
    return " ".join(text.split())[:_LONGEST]
