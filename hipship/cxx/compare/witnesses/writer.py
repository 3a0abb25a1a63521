"""All the uses of one declaration."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from hipship.cxx.compare.lookup import View, is_constructor, is_interface
from hipship.cxx.compare.witnesses.calls import deduction_use, function_uses
from hipship.cxx.compare.witnesses.classes import object_uses, subclass_uses, template_names, type_uses
from hipship.cxx.compare.witnesses.places import Place, Places, is_type
from hipship.cxx.compare.witnesses.plain_c import c_uses
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.compare.witnesses.values import enumerator_uses, macro_uses, old_value, variable_uses
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site

_LONGEST_VALUE = 400  # characters; values that name earlier ones could double with each


@dataclass(frozen=True)
class Writer:
    places: Places
    is_internal: Callable[[str, str], bool]  # of a header and a name in it

    def uses(self, old: Declaration, removed: bool = False) -> list[Use]:
        """In C++, and best first."""
        if old.kind is Kind.MACRO:
            return _ordinary_if(removed, list(macro_uses(old, is_c=False)))
        places = self.places.around(old)
        is_gone = removed and not self._is_kept_by_a_macro(old)
        mentions = [use for place in places for use in _mentions(old, place)] if is_gone else []
        return list({(use.code, use.context): use for use in (*mentions, *self._uses(old, places))}.values())

    def c_uses(self, old: Declaration, removed: bool = False) -> list[Use]:
        uses = list(c_uses(old, self.places.old, self._siblings(old)))
        return _ordinary_if(removed and old.kind is Kind.MACRO, uses)

    def subclass_uses(self, member: Declaration) -> list[Use]:
        owners = self.places.old.owners(member)[-1:]
        return [
            replace(use, is_essential=True)
            for owner in owners
            for place in self.places.around(member)
            for use in subclass_uses(owner, place, self.places.old)
        ]

    def member_uses(self, old: Declaration) -> list[Use]:
        """Whatever answers to a removed class's name means the same only if it has the same members."""
        owner = self.places.old.class_named(old.name) if old.kind is Kind.CLASS else None
        members = self.places.old.members(owner) if owner else []
        places = self.places.around(members[0])[:2] if members else []
        return [
            replace(use, is_ordinary=False, is_essential=False)
            for member in filter(is_interface, members)
            for use in self._uses(member, places)
        ]

    def _uses(self, old: Declaration, places: list[Place]) -> Iterator[Use]:
        if old.kind is Kind.ENUMERATOR:
            yield from (use for place in places for use in enumerator_uses(old, place, self._siblings(old)))
        if old.kind in (Kind.USING, Kind.CONCEPT) or (is_type(old) and "protected" in old.flags):
            yield from (replace(use, is_essential=True) for place in places for use in _mentions(old, place))
            return
        if is_type(old) and old.template and old.arguments is None:
            yield from (use for place in places for use in template_names(old, place))
        for place, arguments in self.places.instances_of(old, places):
            if old.kind is Kind.FUNCTION and not old.word.startswith("~"):
                yield from function_uses(old, place, arguments)
                if self._deduces(old, place):
                    yield deduction_use(old, place, arguments)
            elif old.kind is Kind.VARIABLE:
                yield from variable_uses(old, place, arguments)
            elif is_type(old):
                yield from type_uses(old, place, arguments)
        if old.kind is Kind.CLASS and "defined" in old.flags:
            owner = self.places.old.class_named(old.name) or Site(self.places.old.header, old)
            for place, arguments in self.places.instances_of(old, places, "Some"):
                inside = self.places.inside(place, arguments, owner)
                yield from object_uses(owner, inside, self.places.old, self.is_internal)

    def _is_kept_by_a_macro(self, old: Declaration) -> bool:
        """As `st_mtime` is. It serves wherever the field is read or written, and in no using-declaration."""
        new = self.places.new
        is_field = old.kind is Kind.VARIABLE and old.is_member and new.header in new.index.outlines
        return is_field and bool(View(new.index, new.header).macros_named(old.word))

    def _deduces(self, old: Declaration, place: Place) -> bool:
        """An alias in the class's place is taken for the class, though C++17 deduces nothing through it."""
        owner = self.places.new.class_named(old.scope) if is_constructor(old) and old.parameters else None
        return bool(owner and owner.declaration.template and f"{old.word}<" in place.meanings)

    def _siblings(self, old: Declaration) -> dict[str, str]:
        """The values of the enumerators that an enumerator's own names, in numbers where they can be."""
        values: dict[str, str] = {}
        if old.kind is not Kind.ENUMERATOR or old.type.lstrip("-").isdigit():
            return values
        for one in self.places.old.index.declarations(self.places.old.header):
            if one.kind is Kind.ENUMERATOR and one.scope == old.scope and one.line <= old.line:
                value = old_value(one, values)
                values[one.word] = value if len(value) < _LONGEST_VALUE else one.word
        return values


def _ordinary_if(removed: bool, uses: list[Use]) -> list[Use]:
    """Of a macro that is gone, with no function or constant in its place, the test for it is a use like any."""
    return [replace(uses[0], is_ordinary=True), *uses[1:]] if removed else uses


def _mentions(old: Declaration, place: Place) -> Iterator[Use]:
    """A using-declaration names anything, overloads and templates too, and needs no arguments."""
    is_operator = old.word.startswith("operator") and not old.word.isidentifier()
    if is_constructor(old) or is_operator or "friend" in old.flags or old.kind is Kind.ENUMERATOR:
        return
    name = place.name(old.word)
    if place.owner:
        needs = [f"struct Witness : {place.owner} {{}};"]
        yield place.use("named", f"struct Witness : {place.owner} {{ using {name}; }};", needs=needs)
    elif old.arguments is None:
        yield Use(f"namespace witness {{ using {name}; }}", "named")
