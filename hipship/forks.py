"""Work in forked processes, which start with all that this one has read.

This process works too, where a pool's would wait. It also does whatever a fork fails to deliver, so a killed fork
only costs time, and an error is raised here as it would be with no fork.
"""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_BATCHES = 256  # so that one byte names each


def available(jobs: int | None) -> int:
    """How many processes may work at once. Forking is not safe beside other threads."""
    return 1 if threading.active_count() > 1 else jobs or len(os.sched_getaffinity(0))


@contextmanager
def forked(work: Callable[[], R]) -> Iterator[Callable[[], R | None]]:
    """Starts the work, and gives what waits for its result. That is None if it failed in any way."""
    with ExitStack() as stack:
        try:
            reading, writing = os.pipe()
            source = stack.enter_context(open(reading, "rb"))
            with open(writing, "wb") as sink:
                if (pid := os.fork()) == 0:
                    try:
                        source.close()  # or it would wait for ever to write to a parent that was killed
                        pickle.dump(work(), sink)
                        sink.flush()
                    finally:
                        os._exit(0)  # what it inherited is the parent's to clean up
        except OSError:  # most likely for lack of memory
            pid = 0
        if pid:
            stack.callback(_end, pid)

        def result() -> R | None:
            with suppress(EOFError, pickle.UnpicklingError):
                return pickle.load(source) if pid else None
            return None

        yield result


def _end(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it is gone already
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def share_out(items: Sequence[T], here: Callable[[T], R], there: Callable[[T], R], processes: int) -> list[R]:
    """Each item's result. A process takes the next run of neighbours whenever it is free.

    The forks call `there`, which may leave out what is not worth sending back.
    """
    if processes < 2:
        return list(map(here, items))
    size = len(items) // _BATCHES + 1
    with ExitStack() as stack:
        reading, writing = os.pipe()
        stack.callback(os.close, reading)
        with open(writing, "wb") as tickets:
            tickets.write(bytes(range(-(-len(items) // size))))

        def take(work: Callable[[T], R]) -> dict[int, R]:
            done = {}
            while ticket := os.read(reading, 1):
                for at in range(len(items))[ticket[0] * size :][:size]:
                    done[at] = work(items[at])
            return done

        forks = [stack.enter_context(forked(lambda: take(there))) for _ in range(processes - 1)]
        results = take(here)
        for result in forks:
            results |= result() or {}
    return [results[at] if at in results else here(item) for at, item in enumerate(items)]
