"""What one package holds, whoever made it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.binaries.model import Binary
from worker.build.packaging.staging import StagedFile

# A build can put anything in a binary. Any other name would break a control file or a spec.
LIBRARY_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*")


@dataclass(frozen=True)
class Contents:
    path: Path
    name: str
    version: str
    """With the release, and the epoch if there is one."""
    architecture: str
    files: tuple[StagedFile, ...]
    credits: Mapping[str, str]
    """Those of License, Vendor and Maintainer that it has."""

    @property
    def sonames(self) -> dict[str, Binary]:
        return {
            file.binary.soname: file.binary
            for file in self.files
            if file.binary and file.binary.soname and LIBRARY_NAME.fullmatch(file.binary.soname)
        }

    @property
    def libraries(self) -> set[str]:
        """Every name by which a program can load a file of this package."""
        return {*self.sonames, *(posixpath.basename(file.path) for file in self.files)}

    @property
    def linked(self) -> list[str]:
        """The libraries that it needs and does not hold."""
        return sorted(
            {name for file in self.files if file.binary for name in file.binary.needed} - self.libraries
        )


def match_staged(paths: Iterable[str], staged: Sequence[StagedFile]) -> tuple[StagedFile, ...]:
    """The staged files that a package has at these paths. CPack may have put them under another prefix."""
    by_name = defaultdict(list)
    for file in staged:
        by_name[posixpath.basename(file.path)].append(file)
    return tuple(
        max(alike, key=lambda file: _likeness(file.path, path))
        for path in paths
        if (alike := by_name.get(posixpath.basename(path)))
    )


def _likeness(staged: str, packaged: str) -> tuple[int, int]:
    pairs = zip(reversed(staged.split("/")), reversed(packaged.split("/")), strict=False)
    return sum(one == other for one, other in pairs), -len(staged)


def main_package(packages: Sequence[Contents], project: str) -> str:
    """The one with the project's own name, else one with a shared library."""
    return min(packages, key=lambda one: (one.name != project, not one.sonames, len(one.name), one.name)).name
