"""Checksums of files and of trees."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def list_files(folder: Path, skipped: Collection[Path] = ()) -> Iterator[Path]:
    """Regular files and links, in a fixed order. Git's own, and those that cannot be read, are left out."""
    for entry in sorted(os.scandir(folder), key=lambda entry: os.fsencode(entry.name)):
        path = Path(entry)
        if entry.name == ".git" or path in skipped:
            continue
        if entry.is_symlink() or (entry.is_file() and os.access(path, os.R_OK)):
            yield path
        elif entry.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from list_files(path, skipped)


def tree_sha256(folder: Path, skipped: Collection[Path] = ()) -> str:
    """Modes are git's three, so that a folder and a checkout of the same files agree whatever the umask."""

    def describe(path: Path) -> bytes:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            kind, content = "120000", os.readlink(path)
        else:
            kind, content = "100755" if mode & stat.S_IXUSR else "100644", file_sha256(path)
        return os.fsencode(f"{path.relative_to(folder)}\0{kind}\0{content}\0")

    with ThreadPoolExecutor() as pool:
        return hashlib.sha256(b"".join(pool.map(describe, list_files(folder, skipped)))).hexdigest()
