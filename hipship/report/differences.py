"""Marks what differs between an old text and a new one, for showing them side by side."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

_TOKEN = re.compile(r"\w+|\s+|.", re.S)
_MOST_TOKENS = 300  # Matching takes cubic time at worst. Above this, all between the common ends is marked.


@dataclass(frozen=True)
class Piece:
    text: str
    changed: bool


def mark_changes(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    """Each text in pieces that join up to it."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    same = [(0, 0, head), (len(before) - tail, len(after) - tail, tail)]
    if max(map(len, middles)) <= _MOST_TOKENS:
        same[1:1] = [
            (head + a, head + b, size)
            for a, b, size in SequenceMatcher(None, *middles, autojunk=False).get_matching_blocks()
            # A blank or a comma that both have by chance would only cut a change in two.
            if any(token[0].isalnum() for token in middles[0][a : a + size])
        ]
    return _pieces(before, [(a, n) for a, _, n in same]), _pieces(after, [(b, n) for _, b, n in same])


def _common_start(one: list[str], other: list[str]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _pieces(tokens: list[str], same: list[tuple[int, int]]) -> list[Piece]:
    pieces, end = [], 0
    for start, size in same:
        pieces.append(Piece("".join(tokens[end:start]), True))
        end = start + size
        pieces.append(Piece("".join(tokens[start:end]), False))
    return [piece for piece in pieces if piece.text]
