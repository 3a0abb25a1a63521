"""Edits for a namespace whose contents moved: where a consumer opens it, gives it an alias or qualifies with it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from hipship.checks.side import AuditSide
from hipship.consumers.migration.edits import Edit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import with_columns_kept
from hipship.cxx.parse.source_tree import SourceFile
from hipship.findings.consumers import ManualEdit

_DIRECTIVE = re.compile(
    r"\b(?:using\s+namespace\s|namespace\s+(?P<alias>\w+)\s*=)\s*(?:::)?(?P<name>[\w:]+)\s*;"
)
_QUALIFIED = re.compile(r"(?<![\w:.>])(?:::)?(?P<name>(?:\w+::)*\w+)::(?P<word>\w+)")


@dataclass(frozen=True)
class Move:
    to: str
    cause: str  # the id of a finding


def find_moves(new: AuditSide, moved: Iterable[tuple[str, Declaration, Declaration]]) -> dict[str, Move]:
    """The namespaces that are gone, and all of whose names went to one other."""
    moves: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for cause, was, now in moved:
        before, after = was.scope.split("::"), now.scope.split("::")
        while any(before) and any(after):
            moves["::".join(before)].setdefault("::".join(after), cause)
            if before.pop() != after.pop():  # else an outer namespace is what moved
                break
    return {
        scope: Move(*next(iter(targets.items())))
        for scope, targets in moves.items()
        if len(targets) == 1 and not new.index.lookup(scope, scope.rpartition("::")[2])
    }


def follow_moves(
    old: AuditSide, new: AuditSide, file: SourceFile, moves: Mapping[str, Move]
) -> Iterator[tuple[Edit, str | None]]:
    """Each edit, with the qualifier that leads to the new namespace once it is made: an alias, or "" for `using`."""
    if not any(scope.rpartition("::")[2].encode() in file.data for scope in moves):
        return
    for number, line in enumerate(with_columns_kept(file.data.decode()).split("\n"), 1):
        for match in (*_DIRECTIVE.finditer(line), *_QUALIFIED.finditer(line)):
            scope = match["name"]
            if not (move := moves.get(scope)):
                continue
            is_directive = match.re is _DIRECTIVE
            if is_directive or _is_same_enumerator(old, new, scope, move.to, match["word"]):
                reason = f"The namespace {scope} is {move.to} now."
                told = ManualEdit(file.name, number, reason, move.cause, scope, move.to)
                qualifier = (match["alias"] or "") if is_directive else None
                yield Edit(number, match.span("name"), move.to, told), qualifier


def _is_same_enumerator(old: AuditSide, new: AuditSide, before: str, after: str, word: str) -> bool:
    """Those of a plain enum move with it, and have no findings of their own."""
    was, now = (
        [one.type for _, one in side.index.lookup(f"{scope}::{word}", word) if one.kind is Kind.ENUMERATOR]
        for side, scope in ((old, before), (new, after))
    )
    return bool(was) and was == now
