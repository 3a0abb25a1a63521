"""Whether code written against a type, a variable or a macro still works with its new definition."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hipship.cxx.compare.compatibility import Aspect, Change, Sides, access_changes, gained, lost, worst
from hipship.cxx.compare.conversions import CONTAINERS, Conversion, Passing, is_known
from hipship.cxx.compare.templates import constraint_changes, template_changes
from hipship.cxx.compare.types import FLOATS, INTEGERS, Fit, Type, read
from hipship.cxx.compare.values import value_changes
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.declarators import is_macro_name
from hipship.cxx.parse.spelling import contrast, format_tokens
from hipship.text import count

_TYPES = (Kind.CLASS, Kind.ALIAS, Kind.ENUM)
_VECTOR = re.compile(r"(ext_vector_type|vector_size)\(\d+\)")
_VALUES = (Kind.VARIABLE, Kind.ENUMERATOR)


def compare(old: Declaration, new: Declaration, sides: Sides) -> Change:
    """The worst of what changed. Two functions are compared with their overloads, and not here."""
    return worst(_changes(old, new, sides))


def _changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    if Kind.USING in (old.kind, new.kind) or (old.kind is Kind.FUNCTION and old.arguments is not None):
        return  # callers see the signature of the primary template
    if old.kind is not new.kind and not any(
        {old.kind, new.kind} <= set(family) for family in (_TYPES, _VALUES)
    ):
        # A macro or a function object can be called as a function was.
        may_serve = old.kind in (Kind.FUNCTION, Kind.MACRO) or new.kind is Kind.MACRO
        yield Change(
            Fit.DOUBTFUL if may_serve else Fit.BROKEN,
            f"is now {'an' if new.kind[0] in 'ae' else 'a'} {new.kind}",
        )
        return
    yield from access_changes(old, new)
    if old.kind is Kind.MACRO:
        yield from _macro_changes(old, new, sides)
        return
    if old.arguments is None:
        yield from template_changes(old, new, sides)
    sides = sides.aligned(old, new)
    if old.kind in _VALUES:
        yield from value_changes(old, new, sides)
    if old.kind is new.kind is Kind.VARIABLE:
        yield from _variable_changes(old, new, sides)
    elif old.kind is Kind.ALIAS:
        yield from _alias_changes(old, new, sides)
    elif old.kind is Kind.CONCEPT and old.value and new.value:
        yield from constraint_changes(old.value, new.value, sides)
    elif old.kind is new.kind is Kind.ENUM and gained("scoped", old, new):
        yield Change(Fit.BROKEN, "is now a scoped enum")
    elif old.kind is new.kind and old.kind in _TYPES and lost("defined", old, new):
        yield Change(Fit.BROKEN, "is now only declared, with no definition")


def _types(old: str, new: str, sides: Sides) -> tuple[Type, Type]:
    was, now = read(old, sides.before), read(new, sides.after)
    if old == new:
        return now, now
    if was.core == now.core:
        return was, now
    was, now = read(old, sides.before, follow=True), read(new, sides.after, follow=True)
    today = read(old, sides.after, follow=True)  # what the old spelling means in the new release
    return today if today.core == now.core else was, now


def _retyped(fit: Fit, old: str, new: str) -> Change:
    before, after = contrast(format_tokens(old), format_tokens(new))
    return Change(fit, f"changed its type from {before} to {after}")


def _is_computed(*types: Type) -> bool:
    """Such a type, as `tuple<...>` or `decltype(...)`, changes all the time with no harm."""
    return any(not one.core or {"auto", "decltype", "::"} & set(one.core) for one in types) or all(
        "<" in one.core and not _is_standard(one) for one in types
    )


def _is_standard(type_: Type) -> bool:
    """A container, a smart pointer or a callback, whose arguments are what its users work with."""
    return not type_.declared and not {*CONTAINERS, "function", "shared_ptr", "unique_ptr"}.isdisjoint(
        type_.core[:1]
    )


def _is_constant(variable: Declaration, type_: Type) -> bool:
    is_shared = "static" in variable.flags or not variable.is_member
    return "constexpr" in variable.flags or (is_shared and type_.const and "defined" in variable.flags)


def _variable_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    was, now = _types(old.type, new.type, sides)
    was_const, is_const = (type_.const or "constexpr" in one.flags for type_, one in ((was, old), (now, new)))
    if is_const and not was_const:
        yield Change(Fit.BROKEN, "is now const")
    if lost("device", old, new) and not (
        is_const or "annotated" in new.flags or is_macro_name(new.type.partition(" ")[0])
    ):
        yield Change(Fit.BROKEN, "is no longer a device variable", Aspect.MEANING)
    if lost("constexpr", old, new) and (not (is_const and new.value) or now.number in FLOATS or now.pointee):
        yield Change(Fit.BROKEN, "is no longer constexpr")
    elif was.number in INTEGERS and _is_constant(old, was) and not _is_constant(new, now):
        yield Change(Fit.BROKEN, "is no longer a constant expression")
    if was.core != now.core and not _is_computed(was, now):
        if was.pointee and not was_const and now.core[-1] == "]":
            conversions = [Conversion.NONE]  # an array cannot be assigned to
        elif "[" in was.core and was.decayed() == now.decayed():
            conversions = [Conversion.UNKNOWN]
        else:
            conversions = [Passing(sides.after, sides.before).of_value(now.decayed(), was.decayed())]
            conversions += (
                []
                if was_const
                else [Passing(sides.before, sides.after).of_value(was.decayed(), now.decayed())]
            )
        yield _retyped(
            Fit.BROKEN
            if Conversion.NONE in conversions and is_known(was) and is_known(now)
            else Fit.DOUBTFUL,
            old.type,
            new.type,
        )


def _alias_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    widths = [flag for one in (old, new) for flag in one.flags if _VECTOR.fullmatch(flag)]
    if len(set(widths)) == 2 and widths[0][0] == widths[1][0]:  # one attribute counts bytes, the other lanes
        yield Change(Fit.BROKEN, f"went from {widths[0]} to {widths[1]}", Aspect.MEANING)
    spelled = new.type if new.kind is Kind.ALIAS else new.word
    was, now = _types(old.type, spelled, sides)
    gained_pointer = now.pointee == replace(was, const=False) or was.pointee == replace(now, const=False)
    if was == now or (_is_computed(was, now) and not gained_pointer):
        return
    # Code that says only the alias's name may work with another class, but it gives no number to a class.
    is_built_in = was.number or (was.pointee and (was.pointee.number or was.pointee.core[-1:] == (")",)))
    is_callback = (was.core[0] == "function" and _is_standard(was)) or was.core[-1] == now.core[-1] == ")"
    types = (was.decayed(), now.decayed()) if is_callback else (was, now)
    if (is_built_in or is_callback) and Passing(sides.before, sides.after).of_value(
        *types
    ) is Conversion.NONE:
        yield _retyped(Fit.BROKEN, old.type, spelled)
    elif new.kind is Kind.ALIAS and (gained_pointer or _is_standard(was) or "<" not in was.core + now.core):
        yield _retyped(Fit.DOUBTFUL, old.type, spelled)


def _macro_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    if (old.parameters is None) != (new.parameters is None):
        now = "now takes arguments" if old.parameters is None else "no longer takes arguments"
        # `#define OLD NEW` passes arguments on.
        yield Change(
            Fit.COMPATIBLE if new.parameters is None and new.type.isidentifier() else Fit.BROKEN, now
        )
    elif old.parameters is not None and new.parameters is not None:
        lengths = len(old.parameters), len(new.parameters)
        takes_any = lengths[1] and new.parameters[-1].is_pack and lengths[1] - 1 <= lengths[0]
        if lengths[0] != lengths[1] and not takes_any:
            yield Change(Fit.BROKEN, f"went from {lengths[0]} to {count(lengths[1], 'argument')}")
    else:
        yield from value_changes(old, new, sides)
