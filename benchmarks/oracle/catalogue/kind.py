"""A kind of edit is a function from a declaration to a change, or to None where it does not apply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from benchmarks.oracle.declarations import Declaration, Header, Span, without_comments
from benchmarks.oracle.edits import Patch


class Aim(StrEnum):
    """What a kind means to do. It balances the sample. No label is given without the compiler."""

    HARMLESS = "harmless"
    BREAK = "break"
    WARNING = "warning"  # a break for some arguments or settings, so that a warning finds it


@dataclass(frozen=True)
class Change:
    """The fields of an `Edit`, but `prepared`: the declaration as `old` leaves it."""

    aspect: str
    new: Sequence[Patch]
    old: Sequence[Patch] = ()
    prepared: Declaration | None = None
    subject: Declaration | None = None  # whose uses show it, if not the edited declaration's
    files: dict[str, str] = field(default_factory=dict)
    shared: dict[str, str] = field(default_factory=dict)
    standard: str = ""
    absent: str = ""
    switch: str = ""


Editor = Callable[[Header, Declaration], Change | None]


@dataclass(frozen=True)
class Kind:
    name: str
    aim: Aim
    applies_to: tuple[str, ...]
    editor: Editor
    language: str  # "c", "c++" or empty for both
    private: bool  # edits what is not public
    breaks_header: bool  # may stop the header itself from compiling


KINDS: dict[str, Kind] = {}


def kind(
    aim: Aim, *applies_to: str, language: str = "", private: bool = False, breaks_header: bool = False
) -> Callable[[Editor], Editor]:
    def register(editor: Editor) -> Editor:
        name = editor.__name__.replace("_", "-")
        KINDS[name] = Kind(name, aim, applies_to, editor, language, private, breaks_header)
        return editor

    return register


def insert(at: int, text: str) -> Patch:
    return Patch(at, at, text)


def put(span: Span, text: str) -> Patch:
    return Patch(span.start, span.end, text)


def around(span: Span, before: str, after: str) -> list[Patch]:
    return [insert(span.start, before), insert(span.end, after)]


def renamed(header: Header, name: str, to: str, within: Span | None = None) -> list[Patch]:
    start, end = within or (0, len(header.text))
    matches = re.compile(rf"(?<![\w/])(?<!std::){name}\b(?!\.h)").finditer(
        without_comments(header.text), start, end
    )
    return [Patch(*each.span(), to) for each in matches]


def word(header: Header, text: str, start: int, end: int) -> Span | None:
    match = re.compile(rf"\b{text}\b").search(header.code, start, end)
    return Span(*match.span()) if match else None


def at_top(header: Header, text: str) -> Patch:
    """Inside the include guard."""
    guard = re.match(
        r"\s*(#\s*pragma\s+once|#\s*ifndef\s+(\w+)\s*#\s*define\s+\2)[^\n]*\n", without_comments(header.text)
    )
    return insert(guard.end() if guard else 0, f"{text}\n")


def at_end(owner: Declaration, text: str) -> Patch:
    """Public members, at the end of a C++ class."""
    assert owner.body
    return insert(owner.body.end - 1, f"\npublic:\n    {text}\n")


def main_aspect(declaration: Declaration) -> str:
    """The use that fails once the declaration is gone."""
    aspects = {"class": "complete", "enum": "complete"}
    return "call" if declaration.parentheses.end else aspects.get(declaration.kind, "name")


def pick(declaration: Declaration, *choices: str) -> str:
    """One of several spellings, always the same for a declaration."""
    return choices[declaration.name_at % len(choices)]
