"""What code could do with a class as a whole: convert it, make it, copy it and fill it from braces."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hipship.cxx.compare.compatibility import Aspect, Change
from hipship.cxx.compare.conversions import CONTAINERS
from hipship.cxx.compare.lookup import (
    Base,
    View,
    inherits_constructors,
    is_constructor,
    is_copy_or_move,
    is_spare,
)
from hipship.cxx.compare.types import Fit, Type, TypeContext, arguments, read
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.spelling import format_tokens, shorten

_NOT_MOVABLE = frozenset(("mutex", "recursive_mutex", "shared_mutex", "atomic", "condition_variable"))
_NOT_COPYABLE = _NOT_MOVABLE | {"unique_ptr", "thread", "future"}
_STANDARD_ERRORS = ("exception", "_error", "invalid_argument", "out_of_range")
_DEPTH = 3  # of fields and bases, whose limits a class shares


@dataclass(frozen=True)
class Class:
    view: View
    site: Site
    depth: int = _DEPTH
    settled: Collection[tuple[str, str]] = ()  # the name and type of each field that need not be looked into

    @cached_property
    def members(self) -> list[Declaration]:
        return [one for one in self.view.own_members(self.site) if "friend" not in one.flags]

    @cached_property
    def ancestors(self) -> list[Base]:
        return self.view.ancestors(self.site)

    @cached_property
    def constructors(self) -> list[Declaration]:
        return [one for one in self.members if is_constructor(one)]

    @cached_property
    def fields(self) -> list[Declaration]:
        return [one for one in self.members if one.kind is Kind.VARIABLE and "static" not in one.flags]

    @cached_property
    def is_abstract(self) -> bool:
        return any("pure" in one.flags for one in self.members)

    @cached_property
    def outline(self) -> list[object]:
        """All that its abilities depend on."""
        special = [
            one for one in self.members if one.word.lstrip("~") in (self.site.declaration.word, "operator=")
        ]
        is_virtual = any("virtual" in one.flags for one in self.members)
        return [
            self.site.declaration.type,
            is_virtual,
            *((one.word, one.reading) for one in (*special, *self.fields)),
        ]

    @cached_property
    def _types(self) -> list[tuple[Declaration, Type]]:
        enclosing = [one.name for one in self.site.declaration.template or ()]
        context = TypeContext(self.view, self.site.declaration.name, enclosing=enclosing)
        fields = [one for one in self.fields if (one.word, one.type) not in self.settled]
        return [(one, read(one.type, context, follow=True)) for one in fields]

    def _parts(self, without_value: bool = False) -> Iterator["Class"]:
        """The classes of its bases and fields, where one definition serves every use."""
        bases = [base.sites[0] for base in self.ancestors if len(base.sites) == 1 and not base.through]
        fields = [
            type_.declared
            for one, type_ in self._types
            if type_.declared and len(type_.core) == 1 and not type_.reference
            if not (without_value and "defined" in one.flags)
        ]
        return (Class(self.view, site, self.depth - 1) for site in (*bases, *fields) if self.depth)

    def is_understood(self) -> bool:
        """Whether no field has a type that only a compiler could look into, and that may have limited it before."""
        types = [type_ for _, type_ in self._types if not type_.pointee]
        return not any(
            not one.core or "decltype" in one.core or "::" in one.core or (one.declared and "<" in one.core)
            for one in types
        )

    def _is_open(self, member: Declaration) -> bool:
        """A subclass, and so a class that asks about its base, may use what is protected."""
        is_a_base = self.depth < _DEPTH or (self.is_abstract and is_constructor(member))
        closed = {"deleted", "private", *([] if is_a_base else ["protected"])}
        return closed.isdisjoint(member.flags)

    def special(self, word: str, moves: bool) -> list[Declaration]:
        found = [one for one in self.members if one.word == word and is_copy_or_move(one)]
        return [one for one in found if (one.parameters or ())[0].type.endswith("&&") == moves]

    def is_default_constructible(self) -> bool:
        own = [one for one in self.constructors if all(each.is_optional for each in one.parameters or ())]
        if self.constructors and not any("defaulted" in one.flags and self._is_open(one) for one in own):
            return any(map(self._is_open, own)) or (not own and any(map(inherits_constructors, self.members)))
        needs_value = any(
            (type_.reference or (type_.const and not type_.declared)) and "defined" not in one.flags
            for one, type_ in self._types
        )
        return not needs_value and all(
            part.is_default_constructible() for part in self._parts(without_value=True)
        )

    def can_copy(self, assigning: bool) -> bool:
        word = self.site.declaration.word
        own = self.special("operator=" if assigning else word, moves=False)
        if own and not any("defaulted" in one.flags and self._is_open(one) for one in own):
            return any(map(self._is_open, own))
        if not own and (self.special(word, moves=True) or self.special("operator=", moves=True)):
            return False
        return self._fields_allow(_NOT_COPYABLE, assigning) and all(
            part.can_copy(assigning) for part in self._parts()
        )

    def can_move(self, assigning: bool) -> bool:
        word = self.site.declaration.word
        own = self.special("operator=" if assigning else word, moves=True)
        if own and not any("defaulted" in one.flags and self._is_open(one) for one in own):
            return any(map(self._is_open, own))
        if not own and (self.destructor or any(map(is_copy_or_move, self.members))):
            return self.can_copy(assigning)  # the compiler makes no move, and a copy stands in
        return self._fields_allow(_NOT_MOVABLE, assigning) and all(
            part.can_move(assigning) for part in self._parts()
        )

    def holds_uncopyable_elements(self) -> bool:
        return any(not _NOT_COPYABLE.isdisjoint(_held(type_)[1:]) for _, type_ in self._types)

    def _fields_allow(self, refusing: frozenset[str], assigning: bool) -> bool:
        return not any(
            not refusing.isdisjoint(_held(type_)) or (assigning and (type_.const or type_.reference))
            for _, type_ in self._types
        )

    def is_literal(self) -> bool:
        """Whether it is written to be made in a constant expression."""
        is_trivial = not self.destructor or not {"defaulted", "constexpr", "annotated"}.isdisjoint(
            self.destructor.flags
        )
        return is_trivial and any("constexpr" in one.flags for one in self.constructors)

    def lifetime_functions(self) -> dict[str, list[Declaration]]:
        """Those that the compiler makes for host and device alike, unless the class declares them."""
        return {
            "default constructor": [one for one in self.constructors if not one.parameters],
            "copy constructor": self.special(self.site.declaration.word, moves=False),
            "destructor": [one for one in self.members if one.word.startswith("~")],
        }

    @property
    def destructor(self) -> Declaration | None:
        return next((one for one in self.members if one.word.startswith("~")), None)

    def is_destructible(self) -> bool:
        return self.destructor is None or self._is_open(self.destructor)

    def may_have_virtual_destructor(self) -> bool:
        classes = [self, *(Class(self.view, site) for base in self.ancestors for site in base.sites)]
        is_own = any(one.destructor and "virtual" in one.destructor.flags for one in classes)
        return is_own or any(not base.sites for base in self.ancestors)

    def is_aggregate(self) -> bool:
        """By the rules of C++17."""
        provided = [
            one
            for one in self.constructors
            if "explicit" in one.flags or {"defaulted", "deleted"}.isdisjoint(one.flags)
        ]
        bases = [Class(self.view, site) for base in self.ancestors for site in base.sites]
        return not (
            provided
            or any(map(inherits_constructors, self.members))
            or any("private" in one.flags or "protected" in one.flags for one in self.fields)
            or any("virtual" in member.flags for one in (self, *bases) for member in one.members)
            or any(base.access != "public" for base in self.ancestors if not base.through)
        )

    def slots(self) -> list[set[str]]:
        """What each value between braces goes to. A union's fields share one."""
        slots: list[set[str]] = []
        for base in (base for base in self.ancestors if not base.through):
            is_known = len(base.sites) == 1 and base.access == "public" and self.depth
            slots += (Class(self.view, base.sites[0], self.depth - 1).slots() if is_known else []) or [
                {base.word}
            ]
        for one in self.fields:
            if slots and ("overlaid" in one.flags or "union" in self.site.declaration.flags):
                slots[-1].add(one.word)
            elif not any(one.word in slot for slot in slots[-1:]):  # or it is another branch of an #if
                slots.append({one.word})
        return slots

    def takes(self, arguments: int) -> bool:
        """Whether a constructor takes so many values."""
        for one in filter(self._is_open, self.constructors):
            parameters = one.parameters or ()
            most = arguments if any(each.is_pack for each in parameters) else len(parameters)
            if sum(not each.is_optional for each in parameters) <= arguments <= most and not is_copy_or_move(
                one
            ):
                return True
        return any(map(inherits_constructors, self.members))


