"""Whether the new overloads of a name take every call that one old function took."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from hipship.cxx.compare.calls import Attempt, Call, calls_of
from hipship.cxx.compare.compatibility import Aspect, Change, Sides, gained
from hipship.cxx.compare.constraints import ALWAYS, covers, separated
from hipship.cxx.compare.conversions import Conversion
from hipship.cxx.compare.templates import now_requires
from hipship.cxx.compare.types import Fit, TypeContext, read
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.spelling import format_tokens, shorten


class Candidate(NamedTuple):
    site: Site
    old: Declaration  # the two as they are compared: an operator may have changed its form
    new: Declaration
    sides: Sides
    was_there: bool  # it stood beside the old function, for other calls


_Tried = tuple[Attempt, Candidate]
_Outcome = tuple[Change, Site]


def compare_overloads(old: Declaration, candidates: Sequence[Candidate]) -> _Outcome:
    """The worst that any call meets, and the function to show for it."""
    resolution = _Resolution(old, candidates)
    return max((*resolution.of_calls(), *resolution.of_overrides()), key=lambda outcome: outcome[0].fit)


def shortest_call(function: Declaration) -> tuple[object, ...]:
    """Equal for two overloads that one call may fit equally well."""
    needed = [one for one in function.parameters or () if not one.is_optional]
    return tuple(read(one.type, TypeContext()).core for one in needed)


@dataclass(frozen=True)
class _Resolution:
    old: Declaration
    candidates: Sequence[Candidate]

    @cached_property
    def _tried(self) -> dict[int, list[_Tried]]:
        """By the number of arguments that are left out."""
        found: dict[int, list[_Tried]] = {}
        for one in self.candidates:
            old, new = separated(one.old, one.sides.before), separated(one.new, one.sides.after)
            parameters = old.parameters or ()
            for omitted in range(sum(each.is_optional for each in parameters) + 1):
                found.setdefault(omitted, []).append(
                    (Attempt(old, new, one.sides, len(parameters) - omitted), one)
                )
        return found

    def of_calls(self) -> Iterator[_Outcome]:
        old = self._tried[0][0][0].old
        for call in calls_of(old._replace(flags=self.old.flags)):
            yield self._resolve(call, self._tried[len(old.parameters or ()) - call.arguments])

    def _resolve(self, call: Call, tried: Sequence[_Tried]) -> _Outcome:
        viable = [one for one in tried if not one[0].refusal(call) and _may_take_over(*one)]
        if not viable:
            return self._refused(call, tried)
        usable = [one for one in viable if "deleted" not in one[0].new.flags] or viable
        fit = covers(usable[0][0].old_constraint, [attempt.constraint for attempt, _ in usable])
        viable = [one for one in viable if one in usable or one[0].constraint == ALWAYS]
        viable.sort(key=lambda one: _rank(one[0], call))
        best = [one for one in viable if _rank(one[0], call) == _rank(viable[0][0], call)]
        attempt, chosen = min(best, key=lambda one: (one[0].change.fit, -_likeness(one[0])))
        for one, other in combinations(best, 2):
            if _are_ambiguous(one, other):
                if chosen.was_there and attempt.old.parameters != attempt.new.parameters:
                    return self._lost(Fit.BROKEN), chosen.site
                rival = other[1] if one[1].new.reads_as(one[1].old) else one[1]
                return Change(Fit.BROKEN, "has a new overload that makes its calls ambiguous"), rival.site
        if fit > max(attempt.change.fit, Fit.COMPATIBLE):
            return now_requires(fit, attempt.new.constraint), chosen.site
        if chosen.was_there and attempt.old.parameters != attempt.new.parameters and not _is_as_good(attempt):
            return self._lost(max(attempt.change.fit, Fit.DOUBTFUL)), chosen.site
        return attempt.change, chosen.site

    def _refused(self, call: Call, tried: Sequence[_Tried]) -> _Outcome:
        def nearness(one: _Tried) -> tuple[bool, int]:
            return one[0].old.parameters == one[0].new.parameters, _likeness(one[0]) - 2 * one[1].was_there

        attempt, nearest = max(tried, key=nearness)
        refusal = attempt.refusal(call)
        is_other = nearest.was_there and attempt.old.parameters != attempt.new.parameters
        return self._lost(Fit.BROKEN) if is_other or not refusal else refusal, nearest.site

    def _lost(self, fit: Fit) -> Change:
        types = ", ".join(format_tokens(parameter.type) for parameter in self.old.parameters or ())
        return Change(
            fit, f"lost its overload ({shorten(types)})" + "; another takes its calls" * (fit < Fit.BROKEN)
        )

    def of_overrides(self) -> Iterator[_Outcome]:
        """A subclass's function must match one of them exactly."""
        if "virtual" not in self.old.flags or "override" in self.old.flags:
            return
        matching = [one for one in self._tried[0] if _overrides(one[0])]
        attempt, candidate = matching[0] if matching else self._tried[0][0]
        if not matching:
            text = "is virtual and changed its signature, so overrides no longer match"
        elif "virtual" not in attempt.new.flags:
            text = "is no longer virtual"
        elif gained("noexcept", attempt.old, attempt.new):
            text = "is virtual and now noexcept, so overrides must be too"
        else:
            return
        yield Change(Fit.BROKEN, text, Aspect.OVERRIDE), candidate.site


