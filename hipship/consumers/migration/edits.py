"""Edits of a consumer's text, and how they are made in its files as those were saved."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from hipship.consumers.model import Consumer
from hipship.cxx.parse.source_tree import SourceFile
from hipship.findings.consumers import ManualEdit
from hipship.packages.tree import walk
from hipship.text import decode_name, decode_saved_text


class NotEditable(Exception):
    """No patch can make the edit. Its text completes "the file"."""


@dataclass(frozen=True)
class Edit:
    """With no `span`, `text` is a new line that follows `line`. With no `text`, the line goes."""

    line: int
    span: tuple[int, int] | None  # in characters
    text: str
    by_hand: ManualEdit  # what a person is told, should it not be offered

    @property
    def file(self) -> str:
        return self.by_hand.file

    def refused(self, why: str) -> ManualEdit:
        return replace(self.by_hand, reason=f"{self.by_hand.reason} The patch leaves this out, since {why}.")


@dataclass(frozen=True)
class Rewritten:
    name: bytes  # as on disk, from the top of the consumer
    before: bytes
    after: bytes
    edits: Sequence[Edit]


class SavedFiles:
    """A consumer's files with their own encodings and line ends, which its `files` no longer have."""

    def __init__(self, consumer: Consumer, folder: Path) -> None:
        self._consumer, self._folder = consumer, folder
        self._paths = {
            name[1:]: item.path for name, item in walk(folder) if item.is_file(follow_symlinks=False)
        }

    def rewrite(self, file: str, edits: Sequence[Edit]) -> Rewritten:
        source, path = self._consumer.files[file], self._paths.get(decode_name(file))
        if file in self._consumer.generated:
            raise NotEditable("is generated")
        if path is None:
            raise NotEditable("is a link, or lies outside the consumer's folder")
        before = Path(path).read_bytes()
        if b"\0" in before:
            raise NotEditable("is in UTF-16, or has another zero byte")
        if decode_saved_text(before).encode() != source.data:
            raise NotEditable("changed during the audit")
        return Rewritten(
            os.fsencode(os.path.relpath(path, self._folder)), before, _edited(source, before, edits), edits
        )


def line_before(edits: Iterable[Edit], line: int) -> int:
    """The number that a line of the edited file had."""
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.span is None)):
        if edit.span is None and edit.line < line:
            line -= 1
        elif not edit.text and edit.line <= line:
            line += 1
    return max(line, 1)


def _edited(source: SourceFile, saved: bytes, edits: Iterable[Edit]) -> bytes:
    mark = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
    original = saved.removeprefix(mark).splitlines(keepends=True)
    lines = list(original)
    texts = source.data.decode().split("\n")
    added: dict[int, bytes] = {}
    # From the right, so that an edit moves none that is still to come.
    for edit in sorted(edits, key=lambda edit: -edit.span[0] if edit.span else 0):
        at = edit.line - 1
        if edit.span is None:
            end = re.search(rb"\r\n?|\n", original[max(at, 0)])
            added[edit.line] = added.get(edit.line, b"") + edit.text.encode() + (end[0] if end else b"\n")
        else:
            lines[at] = _replaced(lines[at], texts[at], edit.span, edit.text) if edit.text else b""
    return mark + b"".join(line + added.get(number, b"") for number, line in enumerate([b"", *lines]))


def _replaced(saved: bytes, text: str, span: tuple[int, int], new: str) -> bytes:
    """A character may take any number of bytes, so the place is found by counting its namesakes in the line."""
    word = text[span[0] : span[1]]
    earlier = len(re.findall(f"(?={re.escape(word)})", text[: span[1]])) - 1
    starts = [match.start() for match in re.finditer(b"(?=%s)" % re.escape(word.encode()), saved)]
    if earlier >= len(starts):
        raise NotEditable("is in an encoding in which the name is spelled differently")
    return saved[: starts[earlier]] + new.encode() + saved[starts[earlier] + len(word.encode()) :]
