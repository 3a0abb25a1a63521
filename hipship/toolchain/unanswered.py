"""Keeps account of the runs that gave no answer, so that no check can overlook one."""

from collections.abc import Iterator
from contextlib import contextmanager


class Unanswered:
    def __init__(self) -> None:
        self._errors: list[str] = []
        self._expects_limits = False

    def record(self, error: str, was_killed: bool) -> None:
        if was_killed or not self._expects_limits:
            self._errors.append(error)

    @contextmanager
    def watching(self) -> Iterator[list[str]]:
        """The errors of the runs in this block, but for those in an inner one."""
        outer, self._errors = self._errors, []
        try:
            yield self._errors
        finally:
            self._errors = outer

    @contextmanager
    def expecting_limits(self) -> Iterator[None]:
        """For a caller that knows when a crash or a limit hides nothing. A killed run counts even here."""
        outer, self._expects_limits = self._expects_limits, True
        try:
            yield
        finally:
            self._expects_limits = outer
