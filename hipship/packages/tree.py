"""Install trees. Links are recorded and never followed, so nothing outside the folder is read."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from hipship.packages.entries import Blob, Entry, FileType, Package
from hipship.packages.intake import THEROCK_MANIFEST, Intake
from hipship.packages.therock import flatten
from hipship.text import decode_name


def walk(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below the folder but git's own files, each with its path from there: `/include/x.h`."""
    pending = [("", str(folder))]
    while pending:
        above, place = pending.pop()
        with os.scandir(place) as found:
            for item in found:
                if item.name == ".git":
                    continue
                path = f"{above}/{decode_name(item.name)}"
                yield path, item
                if item.is_dir(follow_symlinks=False):
                    pending.append((path, item.path))


def read_tree(folder: Path, origin: str, intake: Intake) -> Package:
    folder = folder.resolve()
    # Given an include folder itself, keep its name, by which it is known as one.
    top = "/include" if folder.name == "include" else ""
    entries = []
    for below, item in walk(folder):
        path = top + below
        size = item.stat(follow_symlinks=False).st_size
        intake.admit(1, size)
        if item.is_symlink():
            link = os.readlink(item.path)
            if Path(link).is_relative_to(folder):
                link = f"{top}/{Path(link).relative_to(folder)}"
            entries.append(Entry(path, FileType.SYMLINK, size, link=decode_name(link)))
        elif item.is_dir():
            entries.append(Entry(path, FileType.DIR, 0))
        elif item.is_file() and (intake.wants_contents or path == THEROCK_MANIFEST):
            blob = Blob(Path(item.path), 0, size)
            entries.append(Entry(path, FileType.FILE, size, _digest(blob), blob=blob))
        else:
            entries.append(Entry(path, FileType.FILE, size))
    name, notes = decode_name(folder.name), _unread_packages_note(origin, entries)
    return Package(name, "", "tree", origin, flatten(entries), intake.wants_contents, notes=notes)


def _unread_packages_note(origin: str, entries: list[Entry]) -> tuple[str, ...]:
    """A build folder holds both headers and packages, and the packages may be what was meant."""
    packages = [entry.path[1:] for entry in entries if entry.path.endswith((".rpm", ".deb"))]
    if not packages:
        return ()
    return (
        f"{origin} was read as an install tree: packages in it, such as {min(packages)}, were not opened.",
    )


def _digest(blob: Blob) -> str:
    sha256 = hashlib.sha256()
    for chunk in blob.chunks():
        sha256.update(chunk)
    return f"sha256:{sha256.hexdigest()}"
