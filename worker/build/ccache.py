"""What ccache must be told, so that it never answers with a stale object."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from hipship.toolchain.discovery import Toolchain
from worker.build.root import Root

_NOT_SEARCHED = {".git", "CMakeFiles"}


def key_variables(
    toolchain: Toolchain, root: Root, tree: Path, dependencies: Collection[str] = ()
) -> dict[str, str]:
    """For the compiles of a configured `tree`. `dependencies` has the paths in their prefix."""
    return {
        # ccache sees neither the device libraries nor the clang behind hipcc.
        "CCACHE_NAMESPACE": _toolchain_digest(toolchain, root),
        # Its quick look-up checks only the headers that were read last time, so it misses a new one that
        # shadows them or that __has_include asks for. This variable, which only Objective-C reads, is part
        # of that look-up's key alone: once a file is added, ccache compares preprocessed text instead.
        "OBJC_INCLUDE_PATH": f"/nonexistent/{_names_digest(tree, dependencies)}",
    }


def _toolchain_digest(toolchain: Toolchain, root: Root) -> str:
    libraries = (
        sorted(root.locate(toolchain.device_libraries).glob("*.bc")) if toolchain.device_libraries else []
    )
    stamps = [path.stat() for path in (root.locate(toolchain.compiler), *libraries) if path.exists()]
    facts = [toolchain.description, root.sha256, *((stamp.st_size, stamp.st_mtime_ns) for stamp in stamps)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _names_digest(tree: Path, dependencies: Collection[str]) -> str:
    digest = hashlib.sha256(os.fsencode("\0".join(sorted(dependencies))))
    for part in ("source", "build"):
        for folder, folders, names in os.walk(tree / part):
            folders[:] = sorted(set(folders) - _NOT_SEARCHED)
            digest.update(repr((os.path.relpath(folder, tree), folders, sorted(names))).encode())
    return digest.hexdigest()[:16]
