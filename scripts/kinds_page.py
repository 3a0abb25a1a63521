"""Prints docs/reference/kinds.md from the kinds. `make docs` runs it, and a test holds the page to it."""

from collections.abc import Iterator

from msgspec.structs import fields

from hipship.findings import Kind
from hipship.gate.waivers import WAIVER_STALE
from hipship.registry import STEPS

_OPENING = """\
# Kinds of finding

<!-- Written by `make docs` from the kinds in the source. -->

Each finding has a kind. A waiver can name it, as `KIND:PATTERN`. A finding may give a more exact remedy
than its kind's. "Changelog" is the heading under which a draft lists a break of that kind.
`hipship schema` describes each key of `details`.

| Kind | Title | Check | Depth | Changelog | Remedy | Its own `details` |
|---|---|---|---|---|---|---|"""


def _row(kind: Kind, check: str, depth: str) -> str:
    classes = (*kind.evidence, *kind.optional_evidence)
    keys = ", ".join(f"`{field.encode_name}`" for each in classes for field in fields(each))
    cells = (f"`{kind.id}`", kind.title, check, depth, kind.changelog or "None", kind.remedy, keys)
    return f"| {' | '.join(cells)} |"


def lines() -> Iterator[str]:
    yield _OPENING
    for step in STEPS:
        yield from (_row(kind, f"`{step.id}`", step.depth) for kind in step.kinds)
    yield _row(WAIVER_STALE, "The gate", "any")


if __name__ == "__main__":
    print(*lines(), sep="\n")
