"""Starts a compiler on untrusted input: confined, bounded in time and memory, and its answer read."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from weakref import WeakSet

from hipship.findings import CompileStatus
from hipship.toolchain.diagnostics import blamed_parts
from hipship.toolchain.sandbox import sandbox_command, sandbox_problem

_MAX_LOG = 1 << 16
_MAX_ERROR = 500
_NO_ANSWER = "the compiler "  # how each error begins that is not the compiler's word on the code
# A driver says these, with the status of an ordinary error, when the compiler proper is killed or missing.
_GAVE_UP = re.compile(
    r"[\w+.-]+: (?:fatal )?error: (?:.* terminated program|cannot execute|unable to execute|.*failed due to signal)"
    r"|.*(?:error writing|error closing|IO failure).*No space left on device"
)


@dataclass(frozen=True)
class Outcome:
    status: CompileStatus
    error: str | None = None
    settled: bool = True  # False where another try might end otherwise, so that it must not be cached
    parts: tuple[int, ...] = ()  # those that it blames, of a source with marked parts

    @property
    def passed(self) -> bool:
        return self.status is CompileStatus.PASS


@dataclass(frozen=True)
class Confinement:
    readable: tuple[Path, ...]
    scratch: Path  # writable
    seconds: int
    memory_bytes: int
    _started: "WeakSet[subprocess.Popen[str]]" = field(default_factory=WeakSet)

    def start(
        self,
        command: Sequence[str],
        log: IO[bytes],
        environment: Mapping[str, str] | None = None,
    ) -> "subprocess.Popen[str]":
        """Standard error goes to `log`. The caller keeps the time."""
        confined = [] if sandbox_problem() else sandbox_command(self.readable, [self.scratch])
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
            stop(process)

    def run(self, command: Sequence[str], log: Path) -> Outcome:
        with log.open("wb") as stream, self.start(command, stream) as process:
            try:
                process.communicate(timeout=self.seconds)
            except subprocess.TimeoutExpired:
                return self.timed_out()
            finally:
                stop(process)
        return read_outcome(process.returncode, log)

    def timed_out(self) -> Outcome:
        return Outcome(CompileStatus.TIMEOUT, f"the compiler timed out after {self.seconds} s", settled=False)


def stop(process: "subprocess.Popen[str]") -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


def gave_no_answer(error: str | None) -> bool:
    """Whether the compiler crashed, was killed or ran into a limit, which says nothing of the code."""
    return error is not None and error.startswith(_NO_ANSWER)


def read_outcome(exit_status: int, log: Path) -> Outcome:
    if exit_status == 0:
        return Outcome(CompileStatus.PASS)
    with log.open("rb") as stream:
        text = stream.read(_MAX_LOG).decode(errors="replace")
    if any(
        sign in text
        for sign in ("LLVM ERROR: out of memory", "bad_alloc", "cc1plus: out of memory", "memory exhausted")
    ):
        return Outcome(
            CompileStatus.FAIL, "the compiler ran out of the memory that it is allowed", settled=False
        )
    lines = [line for line in text.splitlines() if "error: " in line or "undefined reference" in line]
    if exit_status == 1 and lines and not _GAVE_UP.match(lines[0]):
        error = lines[0].replace("fatal error: ", "error: ")[:_MAX_ERROR]
        with log.open(errors="replace") as whole:
            return Outcome(CompileStatus.FAIL, error, parts=blamed_parts(line[:_MAX_ERROR] for line in whole))
    said = (lines or text.splitlines() or ["no message"])[0][:_MAX_ERROR]
    return Outcome(CompileStatus.FAIL, f"the compiler ended with status {exit_status}: {said}", settled=False)
