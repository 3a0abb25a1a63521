"""What the paths of two headers say of whether one took the other's place."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import lru_cache

_VERSION = re.compile(r"(?:(?<![a-zA-Z])v|V)(\d+)")


@lru_cache(maxsize=1 << 16)
def name_parts(header: str) -> frozenset[str]:
    stem = posixpath.splitext(posixpath.basename(header))[0]
    return frozenset(re.findall(r"[a-z]+|\d+[a-z]?", stem.lower()))


def name_similarity(one: str, other: str) -> float:
    ours, theirs = name_parts(one), name_parts(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def name_features(header: str) -> Iterator[Hashable]:
    """Two names that differ in one part share a feature that few others have."""
    parts = name_parts(header)
    yield parts
    for part in sorted(parts):
        yield part
        yield parts - {part}
    yield from ((folder, parts) for folder in header.split("/")[:-1])


def unversioned(name: str) -> str:
    """The same for `pipeline_v1.hpp` and `pipeline_v2.hpp`, and for `PipelineV1` and `PipelineV2`."""
    return _VERSION.sub("#", name)


def is_later_version(old: str, new: str) -> bool:
    before, after = ([int(number[:9]) for number in _VERSION.findall(name)] for name in (old, new))
    return unversioned(old) == unversioned(new) and before < after


def renamed_folders(moves: Mapping[str, str], remaining: Collection[str]) -> dict[str, str]:
    """The folders that are gone, each with the one to which two or more of its headers, and most, went."""
    left = {folder for header in remaining for folder in _folders(header)}
    votes: dict[str, Counter[str]] = {}
    for header, successor in moves.items():
        for was, now in zip(_folders(header), _folders(successor), strict=False):
            if was not in left:
                votes.setdefault(was, Counter())[now] += 1
            if posixpath.basename(was) != posixpath.basename(now):
                break
    leaders = {was: found.most_common(1)[0] for was, found in votes.items()}
    return {was: now for was, (now, number) in leaders.items() if 2 * number > max(votes[was].total(), 2)}


def new_folder(header: str, renamed: Mapping[str, str]) -> str | None:
    """Where it would be, had it gone along with its folder."""
    was = next((folder for folder in _folders(header) if folder in renamed), None)
    return None if was is None else renamed[was] + posixpath.dirname(header).removeprefix(was)


def _folders(header: str) -> Iterator[str]:
    """The nearest first."""
    while header := header.rpartition("/")[0]:
        yield header
