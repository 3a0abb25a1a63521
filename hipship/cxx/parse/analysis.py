"""Reads headers, each content once: from the cache if it is there, and on every core if there is much to do."""

import hashlib
import json
import os
import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import hipship.text
from hipship.cache import Cache
from hipship.cxx.parse.declarations import Parsed
from hipship.cxx.parse.directives import Include, without_comments
from hipship.cxx.parse.macros import Macro, macros_in
from hipship.cxx.parse.parser import parse
from hipship.cxx.parse.tokens import Conditional, Taken, conditionals_in, directives_of, split_sections
from hipship.packages import Blob, Entry

_NOT_IN_WORDS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}
_TYPE_KEYWORDS = ("struct", "class", "union", "enum", "using", "concept")
# One pattern a keyword, since the regex engine finds a fixed beginning many times faster.
_BEFORE_TYPE_NAMES = [
    *(re.compile(rf"{keyword}\s[^;{{<=,>]{{1,200}}") for keyword in _TYPE_KEYWORDS),
    re.compile(r"typedef\s[^;{]{1,400}"),
    re.compile(r"\} ?\w+;"),  # the name that a typedef gives a struct
    re.compile(r"template ?<>[^;{(=]{1,200}"),
]
_NAMESPACE = re.compile(r"namespace[ \t]+([\w:]+)")
_PARSER_MODULES = (
    "analysis",
    "declarations",
    "declarators",
    "directives",
    "macros",
    "parser",
    "records",
    "statements",
    "tokens",
)
_WORTH_A_PROCESS = 500_000  # bytes
_LARGEST = 16 << 20  # beyond this it is a table of data


class Setting(NamedTuple):
    """What the rest of a release decides about how a header is read."""

    macros: Mapping[str, Macro]  # those to expand
    taken: Mapping[int, Taken]


_Job = tuple[Blob | None, Setting | None]  # with no setting, it asks for the outline


class Outline(NamedTuple):
    """What is cheap to know of every header, and tells which ones are worth parsing."""

    includes: list[Include]
    macros: list[Macro]
    words: frozenset[str]
    # The words that stand where the name of a class, an alias or a specialisation would.
    classes: frozenset[str]
    namespaces: list[str]  # the words that follow `namespace`
    guard: str
    conditionals: list[Conditional]
    branches: list[list[int]]  # from each of these lines on, the line of the innermost #if, #elif or #else

    @classmethod
    def from_json(cls, row: list[Any]) -> "Outline":
        includes, macros, words, classes, namespaces, guard, conditionals, branches = row
        return cls(
            [Include(*one) for one in includes],
            [Macro(*one) for one in macros],
            frozenset(words.split()),
            frozenset(classes.split()),
            namespaces.split(),
            guard,
            [Conditional(*one) for one in conditionals],
            branches,
        )

    def branch_at(self, line: int) -> int:
        """0 for a line that stands under no #if."""
        passed = bisect_right(self.branches, [line])
        return self.branches[passed - 1][1] if passed else 0


def _analyse(job: _Job) -> Any:
    blob, setting = job
    is_too_large = blob and blob.size > _LARGEST
    if is_too_large and setting:
        return [[], [f"it is larger than {_LARGEST >> 20} MiB"], []]
    source = blob.read() if blob and not is_too_large else b""
    if setting:
        return parse(source, *setting)
    text = without_comments(source)
    sections = split_sections(text)
    directives = directives_of(sections)
    conditionals = conditionals_in(sections, directives.guard)
    near_keywords = " ".join(match for pattern in _BEFORE_TYPE_NAMES for match in pattern.findall(text))
    words = map(_words, (text, near_keywords, " ".join(_NAMESPACE.findall(text))))
    guard = directives.guard or ""
    return [
        directives.includes,
        macros_in(sections),
        *words,
        guard,
        conditionals,
        list(_branches(conditionals)),
    ]


def _branches(conditionals: Sequence[Conditional]) -> Iterator[tuple[int, int]]:
    stack = [0]
    for line, keyword, _ in conditionals:
        if keyword in ("elif", "endif") and stack[1:]:
            stack.pop()
        if keyword in ("if", "elif"):
            stack.append(line)
        yield line, stack[-1]


def _words(text: str) -> str:
    """Each once, joined by spaces."""
    return " ".join([word for word in set(text.translate(_NOT_IN_WORDS).split()) if word[0] > "9"])


def _analyse_to_text(job: _Job) -> str:
    return json.dumps(_analyse(job), separators=(",", ":"), check_circular=False)


@cache
def _parser_digest() -> str:
    """Results from another version of this code, or of what decodes a header for it, are not used."""
    sources = [Path(__file__).with_name(f"{module}.py") for module in _PARSER_MODULES]
    sources.append(Path(hipship.text.__file__))
    # The time of its installation stands for its version, which takes an import to ask for.
    chardet = find_spec("chardet")
    installed = os.stat(chardet.origin).st_mtime_ns if chardet and chardet.origin else 0
    return hashlib.sha256(b"".join([b"%d" % installed, *map(Path.read_bytes, sources)])).hexdigest()


class Analyser:
    def __init__(self, cache: Cache, jobs: int | None = None) -> None:
        self._cache = cache
        self._jobs = jobs or len(os.sched_getaffinity(0))
        self._results: dict[str, Any] = {}

    def outlines(self, entries: Sequence[Entry]) -> list[Outline]:
        return self._run([(entry, None) for entry in entries], Outline.from_json)

    def parse(self, wanted: Sequence[tuple[Entry, Setting]]) -> list[Parsed]:
        return self._run(wanted, Parsed.from_json)

    def _run(self, wanted: Sequence[tuple[Entry, Setting | None]], build: Callable[[Any], Any]) -> list[Any]:
        keys = []
        missing: dict[str, _Job] = {}
        for entry, setting in wanted:
            given = setting and (
                [(m.name, m.parameters, m.body) for m in setting.macros.values()],
                setting.taken,
            )
            key = hashlib.sha256(f"{_parser_digest()}{entry.digest}{given!r}".encode()).hexdigest()
            keys.append(key)
            if key not in self._results:
                if stored := self._cache.get(key):
                    self._results[key] = build(stored)
                else:
                    missing[key] = entry.blob, setting
        texts = dict(zip(missing, self._map(list(missing.values())), strict=True))
        if texts:
            self._cache.put_json(texts)
            self._results |= {key: build(json.loads(text)) for key, text in texts.items()}
        return [self._results[key] for key in keys]

    def _map(self, jobs: list[_Job]) -> list[str]:
        processes = min(self._jobs, sum(blob.size for blob, _ in jobs if blob) // _WORTH_A_PROCESS)
        # Forking is what makes a process cheap enough here, and is not safe beside other threads.
        if processes < 2 or threading.active_count() > 1:
            return list(map(_analyse_to_text, jobs))
        import multiprocessing
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        try:
            with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
                return list(pool.map(_analyse_to_text, jobs, chunksize=8))
        except (BrokenExecutor, OSError):  # a process was killed or could not start, most likely for memory
            return list(map(_analyse_to_text, jobs))
