"""A proposed change in a clone: its two trees, their include folders, and the lines that differ."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hipship.errors import InputError
from hipship.packages.git import SHORT, ask_git, find_object, merge_base, resolve, run_git
from hipship.packages.intake import installed_path
from hipship.packages.layout import HEADER_SUFFIXES

_INCLUDE_FOLDER = re.compile(r"(?:[^/]+/)*?include(?=/)")
# Folders whose headers serve the project's own programs, or are another project's.
_NOT_SHIPPED = re.compile(
    r"(?:^|[/_-])(?:(?:unit|g)?test(?:s|ing)?|examples?|samples?|demos?|tutorials?|bench(?:marks?)?|profiler|"
    r"clients?|tools?|apps?|docs?|scripts?|(?:third|3rd)[_-]?party|extern(?:als?)?|vendor|deps|\.[^/]+)/",
    re.IGNORECASE,
)
_PRIVATE = re.compile(r"(?:^|/)(?:src|source)/")
_NUMSTAT = re.compile(r"(\d+|-)\t(?:\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class ChangedFile(NamedTuple):
    old_path: str
    path: str  # another only where it was renamed
    adds_lines: bool


class Hunk(NamedTuple):
    """Line numbers. An empty range starts at the line above the gap."""

    old: range
    new: range


@dataclass(frozen=True)
class Change:
    top: Path
    base_name: str  # as the user gave it
    old: str  # the merge base
    new: str  # a commit, or the tree of the index
    is_staged: bool
    given_roots: tuple[str, ...]

    @property
    def labels(self) -> tuple[str, str]:
        new = "the index" if self.is_staged else f"HEAD ({self.new[:SHORT]})"
        return f"the merge base with {self.base_name} ({self.old[:SHORT]})", new

    @cached_property
    def old_paths(self) -> frozenset[str]:
        return self._paths(self.old)

    @cached_property
    def new_paths(self) -> frozenset[str]:
        return self._paths(self.new)

    @cached_property
    def roots(self) -> list[str]:
        """The include folders of either side."""
        paths = self.old_paths | self.new_paths
        for root in self.given_roots:
            if not roots_among([root], paths):
                raise InputError(f"--include-root {root}: the top of the repository has no such folder")
        if roots := list(self.given_roots) or _include_folders(paths):
            return roots
        raise InputError(
            "the repository has no folder of headers named include; name one with --include-root"
        )

    @cached_property
    def files(self) -> list[ChangedFile]:
        rows = os.fsdecode(run_git(self.top, "diff-tree", "-r", "-M", "--numstat", "-z", self.old, self.new))
        return [
            ChangedFile(old_path or path, path, added not in ("0", "-"))
            for added, old_path, path in _NUMSTAT.findall(rows)
        ]

    @property
    def touched(self) -> set[str]:
        return {path for file in self.files for path in (file.old_path, file.path)}

    def hunks(self, file: ChangedFile) -> list[Hunk]:
        options = ("-r", "-M", "--patch", "--unified=0", "--text")
        patch = run_git(self.top, "diff-tree", *options, self.old, self.new, "--", file.old_path, file.path)
        return [Hunk(_lines(*row[:2]), _lines(*row[2:])) for row in _HUNK.findall(patch)]

    def read(self, tree: str, path: str) -> bytes | None:
        """None where the tree has no such file. A link inside the tree is followed."""
        asked = os.fsencode(f"{tree}:{path}\n")
        answer = run_git(self.top, "cat-file", "--batch=%(objecttype)", "--follow-symlinks", given=asked)
        kind, _, content = answer.partition(b"\n")
        return content[:-1] if kind == b"blob" else None

    def left_out(self) -> list[str]:
        """The files whose edits in the work tree are not part of the change."""
        compared = () if self.is_staged else (self.new,)
        names = ask_git(self.top, "diff", "--name-only", "--no-renames", "-z", *compared, "--")
        untracked = ask_git(self.top, "ls-files", "--others", "--exclude-standard", "--directory", "-z")
        return list(filter(None, (names + untracked).split("\0")))

    def last_tag(self) -> str:
        return ask_git(self.top, "describe", "--tags", "--abbrev=0", self.old)

    def _paths(self, tree: str) -> frozenset[str]:
        names = run_git(self.top, "ls-tree", "-rz", "--name-only", tree)
        return frozenset(os.fsdecode(names).split("\0")[:-1])


def find_top() -> Path:
    """Of the work tree that holds the current folder."""
    return Path(os.fsdecode(run_git(Path.cwd(), "rev-parse", "--show-toplevel")).removesuffix("\n"))


def find_change(top: Path, base: str, staged: bool, include_roots: Sequence[str]) -> Change:
    """What HEAD, or else the index, has changed since it left `base`."""
    # While a merge is being committed, the index holds the other branch's work too.
    merging = ["MERGE_HEAD"] if staged and find_object(top, "MERGE_HEAD") else []
    old = merge_base(top, base, "HEAD", *merging)
    new = run_git(top, "write-tree").decode().strip() if staged else resolve(top, "HEAD")
    roots = tuple(installed_path(root)[1:] or "." for root in include_roots)
    return Change(top, base, old, new, staged, roots)


def roots_among(roots: Sequence[str], paths: Iterable[str]) -> tuple[str, ...]:
    """Those that hold any of the paths."""
    paths = list(paths)
    return tuple(root for root in roots if any(root == "." or path.startswith(f"{root}/") for path in paths))


def _include_folders(paths: Iterable[str]) -> list[str]:
    headers = (path for path in paths if path.removesuffix(".in").endswith(HEADER_SUFFIXES))
    found = {match[0] for path in headers if (match := _INCLUDE_FOLDER.match(path))}
    shipped = [folder for folder in found if not _NOT_SHIPPED.search(folder)]
    # Beside another include folder, one among the sources is for building them.
    public = [folder for folder in shipped if not _PRIVATE.search(folder)] or shipped
    return sorted(public, key=lambda folder: (folder.count("/"), folder))


def _lines(start: bytes, length: bytes) -> range:
    return range(int(start), int(start) + int(length or 1))
