"""Patches for `git apply`, which keep every byte of the files that they edit."""

import difflib
import re

# JSON and databases hold only text, so a byte that is not UTF-8 travels as the private character U+EF00 + byte.
_PRIVATE = 0xEF00
_ESCAPED = re.compile("[\uef80-\uefff]")
_TO_PRIVATE = {0xDC00 + byte: _PRIVATE + byte for byte in range(0x80, 0x100)}
_FROM_PRIVATE = {private: surrogate for surrogate, private in _TO_PRIVATE.items()}
_NEEDS_QUOTES = re.compile(rb'[^ -~]|["\\]')


def diff(name: bytes, before: bytes | None, after: bytes) -> bytes:
    """With no `diff --git` line, so that its paths start where it is applied, even if the repository is above."""
    sides = [re.findall(rb"[^\n]*\n|[^\n]+", text or b"") for text in (before, after)]
    names = b"/dev/null" if before is None else _label(b"a/" + name), _label(b"b/" + name)
    lines = difflib.diff_bytes(difflib.unified_diff, sides[0], sides[1], *names)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _label(path: bytes) -> bytes:
    """The tab ends a name that has spaces."""
    escaped = _NEEDS_QUOTES.sub(lambda match: b"\\%03o" % match[0][0], path)
    return (path if escaped == path else b'"' + escaped + b'"') + b"\t"


def patch_text(patch: bytes) -> str:
    """As a report holds it."""
    text = patch.decode(errors="surrogateescape")
    # Such a private character in the file itself travels as its bytes.
    text = _ESCAPED.sub(lambda match: match[0].encode().decode("ascii", "surrogateescape"), text)
    return text.translate(_TO_PRIVATE)


def patch_bytes(text: str) -> bytes:
    return text.translate(_FROM_PRIVATE).encode(errors="surrogateescape")
