"""The audit's own process, as it shares each round of compiles with its helpers.

It never waits for a helper that is silent, and compiles whatever nobody answers. So helpers change only the time.
"""

import itertools
import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hipship.findings import Report
from hipship.options import AuditOptions
from hipship.store.exchange import Exchange
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.diagnostics import portable_error
from hipship.toolchain.outcomes import Outcome
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe
from hipship.toolchain.sharing import Record, Run
from hipship.toolchain.sharing.splitting import in_order
from worker.spreading.messages import (
    BEAT_SECONDS,
    NO_PART,
    POLL_SECONDS,
    Mailbox,
    SentRun,
    Status,
    as_json,
    as_outcome,
    encode,
)
from worker.spreading.schedule import LEADER, Part, Schedule, Stretch
from worker.spreading.stopping import StoppableCompile

_SILENT_SECONDS = 5 * BEAT_SECONDS
_WORTH_SHARING_SECONDS = 1.5  # A round's, as guessed.
_KEPT_RESULTS = 20_000  # A project's, in storage.

Keys = Mapping[Run, Mapping[Probe, str]]


@dataclass
class Tally:
    seconds: float = 0
    compile_seconds: float = 0  # In rounds. The rest is the leader's alone.
    leader_idle_seconds: float = 0  # In rounds, waiting for helpers.
    rounds: int = 0
    parts: int = 0  # Sent to helpers.
    compiles: int = 0  # A probe in a pass, which the worker's own cache lacked.
    by_helpers: int = 0
    from_storage: int = 0


def lead(
    work: Callable[[AuditOptions], Report],
    options: AuditOptions,
    exchange: Exchange,
    invited: Path,
    results: str,
) -> tuple[Report, Tally]:
    """`invited` is a folder with a file named for each helper. `results` names the project's in the exchange."""
    started, stored = time.monotonic(), {}
    with suppress(OSError, ValueError):
        stored = json.loads(exchange.get(results) or "{}")
    leader = Leader(exchange, invited, stored)
    try:
        report = work(replace(options, spread=leader.spread))
    finally:
        leader.close()
    if leader.helpers and leader.tally.compiles:  # A worker that is alone has its own cache.
        with suppress(OSError):
            exchange.put(results, encode(dict(list(stored.items())[-_KEPT_RESULTS:])))
    return report, replace(leader.tally, seconds=time.monotonic() - started)


@dataclass
class _Helper:
    mailbox: Mailbox
    cores: int = 0
    heard_at: float | None = None
    unable: set[Pass] = field(default_factory=set)
    part: Part | None = None  # The last that it was sent, and that one's number.
    number: int = NO_PART


@dataclass
class _Round:
    schedule: Schedule
    probes: dict[str, tuple[Run, Probe]]
    record: Record
    cores: int
    own: tuple[Part, StoppableCompile] | None = None
    unsettled: list[Outcome] = field(default_factory=list)


