"""Tells the caller which step an audit is at, and each break as it is found."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from hipship.checks.check import Step
from hipship.findings import Finding
from hipship.findings.causes import causes
from hipship.options import Depth, no_finding, no_progress
from hipship.progress import QUICK_CHECKS, read_position

S = TypeVar("S", bound=Step)


@dataclass
class Announcer:
    on_progress: Callable[[str], None] = no_progress
    on_finding: Callable[[Finding], None] = no_finding
    _prefix: str = ""
    _title: str = ""
    _told: set[tuple[str, str]] = field(default_factory=set)

    def say(self, message: str) -> None:
        """The `on_progress` of the checks. Their counts get the step's number."""
        count = read_position(message).count
        if not (count and self._title):
            self.on_progress(message)
        else:
            # A count that has ended would otherwise stand there while the step does something else.
            self.on_progress(self._prefix + (message if count[0] < count[1] else self._title))

    def walk(self, steps: Sequence[S], depth: Depth) -> Iterator[S]:
        """Each step, once it is announced. Those before the first that compiles are quick, and count as one."""
        due = [step for step in steps if depth.reaches(step.depth)]
        quick = next((n for n, step in enumerate(due) if step.depth is Depth.COMPILE), len(due))
        total, done = 1 + len(due) - quick, 0
        for step in steps:
            if depth.reaches(step.depth):
                self._prefix = f"Step {max(1, done - quick + 2)}/{total}: " if total > 1 else ""
                self._title = f"{QUICK_CHECKS}: {done}/{quick}, at " if done < quick else "Checking "
                self._title += step.id
                self.on_progress(self._prefix + self._title)
                done += 1
            yield step
        self._title = ""

    def tell(self, findings: Mapping[str, Finding]) -> None:
        """Each break that follows from no other, once."""
        found = list(findings.values())
        for finding in causes([each for each in found if each.fails_gate], found):
            if (finding.kind, finding.subject) not in self._told:
                self._told.add((finding.kind, finding.subject))
                self.on_finding(finding)