def _overrides(attempt: Attempt) -> bool:
    old, new = attempt.old, attempt.new
    qualifiers = [{"const", "lvalue", "rvalue"}.intersection(one.flags) for one in (old, new)]
    return (
        len(old.parameters or ()) == len(new.parameters or ())
        and qualifiers[0] == qualifiers[1]
        and {*attempt.conversions, attempt.result} <= {Conversion.SAME, Conversion.UNKNOWN}
    )


def _may_take_over(attempt: Attempt, candidate: Candidate) -> bool:
    """An overload that was there for other calls takes these only if that can be shown."""
    if not candidate.was_there or candidate.new.reads_as(candidate.old):
        return True
    fit = covers(attempt.old_constraint, [attempt.constraint])
    # Two that took the same types stood together only because their constraints ruled each other out.
    is_twin = attempt.old_constraint != ALWAYS and set(attempt.conversions) <= {Conversion.SAME}
    return (
        fit <= (Fit.COMPATIBLE if is_twin else Fit.DOUBTFUL) and Conversion.UNKNOWN not in attempt.conversions
    )


def _is_as_good(attempt: Attempt) -> bool:
    """As `const T&` is for `T&&`, and a template is not for the function that it lost to."""
    is_general = attempt.new.template is not None and Conversion.EXACT in attempt.conversions
    is_exact = max(attempt.conversions, default=Conversion.SAME) <= Conversion.EXACT
    return is_exact and not is_general and attempt.change.fit <= Fit.COMPATIBLE


def _rank(attempt: Attempt, call: Call) -> tuple[object, ...]:
    """The lower is preferred."""
    merged = {Conversion.SAME: Conversion.EXACT, Conversion.NARROWING: Conversion.WIDENING}
    new = attempt.new
    return (
        sorted((merged.get(one, one) for one in attempt.conversions), reverse=True),
        "const" in new.flags and not call.is_const,
        new.template is not None and attempt.conversions.count(Conversion.EXACT),
        new.template is not None and attempt.old.template is None,
    )


def _are_ambiguous(one: _Tried, other: _Tried) -> bool:
    (first, ours), (second, theirs) = one, other
    stood_together = all(each.was_there or each.new.reads_as(each.old) for each in (ours, theirs))
    if stood_together and any(each.new.reads_as(each.old) for each in (ours, theirs)):
        return False
    if any(
        _marks(first.new, flags) != _marks(second.new, flags)
        for flags in (("host", "device"), ("lvalue", "rvalue"))
    ):
        return False
    if first.new.template != second.new.template or "decltype" in first.new.type + second.new.type:
        return False
    if first.new.condition != second.new.condition or first.constraint != second.constraint:
        return False
    if Conversion.UNKNOWN in first.conversions or any(
        p.is_pack for a in (first, second) for p in a.new.parameters or ()
    ):
        return False
    differing = [pair for pair in zip(first.types, second.types, strict=True) if pair[0] != pair[1]]
    if not differing:  # or it is the same function, declared again
        return len(first.new.parameters or ()) != len(second.new.parameters or ())
    return len(differing) == 1 and all(
        (a.core == b.core and not (a.reference and b.reference))
        or (a.number and b.number and a.core != b.core)
        for a, b in differing
    )


def _marks(function: Declaration, flags: Collection[str]) -> set[str]:
    return set(function.flags).intersection(flags)


def _likeness(attempt: Attempt) -> int:
    """Of overloads that all fail, the one to show."""
    names = [
        {p.name for p in (*(one.parameters or ()), *(one.template or ()))}
        for one in (attempt.old, attempt.new)
    ]
    return 2 * len(names[0] & names[1]) - len(names[1])
