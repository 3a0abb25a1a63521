"""What every class of evidence offers: its keys in a finding's `details`, and its lines for a reader."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import msgspec


class Role(Enum):
    """What a line is for, where a format treats it apart from the others."""

    PLAIN = auto()
    BEFORE = auto()  # the old form, which a page sets beside the new
    AFTER = auto()
    WITNESS = auto()  # code that shows the break, or the compiler's answer to it
    ADVICE = auto()  # it bears on what to do next, so even the shortest summary keeps it


class Fact(NamedTuple):
    """One labelled line of evidence."""

    label: str
    code: str = ""  # a path, a signature, an error or source lines: shown as it is, in a fixed font
    note: str = ""  # prose that follows the code
    brief: bool = False  # whether a summary shows it too
    role: Role = Role.PLAIN
    note_is_code: bool = False  # the line of source at the place that `code` names


class Place(NamedTuple):
    path: str
    line: int | None = None
    is_header: bool = True  # `path` is an include spelling, else a path in the source tree


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Its fields are keys of the JSON. One that has its default is left out there."""


class Evidence(Record, frozen=True):
    """A subclass's docstring describes it in the JSON Schema."""

    def explain(self) -> Iterable[Fact]:
        """Nothing, where the finding's message says it all."""
        return ()

    def place(self) -> Place | None:
        """Where an editor should open."""
        return None

    def destination(self) -> str | None:
        """Where the subject is now, if it only moved."""
        return None
