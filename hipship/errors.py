"""Errors whose message is written for the user. Anything else that escapes is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager


class HipshipError(Exception):
    """A problem that the user can act on: exit status 2 on the command line."""


class InputError(HipshipError):
    """A package, option or setting that cannot be used. The message names it and the cause."""

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field  # The value at fault, as a request spells it. A form shows the message there.


@contextmanager
def in_field(field: str) -> Iterator[None]:
    """Bad input in this block is that field's."""
    try:
        yield
    except InputError as error:
        error.field = field
        raise


class ToolchainError(HipshipError):
    """No compiler could be found, or the one chosen does not work."""
