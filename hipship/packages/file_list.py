"""File lists as people save them, from rpm, dpkg, tar, find, dnf or CMake.

Text that is taken for a list by mistake would read as every file removed, so no line is skipped
unless it is known for what it is.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from hipship.packages.entries import Entry, FileType, Package
from hipship.packages.intake import Damaged, Intake, Refused, WrongForm, installed_path
from hipship.packages.layout import HEADER_SUFFIXES
from hipship.packages.list_lines import CONTROL, Row, quote, rows, unescape
from hipship.text import decode_saved_text

_ABSOLUTE = re.compile(r"/(?![*>\s]|/(?:[/!\s]|$))")  # and not a comment in C
_DOTTED = re.compile(r"\.\.?(?:/|$)")
# With no leading / or ./, only the first part of a path sets it apart from prose or code.
_FIRST_PART = re.compile(r"\.?\w(?:[\w.+~@% -]|\\[0-3][0-7]{2}|\\x[0-9a-f]{2})*+(?<![. ])")
_EXTENSION = re.compile(r"\.[A-Za-z][\w+]*+(?:\.\d++)*+$")


def looks_like_text(head: bytes) -> bool:
    """Whether a file that starts like this is text, in any encoding that a list is saved in."""
    # A terminal's log has bells in it.
    text = decode_saved_text(head)
    return bool(head) and not CONTROL.search(text.replace("\a", ""))


def read_file_list(stream: BinaryIO, origin: str, intake: Intake) -> Package:
    """The files in a list. In a plain one, an entry with no size may be a file, a link or an empty folder."""
    found: list[Row] = []
    for row in rows(stream):
        intake.admit(1)
        found.append(row)
    verbose = next((row for row in found if row.type), None)
    entries = _verbose_entries(found, verbose) if verbose else _plain_entries(found)
    entries.pop("/", None)
    if not entries:
        raise Refused("it lists no paths")
    return Package(origin, "", "list", origin, list(entries.values()))


def _verbose_entries(found: list[Row], first: Row) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for row in found:
        if row.type is None:
            raise Damaged(f"{quote(row.number, row.name)} lacks the columns that line {first.number} has")
        path = _path(row, row.name)
        if row.same_as is None:
            entries[path] = Entry(path, row.type, row.size, link=row.link)
        else:  # a sorted list may have the link before its file
            entries[path] = Entry(path, row.type)
    for row in found:
        if row.same_as is not None:
            if (shared := entries.get(_path(row, row.same_as))) is None:
                raise Damaged(
                    f"{quote(row.number, row.name)} is a hard link to {row.same_as}, which it lacks"
                )
            path = _path(row, row.name)
            entries[path] = replace(shared, path=path)
    return entries


def _plain_entries(found: list[Row]) -> dict[str, Entry]:
    if non_path := _first_non_path(found):
        raise WrongForm(
            f"it is not a file list: {quote(non_path.number, non_path.name)} is not one of its paths"
        )
    paths = [_plain_path(row) for row in found]
    folders = _folders_above(paths)
    folders.update(path for path, row in zip(paths, found, strict=True) if row.name.endswith(("/", "/.")))
    return {
        path: Entry(path, FileType.DIR, 0) if path in folders else Entry(path, FileType.FILE)
        for path in paths
    }


def _first_non_path(found: list[Row]) -> Row | None:
    relative = [row for row in found if not _ABSOLUTE.match(row.name)]
    bare = [row for row in relative if not _DOTTED.match(row.name)]
    if not bare:
        return None
    if len(relative) < len(found):  # among absolute paths: prose, or the rest of a wrapped line
        return bare[0]
    names = {row.name.rstrip("/") for row in bare}
    tops = {row.name.partition("/")[0] for row in bare if "/" in row.name}
    has_one_top = len(tops) == 1 and len(bare) > 1 and all("/" in row.name for row in bare)
    words = []
    for row in bare:
        top, slash, _ = row.name.partition("/")
        is_word = not slash and top not in tops and not _EXTENSION.search(top)
        # A space is believed in a folder that is listed or holds everything, and before an extension.
        is_sentence = " " in top and (is_word or not (top in names or has_one_top))
        if is_sentence or not _FIRST_PART.fullmatch(top):
            return row
        if is_word:
            words.append(row)
    # With no folder anywhere, these could be the names of packages or hosts, unless one is a header.
    if not tops and len(bare) == len(found) and not any(name.endswith(HEADER_SUFFIXES) for name in names):
        return bare[0]
    # LICENSE and Makefile are names, but not when most lines are like them.
    return words[0] if 2 * len(words) > len(found) else None


def _plain_path(row: Row) -> str:
    # Only tar escapes, and its names are relative. An absolute one may be systemd's `a\x2db.mount`.
    name = row.name if row.name.startswith("/") else unescape(row.name)
    # `find ../stage` puts its argument before each path. Nothing is unpacked, so `..` is harmless.
    return _path(row, posixpath.normpath(f"/{name}") if ".." in name else name)


def _path(row: Row, name: str) -> str:
    try:
        return installed_path(name)
    except Refused as error:
        raise Refused(f"on line {row.number}, {error}") from error


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        folder = path[: path.rfind("/")]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder[: folder.rfind("/")]
    return folders
