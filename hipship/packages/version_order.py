"""How dpkg and rpm order two versions. Each function gives -1, 0 or 1."""

import re
from itertools import zip_longest
from typing import Any

_PARTS = re.compile(r"(?:(\d+):)?(.*?)(?:-([^-]*))?", re.S)
_RPM_MARKS = {"~": 0, "": 1, "^": 2}  # "" is the end; letters and then numbers follow


def compare_deb(one: str, other: str) -> int:
    for ours, theirs in zip(_parts(one), _parts(other), strict=True):
        runs = (re.findall(r"(\D*)(\d*)", part) for part in (ours, theirs))
        for left, right in zip_longest(*runs, fillvalue=("", "")):
            if order := _compare(_deb_key(*left), _deb_key(*right)):
                return order
    return 0


def compare_rpm(one: str, other: str) -> int:
    """A release counts only where both state one, as in a dependency."""
    pairs = list(zip(_parts(one), _parts(other), strict=True))
    stated = pairs if all(pairs[-1]) else pairs[:-1]
    return _compare([_rpm_key(ours) for ours, _ in stated], [_rpm_key(theirs) for _, theirs in stated])


def _parts(version: str) -> tuple[str, str, str]:
    """The epoch, the version and the release."""
    match = _PARTS.fullmatch(version)
    assert match
    return match[1] or "0", match[2], match[3] or ""


def _deb_key(text: str, digits: str) -> tuple[list[int], tuple[int, str]]:
    """A tilde comes before the end, and letters before all other signs."""
    weights = [-1 if sign == "~" else ord(sign) + 256 * (not sign.isalpha()) for sign in text]
    return [*weights, 0], _number(digits)


def _rpm_key(part: str) -> list[tuple[object, ...]]:
    return [
        (4, _number(token)) if token.isdigit() else (_RPM_MARKS.get(token, 3), token)
        for token in (*re.findall(r"[~^]|[0-9]+|[A-Za-z]+", part), "")
    ]


def _number(digits: str) -> tuple[int, str]:
    """Ordered as its value, however long it is."""
    digits = digits.lstrip("0")
    return len(digits), digits


def _compare(one: Any, other: Any) -> int:
    return int(one > other) - int(one < other)
