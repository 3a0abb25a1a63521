"""Which new declaration seems to be an old one under another name."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial

from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.compare.shortlist import Shortlist
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex

_SIMILAR_NAME = 0.8
_RUN = 4  # letters; similar names share runs of this length
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_WITH_BODY = (Kind.CLASS, Kind.FUNCTION, Kind.ENUM)


class Parts:
    """The names of a class's members, an enum's values or a function's parameters, within one header."""

    def __init__(self, header: Sequence[Declaration]) -> None:
        self._inside: defaultdict[tuple[Kind, str], list[str]] = defaultdict(list)
        for one in header:
            if one.kind is Kind.ENUMERATOR:
                self._inside[Kind.ENUM, one.shape].append(one.word)
            if one.word.isidentifier() and not is_constructor(one):
                self._inside[Kind.CLASS, one.scope].append(one.word)

    def of(self, one: Declaration) -> list[str]:
        if one.kind is Kind.FUNCTION:
            return [parameter.name for parameter in one.parameters or () if parameter.name]
        return self._inside.get((one.kind, one.word if one.kind is Kind.ENUM else one.name), [])


def _features(parts: Parts, one: Declaration) -> Iterator[Hashable]:
    """All that `Renames` finds alike in two declarations."""
    letters = one.word.lower().replace("_", "")
    yield from (letters[at : at + _RUN] for at in range(len(letters) - _RUN + 1))
    yield from (("name", letters), ("shape", one.shape), ("type", one.type), ("parts", *parts.of(one)))
    yield from (("word", word.lower()) for word in words_of(one.word))


class Renames:
    """From one old header to one new header."""

    def __init__(self, old: HeaderIndex, old_header: str, new: HeaderIndex, new_header: str) -> None:
        self._before, self._after = Parts(old.declarations(old_header)), Parts(new.declarations(new_header))
        known = old.names(old_header).keys()
        earlier = old.names(new_header).keys() if new_header in old.outlines else ()
        fresh = defaultdict(list)
        for one in new.declarations(new_header):
            if one.arguments is None and (name := one.name) not in known and name not in earlier:
                for scope in (None, one.scope):
                    fresh[one.kind, one.is_member, scope].append(one)
        self._fresh = {key: Shortlist(some, partial(_features, self._after)) for key, some in fresh.items()}

    def find(self, old: Declaration, scope: str | None, words: Mapping[str, str]) -> Declaration | None:
        """`scope` is the new class of a member. `words` are the renames that are known already."""
        if (fresh := self._fresh.get((old.kind, old.is_member, scope))) is None:
            return None
        best: tuple[float, Declaration] | None = None
        matcher = SequenceMatcher(None, b=old.word)
        followed = old._replace(type=" ".join(words.get(token, token) for token in old.type.split()))
        for new in fresh.like(_features(self._before, followed)):
            if old.kind is Kind.ENUMERATOR and old.type != new.type:
                continue
            score = self._similarity(old, new, words)
            matcher.set_seq1(new.word)
            if new.word == old.word:
                score += 2
            elif score + matcher.quick_ratio() >= (best[0] if best else _SIMILAR_NAME):
                score += matcher.ratio()
            if score >= _SIMILAR_NAME and (best is None or score > best[0]):
                best = score, new
        return best[1] if best else None

    def _similarity(self, old: Declaration, new: Declaration, words: Mapping[str, str]) -> float:
        if old.kind is Kind.ALIAS:
            follows = not words.keys().isdisjoint(old.type.split())  # it names something that was renamed
            return (_SIMILAR_NAME if follows else 0.3) * stands_for_the_same(old, new, words)
        if old.kind not in _WITH_BODY or old.is_member:
            return 0
        own = self._before.of(old)
        if old.shape == new.shape != "":
            # An empty class or a short prototype is like a hundred others.
            return _SIMILAR_NAME if own and (old.kind is not Kind.FUNCTION or "defined" in old.flags) else 0.3
        theirs = self._after.of(new)
        if len(own) > 1 and old.kind is Kind.CLASS and set(own) <= set(theirs):
            # Its text differs if it names something else that was renamed.
            return _SIMILAR_NAME if own == theirs else 0.4
        return 0.2 if own and own == theirs else 0


def words_of(name: str) -> list[str]:
    """`get`, `HTTP` and `2` for `getHTTP_2`."""
    return _WORD.findall(name)


def is_extended(one: str, other: str) -> bool:
    """Whether one name is the other with words added, as `NormFwd` is, and not with one swapped."""
    ours, theirs = ({word.lower() for word in words_of(name)} for name in (one, other))
    return ours <= theirs or theirs <= ours


def stands_for_the_same(old: Declaration, new: Declaration, words: Mapping[str, str]) -> bool:
    """For an alias or a constant."""
    if not old.type:  # too long to be kept
        return old.shape == new.shape
    return [words.get(token, token) for token in old.type.split()] == new.type.split()