def _held(type_: Type) -> Sequence[str]:
    """The standard class that a field holds by value, and the element of a container."""
    if type_.reference or type_.pointee or type_.declared:
        return ()
    is_container = not CONTAINERS.isdisjoint(type_.core[:1]) and type_.core[-2:] == (">", ">")
    element = arguments(type_.core[2:-1])[-1] if is_container else ()
    return [*type_.core[:1], *(word for word in element[:1] if word not in _NOT_MOVABLE)]


def base_changes(
    old: Class, new: Class, renames: Mapping[str, str], is_internal: Callable[[Base], bool]
) -> Iterator[Change]:
    """A base that users cannot name counts by the members that it gives."""
    if old.site.declaration.type == new.site.declaration.type:
        return
    now = {base.word: base for base in new.ancestors}
    hidden = {base.word for base in old.ancestors if is_internal(base)}
    for base in old.ancestors:
        if base.access == "private" or not base.word or base.word in hidden:
            continue
        if any(word not in hidden for word in base.through):
            continue  # what became of the nearer base says all
        today = new.view.class_named(new.site.declaration.scope, renames.get(base.word, base.word))
        found = now.get(renames.get(base.word, base.word)) or (today and now.get(today.declaration.word))
        if found and found.access not in (base.access, "public"):
            yield Change(Fit.BROKEN, f"made its base {base.word} {found.access}")
        elif not found:
            # An unknown base may derive from it, and a trait's standard base can be written out.
            may_stay = any(not each.sites and each.is_standard <= base.is_standard for each in new.ancestors)
            is_trait = base.is_standard and not (
                base.word.endswith(_STANDARD_ERRORS) or base.word in CONTAINERS
            )
            yield Change(
                Fit.DOUBTFUL if may_stay or is_trait else Fit.BROKEN, f"no longer derives from {base.word}"
            )


