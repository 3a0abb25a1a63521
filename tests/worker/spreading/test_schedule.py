from types import SimpleNamespace

import pytest

from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing.splitting import Step
from worker.spreading.schedule import LEADER, Schedule, Stretch

RESTART = 2


def stretch(name, size, guess=0.3):
    steps = {f"{name}{n}": Step(Probe((str(n),)), guess, RESTART) for n in range(size)}
    return Stretch(SimpleNamespace(one=name), steps)


def keys(part):
    return [key for each in part.stretches for key in each.steps]


def play(stretches, cost, workers, dies_at=None):
    """The time that a round takes, on a clock that ticks in tenths of a second. The last worker may die."""
    schedule, running, now = Schedule(stretches), {}, 0
    while schedule.open:
        if dies_at and now >= dies_at:
            schedule.take_back(workers.pop())
            dies_at = None
        schedule.retire()
        for worker in workers:
            if worker not in schedule.parts:
                schedule.assign(worker, 1, len(workers), (), now)
        for worker, part in list(schedule.parts.items()):
            if not part.is_launched:
                part.is_launched, time, running[worker] = True, now + RESTART, []
                running[worker] = [(time := time + cost(key), key) for key in keys(part)]
            while running[worker] and running[worker][0][0] <= now:
                schedule.answer(running[worker].pop(0)[1], part, now)
            if not running[worker]:
                schedule.end(part)
        now += 0.1
        assert now < 1000
    return now


def lopsided(key):
    """Nearly all of the time is in a few headers at one end, which the guesses do not know."""
    return 5 if int(key[1:]) >= 180 else 0.05


@pytest.mark.parametrize("passes", ["a", "ab", "abc"])
def test_two_workers_nearly_halve_a_round_whose_costs_were_guessed_badly(passes):
    one, two = (
        play([stretch(name, 200) for name in passes], lopsided, workers)
        for workers in ([LEADER], [LEADER, "helper"])
    )
    assert one / two > 1.8


def test_passes_go_whole_and_a_short_one_is_not_cut():
    schedule = Schedule([stretch("a", 3), stretch("b", 3)])
    for worker in (LEADER, "first", "second"):
        schedule.assign(worker, 1, 3, (), 0)
    assert {worker: keys(part) for worker, part in schedule.parts.items()} == {
        LEADER: ["a0", "a1", "a2"],
        "first": ["b0", "b1", "b2"],
    }


def test_a_dead_worker_costs_only_what_it_had_not_answered():
    def seconds(workers, dies_at=None):
        return play([stretch("a", 100), stretch("b", 100)], lambda key: 1, workers, dies_at)

    assert seconds([LEADER, "helper"], dies_at=52) == pytest.approx(seconds([LEADER]) - 50, abs=2)


def test_what_a_helper_leaves_unanswered_goes_to_the_leader_alone():
    schedule = Schedule([stretch("a", 3)])
    schedule.assign("helper", 1, 2, (), 0)
    assert schedule.end(schedule.parts["helper"]) == ["a"]
    for worker in ("other", LEADER):
        schedule.assign(worker, 1, 3, (), 0)
    assert {worker: keys(part) for worker, part in schedule.parts.items()} == {LEADER: ["a0", "a1", "a2"]}
