"""Reads from a folder that a build could write to.

A link that dangles in the sandbox may lead to any file out here, and opening a named pipe waits forever.
No process of the build is alive between its commands, so a path that was checked stays as it was.
"""

import os
from pathlib import Path

from hipship.text import decode_saved_text


def is_plain_file(path: Path, root: Path) -> bool:
    """Whether `path` is a regular file below `root`, with no link on the way there."""
    return path.is_relative_to(root) and _is_direct(path, root) and path.is_file()


def read_plain(path: Path, root: Path) -> str | None:
    return decode_saved_text(path.read_bytes()) if is_plain_file(path, root) else None


def _is_direct(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)) == Path(os.path.realpath(root)) / path.relative_to(root)
