"""The first step: draws pairs that are spread evenly over the kinds, half of them meant to be harmless."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from random import Random

import msgspec

from benchmarks.abi_oracle.catalogue import KINDS, Kind
from benchmarks.abi_oracle.draw import Draw
from benchmarks.abi_oracle.pairs import Pair
from benchmarks.abi_oracle.rendering import Style
from benchmarks.abi_oracle.sketch import NEW, OLD
from benchmarks.abi_oracle.surroundings import surrounded

COMPILERS = {"c": ("gcc", "clang-15"), "c++": ("g++", "clang++-15")}
_CLANG_SHARE = 0.25


def make(seed: int, total: int, kinds: Sequence[str] = ()) -> list[Pair]:
    """A pair's id depends on its content, so making the pairs again keeps the labels of those that stay."""
    chosen = [KINDS[name] for name in kinds or KINDS]
    halves = ([kind for kind in chosen if kind.is_harmless == wanted] for wanted in (False, True))
    streams = [_in_turn(half, seed) for half in halves if half]
    return list(islice(chain.from_iterable(zip(*streams, strict=True)), total))


def _in_turn(kinds: list[Kind], seed: int) -> Iterator[Pair]:
    for turn in count():
        for kind in sorted(kinds, key=lambda kind: Random(f"{seed} {turn} {kind.name}").random()):
            yield _pair(kind, seed, turn)


def _pair(kind: Kind, seed: int, turn: int) -> Pair:
    first = Random(f"{seed} {kind.name}").randrange(len(kind.languages))
    language = kind.languages[(first + turn) % len(kind.languages)]
    draw = Draw(f"{seed} {kind.name} {turn}", language)
    compiler = COMPILERS[language][draw.chance(_CLANG_SHARE)]
    style, sketch = Style.of(draw), surrounded(draw, kind.edit(draw))
    old, new = style.release(sketch, OLD), style.release(sketch, NEW)
    pair = Pair(
        "", kind.name, language, compiler, sketch.route, draw.library, old, new, style.program(sketch)
    )
    return replace(pair, id=hashlib.sha256(msgspec.json.encode(pair)).hexdigest()[:10])
