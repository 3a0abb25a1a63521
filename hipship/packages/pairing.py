"""Pairs the files of two releases, headers aside, across prefixes and version numbers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from hipship.packages.entries import Entry
from hipship.packages.inventory import Inventory
from hipship.packages.layout import is_byproduct

_DOTTED_VERSION = re.compile(r"(?<!\.so\.)\d+(?:\.\d+)+")
_SO_MINOR = re.compile(r"(\.so\.\d+)(?:\.[\w~+-]+)+$")
_MAJOR_IN_NAME = re.compile(r"(?:^|/)lib[^/]*-(\d+)(?:\.\d+)+\.so$")
_LINKS_INTO_USR = ("/lib/", "/lib64/", "/bin/", "/sbin/")  # on every system with a merged /usr
_DOCUMENTS = re.compile(r"(?:^|/)share/(?:doc|licenses|lintian)/")


@dataclass(frozen=True)
class Pairing:
    kept: list[tuple[Entry, Entry]]  # at the same place, but for version numbers
    moved: list[tuple[Entry, Entry]]
    removed: list[Entry]
    added: list[Entry]


def pair_files(old: Inventory, new: Inventory) -> Pairing:
    before, after = _other_files(old), _other_files(new)
    kept = _take_pairs(before, after, lambda path: path)
    # libfoo.so.1.2 may have a libfoo.so.1.2.0 beside it, so first pair versions of the same length.
    kept += _take_pairs(before, after, lambda path: f"{path.count('.')} {_without_versions(path)}")
    kept += _take_pairs(before, after, _without_versions)
    for path in list(before):  # still there, through a folder that became a link
        target = new.resolve(posixpath.join(new.layout.prefix, old.layout.relative(before[path].path)))
        if target in new.files:
            kept.append((before.pop(path), new.files[target]))
    moved = _take_pairs(before, after, _file_name)
    # A plain file list has no sizes, and what it calls a file may have been a link all along.
    gone = {was.path: was for was, now in kept if was.link is None and was.size and _is_dangling(new, now)}
    kept = [pair for pair in kept if pair[0].path not in gone]
    return Pairing(kept, moved, [*before.values(), *gone.values()], list(after.values()))


def _is_dangling(inventory: Inventory, entry: Entry) -> bool:
    """A link to another folder is not judged, since it may well lead into another package."""
    return entry.link is not None and "/" not in entry.link and inventory.follow(entry) is None


def _other_files(inventory: Inventory) -> dict[str, Entry]:
    headers = {entry.path for entry in inventory.includables.values()}
    files: dict[str, Entry] = {}
    for path, entry in inventory.files.items():
        if path not in headers and not is_byproduct(path):
            is_merged = inventory.layout.prefix == "/usr" and path.startswith(_LINKS_INTO_USR)
            key = inventory.layout.portable(f"/usr{path}" if is_merged else path)
            files[path if key in files else key] = entry
    return files


def _without_versions(path: str) -> str:
    """libfoo.so.1.2 and libfoo.so.1.3 are one file, and libfoo.so.2.0 is another."""
    library, replaced = _SO_MINOR.subn(r"\1.*", path)
    if replaced:
        return library
    major = _MAJOR_IN_NAME.search(path)  # as in libfoo-1.2.so
    return _DOTTED_VERSION.sub("*", path) + (f" {major[1]}" if major else "")


def _file_name(path: str) -> str:
    # Every package has a file named `copyright`, and one of those is not another, moved.
    return path if _DOCUMENTS.search(path) else posixpath.basename(path)


def _take_pairs(
    before: dict[str, Entry], after: dict[str, Entry], key: Callable[[str], str]
) -> list[tuple[Entry, Entry]]:
    """Takes out the files whose key one file on each side has."""
    groups: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((before, after)):
        for path in files:
            groups[key(path)][side].append(path)
    return [
        (before.pop(old[0]), after.pop(new[0])) for old, new in groups.values() if len(old) == len(new) == 1
    ]
