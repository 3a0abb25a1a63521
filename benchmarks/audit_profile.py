"""Where an audit's time goes: python -m benchmarks.audit_profile OLD NEW [hipship audit's options].

Work that is done on demand, such as parsing, counts for itself and not for the check that asked first.
"""

import os
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pkgutil import resolve_name
from typing import Any

_PARTS = {
    "hipship.auditing:_read": "Reading both sides",
    "hipship.cxx.parse.analysis:Analyser.outlines": "Outlines of all headers",
    "hipship.cxx.parse.analysis:Analyser.parse": "Parsing",
    "hipship.cxx.parse.preprocessor:Preprocessor.reading": "Following `#if` branches",
    "hipship.checks.check:Step._attempt": "Step `{0.id}`",
}
_REST = "Start-up, the report and the other steps"
_SHOWN_FROM = 0.03  # seconds


class _Clock:
    """Charges each stretch of time to the innermost part that is open. A fork counts when it has ended."""

    def __init__(self) -> None:
        self.spent: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        self._open = [_REST]
        self._last = (time.perf_counter() - time.process_time(), 0.0, 0.0)

    def charge(self) -> None:
        forks = resource.getrusage(resource.RUSAGE_CHILDREN)
        now = time.perf_counter(), time.process_time(), forks.ru_utime + forks.ru_stime
        for at in range(3):
            self.spent[self._open[-1]][at] += now[at] - self._last[at]
        self._last = now

    def timed(self, label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            self.charge()
            self._open.append(label.format(*arguments))
            try:
                return function(*arguments, **named)
            finally:
                self.charge()
                self._open.pop()

        return call


def main() -> None:
    from app.cli.main import main as hipship

    clock = _Clock()
    for place, label in _PARTS.items():
        owner, _, name = place.replace(":", ".").rpartition(".")
        setattr(resolve_name(owner), name, clock.timed(label, resolve_name(place)))
    sys.argv.insert(1, "audit")
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), suppress(SystemExit):
        hipship()
    clock.charge()
    rows = {label: row for label, row in clock.spent.items() if max(row) >= _SHOWN_FROM and label != _REST}
    total = [sum(column) for column in zip(*clock.spent.values(), strict=True)]
    rows[_REST] = [total[at] - sum(row[at] for row in rows.values()) for at in range(3)]
    print("| Part | Time, s | CPU, s | CPU in forks, s |\n|---|---|---|---|")
    for label, row in (*rows.items(), ("All", total)):
        print(f"| {label} | {' | '.join(f'{seconds:.2f}' for seconds in row)} |")


if __name__ == "__main__":
    main()
