"""Which files an `#include MACRO` can name.

Unless it joins words, a macro can only rearrange those of the definitions that it reaches. So the file is among those
whose name is made of these words, whichever definitions are in force.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hipship.cache import Cache
from hipship.cxx.parse.directives import DIRECTIVE, without_comments
from hipship.packages.tree import walk
from hipship.toolchain.scanning import definitions

_WORD = re.compile(r"\w+")
_FLAG = re.compile(r"-D\0?(\w+)([^\0]*)")
# In the name of a file, `SAME(a)SAME(b)` is one word too.
_JOINS = re.compile(r"##|%:%:|\)\w")
_OF_THE_COMPILER = re.compile(r"__(?!VA_ARGS__|VA_OPT__)\w+__")
_ASKS_FOR_A_MACRO = re.compile(r'__has_include(?:_next)?\s*\((?!\s*["<])')


class Candidates(NamedTuple):
    files: list[tuple[int, str]]  # the line of an include, and a path that it can name
    words: frozenset[str]  # If a file of the machine defines one of these, there may be more.


class _Entry(NamedTuple):
    path: str
    words: frozenset[str]  # of its name
    folder: str | None  # the real path, if it is one


def defined_by(command: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The macros of a command line, each with the rest of its definition."""
    return tuple(_FLAG.findall("\0".join(command)))


class ComputedIncludes:
    def __init__(
        self, root: Path, search_path: Sequence[str], given: Sequence[tuple[str, str]], cache: Cache | None
    ) -> None:
        self._root, self._search_path = root, search_path
        self._bodies: defaultdict[str, list[str]] = defaultdict(list)
        self._listings: dict[str, list[_Entry]] = {}
        for name, body in given:
            self._bodies[name].append(body)
        for path in sorted(item.path for _, item in walk(root) if item.is_file()):
            for rest in definitions(Path(path).read_bytes(), cache):
                if macro := _WORD.search(rest):
                    self._bodies[macro[0]].append(rest[macro.end() :])

    def of(self, path: str) -> Candidates | None:
        """For the includes of one file. None if they could name any."""
        text = without_comments(Path(path).read_bytes())
        if _ASKS_FOR_A_MACRO.search(text):
            return None
        starts = (os.path.dirname(path), *self._search_path)
        # `..` has no word, so the name may also start from a folder above.
        folders = sorted({*starts, *(above for start in starts for above in self._above(start))})
        files, every_word = [], set()
        for found in DIRECTIVE.finditer(text):
            if (
                found[1] not in ("include", "include_next", "import")
                or found[2].lstrip(" \t\\\n")[:1] in '<"'
            ):
                continue
            if (words := self._words(found[2])) is None:
                return None
            every_word |= words
            named = {file for folder in folders for file in self._named(folder, words)}
            files += [(text.count("\n", 0, found.start(1)), file) for file in sorted(named)]
        return Candidates(files, frozenset(every_word))

    def _above(self, folder: str) -> Iterator[str]:
        while folder.startswith(f"{self._root}/"):
            yield (folder := os.path.dirname(folder))

    def _named(self, folder: str, words: set[str], passed: tuple[str, ...] = ()) -> Iterator[str]:
        """`passed` has the folders on the way here, since links can form a ring."""
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        for entry in (one for one in self._listings[folder] if one.words <= words):
            if entry.folder is None:
                yield entry.path
            elif entry.folder not in passed:
                yield from self._named(entry.path, words, (*passed, entry.folder))

    def _words(self, operand: str) -> set[str] | None:
        words: set[str] = set()
        pending = [operand]
        while pending:
            text = pending.pop().replace("\\\n", "")
            if _JOINS.search(text):
                return None
            for word in set(_WORD.findall(text)) - words:
                if word not in self._bodies and _OF_THE_COMPILER.fullmatch(word):
                    return None
                words.add(word)
                pending += self._bodies.get(word, ())
        return words


def _listing(folder: str) -> list[_Entry]:
    try:
        items = list(os.scandir(folder))
    except OSError:  # the compiler finds nothing there either
        return []
    return [
        _Entry(
            item.path,
            frozenset(_WORD.findall(item.name)),
            os.path.realpath(item.path) if os.path.isdir(item.path) else None,
        )
        for item in items
    ]
