"""Macros that would keep a compiler busy until its limits stop it. They are counted, and not expanded."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.parse.macros import Macro

_MOST_EXPANSIONS = 100_000_000


def endless_uses(index: HeaderIndex) -> Iterator[tuple[str, str]]:
    """Each header that could not be read and names such a macro, with the largest that it names."""
    uses = {
        name: min(([word for word in _outer_words(one) if word != name] for _, one in found), key=len)
        for name, found in index.macros.items()
    }
    order = TopologicalSorter(uses)
    # A compiler stops where a macro leads back to itself. The others are still given out.
    with suppress(CycleError):
        order.prepare()
    counts: dict[str, int] = {}
    while ready := order.get_ready():
        counts.update({name: 1 + sum(counts[word] for word in uses.get(name, ())) for name in ready})
        order.done(*ready)
    endless = sorted((name for name in counts if counts[name] > _MOST_EXPANSIONS), key=counts.__getitem__)
    named = {header: name for name in endless for header in index.mentioning(name)}
    for header, name in named.items():
        if index.parsed[header].problems:
            yield header, name


def _outer_words(macro: Macro) -> Iterator[str]:
    """What stands in parentheses may be an argument that another macro drops."""
    depth = 0
    for token in macro.body.split():
        depth += (token == "(") - (token == ")")
        if not depth and token.isidentifier() and token not in (macro.parameters or ()):
            yield token
