"""Reads headers, each content once: from the cache if it is there, and on every core if there is much to do."""

import hashlib
import json
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
from hipship.forks import available, share_out
from hipship.packages import Blob, Entry

_NOT_IN_WORDS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}
_TYPE_KEYWORDS = ("struct", "class", "union", "enum", "using", "concept")
# One pattern a keyword, since the regex engine finds a fixed beginning many times faster.
_BEFORE_TYPE_NAMES = {
    **{keyword: re.compile(rf"{keyword}\s[^;{{<=,>]{{1,200}}") for keyword in _TYPE_KEYWORDS},
    "typedef": re.compile(r"typedef\s[^;{]{1,400}"),
    "": re.compile(r"\} ?\w+;"),  # the name that a typedef gives a struct
    "template": re.compile(r"template ?<>[^;{(=]{1,200}"),
}
_NAMESPACE = re.compile(r"namespace[ \t]+([\w:]+)")
_PARSER_MODULES = (
    "analysis",
    "declarations",
    "declarators",
    "directives",
    "macros",
    "parser",
    "records",
    "shapes",
    "statements",
    "tokens",
)
_WORTH_A_PROCESS = 200_000  # bytes
_LARGEST = 16 << 20  # beyond this it is a table of data
_as_text = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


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
        return Parsed((), (f"it is larger than {_LARGEST >> 20} MiB",), [])
    source = blob.read() if blob and not is_too_large else b""
    if setting:
        return parse(source, *setting)
    text = without_comments(source)
    sections = split_sections(text)
    directives = directives_of(sections)
    conditionals = conditionals_in(sections, directives.guard)
    words = _words(text)
    patterns = [pattern for keyword, pattern in _BEFORE_TYPE_NAMES.items() if keyword in words]
    near_keywords = " ".join([match for pattern in patterns for match in pattern.findall(text)])
    guard = directives.guard or ""
    return [
        directives.includes,
        macros_in(sections),
        words,
        _words(near_keywords),
        _words(" ".join(_NAMESPACE.findall(text))),
        guard,
        conditionals,
        list(_branches(conditionals)),
    ]


def _branches(conditionals: Sequence[Conditional]) -> Iterator[list[int]]:
    stack = [0]
    for line, keyword, _ in conditionals:
        if keyword in ("elif", "endif") and stack[1:]:
            stack.pop()
        if keyword in ("if", "elif"):
            stack.append(line)
        yield [line, stack[-1]]


def _words(text: str) -> str:
    """Each once, joined by spaces."""
    return " ".join([word for word in set(text.translate(_NOT_IN_WORDS).split()) if word[0] > "9"])


@cache
def parser_digest() -> str:
    """Results from another version of this code, or of what decodes a header for it, are not used."""
    sources = [Path(__file__).with_name(f"{module}.py") for module in _PARSER_MODULES]
    sources.append(Path(hipship.text.__file__))
    # This folder's name has its version, which takes a slow import to ask for.
    chardet = find_spec("chardet")
    installed = (
        Path(chardet.origin).parents[1].glob("chardet-*.dist-info") if chardet and chardet.origin else ()
    )
    versions = sorted(os.fsencode(folder.name) for folder in installed)
    return hashlib.sha256(b"".join([*versions, *map(Path.read_bytes, sources)])).hexdigest()


class Analyser:
    def __init__(self, cache: Cache, jobs: int | None = None) -> None:
        self._cache = cache
        self._jobs = jobs
        self._pid = os.getpid()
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
            key = hashlib.sha256(f"{parser_digest()}{entry.digest}{given!r}".encode()).hexdigest()
            keys.append(key)
            if key not in self._results:
                if self._has_cache and (stored := self._cache.get(key)):
                    self._results[key] = build(stored)
                else:
                    missing[key] = entry.blob, setting
        if missing:
            self._analyse(missing, build)
        return [self._results[key] for key in keys]

    def _analyse(self, jobs: Mapping[str, _Job], build: Callable[[Any], Any]) -> None:
        def here(job: _Job) -> tuple[str, Any]:
            row = _analyse(job)
            return _as_text(row), row if isinstance(row, Parsed) else build(row)

        processes = self.processes_for(blob for blob, _ in jobs.values())
        done = share_out(list(jobs.values()), here, lambda job: (_as_text(_analyse(job)), None), processes)
        for key, (text, result) in zip(jobs, done, strict=True):
            self._results[key] = result or build(json.loads(text))
        if self._has_cache:
            self._cache.put_json({key: text for key, (text, _) in zip(jobs, done, strict=True)})

    def processes_for(self, blobs: Iterable[Blob | None]) -> int:
        """How many are worth starting, this one included, for work on so much text."""
        return min(available(self._jobs), sum(blob.size for blob in blobs if blob) // _WORTH_A_PROCESS)

    @property
    def _has_cache(self) -> bool:
        """A fork must not use its parent's connection to SQLite."""
        return os.getpid() == self._pid
