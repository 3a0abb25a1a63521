"""What to include before a header that does not compile alone, so that its declarations can still be tried."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from hipship.checks.changes import new_tree, old_tree
from hipship.checks.side import AuditSide
from hipship.cxx.parse.declarations import Kind
from hipship.toolchain.probes import Probe

Pair = tuple[str, str]  # an old header, and the new one that its users include now
_ROUNDS = 4
_INCLUDERS = 2
_NAMESAKES = 40
_UNKNOWN = re.compile(r"(?:named|name|identifier) '(\w+)'|'(\w+)' (?:does not name|was not|has not|is not a)")


def find_preludes(old: AuditSide, new: AuditSide, pairs: Collection[Pair]) -> dict[Pair, tuple[str, ...]]:
    """For each pair that compiles in both releases, alone or after some other headers, those headers.

    A header that the new release lacks need compile only in the old one.
    """
    compiler, found = new.compiler, dict[Pair, tuple[str, ...]]()
    setups = [replace(setup, passes=setup.passes[:1]) for setup in compiler.setups[:1]]
    activity = "Finding what headers need before them"
    tries: list[tuple[Pair, tuple[str, ...]]] = [(pair, ()) for pair in pairs]
    for number in range(_ROUNDS):
        probes = [Probe((*prelude, pair[0])) for pair, prelude in tries]
        outcomes = compiler.check(old_tree(old, new), probes, activity, setups)
        results = [(*one, outcomes[probe][0]) for one, probe in zip(tries, probes, strict=True)]
        good = [(pair, prelude) for pair, prelude, outcome in results if outcome.passed]
        found |= {pair: prelude for pair, prelude in good if pair[1] not in new.index.outlines}
        good = [(pair, prelude) for pair, prelude in good if pair not in found]
        errors = [(pair, prelude, old, outcome) for pair, prelude, outcome in results if not outcome.passed]
        probes = [Probe((*prelude, pair[1])) for pair, prelude in good]
        outcomes = compiler.check(new_tree(old, new), probes, activity, setups)
        for (pair, prelude), probe in zip(good, probes, strict=True):
            if outcomes[probe][0].passed:
                found.setdefault(pair, prelude)
            else:
                errors.append((pair, prelude, new, outcomes[probe][0]))
        tries = []
        for pair, prelude, side, outcome in errors:
            if pair in found:
                continue
            if not number:
                tries += [(pair, one) for one in _of_includers(old, new, pair[0]) if one]
            if more := _declaring(side, (old, new), (*prelude, pair[side is new]), outcome.error or ""):
                tries.append((pair, (*prelude, more)))
    return found


def _of_includers(old: AuditSide, new: AuditSide, header: str) -> Iterator[tuple[str, ...]]:
    """What the library's own headers include before it."""
    index = old.index
    for includer in sorted(index.includers[header], key=lambda one: (len(index.closure(one)), one))[
        :_INCLUDERS
    ]:
        included = (index.resolve(includer, one) for one in index.outlines[includer].includes)
        earlier = takewhile(lambda one: one != header, included)
        yield tuple(one for one in earlier if one and new.index.header(one))


def _declaring(side: AuditSide, both: Sequence[AuditSide], included: Sequence[str], error: str) -> str | None:
    """A header of both releases that declares the name which the error calls unknown."""
    if not (match := _UNKNOWN.search(error)):
        return None
    word, index = match[1] or match[2], side.index
    read = {one for each in included for one in index.closure(each)}
    others = [one for one in index.mentioning(word) if one not in read]
    others = [one for one in others if all(each.index.header(one) for each in both)]
    others.sort(key=lambda one: (word not in index.outlines[one].classes, len(index.closure(one)), one))
    declaring = (
        one
        for one in islice(others, _NAMESAKES)
        for found in index.declarations(one)
        if found.word == word and not found.is_member and found.kind is not Kind.USING
    )
    return next(declaring, None)
