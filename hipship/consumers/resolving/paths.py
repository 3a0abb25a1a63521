"""Reads a name with its qualifiers and template arguments from tokens."""

from collections.abc import Sequence
from typing import NamedTuple

from hipship.cxx.parse.tokens import after_angles, is_word, split_commas

Span = tuple[int, int]  # of tokens

BUILT_IN = frozenset(
    (
        "void",
        "bool",
        "char",
        "short",
        "int",
        "long",
        "signed",
        "unsigned",
        "float",
        "double",
        "auto",
        "wchar_t",
    )
)


class Part(NamedTuple):
    word: str
    at: int
    arguments: list[Span] | None  # a template's


class Path(NamedTuple):
    """A name with its qualifiers, such as `lib::Box<int>::size`."""

    parts: tuple[Part, ...]
    is_global: bool
    start: int
    end: int

    def up_to(self, count: int) -> "Path":
        return self._replace(parts=self.parts[:count])


def read_path(texts: Sequence[str], start: int) -> Path | None:
    is_global = texts[start : start + 1] == ["::"]
    parts, at, end = [], start + is_global, start
    while at < len(texts) and is_word(texts[at]):
        closed = after_angles(texts, at + 1) if texts[at + 1 : at + 2] == ["<"] else None
        parts.append(Part(texts[at], at, spans(texts, at + 2, closed - 1) if closed else None))
        end = closed or at + 1
        if texts[end : end + 1] != ["::"]:
            break
        at = end + 1 + (texts[end + 1 : end + 2] == ["template"])
    return Path(tuple(parts), is_global, start, end) if parts else None


def spans(texts: Sequence[str], start: int, end: int) -> list[Span]:
    """Of what stands between commas."""
    found = []
    for part in split_commas(texts[start:end]):
        found.append((start, start + len(part)))
        start += len(part) + 1
    return found
