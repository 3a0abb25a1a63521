"""A probe is a few lines to compile against a release. Prepared, it has its source and its cache key."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hipship.packages.tree import walk
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.include_flattening import Flattener, include_line
from hipship.toolchain.sources import Source, Sources

# Compilers read these without being asked: clang for HIP, and GCC.
_HIP_PREAMBLE, _GCC_PREAMBLE = "__clang_hip_runtime_wrapper.h", "stdc-predef.h"
_KEY_VERSION = 2


@dataclass(frozen=True)
class Probe:
    headers: tuple[str, ...] = ()  # include spellings, in order
    code: str = ""  # follows them, and includes nothing

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [*map(include_line, self.headers), self.code]))


@dataclass(frozen=True)
class Prepared:
    fragments: tuple[str, ...]
    digest: str  # of the probe and of every file that it could read, in any pass


def prepare(
    tree: HeaderTree,
    system_dirs: Sequence[Path],
    probes: Sequence[Probe],
    hip: bool,
    preread: Collection[str],
) -> dict[Probe, Prepared]:
    sources = Sources(tree.root, [*tree.first_dirs, *tree.include_dirs, *system_dirs])
    preamble = sources.find(_HIP_PREAMBLE if hip else _GCC_PREAMBLE)
    # Before any flattening, which must know of every file that mentions a guard.
    found = {header: sources.find(header) for probe in probes for header in (*tree.preludes, *probe.headers)}
    flattener, stamps = Flattener(sources), _Stamps(tree, sources)
    # What the compiler has read by itself needs no step, unless a header of the release took part and changed that.
    reach = sources.reach(preamble) if preamble else frozenset()
    done = (
        () if any(source.ours for source in reach) else [source for source in reach if source.path in preread]
    )
    prepared = {}
    for probe in probes:
        headers = (*tree.preludes, *probe.headers) if probe.headers else ()
        lines = [line for header in headers for line in flattener.flatten(header, done)]
        read = [stamps.of(source) for source in (preamble, *map(found.get, headers))]
        digest = hashlib.sha256(repr((_KEY_VERSION, headers, probe.code, read)).encode()).hexdigest()
        prepared[probe] = Prepared((*lines, *filter(None, [probe.code])), digest)
    return prepared


class _Stamps:
    """A digest of all that including a file could read."""

    def __init__(self, tree: HeaderTree, sources: Sources) -> None:
        self._tree = tree
        self._sources = sources
        self._known: dict[Source | None, str] = {None: ""}

    def of(self, source: Source | None) -> str:
        if source is not None and source not in self._known:
            reach = self._sources.reach(source)
            digest = hashlib.sha256(source.stamp + b"".join(sorted(one.stamp for one in reach)))
            if any(one.directives.computed for one in reach):
                digest.update(self._whole_tree)
            self._known[source] = digest.hexdigest()
        return self._known[source]

    @cached_property
    def _whole_tree(self) -> bytes:
        """Where a macro names the file to include, it could be any."""
        digest = hashlib.sha256()
        for name, item in sorted(walk(self._tree.root), key=lambda pair: pair[0]):
            content = Path(item.path).read_bytes() if item.is_file() else b""
            digest.update(f"{name}\0{len(content)}\0".encode() + content)
        return digest.digest()
