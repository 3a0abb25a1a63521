"""What a check is, and how it says that it did not run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hipship.checks.comparison import Comparison
from hipship.findings import Finding
from hipship.options import Depth


class NotApplicable(Exception):
    """There is nothing for this check to look at. The verdict is not affected."""


class CannotRun(Exception):
    """The check should have run and could not, so the verdict cannot be `pass`."""


@dataclass(frozen=True)
class Check:
    id: str
    depth: Depth
    description: str
    run: Callable[[Comparison], Iterable[Finding]]
    needs_old: bool = True  # False for a check that has something to say of a first build
