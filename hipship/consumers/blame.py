"""Ties the first error of a broken file to the finding that caused it, and to the consumer's line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hipship.checks.headers.compiles import HEADER_BROKEN
from hipship.checks.headers.consumer_macros import CONFIGURATION_REFUSED
from hipship.checks.headers.declarations import NAMESPACE_CHANGED
from hipship.checks.headers.deprecated import DECLARATION_DEPRECATED
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED, LostNames
from hipship.checks.headers.includes import INCLUDE_UNRESOLVED
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.consumers.compiling import build_of, compiler_for, staged_on
from hipship.consumers.model import Consumer
from hipship.consumers.resolving import Hit, find_uses
from hipship.consumers.verdicts import Failure, Reach
from hipship.findings import Finding, Severity
from hipship.findings.code_evidence import CompileError, Site
from hipship.toolchain.diagnostics import missing_file, placed
from hipship.toolchain.probes import Probe
from hipship.toolchain.tracing import trace

_QUOTED = re.compile(r"'([^']+)'")
_SUGGESTION = re.compile(r"; did you mean.*")
_ARGUMENTS = re.compile(r"<[^<>]*>|\([^()]*\)")
_NAME = re.compile(r"~?\w+(?:::~?\w+)*")
_IN_SCOPE = re.compile(r"'(\w+)'(?: in (?:namespace |')| is not a member of )'?([\w:]+)")
_OF_HEADERS = (HEADER_REMOVED, INCLUDE_UNRESOLVED, HEADER_BROKEN, CONFIGURATION_REFUSED)
_STATEMENT_END = re.compile(r"[;{}]\s*$|^\s*#")
_MAX_STATEMENT = 60  # lines


@dataclass(frozen=True)
class Blame:
    cause: Finding | None
    place: tuple[str, int] | None  # the consumer's file and line
    names: list[str]  # those that the compiler speaks of, the most telling first


@dataclass(frozen=True)
class Blamer:
    old: AuditSide
    new: AuditSide
    consumer: Consumer
    findings: Mapping[str, Finding]

    def blame(self, failure: Failure, reach: Reach) -> Blame:
        staged = staged_on(self.new, self.consumer)
        file, line, message = placed(failure.error)
        own = staged.own_path(file)
        place = (own, line) if own in self.consumer.files and own else None
        names = names_in(message)
        if header := self._of_header(failure.error, reach):
            return Blame(header, place or _include_of(reach, header.subject, file), names)
        if missing := missing_file(failure.error):
            return Blame(None, place or _include_of(reach, file, missing), [])
        if place and (
            named := self._named(reach, place, names, message)
            or self._in_lost_scope(reach, place, names)
            or (None if names else self._in_opened_scope(reach, place))
        ):
            return Blame(named, place, names)
        # The error does not name what it is about, or lies in the library.
        notes = [placed(note) for note in self._notes(failure)]
        places = [
            (path, at)
            for name, at, _ in notes
            if (path := staged.own_path(name)) in self.consumer.files and path
        ]
        # Of an instantiation, the innermost step that the consumer wrote.
        place = place or next(iter(places), None)
        names += [name for _, _, text in notes for name in names_in(text)]
        cause = self._named(reach, place, names, message) or self._used_at(failure, place)
        return Blame(cause, place or _include_of(reach, file), names)

    def _notes(self, failure: Failure) -> list[str]:
        staged, unit = staged_on(self.new, self.consumer), failure.unit
        build = build_of(self.new, self.consumer, unit)
        one = build.setups[failure.pass_number].passes[0]
        return trace(
            compiler_for(self.new, self.consumer),
            staged.tree_for(unit),
            Probe((staged.spelling(unit.path),)),
            one,
        )

    def _of_header(self, error: str, reach: Reach) -> Finding | None:
        """A header that is gone, raises an #error, or has this same error alone."""
        file, _, _ = placed(error)
        name = (missing_file(error) or "").lstrip("./")

        def explains(finding: Finding) -> bool:
            if finding.severity is Severity.INFO and not HEADER_REMOVED.matches(finding):
                return False  # the old release had that fault too, and the file compiled
            if name and (HEADER_REMOVED.matches(finding) or INCLUDE_UNRESOLVED.matches(finding)):
                is_it = f"/{finding.subject}".endswith(f"/{name}") or name.startswith(f"{finding.subject}/")
                return is_it and (finding.subject in reach.headers or name.startswith(finding.subject))
            alone = finding.evidence(CompileError)
            return alone.error == error if alone else finding.subject == file

        found = [
            each for kind in _OF_HEADERS for each in kind.select(self.findings.values()) if explains(each)
        ]
        return min(
            found,
            key=lambda one: (
                not HEADER_REMOVED.matches(one),
                one.severity.rank,
                one.subject not in reach.headers,
                bool(one.caused_by),
            ),
            default=None,
        )

    def _named(
        self,
        reach: Reach,
        place: tuple[str, int] | None,
        names: Sequence[str],
        message: str,
    ) -> Finding | None:
        """A finding on a name that the compiler speaks of."""
        used = {hit.cause for hit in self._hits_at(place)}
        included = {include.name for includes in reach.own.values() for include, _ in includes}
        headers, scopes = reach.headers, {part for name in names for part in name.split("::")}
        for name in names:
            word = name.rpartition("::")[2]
            found = [
                (finding, qualified)
                for finding, qualified in self._by_word.get(word, ())
                if (finding.id in used or (_header_of(finding) in headers and _agree(name, qualified)))
                # A deprecation breaks a file only as a warning that its flags make an error of.
                and DECLARATION_DEPRECATED.matches(finding) == ("is deprecated" in message)
            ]
            if found:
                return min(
                    found,
                    key=lambda pair: (
                        pair[0].id not in used,
                        -len(scopes.intersection(pair[1].split("::"))),
                        pair[0].severity.rank,
                        _header_of(pair[0]) not in included,
                    ),
                )[0]
        return None

    def _used_at(self, failure: Failure, place: tuple[str, int] | None) -> Finding | None:
        """A finding that the text of the statement was enough to blame."""
        is_warning = failure.is_from_warning
        hits = [
            hit
            for hit in self._hits_at(place)
            if hit.cause and (is_warning or failure.unit.path in hit.units)
        ]
        return self.findings.get(hits[-1].cause or "") if hits else None

    def _in_lost_scope(self, reach: Reach, place: tuple[str, int], names: Sequence[str]) -> Finding | None:
        """Where a namespace is gone, the compiler stops there, and never comes to the name that follows."""
        text = "\n".join(self._statement(place).values())
        scope = names[0].rpartition("::")[2] if names else None
        found = [
            finding
            for word in dict.fromkeys(re.findall(r"\w+", text))
            for finding, qualified in self._by_word.get(word, ())
            if (NAMESPACE_CHANGED.matches(finding) and (scope == word or "namespace" in text))
            or (
                scope in qualified.split("::")[:-1]
                and f"{scope}::" in text
                and _header_of(finding) in reach.headers
            )
        ]
        return min(found, key=NAMESPACE_CHANGED.matches, default=None)

    def _in_opened_scope(self, reach: Reach, place: tuple[str, int]) -> Finding | None:
        """For `using namespace` or an alias of one that is gone: a name of it, and best one that the file uses."""
        scopes = tuple(f"{hit.meant}::" for hit in self._hits_at(place) if hit.units and not hit.cause)
        hits = find_uses(self.old, self.new, self.consumer, self.findings)
        used = {hit.cause for hit in hits if hit.file in reach.own}
        found = [each for each in self.findings.values() if each.subject.startswith(scopes)]
        return min(found, key=lambda each: (each.id not in used, each.severity.rank), default=None)

    def _statement(self, place: tuple[str, int]) -> dict[int, str]:
        """Its lines up to this one, by number: a call's error may be at its closing bracket."""
        file, last = place
        lines = dict(enumerate(self.consumer.files[file].code.split("\n")))
        first = last
        while first > max(1, last - _MAX_STATEMENT) and not _STATEMENT_END.search(lines.get(first - 1, "")):
            first -= 1
        return {number: lines.get(number, "") for number in range(first, last + 1)}

    def _hits_at(self, place: tuple[str, int] | None) -> list[Hit]:
        if place is None:
            return []
        lines, hits = self._statement(place), find_uses(self.old, self.new, self.consumer, self.findings)
        return sorted(
            (hit for hit in hits if hit.file == place[0] and hit.line in lines), key=lambda hit: hit.line
        )

    @cached_property
    def _by_word(self) -> dict[str, list[tuple[Finding, str]]]:
        found = defaultdict(list)
        for finding in self.findings.values():
            header = self.old.index.header(finding.subject) if HEADER_REMOVED.matches(finding) else None
            for name in self.old.index.names(header) if header else declared_names(finding):
                found[name.rpartition("::")[2]].append((finding, name))
        return found


