"""What serves in the place of a specialisation."""

from dataclasses import dataclass

from hipship.cxx.compare.lookup import View, definitions, is_constructor, is_interface
from hipship.cxx.compare.types import Fit, Tokens, TypeContext, plain
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site
from hipship.grouping import grouped

# Templates of other packages that cannot be used for a class unless they are specialised for it.
_UNUSABLE_PRIMARIES = ("hash", "formatter", "tuple_size", "tuple_element")


@dataclass(frozen=True)
class _Fresh:
    """The specialisations of one template that the old release did not have."""

    by_arguments: dict[tuple[Tokens, ...], list[Site]]
    has_partial: bool  # new or not


def _fresh(old: Declaration, before: View, after: View) -> _Fresh:
    def find() -> _Fresh:
        sites = after.specialisations(old)
        known = {site.declaration.name for site in before.specialisations(old)} if sites else set()
        fresh = (site for site in sites if site.declaration.name not in known)
        return _Fresh(
            grouped(fresh, lambda site: _arguments(site.declaration)), any(one.template for _, one in sites)
        )

    return after.index.once((_fresh, before, *after.family(old)), find)


def respelled(old: Declaration, before: View, after: View) -> list[Site]:
    """The new ones for the same arguments, as `unsigned int` is for `unsigned`."""
    return _fresh(old, before, after).by_arguments.get(_arguments(old), [])


def _arguments(one: Declaration) -> tuple[Tokens, ...]:
    return tuple(plain(argument, TypeContext()) for argument in one.arguments or ())


def fit_without(old: Declaration, before: View, after: View) -> Fit | None:
    """The primary template serves, if it has the same members. None if that was removed too, which says all."""
    name = old._replace(arguments=None).name
    found = definitions(after.index.lookup(name, old.word, after.reach))
    fresh = _fresh(old, before, after)
    if not found:
        if old.kind is not Kind.CLASS or before.index.lookup(name, old.word):
            return None
        is_sure = old.word in _UNUSABLE_PRIMARIES and not fresh.by_arguments
        return Fit.BROKEN if is_sure else Fit.DOUBTFUL
    may_match = fresh.has_partial or fresh.by_arguments
    if old.kind is found[0].declaration.kind is Kind.CLASS and "defined" in old.flags and not may_match:
        members = before.own_members(Site(before.header, old))
        words = {one.word for one in members if is_interface(one) and not is_constructor(one)}
        if "defined" not in found[0].declaration.flags or any(
            after.members(one, found[0]) == [] for one in words
        ):
            return Fit.BROKEN
    return Fit.DOUBTFUL
