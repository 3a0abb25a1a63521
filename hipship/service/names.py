"""What a name may be. Names end up in URLs, file names, headers and logs."""

import re

from hipship.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}")
_LINE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+/-]{0,99}")


def check_name(what: str, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} is not a valid {what}: use up to 100 letters, digits and . _ + -, "
            "starting with a letter or a digit."
        )
    return name


def check_line(line: str) -> str:
    """Lines are often named after branches, so a slash is allowed."""
    if not _LINE.fullmatch(line):
        raise InputError(
            f"{line!r} is not a valid release line: use up to 100 letters, digits and . _ + / -, "
            "starting with a letter or a digit.",
            field="line",
        )
    return line


def check_text(what: str, text: str, *, longest: int = 200) -> str:
    if not text.strip() or len(text) > longest or not text.isprintable():
        raise InputError(f"The {what} must be 1 to {longest} printable characters on one line.", field=what)
    return text


def check_file_name(name: str) -> str:
    """A name that is one part of a path on any file system that a worker may use."""
    plain = name.isprintable() and name not in ("", ".", "..") and not {"/", "\\"} & set(name)
    if not plain or len(name.encode()) > 255:
        raise InputError(f"{name!r} is not a valid file name: give up to 255 bytes, with no folder.")
    return name
