"""Which of a release's files an `#include MACRO` can name.

Short of `##`, a macro can only rearrange the words of the definitions that it reaches. So the file is among those
whose name is made of these words, whichever definitions are in force.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hipship.cache import Cache
from hipship.cxx.parse.directives import DIRECTIVE, without_comments
from hipship.packages.tree import walk
from hipship.toolchain.scanning import definitions

_WORD = re.compile(r"\w+")
_FLAG = re.compile(r"-D\0?(\w+)([^\0]*)")
_ASKS_FOR_A_MACRO = re.compile(r'__has_include(?:_next)?\s*\((?!\s*["<])')


class Candidates(NamedTuple):
    files: list[tuple[int, str]]  # the line of an include, and a path that it can name
    words: frozenset[str]  # If a file of the machine defines one of these, there may be more.


def defined_by(command: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The macros of a command line, each with the rest of its definition."""
    return tuple(_FLAG.findall("\0".join(command)))


class ComputedIncludes:
    def __init__(
        self, root: Path, search_path: Sequence[str], given: Sequence[tuple[str, str]], cache: Cache | None
    ) -> None:
        self._search_path = search_path
        self._bodies: defaultdict[str, list[str]] = defaultdict(list)
        self._by_word: defaultdict[str, list[str]] = defaultdict(list)  # by the first of its file name
        for name, body in given:
            self._bodies[name].append(body)
        for path in sorted(item.path for _, item in walk(root) if item.is_file()):
            self._by_word["".join(_WORD.findall(os.path.basename(path))[:1])].append(path)
            for rest in definitions(Path(path).read_bytes(), cache):
                if macro := _WORD.search(rest):
                    self._bodies[macro[0]].append(rest[macro.end() :])

    def of(self, path: str) -> Candidates | None:
        """For the includes of one file. None if they could name any."""
        text = without_comments(Path(path).read_bytes())
        if _ASKS_FOR_A_MACRO.search(text):
            return None
        folders = (os.path.dirname(path), *self._search_path)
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
            named = (file for word in ("", *sorted(words)) for file in self._by_word.get(word, ()))
            files += [
                (text.count("\n", 0, found.start(1)), file)
                for file in named
                if any(words.issuperset(_WORD.findall(os.path.relpath(file, one))) for one in folders)
            ]
        return Candidates(files, frozenset(every_word))

    def _words(self, operand: str) -> set[str] | None:
        words: set[str] = set()
        pending = [operand]
        while pending:
            text = pending.pop().replace("\\\n", "")
            if "##" in text or "%:%:" in text:
                return None
            for word in set(_WORD.findall(text)) - words:
                words.add(word)
                pending += self._bodies.get(word, ())
        return words
