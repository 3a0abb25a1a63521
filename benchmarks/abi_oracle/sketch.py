"""A sketch is the part of a library that an edit concerns, with both releases in one text.

`«old|new»` marks where they differ, and may nest. `$F`, `$T` and the like are names, which `Draw` spells.
"""

import re
from dataclasses import dataclass, fields, replace

OLD, NEW = 1, 2
_DIFFERENCE = re.compile(r"«([^«»|]*)\|([^«»]*)»")


@dataclass(frozen=True, kw_only=True)
class Sketch:
    # The public headers, in the order in which they are read.
    includes: str = ""  # standard headers
    config: str = ""  # macros
    detail: str = ""  # what may go in a header under detail/
    types: str = ""
    api: str = ""

    source: str = ""  # the library's definitions
    private: str = ""  # a second source file, which includes no public header
    versions: str = ""  # the linker's version script
    soname: str = ""  # the number in it, where that is not 1

    # The program. It is always made from the old side.
    support: str = ""  # at file scope
    main: str = ""

    route: str = ""  # how the edited type crosses between program and library

    def __add__(self, other: "Sketch") -> "Sketch":
        parts = {each.name: (getattr(self, each.name), getattr(other, each.name)) for each in fields(self)}
        return replace(self, **{name: "\n".join(filter(None, both)) for name, both in parts.items()})


def side(text: str, which: int) -> str:
    while _DIFFERENCE.search(text):
        text = _DIFFERENCE.sub(lambda match: match[which], text)
    return text
