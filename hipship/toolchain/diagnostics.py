"""Reads a compiler's errors."""

import re
from collections.abc import Iterable

from hipship.toolchain.header_tree import NOT_SHIPPED, HeaderTree

_NOT_FOUND = re.compile(r"error: (?:'(.+?)' file not found|(\S+): No such file or directory)")  # clang, GCC
_STAND_IN = re.compile(rf"^(.+?):\d+:\d+: error: (?:#error )?{NOT_SHIPPED}")
_DIAGNOSTIC = re.compile(r"([^:]+):(\d+):(?:\d+:)? +(?:error: |note: )?(.*)")
_LIBRARY_HEADER = re.compile(r"[\w+][\w+./-]*")
_PLACED = re.compile(
    r"(?:hipship-part-(\d+)|.+?):\d+:(?:\d+:)? +(?:fatal )?(error|warning|note|required|in )"
)


def part_marker(number: int) -> str:
    """The compiler names the lines that follow this by the number."""
    return f'#line 1 "hipship-part-{number}"'


def blamed_parts(log: Iterable[str]) -> tuple[int, ...]:
    """The marked parts of a source in which an error lies, or from which a template with one was instantiated."""
    parts, is_error = set(), False
    for match in filter(None, map(_PLACED.match, log)):
        # Clang names the instantiation in notes after the error, and GCC in lines before it.
        is_error = is_error if match[2] == "note" else match[2] != "warning"
        if is_error and match[1]:
            parts.add(int(match[1]))
    return tuple(sorted(parts))


def portable_error(error: str, tree: HeaderTree) -> str:
    """With headers by their include spelling, and no path of this run."""
    for folder in (*sorted(tree.include_dirs, reverse=True), tree.root):
        error = error.replace(f"{folder}/", "")
    # A place in the probe's own lines says nothing.
    if error.startswith((f"{tree.root.parent.parent}/", "hipship-part-")):
        error = error[error.find("error: ") :]
    return _STAND_IN.sub(r"error: '\1' file not found", error)


def placed(diagnostic: str) -> tuple[str, int, str]:
    """Its file, its line and its message. The file is empty if it has no place."""
    found = _DIAGNOSTIC.fullmatch(diagnostic)
    return (found[1], int(found[2]), found[3]) if found else ("", 0, diagnostic.removeprefix("error: "))


def missing_file(error: str) -> str | None:
    found = _NOT_FOUND.search(error)
    return found and (found[1] or found[2])


def missing_dependency(error: str | None, tree: HeaderTree) -> str | None:
    """The header of another library that the error is about, if it is about one."""
    name = missing_file(error or "")
    if not name or not _LIBRARY_HEADER.fullmatch(name):
        return None
    top, slash, _ = name.partition("/")
    # A bare name in quotes is taken for a sibling, as `"config.h"`.
    ours = top in tree.own_names if slash else name in tree.own_names
    return None if ours else name
