"""A compile that another thread can stop, once its answers are no longer wanted."""

from collections.abc import Sequence
from contextlib import suppress

from hipship.toolchain.compiler import Compiler
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Record, Run


class _Stopped(Exception):
    pass


class StoppableCompile:
    def __init__(self, compiler: Compiler, runs: Sequence[Run]) -> None:
        self._compiler, self._runs = compiler, runs
        self._silent = set(map(id, runs))
        self._is_stopped = False

    def run(self, record: Record) -> None:
        """The caller accounts for the outcomes that are no answer: a compiler that `stop` kills is no gap."""

        def unless_stopped(run: Run, probe: Probe, outcome: Outcome) -> None:
            if self._is_stopped:
                raise _Stopped
            self._silent.discard(id(run))
            record(run, probe, outcome)

        with self._compiler.confinement.unanswered.watching(), suppress(_Stopped):
            self._compiler.compile(self._runs, unless_stopped)

    def stop(self) -> None:
        """Repeat this until `run` returns, and never after: a killed compile goes on to its next source."""
        self._is_stopped = True
        # Before its first answer a run may be making the precompiled preamble, which later ones need.
        if not self._silent:
            with suppress(RuntimeError):  # A compiler started meanwhile.
                self._compiler.confinement.stop_all()
