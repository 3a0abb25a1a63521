"""Cuts a source into the stretches of text that the compiler reads, in the order in which it reads them.

Flattening cannot see past an include that follows code, stands under an #if, is named by a macro or forms a cycle.
The preprocessor can: its line markers say which file it entered, and from which line. Cut there, two sources begin
alike for as long as the compiler reads the same text for both.

A segment is the file's own text, so macros are expanded as ever and an error keeps its line and column. The includes
that the preprocessor skipped are left out. A header of the machine stays one `#include` line.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hipship.cxx.parse.directives import DIRECTIVE, without_comments
from hipship.toolchain.probes import include_line
from hipship.toolchain.sharing.forking import Fragments
from hipship.toolchain.sources import Source, Sources

_MARKER = re.compile(r'\n# (\d+) "([^\n]*)" ([12])( 3)?[ 4]*(?=\n)')
_STEP = re.compile(r"/plan-\w+/step/\d+$")
_LINE_END = re.compile(r"\r\n|\r|\n")
_NAME = re.compile(r'\s*[<"]([^>"]+)[>"]')
# These mean something else in another file, make the markers' lines wrong, give an #if an effect of its own, or
# hide a directive from DIRECTIVE.
_NOT_PORTABLE = re.compile(
    r"__has_include(?:_next|\s*\((?!\s*<))|__INCLUDE_LEVEL__|_Pragma\s*\(\s*\"once"
    r"|\n[ \t]*(?:#[ \t]*(?:line|embed|\d|(?:el)?if\b.*__COUNTER__)|%:|[\f\v][ \t]*#)"
)
_INCLUDES = ("include", "include_next", "import")


class _Marker(NamedTuple):
    line: int
    path: str
    enters: bool  # else it returns to that file
    is_system: bool


class _Uncut(Exception):
    """The source is compiled as it is."""


class _File:
    """One of the release's, by lines from 0."""

    def __init__(self, source: Source, has_own_guard: bool) -> None:
        data = Path(source.path).read_bytes()
        text = without_comments(data)
        self._lines = _LINE_END.split(data.decode("utf-8-sig", "surrogateescape"))
        code = text[1:].split("\n")
        if _NOT_PORTABLE.search(text) or len(code) != len(self._lines):
            raise _Uncut
        self.length = len(code)
        self.includes: dict[int, str] = {}  # the operand of each, by the line after it
        self._is_blank = [not line.strip(" \t\f\v\\") for line in code]
        self._has_effect = [not blank for blank in self._is_blank]
        self._depth_change = [0] * len(code)
        # Nothing can tell when such a guard is defined, and at the top it would set each header apart.
        guard = source.directives.guard
        self._ending = ""
        self.has_private_guard = (
            has_own_guard and len(re.findall(rf"\b{guard}\b", text) if guard else ()) == 2
        )
        start = counted = 0
        for found in DIRECTIVE.finditer(text):
            start += text.count("\n", counted, found.start())
            counted = found.start()
            span = range(start, start + found[0].count("\n"))
            keyword, operand = found[1], found[2].replace("\\\n", "")
            is_guard = self.has_private_guard and keyword == "define" and operand.split()[:1] == [guard]
            if keyword in _INCLUDES:
                self.includes[span.stop] = operand
            if is_guard:
                self._ending = f"#define {operand}"
            if keyword.startswith(("if", "el", "endif")):
                self._depth_change[start] = keyword.startswith("if") - (keyword == "endif")
                self._has_effect[span.start : span.stop] = [False] * len(span)
            elif keyword in _INCLUDES or is_guard or (keyword, operand.strip()) == ("pragma", "once"):
                self._blank(span, code)
        self._code = code
        self._cut: dict[tuple[int, int, str], str] = {}

    def _blank(self, span: range, code: list[str]) -> None:
        for line in span:
            self._lines[line] = code[line] = ""
            self._is_blank[line], self._has_effect[line] = True, False

    def segment(self, start: int, stop: int, marker: str) -> str:
        """Empty if it has no effect. Every #if that is open at either end was taken."""
        if (start, stop, marker) not in self._cut:
            text = ""
            if any(self._has_effect[start:stop]):
                first = self._is_blank.index(False, start)
                # A comment may run on into that line.
                first = first if self._lines[first] == self._code[first] else start
                opened, open_at_end = sum(self._depth_change[:first]), sum(self._depth_change[:stop])
                lines = ["#if 1"] * opened + [f"# {first + 1} {marker}", *self._lines[first:stop]]
                text = "\n".join(lines).rstrip() + "\n" + "\n#endif" * open_at_end
            self._cut[start, stop, marker] = text + f"\n{self._ending}" * (
                stop == self.length and bool(self._ending)
            )
        return self._cut[start, stop, marker]


