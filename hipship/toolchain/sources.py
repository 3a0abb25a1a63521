"""Every file that a compile could read, found by following includes as the compiler would, in all branches."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hipship.cache import Cache
from hipship.cxx.parse.directives import Directives, Include
from hipship.toolchain.computed_includes import ComputedIncludes
from hipship.toolchain.scanning import scan


@dataclass(eq=False)
class Source:
    path: str  # as the compiler would find it, which is where it looks for quoted siblings
    ours: bool  # part of the release, not of the machine
    directives: Directives
    content: str  # a digest
    size: int
    # For each include, the file that it names. An include_next may name several, and a missing header none.
    targets: list[tuple[Include, list["Source"]]] = field(default_factory=list)
    stamp: bytes = b""  # a digest of its name, its content and where its includes lead
    # The words from which macros make the names of its includes. None if they could name any file.
    computed_from: frozenset[str] | None = frozenset()


class Sources:
    """Reads nothing outside the release's root and the search path, whatever a header asks for."""

    def __init__(
        self,
        root: Path,
        search_path: Sequence[Path],
        given: Sequence[tuple[str, str]] = (),
        cache: Cache | None = None,
    ) -> None:
        """`given` has the macros of the command line."""
        self._root = f"{root}/"
        self._given, self._cache = given, cache
        self._search_path = [os.path.normpath(folder) for folder in search_path]
        self._allowed = (self._root, *(f"{folder}/" for folder in self._search_path))
        self._by_path: dict[str, Source | None] = {}
        self._by_name: dict[str, list[Source]] = {}
        self._unlinked: list[Source] = []
        self._reach: dict[Source, frozenset[Source]] = {}
        self._macro_users: Counter[str] = Counter()
        self._foreign_macros: set[str] = set()

    def find(self, spelling: str) -> Source | None:
        """What `#include <spelling>` reads."""
        return self._linked(next(iter(self._search(spelling)), None))

    def at(self, path: str) -> Source | None:
        return self._linked(self._load(path))

    def may_include_anything(self, source: Source) -> bool:
        """Whether a macro names an include of this file in a way that was not followed."""
        return source.computed_from is None or not source.computed_from.isdisjoint(self._foreign_macros)

    def reach(self, source: Source) -> frozenset[Source]:
        """The file and all that it may include."""
        if source not in self._reach:
            reached, pending = {source}, [source]
            while pending:
                for _, targets in pending.pop().targets:
                    for target in targets:
                        if target in self._reach:
                            reached |= self._reach[target]
                        elif target not in reached:
                            reached.add(target)
                            pending.append(target)
            self._reach[source] = frozenset(reached)
        return self._reach[source]

    def has_own_guard(self, source: Source) -> bool:
        """Whether it is read once at most, and no other file can tell whether it has been."""
        guard = source.directives.guard
        if source.ours and source.directives.guard_has_value:
            return False
        return self._macro_users[guard] == 1 if guard else source.directives.pragma_once

    def _linked(self, source: Source | None) -> Source | None:
        while self._unlinked:
            self._link(self._unlinked.pop())
        return source

    @cached_property
    def _computed(self) -> ComputedIncludes:
        return ComputedIncludes(Path(self._root), self._search_path, self._given, self._cache)

    def _search(self, name: str) -> list[Source]:
        if name not in self._by_name:
            places = (self._load(os.path.join(folder, name)) for folder in self._search_path)
            self._by_name[name] = list(dict.fromkeys(filter(None, places)))
        return self._by_name[name]

    def _load(self, path: str) -> Source | None:
        if "/../" in path:  # `..` starts from where a link leads, so the text alone cannot resolve it
            folder, name = os.path.split(path)
            path = os.path.join(os.path.realpath(folder), name) if os.path.isdir(folder) else ""
        path = os.path.normpath(path)
        if path not in self._by_path:
            self._by_path[path] = source = self._read(path)
            if source:
                self._unlinked.append(source)
                self._macro_users.update(source.directives.macros)
                self._foreign_macros.update(() if source.ours else source.directives.defined)
        return self._by_path[path]

    def _read(self, path: str) -> Source | None:
        if not path.startswith(self._allowed) or not os.path.isfile(path):
            return None
        data = Path(path).read_bytes()
        return Source(path, path.startswith(self._root), *scan(data, self._cache), len(data))

    def _link(self, source: Source) -> None:
        for include in source.directives.includes:
            sibling = include.quoted and self._load(os.path.join(os.path.dirname(source.path), include.name))
            found = ([sibling] if sibling else []) + self._search(include.name)
            source.targets.append((include, found if include.is_next else found[:1]))
        if source.directives.computed:
            candidates = self._computed.of(source.path) if source.ours else None
            source.computed_from = candidates.words if candidates else None
            for line, path in candidates.files if candidates else ():
                if target := self._load(path):
                    source.targets.append((Include(self._name(target), False, line, True), [target]))
        names = [[self._name(target) for target in targets] for _, targets in source.targets]
        # Two names for one file are one file to `#pragma once`.
        same_as = os.path.realpath(source.path).removeprefix(self._root) if source.ours else ""
        source.stamp = hashlib.sha256(
            repr((self._name(source), same_as, source.content, names)).encode()
        ).digest()

    def _name(self, source: Source) -> str:
        return source.path.removeprefix(self._root)
