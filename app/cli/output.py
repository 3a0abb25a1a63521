"""JSON on standard output, and progress on standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hipship.text import printable

_LOG_EVERY = 5.0


def print_json(data: object) -> None:
    sys.stdout.write(json.dumps(data, indent=2) + "\n")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Progress on standard error. `Step: 3/20` updates in place on a terminal, and now and then in a log."""
    terminal = sys.stderr.isatty()
    last_step, last_time = "", 0.0

    def show(message: str) -> None:
        nonlocal last_step, last_time
        step, _, tail = message.rpartition(": ")
        counting = tail.replace("/", "").isdigit()
        if terminal:
            sys.stderr.write(f"\r\x1b[K{printable(message)}" + ("" if counting else "\n"))
        elif not counting or step != last_step or time.monotonic() - last_time > _LOG_EVERY:
            sys.stderr.write(f"{printable(message)}\n")
            last_step, last_time = step, time.monotonic()
        sys.stderr.flush()

    try:
        yield show
    finally:
        if terminal:
            sys.stderr.write("\r\x1b[K")
