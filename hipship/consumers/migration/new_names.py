"""Whether a name that seems to be another now can be rewritten to it. A finding only guesses that."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hipship.checks.changes import compared_headers, replacements
from hipship.checks.headers.declarations import REMOVAL_REPEATED, origin_of
from hipship.checks.side import AuditSide
from hipship.cxx.compare.demands import Demands
from hipship.cxx.compare.interface import HeaderDiff
from hipship.cxx.compare.renames import is_extended, words_of
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site
from hipship.findings import Finding

_VOWEL = re.compile("[aeiouy]")
# The advice ends there: "use g with a null stream" asks for more than a new name.
_ADVICE = re.compile(
    r"\b(?:use|replaced by|renamed to)\s+[`']?(?:\w*::)*(\w+)(?:\(\))?[`']?(?: instead)?\W*$", re.I
)


@dataclass(frozen=True)
class NewName:
    was: Declaration
    now: Declaration
    obstacle: str | None  # why it is not drop-in


@dataclass
class NewNames:
    old: AuditSide
    new: AuditSide
    findings: Mapping[str, Finding]
    _known: dict[str, NewName | None] = field(default_factory=dict)
    _compared: dict[str, tuple[dict[str, str], list[tuple[str, str]]]] = field(default_factory=dict)

    def of(self, finding: Finding) -> NewName | None:
        if finding.id not in self._known:
            self._known[finding.id] = None
            if origin := origin_of(self.old, self.new, finding):
                was, site = origin.difference.old, origin.difference.new
                if origin.difference.removed and (advised := self._advised(Site(origin.header, was))):
                    self._known[finding.id] = NewName(was, advised, None)
                elif origin.difference.removed and site and site.declaration.name != was.name:
                    obstacle = self._obstacle(finding, Site(origin.header, was), site)
                    self._known[finding.id] = NewName(was, site.declaration, obstacle)
        return self._known[finding.id]

    def moved(self) -> Iterator[tuple[str, Declaration, Declaration]]:
        """The names that only went to another namespace: each finding's id, and the old and the new declaration."""
        for id, finding in self.findings.items():
            origin = origin_of(self.old, self.new, finding)
            if origin and origin.difference.removed and origin.difference.new:
                was, now = origin.difference.old, origin.difference.new.declaration
                if was.word == now.word and was.scope != now.scope and not was.is_member:
                    yield id, was, now

    def _advised(self, before: Site) -> Declaration | None:
        """The function that its deprecation names, if that stood beside it and takes the same calls."""
        header, was = before
        advice = _ADVICE.search(was.notice)
        if not advice or was.kind is not Kind.FUNCTION or header not in self.new.index.outlines:
            return None
        name = was.name.removesuffix(was.word) + advice[1]
        old, new = self.old.index.names(header), self.new.index.names(header)
        if name not in old or was.name in new:
            return None
        theirs = [_as_called(one) for one in new.get(name, ())]
        return new[name][0] if all(_as_called(one) in theirs for one in old.get(was.name, [was])) else None

    def _obstacle(self, finding: Finding, before: Site, after: Site) -> str | None:
        was, now = before.declaration, after.declaration
        successor = next(iter(replacements(self.old, self.new).get(before.header, ())), None)
        if successor and successor.drop_in and successor.renames.get(was.name) == now.name:
            return None
        if difference := self._member_change(before, after) if was.is_member else self._change(before, now):
            return difference
        if successor and not successor.drop_in:
            return "the header that has it is not drop-in"
        cause = self.findings.get(finding.caused_by or "")
        if _is_same_thing(was, now) or (cause and REMOVAL_REPEATED.matches(cause)):
            return None
        return "only its name and signature are alike, which does not show that it means the same"

    def _member_change(self, before: Site, after: Site) -> str | None:
        was, now = before.declaration, after.declaration
        overloads = self.new.index.names(after.header)[now.name]
        for one in self.old.index.names(before.header).get(was.name, [was]):
            if not any(one.reads_as(other) and one.shape == other.shape for other in overloads):
                return "its declaration differs"
        return None

    def _change(self, before: Site, now: Declaration) -> str | None:
        """The first way in which it, or one of its members, differs under the new name."""
        header, name = before.header, before.declaration.name
        if header not in self._compared:
            old, new = self.old.index, self.new.index
            successor = compared_headers(self.old, self.new).get(header) or header
            diff = HeaderDiff(old, new, header, successor)
            changes = [
                (
                    one.old.name,
                    f"{one.old.word} is not in it" if one.removed else f"{one.old.word}: {one.text}",
                )
                for one in diff.differences(follow_renames=True)
                if one.fit > Fit.COMPATIBLE
            ]
            demands = Demands(old, new).between(header, successor, diff.renames)
            changes += [(one.old.name, f"{one.old.word}: {one.text}") for one in demands]
            self._compared[header] = diff.renames, changes
        renames, changes = self._compared[header]
        if renames.get(name) != now.name:
            return "it does not stand for the same"
        parts = (f"{name}::", f"{name}<")
        return next((text for part, text in changes if part == name or part.startswith(parts)), None)


def _is_same_thing(was: Declaration, now: Declaration) -> bool:
    """`get_min` and `get_max` take the same calls, and so may a function and the one that has another body."""
    if was.word == now.word or now.word in re.findall(r"\w+", was.notice):
        return True
    if was.kind is Kind.FUNCTION and "defined" in was.flags and "defined" in now.flags:
        return was.shape == now.shape
    if was.kind in (Kind.CLASS, Kind.ENUM) and was.shape == now.shape != "":
        return True
    ours, theirs = ([word.lower() for word in words_of(one.word)] for one in (was, now))
    is_spelled_out = len(ours) == len(theirs) and all(map(_abbreviates, ours, theirs))
    return "".join(ours) == "".join(theirs) or is_spelled_out or is_extended(was.word, now.word)


def _abbreviates(one: str, other: str) -> bool:
    """As `temp` does `temperature` and `ctx` does `context`, and 16 does not 160."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or not short.isalpha():
        return short == long
    # With a vowel left, it may be a word of its own: `min` is not `main`.
    is_contracted = not _VOWEL.search(short) and _VOWEL.search(long) and re.match(".*".join(short), long)
    return long.startswith(short) or bool(is_contracted)


def _as_called(function: Declaration) -> object:
    parameters = [(one.type, one.default) for one in function.parameters or ()]
    flags = set(function.flags) - {"deprecated", "defined", "inline"}
    return function.kind, function.type, parameters, function.template, flags