def new_assertions(old: Declaration, new: Declaration) -> Iterator[Change]:
    """A `static_assert` on a template's parameters is a constraint. One that took another's place is not new."""
    before, after = (one.value.split(" ; ") if one.value else [] for one in (old, new))
    parameters = {one.name for one in new.template or ()} & {one.name for one in old.template or ()}
    for test in after if len(after) > len(before) else ():
        if test not in before and not parameters.isdisjoint(test.split()):
            yield Change(
                Fit.DOUBTFUL, f"it now asserts {shorten(format_tokens(test))}", Aspect.TEMPLATE_PARAMETER
            )


def ability_changes(old: Class, new: Class) -> Iterator[Change]:
    """Only those that no one member shows. A member that changed is told as itself."""
    if old.outline == new.outline:
        return
    if old.is_destructible() and not new.is_destructible():
        yield Change(Fit.BROKEN, "can no longer be destroyed by its users")
    if old.destructor and "virtual" in old.destructor.flags and not new.may_have_virtual_destructor():
        yield Change(Fit.BROKEN, "no longer has a virtual destructor", Aspect.MEANING)
    if not {one.word for one in old.fields if _is_assignable(one)} & {
        one.word for one in new.fields if not _is_assignable(one)
    }:
        yield from _lost_operations(old, new)
    if (
        old.is_literal()
        and not new.is_literal()
        and new.destructor
        and any("constexpr" in one.flags for one in new.constructors)
    ):
        yield Change(
            Fit.BROKEN, "has a new destructor, so it can no longer be a constexpr value", Aspect.MEANING
        )
    yield from _host_only(old, new)
    if old.is_aggregate() and old.fields:
        yield from _aggregate_changes(old, new)


