"""Reads a compiler's first error."""

import re

from hipship.toolchain.header_tree import NOT_SHIPPED, HeaderTree

_NOT_FOUND = re.compile(r"error: (?:'(.+?)' file not found|(\S+): No such file or directory)")  # clang, GCC
_STAND_IN = re.compile(rf"^(.+?):\d+:\d+: error: (?:#error )?{NOT_SHIPPED}")
_LIBRARY_HEADER = re.compile(r"[\w+][\w+./-]*")


def portable_error(error: str, tree: HeaderTree) -> str:
    """With headers by their include spelling, and no path of this run."""
    for folder in (*sorted(tree.include_dirs, reverse=True), tree.root):
        error = error.replace(f"{folder}/", "")
    if error.startswith(f"{tree.root.parent.parent}/"):  # a place in the probe's own lines says nothing
        error = error[error.find("error: ") :]
    return _STAND_IN.sub(r"error: '\1' file not found", error)


def is_diagnostic(error: str) -> bool:
    """Whether the compiler objects to the code, and did not merely run out of time or memory."""
    return "error: " in error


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
