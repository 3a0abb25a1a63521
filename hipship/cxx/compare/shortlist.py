"""The few of many candidates that are worth a close comparison, so that pairing takes linear time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

T = TypeVar("T")

_LENGTH = 16
_MOST_READ = 256  # entries of the index, for one question


class Shortlist(Generic[T]):
    def __init__(self, candidates: Sequence[T], features: Callable[[T], Iterable[Hashable]]) -> None:
        self._candidates, self._features = candidates, features

    @cached_property
    def _having(self) -> dict[Hashable, list[int]]:
        having = defaultdict(list)
        for place, candidate in enumerate(self._candidates):
            for feature in set(self._features(candidate)):
                having[feature].append(place)
        return having

    def like(self, features: Iterable[Hashable]) -> Sequence[T]:
        """Those that share the rarest of these features, in their own order."""
        if len(self._candidates) <= _LENGTH:
            return self._candidates
        scores: defaultdict[int, float] = defaultdict(float)
        room = _MOST_READ
        for places in sorted((self._having.get(feature, []) for feature in dict.fromkeys(features)), key=len):
            for place in places[:room]:
                scores[place] += 1 / len(places)
            room = max(room - len(places), 0)
        best = sorted(place for place, _ in Counter(scores).most_common(_LENGTH))
        return [self._candidates[place] for place in best]
