"""The arguments that a library itself gives a template: in its headers, and in its tests and examples."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hipship.cxx.compare.witnesses.arguments import bind, expand
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.parser import parse
from hipship.cxx.parse.source_tree import SOURCE_SUFFIXES, SourceFile, files_in
from hipship.cxx.parse.tokens import TOKEN, after_angles, is_word, split_commas
from hipship.text import decode_saved_text

# A common template is named everywhere, and a few instances are enough.
_FILES, _PER_FILE, _NAMESAKES = 12, 4, 24
_LONGEST = 6000  # characters of arguments
_MAX_ALIASES = 6  # one through another
_NAMED = (Kind.CLASS, Kind.ALIAS, Kind.ENUM, Kind.VARIABLE, Kind.ENUMERATOR, Kind.FUNCTION)


class Instance(NamedTuple):
    arguments: tuple[str | None, ...]  # None for one that depends on an enclosing template
    includes: tuple[str, ...]


@dataclass(frozen=True)
class _File:
    header: str  # empty for a file of the source tree
    declarations: Sequence[Declaration]

    @cached_property
    def parameters(self) -> set[str]:
        return {parameter.name for one in self.declarations for parameter in one.template or ()}

    @cached_property
    def names(self) -> dict[str, Declaration]:
        named = (one for one in self.declarations if one.kind in _NAMED and one.arguments is None)
        return {one.word: one for one in named if not one.is_member}


class _Dependent(Exception):
    """The argument cannot be written outside the place where it was found."""


class Instances:
    def __init__(self, index: HeaderIndex, source: Path | None) -> None:
        self.index = index
        self._source = source
        self._files: dict[str, _File] = {}
        self._found: dict[tuple[str, str], list[Instance]] = {}

    def of(self, template: Declaration, header: str) -> list[Instance]:
        """For an includer of the header. The most complete come first, then those that need least."""
        key = template.word, header
        if key not in self._found:
            reach = self.index.closure(header)
            found = dict.fromkeys(
                self._instance(arguments, file, reach)
                for code, file in self._mentioning(template.word, header)
                for arguments in islice(_argument_lists(code, template.word), _PER_FILE)
            )
            usable = [one for one in found if 2 * one.arguments.count(None) < len(one.arguments)]
            self._found[key] = sorted(usable, key=lambda one: (one.arguments.count(None), len(one.includes)))
        return self._found[key]

    def _mentioning(self, word: str, header: str) -> Iterator[tuple[str, _File]]:
        if not word.isidentifier():
            return
        index, reach = self.index, self.index.closure(header)
        headers = sorted(index.mentioning(word), key=lambda one: (one != header, one not in reach))
        for one in headers[:_FILES]:
            blob = index.inventory.headers[one].blob
            yield without_comments(blob.read() if blob else b""), self._header(one)
        pattern = re.compile(rb"\b%s\s*<" % word.encode())
        files = (
            one for one in self._sources.values() if word.encode() in one.data and pattern.search(one.data)
        )
        for file in islice(files, _FILES):
            yield file.code, self._source_file(file)

    def _header(self, header: str) -> _File:
        if header not in self._files:
            self._files[header] = _File(header, self.index.declarations(header))
        return self._files[header]

    @cached_property
    def _sources(self) -> dict[str, SourceFile]:
        """Those that came with the release, then those of the source tree. Not the library's own headers."""
        names = {posixpath.basename(header) for header in self.index.outlines}
        files = [
            SourceFile(path, decode_saved_text(entry.blob.read()).encode())
            for path, entry in self.index.inventory.files.items()
            if entry.blob and path.endswith(SOURCE_SUFFIXES) and posixpath.basename(path) not in names
        ]
        files += files_in(self._source) if self._source else ()
        return {file.name: file for file in files if posixpath.basename(file.name) not in names}

    def _source_file(self, file: SourceFile) -> _File:
        """With the aliases of the files beside it that it includes, as examples share a `common.hpp`."""
        beside = (posixpath.join(posixpath.dirname(file.name), one.name) for one in file.includes)
        files = [*filter(None, map(self._sources.get, beside)), file]
        return _File("", [one for each in files for one in parse(each.data, {}).declarations])

    def _instance(self, arguments: Sequence[Sequence[str]], file: _File, reach: Collection[str]) -> Instance:
        written: list[str | None] = []
        includes: set[str] = set()
        for argument in arguments:
            try:
                written.append(self._standalone(argument, file, reach, includes, _MAX_ALIASES))
            except (_Dependent, ValueError):
                written.append(None)
        return Instance(tuple(written), tuple(sorted(includes)))

    def _standalone(
        self, tokens: Sequence[str], file: _File, reach: Collection[str], includes: set[str], depth: int
    ) -> str:
        """With qualified names, and without the aliases and constants of files that a user does not include."""
        result: list[str] = []
        at = 0
        while at < len(tokens):
            if not is_word(tokens[at]) or (at and tokens[at - 1] in ("::", ".")):
                result.append(tokens[at])
                at += 1
                continue
            site, at, path = self._named(tokens, at, file)
            if site is None:
                result.append(path)
                continue
            header, found = site
            if header in reach or (header and found.kind not in (Kind.ALIAS, Kind.VARIABLE)):
                includes.update([header] * (header not in reach))
                result.append(f":: {found.name.replace('::', ' :: ')}")
                continue
            meaning = {Kind.ALIAS: found.type, Kind.VARIABLE: found.value}.get(found.kind)
            if not meaning or not depth:
                raise _Dependent
            given: list[str] = []
            if found.template and tokens[at : at + 1] == ["<"] and (end := after_angles(tokens, at)):
                parts, at = split_commas(tokens[at + 1 : end - 1]), end
                given = [self._standalone(part, file, reach, includes, depth - 1) for part in parts]
            # The parameters are marked, so that the arguments are not resolved a second time.
            marks = {one.name: f"#{one.name}" for one in found.template or ()}
            home = self._header(header) if header else file
            marked = [marks.get(token, token) for token in meaning.split()]
            text = self._standalone(marked, home, reach, includes, depth - 1)
            bound = bind(found.template or (), given, {}, 0, "").values
            empty = {one.name for one in (found.template or ())[len(given) :] if one.is_pack}
            text = expand(
                text, {mark: "" if name in empty else bound[name] for name, mark in marks.items() if name}
            )
            result.append(f"( {text} )" if found.kind is Kind.VARIABLE else text)
        if sum(map(len, result)) > _LONGEST:
            raise _Dependent
        return " ".join(result)

    def _named(self, tokens: Sequence[str], at: int, file: _File) -> tuple[Site | None, int, str]:
        """What the qualified name at a place refers to, where that part of it ends, and its text."""
        words = [tokens[at]]
        while tokens[at + 2 * len(words) - 1 :][:1] == ["::"] and at + 2 * len(words) < len(tokens):
            words.append(tokens[at + 2 * len(words)])
        if words[0] in file.names:
            return Site(file.header, file.names[words[0]]), at + 1, ""
        if words[0] in file.parameters:
            raise _Dependent
        for count, word in enumerate(words if words[0] != "std" else (), 1):
            is_last, path = count == len(words), "::".join(["", *words[:count]])
            headers = self._declaring.get(word) or (self.index.mentioning(word) if is_last else [])
            near = self.index.closure(file.header) if file.header else ()
            headers = sorted(headers, key=lambda one: one not in near)[:_NAMESAKES]
            sites = [Site(one, names[word]) for one in headers if word in (names := self._header(one).names)]
            exact = [site for site in sites if f"::{site.declaration.name}".endswith(path)]
            if found := exact or (sites if is_last else []):  # an alias of its namespace hides the path
                return found[0], at + 2 * count - 1, ""
        if len(words) == 1 and words[0][0].isupper():
            raise _Dependent  # declared in a function or a class
        return None, at + 2 * len(words) - 1, " :: ".join(words)

    @cached_property
    def _declaring(self) -> dict[str, list[str]]:
        """By word, the headers that may declare a type of that name."""
        headers = defaultdict(list)
        for header, outline in self.index.outlines.items():
            for word in outline.classes:
                headers[word].append(header)
        return headers


def _argument_lists(code: str, word: str) -> Iterator[list[Sequence[str]]]:
    for match in re.finditer(rf"\b{re.escape(word)}\s*(?=<)", code):
        tokens = TOKEN.findall(code[match.end() : match.end() + _LONGEST].partition(";")[0])
        with suppress(ValueError):  # a bracket that is cut off
            if end := after_angles(tokens, 0):
                yield split_commas(tokens[1 : end - 1])
