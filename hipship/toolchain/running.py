"""Starts a compiler on untrusted input: confined, bounded in time and memory, and again if it is killed."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from weakref import WeakSet

from hipship.processes import TRIES
from hipship.toolchain.outcomes import Outcome, read_outcome, timed_out
from hipship.toolchain.sandbox import covers, sandbox_command, sandbox_problem
from hipship.toolchain.unanswered import Unanswered

__all__ = ["Confinement", "Outcome", "stop"]


@dataclass(frozen=True)
class Confinement:
    readable: tuple[Path, ...]
    scratch: Path  # writable
    seconds: int
    memory_bytes: int
    unanswered: Unanswered = field(default_factory=Unanswered)
    hidden_files: tuple[Path, ...] = ()
    _started: "WeakSet[subprocess.Popen[str]]" = field(default_factory=WeakSet)
    _stopped: "WeakSet[subprocess.Popen[str]]" = field(default_factory=WeakSet)

    def start(
        self,
        command: Sequence[str],
        log: IO[bytes],
        environment: Mapping[str, str] | None = None,
    ) -> "subprocess.Popen[str]":
        """Standard error goes to `log`. The caller keeps the time."""
        sandbox = [*sandbox_command(self.readable, [self.scratch]), *covers(self.hidden_files, self.readable)]
        confined = [] if sandbox_problem() else sandbox
        limits = f'ulimit -c 0; ulimit -v {self.memory_bytes >> 10} 2>/dev/null; exec env "$@"'
        variables = [f"{name}={value}" for name, value in (environment or {}).items()]
        process = subprocess.Popen(
            [*confined, "/bin/sh", "-c", limits, "sh", *variables, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            errors="replace",
            cwd=self.scratch,
            env={"PATH": os.defpath, "LC_ALL": "C", "TMPDIR": str(self.scratch)},
            start_new_session=True,
        )
        self._started.add(process)
        return process

    def stop_all(self) -> None:
        """Each compiler has a session of its own, so Ctrl-C does not reach it."""
        for process in list(self._started):
            self._stopped.add(process)
            stop(process)

    def run(self, command: Sequence[str], log: Path) -> Outcome:
        """A command that is killed is run again. If it gives no answer, the check that ran it is incomplete."""
        for _ in range(TRIES):
            with log.open("wb") as stream, self.start(command, stream) as process:
                try:
                    process.communicate(timeout=self.seconds)
                except subprocess.TimeoutExpired:
                    return self.recorded(timed_out(self.seconds))
                finally:
                    stop(process)
            outcome = read_outcome(process.returncode, log)
            if not outcome.was_killed or process in self._stopped:
                break
        return self.recorded(outcome)

    def recorded(self, outcome: Outcome) -> Outcome:
        """Every final outcome passes through here."""
        if not outcome.settled:
            self.unanswered.record((outcome.error or "").replace(f"{self.scratch}/", ""), outcome.was_killed)
        return outcome


def stop(process: "subprocess.Popen[str]") -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
