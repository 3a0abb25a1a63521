"""Reads a file's directives, each content once: an audit lays out much the same headers several times."""

import hashlib
from functools import cache
from pathlib import Path

import msgspec

import hipship.text
from hipship.cache import Cache
from hipship.cxx.parse import directives
from hipship.cxx.parse.directives import DIRECTIVE, Directives, read_directives, without_comments

_REMEMBERED = 50_000
_scanned: dict[str, Directives] = {}


def scan(data: bytes, stored: Cache | None) -> tuple[Directives, str]:
    """With a digest of the content."""
    digest = hashlib.sha256(data).hexdigest()
    if (found := _scanned.get(digest)) is None:
        key = f"directives {_version()} {digest}"
        if stored and (row := stored.get(key)):
            found = msgspec.convert(row, Directives)
        else:
            found = read_directives(without_comments(data))
            if stored:
                stored.put_json({key: msgspec.json.encode(found).decode()})
        if len(_scanned) >= _REMEMBERED:
            _scanned.clear()
        _scanned[digest] = found
    return found, digest


def definitions(data: bytes, stored: Cache | None) -> list[str]:
    """What follows each #define."""
    key = f"definitions {_version()} {hashlib.sha256(data).hexdigest()}"
    found: list[str] | None = stored.get(key) if stored else None
    if found is None:
        found = [one[2] for one in DIRECTIVE.finditer(without_comments(data)) if one[1] == "define"]
        if stored:
            stored.put({key: found})
    return found


@cache
def _version() -> str:
    """Results from another version of this code are not used."""
    sources = (Path(str(module.__file__)).read_bytes() for module in (directives, hipship.text))
    return hashlib.sha256(b"".join([*sources, Path(__file__).read_bytes()])).hexdigest()[:16]
