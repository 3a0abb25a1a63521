"""Styled lines of text, written plainly to a log, and wrapped and in colour to a terminal."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hipship.report.view.wording import one_line

if TYPE_CHECKING:
    from rich.console import Console

Part = tuple[str, str]  # words, and their style in Rich's spelling

_LOG_WIDTH = 100
_NARROWEST = 20


@dataclass(frozen=True)
class Line:
    margin: Part  # the indent and any label; what wraps hangs to its right
    parts: tuple[Part, ...]
    folder: str = ""  # just read above, so a path that would not fit may leave it out

    def wrap(self, width: int) -> list[list[Part]]:
        """Its rows, without the margin."""
        room = max(_NARROWEST, width - len(self.margin[0]))
        if sum(len(words) for words, _ in self.parts) <= room:
            return [list(self.parts)]
        rows: list[list[Part]] = [[]]
        left = room
        for words, style in self.parts:
            if self.folder and words.startswith(self.folder):
                words = f".../{words.removeprefix(self.folder)}"
            for piece in _pieces(words, room):
                if len(piece) > left:
                    piece = piece.lstrip()
                    rows += [[]] if rows[-1] else []
                    left = room
                rows[-1].append((piece, style))
                left -= len(piece)
        return rows


def _pieces(words: str, room: int) -> Iterator[str]:
    """What stays on one row: a short phrase, a word, or of a name too long for that, a folder or a scope."""
    for word in [words] if len(words) <= room // 2 else re.findall(r"\s*\S+|\s+", words):
        for piece in [word] if len(word.lstrip()) <= room else re.split(r"(?<=/)|(?<=::)", word):
            if len(piece.lstrip()) <= room:
                yield piece
            else:
                yield from (piece[start : start + room] for start in range(0, len(piece), room))


def line(margin: int | Part, *parts: str | Part, folder: str = "") -> Line:
    """Text from a package is never read as markup, and its control characters are escaped."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Line(
        (" " * margin, "") if isinstance(margin, int) else margin,
        tuple((one_line(words), style) for words, style in styled if words),
        folder,
    )


def output_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _LOG_WIDTH


def print_lines(lines: Iterable[Line], console: "Console | None" = None) -> None:
    if console is None and (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        from rich.console import Console  # slow to import, and a log has no use for it

        console = Console()
    if console and console.is_terminal:
        _print_wrapped(lines, console)
    else:  # a log is searched by line, so none is wrapped or shortened
        rows = ("".join(words for words, _ in (each.margin, *each.parts)).rstrip() for each in lines)
        (console.file if console else sys.stdout).write("\n".join(rows) + "\n")


def _print_wrapped(lines: Iterable[Line], console: "Console") -> None:
    from rich.segment import Segment, Segments
    from rich.style import Style

    width = console.width
    segments = []
    for each in lines:
        hang = (" " * len(each.margin[0]), "")
        for number, row in enumerate(each.wrap(width)):
            parts = (hang if number else each.margin, *row, ("\n", ""))
            segments += [Segment(words, Style.parse(style)) for words, style in parts]
    console.print(Segments(segments), crop=False)
