"""The kinds of bad input that the API answers with their own status."""

from hipship.errors import InputError


class NotFoundError(InputError):
    """The project, build, audit or token does not exist."""


class ConflictError(InputError):
    """The request is well formed, and what is stored now rules it out."""


class GoneError(InputError):
    """It existed, and retention has removed it."""
