"""Takes a demangled name apart: its scopes, their template arguments and its parameters."""

import re
from typing import NamedTuple

from hipship.binaries.names import plain_name

_LABEL = re.compile(r"(?:[\w -]+? (?:for|to)) (?=[\w(])")  # as `vtable for ` and `non-virtual thunk to `
_IGNORED = re.compile(r"\[abi:\w+\]|@.*")
_TOKEN = re.compile(
    r"\boperator\b ?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?|[-+*/%^&|~!=,]+|[^(]*)|~?\w+|::|->|\S"
)


class Part(NamedTuple):
    word: str
    arguments: tuple[str, ...] | None = None  # of a template


class Name(NamedTuple):
    parts: tuple[Part, ...]
    parameters: tuple[str, ...] | None  # None unless it is a function's

    @property
    def words(self) -> list[str]:
        return [part.word for part in self.parts]

    @property
    def is_template(self) -> bool:
        return any(part.arguments is not None for part in self.parts)

    def member(self, word: str) -> "Name":
        return Name((*self.parts, Part(word)), None)


def parse_name(text: str) -> Name | None:
    """Of a vtable or a thunk, that of its class or function. It also reads a declaration as headers write it."""
    if text.startswith("_Z"):  # the demangler could not read it
        words = plain_name(text)
        return Name(tuple(map(Part, words)), ()) if words else None
    text = _IGNORED.sub("", text)
    label = _LABEL.match(text)
    tokens = _TOKEN.findall(text[label.end() :] if label else text)
    parts: list[Part] = []
    at, is_nested = 0, False
    while at < len(tokens):
        token, end = tokens[at], at + 1
        if token in ("<", "("):
            if not (found := _bracketed(tokens, at)):
                return None
            items, end = found
            if token == "<" and parts:
                parts[-1] = parts[-1]._replace(arguments=items)
            elif parts and parts[-1].word not in ("decltype", "__attribute__"):
                return Name(tuple(parts), items)
        elif token[-1].isalnum() or token[-1] == "_" or token.startswith("operator"):
            parts = [*parts, Part(token)] if is_nested else [Part(token)]  # what came before was the result
        elif token != "::":
            parts = []
        at, is_nested = end, token == "::"
    return Name(tuple(parts), None) if parts else None


def _bracketed(tokens: list[str], start: int) -> tuple[tuple[str, ...], int] | None:
    """The items between a bracket and its partner, and the place after that."""
    items: list[list[str]] = [[]]
    opened = [tokens[start]]
    for at in range(start + 1, len(tokens)):
        token = tokens[at]
        if token in ("<", "(", "[", "{"):
            opened.append(token)
        elif token in (")", "]", "}"):
            while opened and opened.pop() == "<":
                pass  # that was a comparison
        elif token == ">" and opened[-1] == "<":
            opened.pop()
        if not opened:
            return tuple(" ".join(item) for item in items if item), at + 1
        if token == "," and len(opened) == 1:
            items.append([])
        else:
            items[-1].append(token)
    return None


def scoped_name(text: str) -> str:
    """`ns::Box::get` for `int ns::Box<int>::get() const`, and `ns::Box` for its vtable."""
    name = parse_name(text)
    return "::".join(name.words) if name else text.partition("(")[0]
