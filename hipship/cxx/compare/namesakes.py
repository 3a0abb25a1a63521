"""Compares one old declaration with all that now answers to its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hipship.cxx.compare.classes import Class
from hipship.cxx.compare.compatibility import Change, Sides, lost, renamed_parameters
from hipship.cxx.compare.entities import compare
from hipship.cxx.compare.inclusion import lines_of
from hipship.cxx.compare.lookup import FILLED_IN, View, is_constructor
from hipship.cxx.compare.operators import as_free, enclosing, own_type
from hipship.cxx.compare.overloads import Candidate, compare_overloads, shortest_call
from hipship.cxx.compare.types import TypeContext
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site


@dataclass(frozen=True)
class Namesakes:
    before: View
    new_index: HeaderIndex
    old: Declaration
    renames: Mapping[str, str]  # unqualified

    def has_it_unchanged(self, sites: Sequence[Site]) -> bool:
        old = self.old
        if old.kind in (Kind.CLASS, Kind.ENUM) or not any(old.reads_as(one) for _, one in sites):
            return False
        if old.kind is Kind.ENUMERATOR:  # it may count on from a name
            return old.type.lstrip("-").isdigit()
        if old.kind is not Kind.FUNCTION or len(sites) == 1:
            return True
        fresh = [one for _, one in sites if not self.was_there(one) and not one.reads_as(old)]
        return not fresh or shortest_call(old) not in map(shortest_call, fresh)

    def best(self, sites: Sequence[Site]) -> tuple[Change, Site]:
        """What its users meet, and the declaration to show for it."""
        functions = [
            one
            for one in sites
            if one.declaration.kind is Kind.FUNCTION and one.declaration.arguments is None
        ]
        if self.old.kind is not Kind.FUNCTION or self.old.arguments is not None:
            functions = []
        outcomes = [compare_overloads(self.old, self._candidates(functions))] if functions else []
        others = [one for one in sites if one.declaration.kind is not Kind.FUNCTION] if functions else sites
        outcomes += [(compare(self.old, site.declaration, self.sides(site)), site) for site in others]
        return min(outcomes, key=lambda outcome: outcome[0].fit)

    def stood_before(self, new: Declaration) -> bool:
        return new.reading in self._readings

    def was_there(self, new: Declaration) -> bool:
        """Whether it is another overload that the old release had."""
        old = self.old
        if not self.stood_before(new) or new.reads_as(old):
            return False
        # A function may be declared first and defined later.
        is_retyped = [one.type for one in new.parameters or ()] != [one.type for one in old.parameters or ()]
        return is_retyped or ("defined" in new.flags) == ("defined" in old.flags)

    @cached_property
    def _readings(self) -> set[tuple[object, ...]]:
        """Of all the old overloads."""
        old, before, owners = self.old, self.before, self._classes[1:2]

        def read() -> set[tuple[object, ...]]:
            if owners:
                sites = before.members(old.word, Site(before.header, owners[0])) or []
            else:
                sites = before.index.lookup(old.name, old.word, before.reach)
            return {one.reading for _, one in sites}

        return before.index.once(("readings", before.header, old.name, bool(owners)), read)

    @cached_property
    def _classes(self) -> list[Declaration]:
        return enclosing(self.before.index, self.before.header, self.old)

    def _candidates(self, sites: Sequence[Site]) -> list[Candidate]:
        candidates = []
        for site in sites:
            old, new = self.old, self._as_its_class_makes_it(site, self._with_possible_specifiers(site))
            was_there = self.was_there(site.declaration)
            is_static = any(one.is_member and "static" in one.flags for one in (old, new))
            if (old.is_member, "friend" in old.flags) != (
                new.is_member,
                "friend" in new.flags,
            ) and not is_static:
                old = as_free(old, next(iter(self._classes[1:]), None))
                new = as_free(new, next(iter(enclosing(self.new_index, *site)[1:]), None))
            candidates.append(Candidate(site, old, new, self.sides(site), was_there))
        return candidates

    def _with_possible_specifiers(self, site: Site) -> Declaration:
        """Those that it seems to have lost, and that a macro may give it."""
        new, view = site.declaration, View(self.new_index, site.header)
        had = {
            *self.old.flags,
            *(["host"] if "device" in new.flags and "device" not in self.old.flags else []),
        }
        gone = had.intersection(("host", "device", "constexpr", "noexcept")).difference(new.flags)
        possible = [flag for flag in sorted(gone) if view.is_conditional(flag)]
        return new._replace(flags=(*new.flags, *possible))

    def _as_its_class_makes_it(self, site: Site, new: Declaration) -> Declaration:
        """What overrides is virtual without the word, and only subclasses construct an abstract class."""
        if is_constructor(new) and "protected" in new.flags and self._classes[1:]:
            if Class(self.before, Site(self.before.header, self._classes[1])).is_abstract:
                return new._replace(flags=tuple(one for one in new.flags if one != "protected"))
        elif lost("virtual", self.old, new):
            view = View(self.new_index, site.header)
            owners = (Site(site.header, one) for one in enclosing(self.new_index, *site)[1:2])
            bases = (one for owner in owners for base in view.ancestors(owner) for one in base.sites)
            inherited = (one for base in bases for one in view.own_members(base) if "virtual" in one.flags)
            if any(one.word == new.word and shortest_call(one) == shortest_call(new) for one in inherited):
                return new._replace(flags=(*new.flags, "virtual"))
        return new

    def sides(self, site: Site) -> Sides:
        is_heirs = FILLED_IN in site.declaration.flags
        classes = self._classes[1:], (self._classes if is_heirs else enclosing(self.new_index, *site))[1:]
        renamed: dict[str, str] = {}  # the template parameters of its classes
        for was, now in zip(*classes, strict=False):
            if was.template != now.template:
                renamed |= renamed_parameters(was.template or (), now.template or ())
        renames = {**self.renames, **renamed} if renamed else self.renames
        before, after = (
            TypeContext(
                view,
                declaration.scope,
                renames=names,
                injected=own_type(owners[0]) if owners else (),
                enclosing={one.name for owner in owners for one in owner.template or ()}
                | {name for name in own.values() if name not in self.renames.values()},
            )
            for view, declaration, owners, names, own in (
                (self.before, self.old, classes[0], renames, renamed),
                (View(self.new_index, site.header), site.declaration, classes[1], {}, {}),
            )
        )
        return Sides(before, after, self._is_used)

    def _is_used(self, parameter: str) -> bool:
        """Whether a template does more with a parameter than to declare it."""
        lines = lines_of(self.before.index, self.before.header)[self.old.line : self.old.end + 1]
        return len(re.findall(rf"\b{re.escape(parameter)}\b", " ".join(lines))) > 1
