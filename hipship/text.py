"""Turning outside bytes into text that is safe to store and show."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO

# More code pages would make chardet guess among them, and a few accented letters are too little to go on.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_CHUNK = 1 << 20
# Controls other than tab and newline, the marks that reorder text, and what XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def _is_ascii(data: bytes) -> bool:
    """Such bytes need no decoding. UTF-16 with no BOM passes `isascii` too, but has zero bytes."""
    return data.isascii() and b"\0" not in data


def _encoding(data: bytes) -> str:
    if _is_ascii(data):
        return "utf-8"
    import chardet  # here, since its start-up takes longer than a small audit

    # Left to itself, it examines only the first 200 kB. It names no encoding for what looks binary.
    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


def decode_saved_text(data: bytes) -> str:
    """A file that a person saved, with LF line ends. Bytes that are not in its encoding become escapes."""
    text = data.decode(_encoding(data), "backslashreplace")
    text = text.removeprefix("\xef\xbb\xbf")  # the BOM, where a later editor added Windows-1252 to UTF-8
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def stream_saved_text(stream: BinaryIO) -> Iterator[str]:
    """The same in pieces, for a file that may be too large to hold. Broken UTF-16 or UTF-32 is an error."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while (chunk := stream.read(_CHUNK)) and _is_ascii(chunk):
        yield newlines.decode(chunk.decode())
    chunk += stream.read(_CHUNK)  # or the only character that shows the encoding may be cut in two
    encoding = _encoding(chunk)
    errors = "strict" if encoding.startswith(("utf-16", "utf-32")) else "backslashreplace"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    while chunk:
        yield newlines.decode(decoder.decode(chunk))
        chunk = stream.read(_CHUNK)
    yield newlines.decode(decoder.decode(b"", final=True), final=True)


def decode_name(name: bytes | str) -> str:
    """A file name as text. Every reader spells a byte that is not UTF-8 the same way: `caf\\xe9.h`."""
    if isinstance(name, str):
        if name.isascii():
            return name
        name = name.encode("utf-8", "surrogateescape")
    return name.decode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """The text with its control characters escaped, so that it cannot drive a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 header`, `1,700 headers`."""
    return f"{number:,} {noun if number == 1 else plural or noun + ('es' if noun.endswith('s') else 's')}"


def listed(names: Sequence[str]) -> str:
    """`a, b and c`."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
