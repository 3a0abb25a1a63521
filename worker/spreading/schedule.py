"""Decides who compiles what in one round, by work stealing. It does no I/O, and is told the time.

Whole runs are given out first, since two passes share nothing. Then whoever is idle takes the end of the part that
has most left, cut where both would finish soonest. So a prefix is parsed twice only to put an idle worker to use.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from hipship.toolchain.passes import Pass
from hipship.toolchain.sharing import Run
from hipship.toolchain.sharing.splitting import Step

LEADER = "leader"
# A cut that saves less than this is not worth its messages.
_WORTH_A_CUT_SECONDS = 0.7
# A part's pace is that of its latest answers, since slow headers are often neighbours.
_LATEST = 8
_PRIOR_SECONDS = 1  # How much evidence the guesses count as.


@dataclass(frozen=True)
class Stretch:
    """Of a run's probes, in the order in which they are compiled."""

    run: Run
    steps: dict[str, Step]  # By key.

    def only(self, keys: Sequence[str]) -> "Stretch":
        return replace(self, steps={key: self.steps[key] for key in keys})

    @property
    def seconds(self) -> float:
        steps = list(self.steps.values())
        return steps[0].restart + sum(step.seconds for step in steps)


@dataclass(eq=False)
class Part:
    """One call of a worker's compiler."""

    worker: str
    cores: int
    stretches: list[Stretch]  # What it is to answer. Its compiler may have been given more.
    started: float
    answers: list[tuple[float, float]] = field(default_factory=list)  # When each came, and its guess.
    is_launched: bool = False
    thieves: list["Part"] = field(default_factory=list)  # Those that took what its compiler was given.

    def pace(self, now: float) -> float:
        """The real seconds for a guessed one."""
        if len(self.answers) > _LATEST:
            since, start = self.answers[-_LATEST - 1][0], 0.0
        else:
            since, start = self.started, next(iter(self.stretches[0].steps.values())).restart
        guessed = start + sum(seconds for _, seconds in self.answers[-_LATEST:])
        # Until it is late, a part with no answer may be on time.
        taken = now - since if self.answers else max(now - since, guessed)
        return (taken + _PRIOR_SECONDS) / (guessed + _PRIOR_SECONDS)


class Schedule:
    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self.parts: dict[str, Part] = {}  # By worker.
        self.open = {key: step for each in stretches for key, step in each.steps.items()}
        self._queue = list(stretches)
        self._refused: list[Stretch] = []  # What a helper could not answer is for the leader alone.

    def answer(self, key: str, part: Part | None, now: float) -> bool:
        """Whether it is the first answer, which is the one that counts."""
        step = self.open.pop(key, None)
        if step and part:
            part.answers.append((now, step.seconds))
        return step is not None

    def assign(self, worker: str, cores: int, workers: int, unable: Collection[Pass], now: float) -> None:
        """Give an idle worker a part, if one is worth it. `workers` is how many there are."""
        part = Part(worker, cores, [], now)
        if worker == LEADER:
            part.stretches, self._refused = self._left(self._refused), []
        part.stretches = part.stretches or self._dequeue(part, workers, unable) or self._steal(part, unable)
        if part.stretches:
            self.parts[worker] = part

    def retire(self) -> None:
        """Drop the parts that have nothing left to answer."""
        for part in list(self.parts.values()):
            while self.parts.get(part.worker) is part and not any(map(self._is_open, part.stretches)):
                thief = part.thieves.pop() if part.thieves else None
                if thief and self.parts.get(thief.worker) is thief and not thief.answers:
                    # The thief is still parsing the prefix that this one has.
                    part.stretches = self.parts.pop(thief.worker).stretches
                else:
                    del self.parts[part.worker]

    def take_back(self, worker: str) -> None:
        """Its worker is gone. What it has answered stands."""
        if part := self.parts.pop(worker, None):
            self._queue += self._left(part.stretches)

    def end(self, part: Part) -> list[Pass]:
        """Its compiler has returned. Gives the passes that it was sent, if it answered nothing."""
        if self.parts.get(part.worker) is not part:
            return []
        left = self._left(self.parts.pop(part.worker).stretches)
        self._refused += left
        return [] if part.answers else [each.run.one for each in left]

    def _is_open(self, stretch: Stretch) -> bool:
        return not self.open.keys().isdisjoint(reversed(stretch.steps))

    def _left(self, stretches: Sequence[Stretch]) -> list[Stretch]:
        left = (each.only([key for key in each.steps if key in self.open]) for each in stretches)
        return [each for each in left if each.steps]

    def _dequeue(self, part: Part, workers: int, unable: Collection[Pass]) -> list[Stretch]:
        self._queue = self._left(self._queue)
        # From opposite ends, so that each keeps to one pass from round to round, and has its preamble.
        order = self._queue if part.worker == LEADER else self._queue[::-1]
        share = math.ceil(len(order) / max(workers - len(self.parts), 1))
        # Many small runs go in batches that shrink, since a part's cores idle while its last run ends.
        number = max(min(part.cores, share), len(order) // (2 * workers))
        taken = [each for each in order if each.run.one not in unable][:number]
        self._queue = [each for each in self._queue if not any(each is other for other in taken)]
        return taken

    def _steal(self, thief: Part, unable: Collection[Pass]) -> list[Stretch]:
        best: tuple[float, Part | None, list[tuple[Stretch, int]]] = (_WORTH_A_CUT_SECONDS, None, [])
        for victim in self.parts.values():
            left = self._left(victim.stretches)
            # With more runs than cores, its compiler would go through what was cut off one to get to the next.
            if len(left) > victim.cores or any(each.run.one in unable for each in left):
                continue
            cuts = [_best_cut(each, victim, thief) for each in left]
            if (saved := sum(saved for saved, _ in cuts)) > best[0]:
                best = saved, victim, [(each, at) for each, (_, at) in zip(left, cuts, strict=True)]
        _, robbed, chosen = best
        if robbed is None:
            return []
        robbed.stretches = [each.only(list(each.steps)[:at]) for each, at in chosen]
        robbed.thieves += [thief] * robbed.is_launched
        return [each.only(list(each.steps)[at:]) for each, at in chosen if at < len(each.steps)]


def _best_cut(stretch: Stretch, victim: Part, thief: Part) -> tuple[float, int]:
    """What it saves, and how many steps stay. The first always does, since it is being compiled."""
    steps = list(stretch.steps.values())
    start, pace = 0 if victim.answers else steps[0].restart, victim.pace(thief.started)
    sums = list(accumulate((pace * step.seconds for step in steps), initial=start))
    speed = thief.cores / victim.cores
    ends = {
        at: max(sums[at], steps[at].restart + (sums[-1] - sums[at]) / speed) for at in range(1, len(steps))
    }
    ends[len(steps)] = sums[-1]
    at = min(reversed(ends), key=ends.__getitem__)
    return sums[-1] - ends[at], at