@dataclass
class _Open:
    """A file on the stack of includes."""

    file: _File | None  # None for a line of the source itself
    marker: _Marker
    line: int = 0  # how far it has been read

    def read_to(self, stop: int) -> str:
        start, self.line = self.line, stop
        marker = f'"{self.marker.path}"' + " 3" * self.marker.is_system
        return self.file.segment(start, stop, marker) if self.file else ""


class Cutter:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._files: dict[tuple[Source, bool], _File | None] = {}
        self._pieces: dict[Path, tuple[list[_Marker], str]] = {}
        self._lines: dict[tuple[str, str], str] = {}

    def cut(self, output: Sequence[Path]) -> Fragments | None:
        """From the pieces of the preprocessor's output for one source. None if it cannot be cut safely."""
        try:
            return tuple(filter(None, self._segments(self._markers(output))))
        except _Uncut:
            return None

    def _markers(self, output: Sequence[Path]) -> list[_Marker]:
        markers: list[_Marker] = []
        rest = ""
        for piece in output:
            if piece not in self._pieces:
                text = rest + piece.read_text(errors="surrogateescape")
                piece.unlink()
                found = [
                    _Marker(int(line), sys.intern(path), flag == "1", bool(system))
                    for line, path, flag, system in _MARKER.findall(text)
                ]
                # A file that only a macro names is not known yet, and it may test another's guard.
                for path in {marker.path for marker in found}:
                    self._sources.at(path)
                self._pieces[piece] = found, text[max(text.rfind("\n"), 0) :]
            # The last piece is this source's own.
            found, rest = self._pieces.pop(piece) if piece is output[-1] else self._pieces[piece]
            markers += found
        return markers

    def _segments(self, markers: list[_Marker]) -> Iterator[str]:
        returns = _returns(markers)
        stack: list[_Open] = []
        seen: set[Source] = set()
        at = 0
        while at < len(markers):
            marker = markers[at]
            if not stack:
                stack += [_Open(None, marker)] if marker.enters and _STEP.search(marker.path) else []
            elif not marker.enters:
                ended = stack.pop()
                yield ended.read_to(ended.file.length) if ended.file else ""
                if stack:
                    stack[-1].marker = marker
            else:
                if at not in returns or (source := self._sources.at(marker.path)) is None:
                    raise _Uncut
                includer, back = stack[-1], markers[returns[at]]
                if includer.file and back.line - 1 not in includer.file.includes:
                    raise _Uncut
                yield includer.read_to(back.line - 1)
                if source.ours and not (source in seen and self._file(source).has_private_guard):
                    seen.add(source)
                    stack.append(_Open(self._file(source), marker))
                else:
                    operand = includer.file.includes[back.line - 1] if includer.file else ""
                    yield "" if source.ours else self._line(source, operand)
                    includer.marker, at = back, returns[at]
            at += 1
        if stack or not seen:
            raise _Uncut

    def _file(self, source: Source) -> _File:
        key = source, self._sources.has_own_guard(source)
        if key not in self._files:
            self._files[key] = None
            self._files[key] = _File(*key)
        if (file := self._files[key]) is None:
            raise _Uncut
        return file

    def _line(self, source: Source, operand: str) -> str:
        """For a header of the machine. It must not lead back into the release, whose files count as unread."""
        if (source.path, operand) not in self._lines:
            parts = source.path.split("/")
            names = (*_NAME.findall(operand)[:1], *("/".join(parts[-size:]) for size in range(1, len(parts))))
            name = next((name for name in names if self._sources.find(name) is source), None)
            is_closed = not any(one.ours or one.directives.computed for one in self._sources.reach(source))
            self._lines[source.path, operand] = include_line(name) if name and is_closed else ""
        if not self._lines[source.path, operand]:
            raise _Uncut
        return self._lines[source.path, operand]


def _returns(markers: list[_Marker]) -> dict[int, int]:
    """For each marker that enters a file, the one that leaves it."""
    returns, entered = {}, []
    for at, marker in enumerate(markers):
        if marker.enters:
            entered.append(at)
        elif entered:
            returns[entered.pop()] = at
    return returns
