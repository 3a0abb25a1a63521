"""JSON on standard output, and progress on standard error."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hipship.options import Depth, no_finding
from hipship.progress import QUICK_CHECKS, read_position
from hipship.text import printable

if TYPE_CHECKING:
    from hipship.findings import Finding

_LOG_EVERY = 5.0
_QUICK = 1.0  # an audit that ends within this many seconds logs nothing
_BREAKS_OF_A_KIND = 10
_CLEAR = "\r\x1b[K"


def print_json(data: object) -> None:
    sys.stdout.write(json.dumps(data, indent=2) + "\n")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Progress on standard error. `Step: 3/20` updates in place on a terminal, and now and then in a log."""
    terminal = sys.stderr.isatty()
    started = last_time = time.monotonic()
    logged: set[str] = set()

    def show(message: str) -> None:
        nonlocal last_time
        position, now = read_position(message), time.monotonic()
        if not position.is_passing:
            logged.clear()
            _write_line(message)
        elif terminal:
            sys.stderr.write(_CLEAR + _fitted(printable(message)))
            sys.stderr.flush()
        elif (position.activity != QUICK_CHECKS or now - started > _QUICK) and (
            position.activity not in logged or now - last_time > _LOG_EVERY
        ):
            logged.add(position.activity)
            last_time = now
            _write_line(message)

    try:
        yield show
    finally:
        if terminal:
            sys.stderr.write(_CLEAR)


def break_lines(depth: Depth) -> Callable[["Finding"], None]:
    """An `on_finding` that writes to standard error. At a lower depth the report itself is seconds away."""
    seen: Counter[str] = Counter()

    def show(finding: "Finding") -> None:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _BREAKS_OF_A_KIND:
            what = " ".join(f"{finding.subject}: {finding.message}".split())
            _write_line(f"Break (not final), {finding.kind}: {what}")
        elif seen[finding.kind] == _BREAKS_OF_A_KIND + 1:
            _write_line(f"Break (not final), {finding.kind}: there are more, which the report lists.")

    return show if depth is Depth.COMPILE else no_finding


def _write_line(line: str) -> None:
    sys.stderr.write(f"{_CLEAR if sys.stderr.isatty() else ''}{printable(line)}\n")
    sys.stderr.flush()


def _fitted(line: str) -> str:
    """A line that wraps cannot be overwritten. Its middle goes, so that the step and the count stay."""
    room = max(20, (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1) - len("...")
    return line if len(line) <= room + len("...") else f"{line[: room // 2]}...{line[-(room - room // 2) :]}"
