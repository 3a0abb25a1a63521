"""The findings of an audit, by what a consumer would name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from hipship.checks.headers.c_language import HEADER_NOT_C
from hipship.checks.headers.consumer_macros import MACRO_IGNORED
from hipship.checks.headers.declarations import origin_of
from hipship.checks.headers.deprecated import DECLARATION_DEPRECATED, deprecated_by
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED, losses
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.consumers.used_kinds import HEADER_KINDS
from hipship.cxx.compare.compatibility import Aspect
from hipship.cxx.compare.interface import Difference
from hipship.cxx.compare.lookup import owner_word
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.index import Site
from hipship.findings import Finding

# A use that the new declarations still take is not touched by these.
_OF_THE_FORM = (Aspect.PARAMETER, Aspect.TEMPLATE_PARAMETER, Aspect.OVERRIDE)


class Cause(NamedTuple):
    finding: Finding
    site: Site  # the old declaration, or the new one that is deprecated
    difference: Difference | None  # None for a deprecation

    @property
    def is_of_the_form(self) -> bool:
        return self.difference is not None and (
            self.difference.removed or self.difference.aspect in _OF_THE_FORM
        )


class Causes:
    def __init__(self, old: AuditSide, new: AuditSide, findings: Sequence[Finding]) -> None:
        self._old = old.index
        self.by_word: defaultdict[str, list[Cause]] = defaultdict(list)
        self.for_subclasses: defaultdict[str, list[Cause]] = defaultdict(list)  # by the word of the base
        self.ignored_macros = {each.subject: each for each in MACRO_IGNORED.select(findings)}
        self.dropped = [(each, losses(old, new)[each.id]) for each in INCLUDE_DROPPED.select(findings)]
        self._headers = [each for kind in HEADER_KINDS for each in kind.select(findings)]
        self._places: defaultdict[str, list[int]] = defaultdict(list)  # in that list, by subject
        for place, finding in enumerate(self._headers):
            self._places[finding.subject].append(place)
        for finding in findings:
            if origin := origin_of(old, new, finding):
                was = origin.difference.old
                cause = Cause(finding, Site(origin.header, was), origin.difference)
                if origin.difference.binds_subclasses:
                    self.for_subclasses[owner_word(was)].append(cause)
                else:
                    self.by_word[was.word].append(cause)
            elif DECLARATION_DEPRECATED.matches(finding):
                site = Site(*deprecated_by(old, new, finding))
                self.by_word[site.declaration.word].append(Cause(finding, site, None))

    def of_include(self, spelling: str, is_c: bool) -> list[Finding]:
        """A removed link to a folder breaks every include through it."""
        paths = accumulate(spelling.split("/"), "{}/{}".format)
        return [each for each in self._about(paths) if is_c or not HEADER_NOT_C.matches(each)]

    def _about(self, headers: Iterable[str]) -> list[Finding]:
        return [self._headers[at] for at in sorted(at for one in headers for at in self._places.get(one, ()))]

    def of_declarations(self, sites: Iterable[Site]) -> list[Cause]:
        """Of overloads, only those given. Which uses choose a specialisation is not known."""
        keys = {_key(site) for site in sites if site.declaration.arguments is None}
        words = {name.rpartition("::")[2] for name, _ in keys}
        return [one for word in sorted(words) for one in self.by_word.get(word, ()) if _key(one.site) in keys]

    def of_loss(
        self, sites: Sequence[Site], before: Collection[str], direct: Collection[str]
    ) -> Finding | None:
        """Why a unit no longer has a name. It read the headers `before`, and includes those in `direct` itself."""
        if removed := [
            one for one in self.of_declarations(sites) if one.difference and one.difference.removed
        ]:
            return removed[0].finding
        homes = {site.header for site in sites}
        dropped = [
            (loss.source not in homes, loss.header not in direct, finding)
            for finding, loss in self.dropped
            if loss.header in before
            and loss.source in self._old.outlines
            and not homes.isdisjoint(self._old.closure(loss.source))
        ]
        gone = HEADER_REMOVED.select(self._about(before))
        return (
            next((each for each in gone if each.subject in homes), None)
            or (min(dropped, key=lambda one: one[:2])[2] if dropped else None)
            or next((each for each in gone if not homes.isdisjoint(self._old.closure(each.subject))), None)
        )


def _key(site: Site) -> tuple[str, object]:
    one = site.declaration
    return one.name, tuple(each.type for each in one.parameters or ()) if one.kind is Kind.FUNCTION else None
