"""Compiles many probes so that what they have in common is parsed once, and each gets a plain compiler's answer."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from hipship.toolchain.discovery import Toolchain
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe
from hipship.toolchain.running import Confinement
from hipship.toolchain.sharing.flattening import Flattener
from hipship.toolchain.sharing.forking import Forking, Fragments, build_library
from hipship.toolchain.sharing.preamble import precompile
from hipship.toolchain.sharing.segments import Cutter
from hipship.toolchain.views import View, Views

# With fewer sources, these cost more than they save.
_WORTH_A_PREAMBLE, _WORTH_CUTTING = 8, 16
# Cutting takes a run of the preprocessor, which pays where flattening leaves this share of the text hidden.
_OPAQUE = 0.5


@dataclass(frozen=True)
class Run:
    """Probes for one pass of the compiler."""

    tree: HeaderTree
    one: Pass
    probes: tuple[Probe, ...]


Record = Callable[[Run, Probe, Outcome], None]  # called from several threads


class SharedParsing:
    def __init__(
        self, toolchain: Toolchain, jobs: int | None, confinement: Confinement, views: Views
    ) -> None:
        self._toolchain, self._confinement, self._views = toolchain, confinement, views
        self._jobs = jobs or len(os.sched_getaffinity(0))
        self._preambles: dict[Pass, tuple[str, ...]] = {}
        self._reading = threading.Lock()  # for the views, which load files as they are asked

    def compile(self, runs: Sequence[Run], record: Record) -> None:
        if not runs:
            return
        library, queued = self._library, list(runs)

        def together(run: Run, view: View, spare: "_SpareCores") -> list[Callable[[], None]]:
            queued.remove(run)
            left = dict.fromkeys(run.probes)
            if library:
                for probe, outcome in self._together(
                    run, view, Forking(library, self._confinement, spare.path)
                ):
                    del left[probe]
                    record(run, probe, self._confinement.recorded(outcome))
            spare.add(not queued)
            return [partial(alone, run, probe) for probe in left]

        def alone(run: Run, probe: Probe) -> None:
            # A file, since a compiler that makes two passes would find standard input empty in the second.
            unit = Path(tempfile.mkdtemp(dir=self._confinement.scratch), "source")
            unit.write_text(probe.after(run.tree.preludes).text + "\n", errors="surrogateescape")
            command = [*run.one.command, *run.tree.flags, str(unit)]
            record(run, probe, self._confinement.run(command, unit.with_name("log")))

        with _spare_cores(self._confinement.scratch) as spare:
            spare.add(self._jobs - len(runs))
            pool = ThreadPoolExecutor(self._jobs)
            try:
                started = [
                    pool.submit(together, run, self._views.of(run.tree, run.one), spare) for run in runs
                ]
                for single in [pool.submit(task) for one in started for task in one.result()]:
                    single.result()
            except BaseException:
                self._confinement.stop_all()
                raise
            finally:
                pool.shutdown(cancel_futures=True)

    def _together(self, run: Run, view: View, forking: Forking) -> Iterator[tuple[Probe, Outcome]]:
        headers = {probe: probe.after(run.tree.preludes).headers for probe in run.probes}
        with self._reading:
            flattener = Flattener(view.sources, view.preread(run.one))
            lines = {each: flattener.flatten(each) for each in dict.fromkeys(headers.values())}
            distinct = set(filter(None, lines.values()))
            is_opaque = len(distinct) >= _WORTH_CUTTING and flattener.hidden_share(distinct) > _OPAQUE
        command = [*run.one.command, *run.tree.flags]
        cuts = dict(self._cut(command, distinct, view, forking)) if is_opaque else {}
        probes: dict[Fragments, list[Probe]] = {}
        for probe, each in headers.items():
            source = (*cuts.get(lines[each], lines[each]), *filter(None, [probe.code]))
            probes.setdefault(source, []).append(probe)
        for answer in forking.run([*command, *self._preamble(run, view)], probes):
            yield from ((probe, answer.outcome) for probe in probes[answer.source])

    def _cut(
        self, command: Sequence[str], sources: set[Fragments], view: View, forking: Forking
    ) -> Iterator[tuple[Fragments, Fragments]]:
        cutter = Cutter(view.sources)
        # A warning that is an error may depend on where a file ends, and a file of the release on being read.
        if "-w" not in command or view.has_own_preamble:
            return
        preprocess = ["-E" if word == "-fsyntax-only" else word for word in command]
        for answer in forking.run(preprocess, sources, with_output=True):
            with self._reading:
                segments = cutter.cut(answer.output) if answer.outcome.passed else None
            if segments is not None:
                yield answer.source, segments

    def _preamble(self, run: Run, view: View) -> tuple[str, ...]:
        if not run.one.is_hip or view.has_own_preamble:
            return ()
        if run.one not in self._preambles and len(run.probes) >= _WORTH_A_PREAMBLE:
            self._preambles[run.one] = precompile(run.one, self._confinement)
        return self._preambles.get(run.one, ())

    @cached_property
    def _library(self) -> Path | None:
        return build_library(self._toolchain, self._confinement) if self._toolchain.is_clang else None


@dataclass(frozen=True)
class _SpareCores:
    path: Path
    descriptor: int

    def add(self, count: int) -> None:
        os.write(self.descriptor, bytes(max(count, 0)))


@contextmanager
def _spare_cores(scratch: Path) -> Iterator[_SpareCores]:
    """A FIFO with a byte for each core that no compiler uses."""
    path = Path(tempfile.mkdtemp(dir=scratch), "spare")
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield _SpareCores(path, descriptor)
    finally:
        os.close(descriptor)