def names_in(message: str) -> list[str]:
    """The quoted names, without their template arguments. `'f' in namespace 'a'` is a::f."""
    message = _SUGGESTION.sub("", message)
    if scoped := _IN_SCOPE.search(message):
        # A class may have had the member from its base.
        return [f"{scoped[2]}::{scoped[1]}", *[scoped[1]] * ("namespace" not in message), scoped[2]]
    return [name for quoted in _QUOTED.findall(message) for name in _NAME.findall(_bare(quoted))]


def declared_names(finding: Finding) -> Iterator[str]:
    if lost := finding.evidence(LostNames):
        yield from map(_bare, lost.lost_names)
    elif not any(kind.matches(finding) for kind in (*_OF_HEADERS, INCLUDE_DROPPED)):
        yield _bare(finding.subject)


def _bare(name: str) -> str:
    while (shorter := _ARGUMENTS.sub("", name)) != name:
        name = shorter
    return name.strip()


def _agree(said: str, declared: str) -> bool:
    """Whether they can be one name. The compiler gives as much of the scope as it cares to."""
    return f"::{declared}".endswith(f"::{said}") or f"::{said}".endswith(f"::{declared}")


def _header_of(finding: Finding) -> str:
    site = finding.evidence(Site)
    return site.header if site else finding.subject


def _include_of(reach: Reach, *headers: str) -> tuple[str, int] | None:
    """The consumer's include that leads to one of these. One that names it is best, and then the nearest."""
    for header in headers:
        found = [
            (include.name != header, len(behind), path, include.line)
            for path, includes in reach.own.items()
            for include, behind in includes
            if header in behind
        ]
        if found:
            return min(found)[2:]
    return None
