"""The shorter ways in which people write a finding's subject."""

import re
from collections.abc import Iterator

_ARGUMENTS = re.compile(r"\([^()]*\)|(?<=\w)<[^<>]*>")
_DEEPEST = 8  # levels of brackets


def plain_name(code: str) -> str:
    """`ns::f` for `ns::f<T>(int)`."""
    for _ in range(_DEEPEST):
        code = _ARGUMENTS.sub("", code)
    return code.strip().removeprefix("::")


def short_names(name: str) -> Iterator[str]:
    """`a/b/c.h`, `b/c.h` and `c.h`; and the same for the scopes of a declaration."""
    name = plain_name(name)
    yield name
    for separator in re.finditer("::" if "::" in name else "/", name):
        yield name[separator.end() :]
