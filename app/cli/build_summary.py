"""What `hipship build` says of a finished build."""

import sys
from collections import Counter
from typing import TYPE_CHECKING

from hipship.text import printable

if TYPE_CHECKING:
    from worker.build import BuildResult

_SLOWEST_SHOWN = 5


def summarise(result: "BuildResult") -> None:
    compiled = [unit for unit in result.units if unit.seconds is not None and not unit.cached]
    if compiled:
        say("Slowest compiles:")
    for unit in sorted(compiled, key=lambda unit: -(unit.seconds or 0))[:_SLOWEST_SHOWN]:
        peak = f"{unit.peak_bytes / (1 << 20):,.0f} MiB" if unit.peak_bytes else ""
        say(f"  {unit.seconds:7.1f} s {peak:>11}  {unit.name}")
    if cached := sum(unit.cached for unit in result.units):
        say(f"ccache had {cached} of {len(result.units)} compiles.")
    if result.tests:
        counts = Counter(test.status for test in result.tests)
        say(f"Tests: {counts['pass']} passed, {counts['fail']} failed, {counts['skipped']} skipped.")
    if result.installs:
        from worker.build.installing.wording import describe_install

        for check in result.installs:
            for line in describe_install(check):
                say(line)


def explain_failure(result: "BuildResult") -> None:
    say(f"Build failed: {result.error}")
    failed = [unit for unit in result.units if unit.status == "fail"]
    if failed:
        say(f"{len(failed)} of {len(result.units)} source files did not compile:")
    for unit in failed:
        say(f"  {unit.name}" if unit.error == result.error else f"  {unit.name}: {unit.error}")


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
