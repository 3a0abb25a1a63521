"""Runs a job's work in a process of its own.

A thread cannot be stopped, and would share its memory and the GIL with the API. A process can be killed
for a cancel, and when the kernel kills it for its memory, one job fails and the worker lives.
"""

import asyncio
import contextlib
import errno
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, TypeVar

from hipship.errors import HipshipError

log = logging.getLogger("hipship.worker")

Result = TypeVar("Result")

_PROGRESS_SECONDS = 0.2
_EXIT_SECONDS = 0.01
_STDERR_TAIL_BYTES = 16 << 10
_DISK_FULL = os.EX_IOERR  # An exit status, since there is no room to write an answer.


def print_progress(text: str) -> None:
    """The work's `on_progress`. The line reaches the `on_progress` given to `run_isolated`."""
    print(" ".join(text.splitlines()), flush=True)


async def run_isolated(
    work: Callable[[], Result], folder: Path, on_progress: Callable[[str], None]
) -> Result:
    """Return `work()`, which must pickle. The process dies with this task, and with this process."""
    scratch = folder / "tmp"  # Removed with the job's folder, however the process ends.
    scratch.mkdir()
    exchange = folder / "outcome.pickle"
    errors = folder / "stderr.txt"  # Not the worker's own stream, in which each line is a log record.
    # In memory, since the work may hold the keys to storage.
    with errors.open("wb") as stderr, open(os.memfd_create("work"), "w+b") as given:
        pickle.dump(work, given)
        given.seek(0)
        process = subprocess.Popen(
            # -P: a folder named `worker` in the current directory must not stand in for this package.
            [sys.executable, "-P", "-m", __name__, str(given.fileno()), exchange],
            pass_fds=[given.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, "TMPDIR": str(scratch), "PYTHONIOENCODING": "utf-8:backslashreplace"},
            start_new_session=True,
        )
    assert process.stdin is not None and process.stdout is not None
    try:
        await _follow_progress(process.stdout, on_progress)
        while (status := process.poll()) is None:
            await asyncio.sleep(_EXIT_SECONDS)
    finally:
        # It awaits nothing: a worker that stops may cancel this task again, and then close its loop.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
        process.wait()
        _log_stderr(errors)
    if status == -signal.SIGKILL:
        raise HipshipError("The job's process was killed, which is what happens when memory runs out.")
    if status == _DISK_FULL:
        raise HipshipError("The worker's disk is full: No space left on device.")
    if status != 0:
        raise HipshipError(
            f"The job's process ended with status {status}. The worker's output has the cause."
        )
    outcome: Result | HipshipError = pickle.loads(exchange.read_bytes())
    if isinstance(outcome, HipshipError):
        raise outcome
    return outcome


def _log_stderr(path: Path) -> None:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(max(path.stat().st_size - _STDERR_TAIL_BYTES, 0))
        if text := file.read().decode(errors="replace").strip():
            log.warning("The process of %s wrote to standard error", path.parent.name, extra={"stderr": text})


async def _follow_progress(pipe: IO[bytes], on_progress: Callable[[str], None]) -> None:
    """Pass on only the newest line, a few times a second: each one is a write to the database."""
    output, rest = asyncio.StreamReader(), b""
    protocol = asyncio.StreamReaderProtocol(output)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
    with contextlib.closing(transport):
        while chunk := await output.read(1 << 20):
            *lines, rest = (rest + chunk).split(b"\n")
            if lines:
                await asyncio.to_thread(on_progress, lines[-1].decode(errors="replace"))
                await asyncio.sleep(_PROGRESS_SECONDS)


def _die_with_parent() -> None:
    # The kernel closes the other end however the worker dies, kill -9 included.
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def _main(given: int, exchange: Path) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        with open(given, "rb") as file:
            work = pickle.load(file)
        outcome = work()
    except (HipshipError, OSError) as error:
        outcome = HipshipError(str(error))
    try:
        exchange.write_bytes(pickle.dumps(outcome))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.exit(_DISK_FULL)


if __name__ == "__main__":
    _main(int(sys.argv[1]), Path(sys.argv[2]))
