"""What serves in the place of a specialisation."""

from hipship.cxx.compare.lookup import View, definitions, is_constructor, is_interface
from hipship.cxx.compare.types import Fit, Tokens, TypeContext, plain
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site

# Templates of other packages that cannot be used for a class unless they are specialised for it.
_UNUSABLE_PRIMARIES = ("hash", "formatter", "tuple_size", "tuple_element")


def respelled(old: Declaration, before: View, after: View) -> list[Site]:
    """The new ones for the same arguments, as `unsigned int` is for `unsigned`."""
    alike = [site for site in after.specialisations(old) if _arguments(site.declaration) == _arguments(old)]
    known = {site.declaration.name for site in before.specialisations(old)} if alike else set()
    return [site for site in alike if site.declaration.name not in known]


def _arguments(one: Declaration) -> list[Tokens]:
    return [plain(argument, TypeContext()) for argument in one.arguments or ()]


def fit_without(old: Declaration, before: View, after: View) -> Fit | None:
    """The primary template serves, if it has the same members. None if that was removed too, which says all."""
    name = old._replace(arguments=None).name
    found = definitions(after.index.lookup(name, old.word, after.reach))
    known = {site.declaration.name for site in before.specialisations(old)}
    others = [site.declaration for site in after.specialisations(old)]
    if not found:
        if old.kind is not Kind.CLASS or before.index.lookup(name, old.word):
            return None
        is_sure = old.word in _UNUSABLE_PRIMARIES and all(one.name in known for one in others)
        return Fit.BROKEN if is_sure else Fit.DOUBTFUL
    may_match = any(one.template or one.name not in known for one in others)
    if old.kind is found[0].declaration.kind is Kind.CLASS and "defined" in old.flags and not may_match:
        members = before.own_members(Site(before.header, old))
        words = {one.word for one in members if is_interface(one) and not is_constructor(one)}
        if "defined" not in found[0].declaration.flags or any(
            after.members(one, found[0]) == [] for one in words
        ):
            return Fit.BROKEN
    return Fit.DOUBTFUL