class Leader:
    """`spread` is for `AuditOptions`. A thread for each helper does the I/O, so that slow storage holds up nothing."""

    def __init__(self, exchange: Exchange, invited: Path, results: dict[str, list[Any]]) -> None:
        self.tally, self.helpers = Tally(), dict[str, _Helper]()
        self._exchange, self._invited, self._results = exchange, invited, results
        self._numbers = itertools.count(1)
        self._trees: dict[Path, str] = {}  # The digests of those that were sent.
        self._sending_tree = threading.Lock()
        self._changed = threading.Condition()  # For the round, the helpers and the results.
        self._round: _Round | None = None
        self._closed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._meet_helpers()

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join(_SILENT_SECONDS)

    def spread(self, compiler: Compiler, keys: Keys, record: Record) -> None:
        started = time.monotonic()
        self._meet_helpers()
        self.tally.compiles += sum(map(len, keys.values()))
        keys = self._without_stored(keys, record)
        if self.helpers:
            self._share(compiler, keys, record)
        else:
            compiler.compile(list(keys), record)
        self.tally.rounds += bool(keys)
        self.tally.compile_seconds += time.monotonic() - started

    def _meet_helpers(self) -> None:
        for name in {path.name for path in self._invited.iterdir()} - self.helpers.keys():
            with self._changed:
                helper = self.helpers[name] = _Helper(Mailbox(self._exchange, name))
            self._threads.append(threading.Thread(target=self._correspond, args=[helper], daemon=True))
            self._threads[-1].start()

    def _without_stored(self, keys: Keys, record: Record) -> Keys:
        left = {}
        for run, own in keys.items():
            for probe, key in own.items():
                if key in self._results:
                    self._results[key] = self._results.pop(key)  # The newest are kept.
                    self.tally.from_storage += 1
                    record(run, probe, as_outcome(self._results[key]))
            if rest := {probe: key for probe, key in own.items() if key not in self._results}:
                left[replace(run, probes=tuple(rest))] = rest
        return left

    def _share(self, compiler: Compiler, keys: Keys, record: Record) -> None:
        stretches = [
            Stretch(
                run, {own[step.probe]: step for step in in_order(run, compiler.views.of(run.tree, run.one))}
            )
            for run, own in keys.items()
        ]
        probes = {key: (run, probe) for run, own in keys.items() for probe, key in own.items()}
        cores = compiler.options.jobs or len(os.sched_getaffinity(0))
        current = _Round(Schedule(stretches), probes, record, cores)
        if sum(each.seconds for each in stretches) < _WORTH_SHARING_SECONDS:
            self._compile(compiler, current, Part(LEADER, cores, stretches, 0))
        try:
            self._round = current
            while part := self._next_part(current):
                self._compile(compiler, current, part)
        finally:
            with self._changed:
                self._round = None
        for outcome in current.unsettled:
            compiler.confinement.recorded(outcome)

    def _next_part(self, current: _Round) -> Part | None:
        started = time.monotonic()
        with self._changed:
            while current.schedule.open:
                self._review(current)
                if part := current.schedule.parts.get(LEADER):
                    break
                self._changed.wait(POLL_SECONDS)
            else:
                part = None
        self.tally.leader_idle_seconds += time.monotonic() - started
        return part

    def _compile(self, compiler: Compiler, current: _Round, part: Part) -> None:
        with self._changed:
            probes = [{step.probe: key for key, step in each.steps.items()} for each in part.stretches]
            runs = [
                replace(each.run, probes=tuple(own)) for each, own in zip(part.stretches, probes, strict=True)
            ]
            current.own, part.is_launched = (part, compile_ := StoppableCompile(compiler, runs)), True
        keys = dict(zip(map(id, runs), probes, strict=True))

        def record(run: Run, probe: Probe, outcome: Outcome) -> None:
            outcome = replace(outcome, error=outcome.error and portable_error(outcome.error, run.tree))
            with self._changed:
                self._accept(current, keys[id(run)][probe], outcome, part)

        try:
            compile_.run(record)
        finally:
            with self._changed:
                current.own = None
                current.schedule.end(part)

    def _accept(self, current: _Round, key: str, outcome: Outcome, part: Part | None) -> bool:
        if not current.schedule.answer(key, part, time.monotonic()):
            return False
        if outcome.settled:
            self._results[key] = as_json(outcome)
        else:
            current.unsettled.append(outcome)
        current.record(*current.probes[key], outcome)
        return True

    def _review(self, current: _Round) -> None:
        """Take parts from those who are done or gone, and give parts to those who are idle."""
        schedule, now = current.schedule, time.monotonic()
        present: dict[str, tuple[int, set[Pass]]] = {LEADER: (current.cores, set())}
        for name, helper in self.helpers.items():
            if helper.heard_at is None or now - helper.heard_at > _SILENT_SECONDS:
                schedule.take_back(name)
            else:
                present[name] = helper.cores, helper.unable
        schedule.retire()
        if current.own and schedule.parts.get(LEADER) is not current.own[0]:
            current.own[1].stop()
        for name, (cores, unable) in present.items():
            if name not in schedule.parts:
                schedule.assign(name, cores, len(present), unable, now)

    def _correspond(self, helper: _Helper) -> None:
        last = None
        while not self._closed.wait(POLL_SECONDS):
            with suppress(OSError, ValueError):  # If this lasts, the helper counts as silent.
                status = helper.mailbox.read_status()
                with self._changed:
                    if status != last:
                        self._hear(helper, Status(**json.loads(status)) if status else None)
                    if self._round:
                        self._review(self._round)
                        self._changed.notify()
                last = status
                self._order(helper)

    def _hear(self, helper: _Helper, status: Status | None) -> None:
        helper.heard_at = time.monotonic() if status else None
        if not status:
            return
        helper.cores = status.cores
        if current := self._round:
            part = helper.part if status.part == helper.number else None
            for key in status.outcomes.keys() & current.schedule.open.keys():
                self.tally.by_helpers += self._accept(current, key, as_outcome(status.outcomes[key]), part)
            if part and status.has_ended:
                helper.unable.update(current.schedule.end(part))

    def _order(self, helper: _Helper) -> None:
        """Tell it of its new part, or that it has none."""
        with self._changed:
            current = self._round
            part = current.schedule.parts.get(helper.mailbox.helper) if current else None
            if part is helper.part:
                return
            stretches = part.stretches if part else []
            if part:
                part.is_launched = True
        number = next(self._numbers) if part else NO_PART
        try:
            if part:
                helper.mailbox.send_part(number, [self._sent(each, helper.mailbox) for each in stretches])
            helper.mailbox.send_order(number)
        except OSError:
            with (
                self._changed
            ):  # It may still be heard, as when storage is full, so silence would not end this.
                if current and part:
                    helper.unable.update(current.schedule.end(part))
            raise
        with self._changed:
            helper.part, helper.number = part, number
            self.tally.parts += bool(part)

    def _sent(self, stretch: Stretch, mailbox: Mailbox) -> SentRun:
        root = stretch.run.tree.root
        with self._sending_tree:
            if root not in self._trees:
                self._trees[root] = mailbox.send_tree(root)
        probes = {key: step.probe for key, step in stretch.steps.items()}
        return SentRun.of(stretch.run, self._trees[root], probes)
