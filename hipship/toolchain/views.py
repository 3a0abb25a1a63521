"""A release's files as a pass of the compiler finds them, and the cache key that they give a probe."""

import hashlib
from functools import cached_property
from pathlib import Path

from hipship.cache import Cache
from hipship.packages.tree import walk
from hipship.toolchain.computed_includes import defined_by
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe
from hipship.toolchain.sources import Source, Sources

# Compilers read these without being asked: clang for HIP, and GCC.
_HIP_PREAMBLE, _GCC_PREAMBLE = "__clang_hip_runtime_wrapper.h", "stdc-predef.h"
_KEY_VERSION = 3
_KEPT = 6


class View:
    """It reads each file once, so the tree must not change afterwards."""

    def __init__(self, tree: HeaderTree, one: Pass, cache: Cache) -> None:
        self.tree = tree
        folders = [*tree.first_dirs, *tree.include_dirs, *one.system_dirs]
        self.sources = Sources(tree.root, folders, defined_by(one.command), cache)
        self._preamble = self.sources.find(_HIP_PREAMBLE if one.is_hip else _GCC_PREAMBLE)
        self._stamps: dict[Source | None, str] = {None: ""}

    def digest(self, probe: Probe) -> str:
        """Of the probe and of every file that it could read, in any pass."""
        headers = probe.after(self.tree.preludes).headers
        read = [self._stamp(source) for source in (self._preamble, *map(self.sources.find, headers))]
        return hashlib.sha256(repr((_KEY_VERSION, headers, probe.code, read)).encode()).hexdigest()

    @cached_property
    def has_own_preamble(self) -> bool:
        """Whether a file of the release takes part in what the compiler reads by itself, as HIP's own do."""
        return any(source.ours for source in self._in_preamble)

    def preread(self, one: Pass) -> frozenset[Source]:
        """What the pass has surely read before a source's first line."""
        known = () if self.has_own_preamble else self._in_preamble
        return frozenset(source for source in known if source.path in one.preread)

    @property
    def _in_preamble(self) -> frozenset[Source]:
        return self.sources.reach(self._preamble) if self._preamble else frozenset()

    def _stamp(self, source: Source | None) -> str:
        if source is not None and source not in self._stamps:
            reach = self.sources.reach(source)
            digest = hashlib.sha256(source.stamp + b"".join(sorted([one.stamp for one in reach])))
            if any(self.sources.may_include_anything(one) for one in reach if one.directives.computed):
                digest.update(self._whole_tree)
            self._stamps[source] = digest.hexdigest()
        return self._stamps[source]

    @cached_property
    def _whole_tree(self) -> bytes:
        digest = hashlib.sha256()
        for name, item in sorted(walk(self.tree.root), key=lambda pair: pair[0]):
            content = Path(item.path).read_bytes() if item.is_file() else b""
            digest.update(f"{name}\0{len(content)}\0".encode() + content)
        return digest.digest()


class Views:
    """Passes that search the same folders share one."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[object, View] = {}

    def of(self, tree: HeaderTree, one: Pass) -> View:
        key = tree, one.system_dirs, one.is_hip, defined_by(one.command)
        # Trees are laid out for single trials too, so only the latest are kept.
        view = self._known.pop(key, None) or View(tree, one, self._cache)
        self._known = dict([*list(self._known.items())[-_KEPT:], (key, view)])
        return view
