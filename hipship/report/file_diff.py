"""Compares a file of one package with a file of another.

It is also a program, which reads a request as JSON and answers in JSON, so that its caller can limit its time.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages import open_inventory
from hipship.report.differences import Piece, mark_changes
from hipship.text import decode_saved_text

MAX_FILE_BYTES = 512 << 10
_CONTEXT = 3


@dataclass(frozen=True)
class DiffLine:
    number: int
    pieces: list[Piece]


@dataclass(frozen=True)
class DiffRow:
    old: DiffLine | None
    new: DiffLine | None
    changed: bool


def read_text(package: Path, path: str, limits: Limits) -> str:
    with open_inventory([package], contents=True, limits=limits, scratch_in=package.parent) as inventory:
        entry = inventory.entries.get(path)
        entry = entry and inventory.follow(entry)
        if entry is None:
            raise InputError(f"{path} leads to no file in {package.name}.")
        if (entry.size or 0) > MAX_FILE_BYTES:
            raise InputError(f"{path} has {entry.size:,} bytes, and at most {MAX_FILE_BYTES:,} are shown.")
        if entry.blob is None:
            raise InputError(f"{package.name} lists {path}, and does not hold its text.")
        return decode_saved_text(entry.blob.read())


def compare_texts(old: str, new: str) -> list[list[DiffRow]]:
    """Each run of changed lines, with a few lines around it."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))

    def rows(tag: str, a_start: int, a_end: int, b_start: int, b_end: int) -> Iterator[DiffRow]:
        for a, b in zip_longest(range(a_start, a_end), range(b_start, b_end)):
            texts = "" if a is None else before[a], "" if b is None else after[b]
            left, right = mark_changes(*texts)
            yield DiffRow(
                None if a is None else DiffLine(a + 1, left),
                None if b is None else DiffLine(b + 1, right),
                tag != "equal",
            )

    hunks = SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT)
    return [[row for step in hunk for row in rows(*step)] for hunk in hunks]


def main() -> None:
    request = json.load(sys.stdin)
    limits = Limits(max_unpacked_bytes=request["max_unpacked_bytes"])
    try:
        old, new = (read_text(Path(package), path, limits) for package, path in request["sides"])
    except InputError as error:
        sys.exit(str(error))
    hunks = [[asdict(row) for row in hunk] for hunk in compare_texts(old, new)]
    json.dump({"old": old, "new": new, "hunks": hunks}, sys.stdout)


if __name__ == "__main__":
    main()
