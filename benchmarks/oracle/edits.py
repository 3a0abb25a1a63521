"""An edit: one change to one header, which gives an old tree and a new one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.oracle.library import Library
from benchmarks.oracle.uses import Use


class Patch(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Edit:
    id: str
    kind: str
    header: str
    subject: str  # for people
    key: str  # the declaration whose uses can show the change; empty for any
    aspect: str  # the use of it that must compile on the old side, for a label to mean something
    new: tuple[Patch, ...]
    # Both sides patch the original. An old side is patched where real headers seldom have the construct.
    old: tuple[Patch, ...] = ()
    files: dict[str, str] = field(default_factory=dict)  # headers that the new side adds
    shared: dict[str, str] = field(default_factory=dict)  # headers that both sides add
    uses: tuple[Use, ...] = ()  # of what `old` adds
    standard: str = ""  # where it needs a later one than the library does
    absent: str = ""  # another package's header, which a consumer does not have
    switch: str = ""  # a macro that a consumer defines


def patched(text: str, patches: Iterable[Patch]) -> str:
    parts, at = [], 0
    for patch in sorted(patches, key=lambda each: (each.start, each.end)):
        parts += [text[at : patch.start], patch.text]
        at = max(at, patch.end)
    return "".join(parts) + text[at:]


def changed_files(library: Library, edit: Edit) -> tuple[dict[str, str], dict[str, str]]:
    text = library.read(edit.header)
    old, new = ({edit.header: patched(text, patches), **edit.shared} for patches in (edit.old, edit.new))
    return old, new | edit.files


def trees(library: Library, edit: Edit) -> tuple[dict[str, str], dict[str, str]]:
    """The edited header and what it includes, before and after."""
    closure = {name: library.read(name) for name in library.closure(edit.header)}
    old, new = changed_files(library, edit)
    return closure | old, closure | new
