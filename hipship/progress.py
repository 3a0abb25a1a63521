"""The lines that tell how far long work has come: `Step 2/14: Compiling: 120/1310, about 2 min left`."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

QUICK_CHECKS = "Checking the packages"  # the activity of an audit before it compiles

_COUNT = re.compile(r": (\d+)/(\d+)(?=$|[,.] )")
_STEP = re.compile(r"\bStep (\d+)/(\d+): ")
# The first answers come after a long shared beginning, and then in a burst, so they say little of the rate.
_MEASURED_SECONDS, _MEASURED_SHARE = 5.0, 0.05


@dataclass(frozen=True)
class Position:
    """What a line says."""

    activity: str  # the same in each line of one count
    step: tuple[int, int] | None
    count: tuple[int, int] | None

    @property
    def is_passing(self) -> bool:
        """Whether the next line takes its place. Any other is a message, to be kept."""
        return bool(self.step or self.count)


def read_position(line: str) -> Position:
    """From the text, since that is all that reaches the service and its clients."""
    step, count = _STEP.search(line), _COUNT.search(line)
    return Position(
        line[: count.start()] if count else line,
        step and (int(step[1]), int(step[2])),
        count and (int(count[1]), int(count[2])),
    )


class Countdown:
    """Counts work of one sort, and tells the time left at the rate so far. For one thread at a time."""

    def __init__(
        self,
        say: Callable[[str], None],
        activity: str,
        total: int,
        done: int = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`done` is what needed no work, such as the answers in a cache."""
        self._say, self._activity, self._total, self._clock = say, activity, total, clock
        self._free, self._start = done, clock()
        if done < total:
            self.reach(done)

    def reach(self, done: int) -> None:
        line = f"{self._activity}: {done}/{self._total}"
        worked, left, seconds = done - self._free, self._total - done, self._clock() - self._start
        if left > 0 and seconds >= _MEASURED_SECONDS and worked >= _MEASURED_SHARE * (worked + left):
            line += f", about {_roughly(left * seconds / worked)} left"
        self._say(line)


def _roughly(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
