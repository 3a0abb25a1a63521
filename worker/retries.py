"""How a job outlasts a transient fault of the database or of storage."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from hipship.store.transient_errors import transient_fault

log = logging.getLogger("hipship.worker")

Result = TypeVar("Result")
Progress = Callable[[str], None]
_GIVE_UP_AFTER_SECONDS = 6 * 3600


async def with_retries(call: Callable[[], Result], on_progress: Progress | None = None) -> Result:
    """Outlast an outage or a full disk, rather than lose hours of work to it. `call` must be safe to repeat.

    With `on_progress` the wait is shown, and ends some time. Without, the call is one to the database, and
    while that is unreachable not even a failure could be recorded.
    """
    deadline, pause = time.monotonic() + _GIVE_UP_AFTER_SECONDS, 0.5
    while True:
        try:
            return await asyncio.to_thread(call)
        except Exception as error:
            fault = transient_fault(error)
            if fault is None or (on_progress and time.monotonic() > deadline):
                raise
            log.warning("A job is waiting: %s", fault)
        if on_progress:
            await asyncio.to_thread(on_progress, f"Waiting: {fault}")
        await asyncio.sleep(pause)
        pause = min(2 * pause, 15)


@contextmanager
def ignoring_transient_faults() -> Iterator[None]:
    """For an update that the next one replaces, such as progress."""
    try:
        yield
    except Exception as error:
        if transient_fault(error) is None:
            raise
