"""A class's old and new layout, side by side."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from hipship.cxx.abi.model import VTABLE_POINTER, Abi, Field, Record
from hipship.text import count

_WIDEST = 44  # characters in a column
_MOST_ROWS = 24
_CONTEXT = 1  # unchanged rows beside a change, in a long table

Row = tuple[str, str]  # what it is about, and its text


def layout_table(old: Abi, before: Record, new: Abi, after: Record) -> str:
    """A row that differs is marked. Offsets are left out where some size is a guess."""
    is_exact = before.is_exact and after.is_exact
    sides = [list(_rows(abi, record, is_exact)) for abi, record in ((old, before), (new, after))]
    matcher = SequenceMatcher(None, [name for name, _ in sides[0]], [name for name, _ in sides[1]])
    pairs = [
        pair
        for _, a, b, c, d in matcher.get_opcodes()
        for pair in zip_longest(
            [text for _, text in sides[0][a:b]], [text for _, text in sides[1][c:d]], fillvalue=""
        )
    ]
    heads = [
        f"{word}: {count(one.size, 'byte')}, aligned to {one.alignment}"
        if is_exact and one.alignment
        else word
        for word, one in (("Was", before), ("Now", after))
    ]
    shown = _shortened(pairs)
    width = max(len(left) for left in (heads[0], *(left for left, _ in shown)))
    lines = (f"{left:{width}}  {'|' if left == right else '>'}  {right}".rstrip() for left, right in shown)
    return "\n".join([f"{heads[0]:{width}}  |  {heads[1]}", *lines])


def _shortened(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if len(pairs) <= _MOST_ROWS:
        return pairs
    changed = [at for at, (left, right) in enumerate(pairs) if left != right]
    near = sorted(
        {at + step for at in changed for step in range(-_CONTEXT, _CONTEXT + 1)} & {*range(len(pairs))}
    )
    shown, last = [], -1
    for at in near[:_MOST_ROWS]:
        shown += [("...", "...")] * (at > last + 1) + [pairs[at]]
        last = at
    return shown + [("...", "...")] * (last + 1 < len(pairs))


def _rows(abi: Abi, record: Record, is_exact: bool) -> Iterator[Row]:
    for one in abi.members(record):
        offset = f"{one.offset // 8:4}{f'.{one.offset % 8}' if one.bits else '':2} " if is_exact else ""
        yield one.name, _cut(offset + _declaration(one))
    for base in record.virtual_bases:
        yield base.spelling, _cut(f"virtual base {base.spelling}")
    for slot, virtual in sorted(abi.vtable(record).items()):
        yield virtual.signature, _cut(f"slot {slot}: {virtual.spelling}")


def _declaration(one: Field) -> str:
    if one.is_base or one.name == VTABLE_POINTER:
        return f"base {one.name}" if one.is_base else one.name
    type_, bracket, extent = (
        one.type.spelling.partition("[") if one.type.spelling.endswith("]") else (one.type.spelling, "", "")
    )
    ending = f" {one.name}{bracket}{extent}{f' : {one.bits}' * bool(one.bits)}"
    return _cut(type_, max(_WIDEST - 7 - len(ending), 12)) + ending


def _cut(text: str, most: int = _WIDEST) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
