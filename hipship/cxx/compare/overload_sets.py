"""Of very many overloads, the few that one old function must be compared with.

A parameter of one of the library's classes takes only what is known to convert to it. So the overloads are listed by
what each parameter takes, and a function is held against those that may take its most telling argument.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from hipship.cxx.compare.conversions import conversion_functions, converting_constructors
from hipship.cxx.compare.namesakes import Namesakes
from hipship.cxx.compare.shortlist import Shortlist
from hipship.cxx.compare.types import NUMBERS, Type, TypeContext, read
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site

MANY = 32  # overloads; fewer are all compared
_ANY, _NUMBER = "any", "number"
_PUNCTUATION = frozenset(("<", ">", ",", "*", "const"))


@dataclass(frozen=True)
class OverloadSet:
    namesakes: Namesakes  # of any one of the old functions
    sites: list[Site]

    def rivals(self, namesakes: Namesakes) -> list[Site]:
        """In their order: all that may take its calls, and those most like it, to show if none does."""
        old = namesakes.old
        if len(self.sites) <= MANY:
            return self.sites
        sides = namesakes.sides(self.sites[0])
        options = []
        for at, parameter in enumerate(old.parameters or ()):
            given = _given(parameter.type, _inside(sides.before, old), sides.after)
            if given is not None and not parameter.is_optional:
                options.append([self._taking.get((at, key), []) for key in (*given, _ANY)])
        if not options:
            return self.sites
        fewest = min(options, key=lambda lists: sum(map(len, lists)))
        places = {
            0,
            *self._alike.like(_names(old)),
            *self._open,
            *(place for some in fewest for place in some),
        }
        return [self.sites[place] for place in sorted(places)]

    def _is_open(self, new: Declaration) -> bool:
        """Whether its parameters do not line up with the old ones."""
        forms = {(one.is_member, "friend" in one.flags) for one in (self.namesakes.old, new)}
        is_plain = new.kind is Kind.FUNCTION and new.arguments is None and len(forms) == 1
        return not is_plain or any(one.is_pack for one in new.parameters or ())

    @cached_property
    def _open(self) -> list[int]:
        return [place for place, (_, new) in enumerate(self.sites) if self._is_open(new)]

    @cached_property
    def _taking(self) -> dict[tuple[int, Hashable], list[int]]:
        taking = defaultdict(list)
        for place, site in enumerate(self.sites):
            context = _inside(self.namesakes.sides(site).after, site.declaration)
            for at, parameter in enumerate(site.declaration.parameters or ()):
                for key in _taken(parameter.type, context):
                    taking[at, key].append(place)
        return taking

    @cached_property
    def _alike(self) -> Shortlist[int]:
        """Of those that name their parameters alike and are all new or all old, only the first is ever shown."""
        first: dict[Hashable, int] = {}
        for place, (_, new) in enumerate(self.sites):
            first.setdefault((frozenset(_names(new)), self.namesakes.stood_before(new)), place)
        return Shortlist(list(first.values()), lambda place: _names(self.sites[place].declaration))


def _names(function: Declaration) -> list[str]:
    return [one.name for one in (*(function.parameters or ()), *(function.template or ()))]


def _inside(context: TypeContext, function: Declaration) -> TypeContext:
    return replace(context, parameters=[one.name for one in function.template or () if one.name])


def _key(type_: Type) -> tuple[str, ...] | None:
    """For a class or an enum of the library's that is written out in full, or a pointer to one."""
    is_known = (
        type_.declared
        and type_.declared.declaration.kind in (Kind.CLASS, Kind.ENUM)
        and all(
            word in _PUNCTUATION or word in NUMBERS or word in type_.resolved or word.isdigit()
            for word in type_.core
        )
    )
    return tuple(word for word in type_.core if word not in ("*", "const")) if is_known else None


def _taken(text: str, context: TypeContext, through_constructors: bool = True) -> Iterator[Hashable]:
    """The keys of all that a parameter may take."""
    type_ = read(text, context, follow=True).decayed()
    if (key := _key(type_)) is None:
        yield _NUMBER if type_.number else _ANY
        return
    yield from (key, ("heir of", key[0]))
    if through_constructors and type_.declared and context.view and not type_.pointee:
        for inner, first in converting_constructors(context.view, type_.declared):
            yield from _taken(first, inner, through_constructors=False)


def _given(text: str, before: TypeContext, after: TypeContext) -> set[Hashable] | None:
    """The keys of all that an argument may pass as, with either release. None if that cannot be told."""
    keys: set[Hashable] = set()
    for context in (before, replace(before, view=after.view, scope=after.scope)):
        type_, view = read(text, context, follow=True).decayed(), context.view
        if type_.number:
            keys.add(_NUMBER)
        elif (key := _key(type_)) and type_.declared and view:
            if not type_.pointee and any(conversion_functions(view, type_.declared)):
                return None
            # An enum converts to a number, and a pointer to `bool`.
            keys.update([_NUMBER] if type_.pointee or type_.declared.declaration.kind is Kind.ENUM else [])
            keys.update([key], (("heir of", base.word) for base in view.ancestors(type_.declared)))
        elif context is before or not _is_gone(type_, context):
            return None
    return keys


def _is_gone(type_: Type, context: TypeContext) -> bool:
    """A class that was removed with its overload."""
    words = [word for word in type_.core if word not in _PUNCTUATION]
    return len(words) == 1 and context.view is not None and not context.view.index.mentioning(words[0])