def _host_only(old: Class, new: Class) -> Iterator[Change]:
    """A class with device functions, that now declares for the host what the compiler made for both."""
    if not any("device" in one.flags for one in old.members) or new.view.is_conditional("__device__"):
        return
    before = old.lifetime_functions()
    for name, declared in new.lifetime_functions().items():
        was_made = not before[name] and not (name == "default constructor" and old.constructors)
        anywhere = {"device", "constexpr", "defaulted", "deleted", "private", "annotated"}
        if was_made and declared and all(anywhere.isdisjoint(one.flags) for one in declared):
            yield Change(
                Fit.BROKEN, f"has a new {name} that cannot be called from the device", Aspect.MEANING
            )


def _is_assignable(field: Declaration) -> bool:
    return "private" not in field.flags and not read(field.type, TypeContext()).const


def _lost_operations(old: Class, new: Class) -> Iterator[Change]:
    # A field that both have limits both alike, and following its type means reading other headers.
    whole, new = new, replace(new, settled={(one.word, one.type) for one in old.fields})
    if not new.is_default_constructible() and old.is_default_constructible():
        yield Change(Fit.BROKEN, "can no longer be constructed without arguments")
    for word, assigning, text in (
        (old.site.declaration.word, False, "copied"),
        ("operator=", True, "assigned"),
    ):
        is_told = all(side.special(word, moves=False) for side in (old, new))
        if not is_told and not new.can_copy(assigning) and old.can_copy(assigning):
            # A container declares a copy whatever it holds, and fails only once that is compiled.
            aspect = Aspect.MEANING if new.holds_uncopyable_elements() else Aspect.OTHER
            yield Change(
                Fit.BROKEN if old.is_understood() else Fit.DOUBTFUL, f"can no longer be {text}", aspect
            )
        elif (
            not all(side.special(word, moves=True) for side in (old, new))
            and not whole.can_move(assigning)
            and old.can_move(assigning)
            and old.can_copy(assigning) == whole.can_copy(assigning)
        ):
            text = "move-assigned" if assigning else "moved"
            yield Change(Fit.BROKEN if old.is_understood() else Fit.DOUBTFUL, f"can no longer be {text}")


def _aggregate_changes(old: Class, new: Class) -> Iterator[Change]:
    before = old.slots()
    while before and all(map(is_spare, before[-1])):
        before.pop()
    names = {one.word for one in new.fields if "private" not in one.flags and "protected" not in one.flags}
    after = new.slots()
    if any(slot.isdisjoint(names.union(*after)) for slot in before) or (
        {one.word for one in old.fields} & {one.word for one in new.fields} - names
    ):
        return  # a field was removed or hidden, which says all
    if not new.is_aggregate():
        if not new.takes(len(before)):
            yield Change(Fit.BROKEN, "is no longer an aggregate, so braces do not initialise its fields")
        return
    for number, slot in enumerate(before):
        if all(map(is_spare, slot)) and number < len(after):
            continue  # its room may be put to use
        if number >= len(after) or slot.isdisjoint(after[number]):
            other = min(after[number]) if number < len(after) else "nothing"
            text = f"value {number + 1} in braces set {min(slot)}, and now sets {other}"
            yield Change(Fit.BROKEN, f"changed the order of its fields: {text}", Aspect.MEANING)
            return
