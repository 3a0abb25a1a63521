"""What is found in a consumer's text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    """A place in a consumer's code that uses something now broken or deprecated."""

    file: str  # a key of the consumer's `files`
    line: int
    span: tuple[int, int]  # where `name` starts and ends, in characters of that line
    # As written: what stands between an include's quotes, or a name. A name has the qualifiers that stand on
    # its line after any template's arguments.
    name: str
    cause: str | None  # the id of a finding, if one explains it
    reason: str
    units: tuple[str, ...] = ()  # those that it surely breaks. Empty if it is doubtful, or only a warning
    is_include: bool = False
    header: str | None = None  # the header of the new release that provides the name, which those units lack
    meant: str = ""  # the qualified name that it stood for in the old release
