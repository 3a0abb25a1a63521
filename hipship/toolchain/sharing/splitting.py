"""Puts a run's probes in the order in which they are compiled, and guesses what it costs to cut between two.

Neighbours in that order begin alike, so each stretch of it is a few branches of the tree of shared prefixes.
The guesses are in seconds, and rough: whoever uses them corrects them by the time that the work really takes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from operator import eq

from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Run
from hipship.toolchain.sharing.flattening import Flattener
from hipship.toolchain.views import View

_START_HIP, _START_PLAIN = 0.5, 0.1  # a compiler, up to a source's first line
_END = 0.05  # a fork, and the end of its translation unit
_SYSTEM_HEADER = 0.03
_HEADER_BYTE = 1e-6
_CODE_BYTE = 2e-5  # a probe's own code instantiates templates, which a header only declares


@dataclass(frozen=True)
class Step:
    probe: Probe
    seconds: float  # after the step before it
    restart: float  # what it costs more as the first of a compile


def in_order(run: Run, view: View) -> Iterator[Step]:
    flattener = Flattener(view.sources, view.preread(run.one))
    headers = {probe: probe.after(run.tree.preludes).headers for probe in run.probes}
    lines = {each: flattener.flatten(each) for each in dict.fromkeys(headers.values())}
    costs = {line: _cost_of(line, view) for line in set[str]().union(*lines.values())}
    start = _START_HIP if run.one.is_hip else _START_PLAIN
    before: tuple[str, ...] = ()
    for probe in sorted(run.probes, key=lambda probe: (*lines[headers[probe]], probe.code)):
        own = lines[headers[probe]]
        shared = sum(takewhile(bool, map(eq, before, own)))
        seconds = _END + _CODE_BYTE * len(probe.code) + sum(map(costs.__getitem__, own[shared:]))
        yield Step(probe, seconds, start + sum(map(costs.__getitem__, own[:shared])))
        before = own


def _cost_of(line: str, view: View) -> float:
    source = view.sources.find(line.removeprefix("#include ")[1:-1])
    return _HEADER_BYTE * source.size if source and source.ours else _SYSTEM_HEADER
