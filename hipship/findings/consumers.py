"""What a release does to the code that uses it, and how that code can follow."""

from enum import StrEnum
from typing import Literal

from hipship.findings.evidence import Record


class FileState(StrEnum):
    BROKEN = "broken"  # It works with the old release, and not with the new.
    NOT_CHECKED = "not-checked"
    ALREADY_BROKEN = "already-broken"


class ConsumerFile(Record, frozen=True):
    """A consumer's file that is not known to work with the new release."""

    path: str
    state: FileState
    reason: str  # The first error, what it uses that is gone, or why it was not checked.
    location: str | None = None  # FILE:LINE of that error or use, which may be in a header that it includes.
    causes: list[str] = []  # The ids of the findings that explain it.  # noqa: RUF012
    symbols: list[str] = []  # For a binary, those that it needs and the new release lacks.  # noqa: RUF012


class ConsumerResult(Record, frozen=True):
    """One consumer's source files, or its binaries."""

    name: str
    checked_by: Literal["text", "compiler", "symbols"]
    total: int  # Its files of this sort. Those that are not in `files` work.
    files: list[ConsumerFile]

    @property
    def key(self) -> tuple[str, bool]:
        """The compiler's answer takes the place of the text's."""
        return self.name, self.checked_by == "symbols"


class ManualEdit(Record, frozen=True):
    """A place that needs a person."""

    file: str
    line: int
    reason: str
    cause: str | None = None  # The id of a finding.
    old: str | None = None  # The signature, or the include.
    new: str | None = None


class Migration(Record, frozen=True):
    """The edits with which a consumer follows the new release."""

    consumer: str
    patch: str  # For `git apply`, from the top of the consumer. Empty if nothing can be rewritten.
    files: list[str]  # Those that it edits.
    compiled: bool  # Whether each edit was offered only after the compiler took it.
    manual: list[ManualEdit]
