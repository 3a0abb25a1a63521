"""How one new function takes one call that an old function took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from hipship.cxx.compare.compatibility import (
    Aspect,
    Change,
    Sides,
    access_changes,
    default_changed,
    gained,
    lost,
    renamed_parameters,
    was_and_is,
    worst,
)
from hipship.cxx.compare.constraints import Formula, formula
from hipship.cxx.compare.conversions import Bindings, Conversion, Passing
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.compare.operators import is_symbol
from hipship.cxx.compare.templates import explicit_argument_changes
from hipship.cxx.compare.types import Fit, Type, holds_macro, read
from hipship.cxx.compare.values import differ
from hipship.cxx.parse.declarations import Declaration, Parameter
from hipship.cxx.parse.declarators import is_macro_name
from hipship.cxx.parse.spelling import contrast, format_tokens
from hipship.text import count

_SPACES = frozenset(("host", "device"))


class Call(NamedTuple):
    arguments: int
    space: str  # host or device
    is_const: bool = False  # these two are of the object that a member is called on
    is_temporary: bool = False


def calls_of(function: Declaration) -> Iterator[Call]:
    """The longest first."""
    parameters, flags = function.parameters or (), function.flags
    on_object = function.is_member and not is_constructor(function) and "static" not in flags
    temporary = (
        [True] if "rvalue" in flags else [False, True] if on_object and "lvalue" not in flags else [False]
    )
    for arguments in range(len(parameters), sum(not one.is_optional for one in parameters) - 1, -1):
        for space in sorted(_SPACES.intersection(flags)) or ["host"]:
            yield from (Call(arguments, space, "const" in flags, is_temporary) for is_temporary in temporary)


def _runs_on(function: Declaration, space: str) -> bool:
    flags = function.flags
    if "kernel" in flags or "annotated" in flags or any(map(is_macro_name, function.type.split()[:1])):
        return True  # another package's macro may say where
    if _SPACES.isdisjoint(flags):
        return space == "host" or "constexpr" in flags or "defaulted" in flags
    return space in flags


@dataclass(frozen=True)
class Attempt:
    """Both functions have their constraints separated."""

    old: Declaration
    new: Declaration
    sides: Sides
    arguments: int

    @cached_property
    def _pairs(self) -> list[tuple[Parameter, Parameter]]:
        before, after = (self.old.parameters or ())[: self.arguments], self.new.parameters or ()
        rest = after[-1:] * len(before) if after and after[-1].is_pack else ()
        return list(zip(before, (*after, *rest), strict=False))

    @cached_property
    def _passing(self) -> Passing:
        inside = self.sides.inside(self.old, self.new)
        return Passing(inside.before, inside.after)

    @cached_property
    def conversions(self) -> list[Conversion]:
        found = []
        for old, new in self._pairs:
            # Each argument of a pack, and each `auto`, has a type of its own.
            passing = replace(self._passing, bound={}) if new.is_pack and not old.is_pack else self._passing
            if new.type == "...":
                found.append(Conversion.SAME if old.type == "..." else Conversion.USER)
            elif old.is_pack and not new.is_pack:
                found.append(Conversion.NONE)
            else:
                place = f"$auto{len(found)}"
                given, taken = (
                    one.type.replace("auto", place) if "auto" in one.type.split() else one.type
                    for one in (old, new)
                )
                found.append(passing.of_parameter(given, taken))
        return found

    @property
    def types(self) -> list[Type]:
        return [read(new.type, self._passing.taker, follow=True).decayed() for _, new in self._pairs]

    @cached_property
    def _bound(self) -> dict[str, tuple[str, ...]]:
        """What the call deduced, and what it spelled out."""
        before, after = self.old.template or (), self.new.template or ()
        names = {new: old for old, new in renamed_parameters(before, after).items()}
        spelled = {f"${one.name}": (f"${names.get(one.name, one.name)}",) for one in after}
        return spelled | (self._passing.bound if self.conversions else {})

    @cached_property
    def constraint(self) -> Formula:
        """In the old function's terms."""
        return formula(self.new.constraint, self._passing.taker, self._bound)

    @property
    def old_constraint(self) -> Formula:
        return formula(self.old.constraint, self._passing.giver, {})

    def refusal(self, call: Call) -> Change | None:
        """Why the new function is no candidate for the call."""
        if self._mismatch.fit is Fit.BROKEN:
            return self._mismatch
        flags = self.new.flags
        if call.is_const and "const" not in flags and "static" not in flags and self.new.is_member:
            return Change(Fit.BROKEN, "is no longer const")
        if "rvalue" in flags and not call.is_temporary:
            return Change(Fit.BROKEN, "can now be called only on a temporary")
        if call.is_temporary and "lvalue" in flags and "const" not in flags:
            return Change(Fit.BROKEN, "can no longer be called on a temporary")
        if _runs_on(self.new, call.space) or (_runs_on(self.old, "") and _SPACES.isdisjoint(self.old.flags)):
            return None
        aspect = Aspect.LOST_HOST if call.space == "host" else Aspect.LOST_DEVICE
        return Change(Fit.BROKEN, f"can no longer be called from the {call.space}", aspect)

    @cached_property
    def _mismatch(self) -> Change:
        before, after = self.old.parameters or (), self.new.parameters or ()
        needed = sum(not one.is_optional for one in after)
        if needed > len(before) or len(self._pairs) < self.arguments:
            return Change(Fit.BROKEN, f"went from {len(before)} to {count(len(after), 'parameter')}")
        changes = list(self._parameter_changes())
        if not (is_symbol(self.old) or is_constructor(self.old)):  # which cannot be given template arguments
            changes += explicit_argument_changes(self.old, self.new, self.sides)
        if needed > self.arguments:
            old, new = before[needed - 1], after[needed - 1]
            name = old.name or f"parameter {needed}"
            changes.append(
                Change(Fit.DOUBTFUL if holds_macro(new.type) else Fit.BROKEN, f"lost the default of {name}")
            )
        return worst(changes)

    def _parameter_changes(self) -> Iterator[Change]:
        # Code that was built against a C function calls the same symbol, with the old types.
        is_c = "c" in self.old.flags or not (
            self.old.scope or self.old.template or "defined" in self.old.flags
        )
        for number, ((old, new), conversion) in enumerate(zip(self._pairs, self.conversions, strict=True), 1):
            is_retyped = is_c and conversion > Conversion.EXACT and "*" not in new.type
            fit = max(conversion.fit, Fit.DOUBTFUL) if is_retyped else conversion.fit
            yield Change(fit, was_and_is(f"parameter {number}", old, new), Aspect.PARAMETER)

    @cached_property
    def change(self) -> Change:
        """What the caller meets, if this is the function that is chosen."""
        old, new = self.old, self.new
        return worst(
            (
                *([Change(Fit.BROKEN, "is now deleted", Aspect.DELETED)] if "deleted" in new.flags else []),
                *access_changes(old, new),
                self._mismatch,
                *self._result_changes(),
                *self._meaning_changes(),
                *_specifier_changes(old, new),
            )
        )

    def _meaning_changes(self) -> Iterator[Change]:
        before, after = self.old.parameters or (), self.new.parameters or ()
        old_names, new_names = [one.name for one in before], [one.name for one in after]
        for number, (old, new) in enumerate(zip(before, after, strict=False), 1):
            if old.name and new.name and old.name != new.name and old.name in new_names:
                text = f"takes {old.name} as parameter {new_names.index(old.name) + 1}, where it was parameter {number}"
                yield Change(Fit.BROKEN if new.name in old_names else Fit.DOUBTFUL, text, Aspect.MEANING)
            elif number > self.arguments and self._has_another_default(old, new):
                yield default_changed(Fit.DOUBTFUL, number, old, new)

    def _has_another_default(self, old: Parameter, new: Parameter) -> bool:
        sides = self.sides.aligned(self.old, self.new)
        return bool(old.default and new.default) and differ(_braced(old), _braced(new), sides) is not False

    @cached_property
    def result(self) -> Conversion:
        """It goes the other way: it is the new type that must fit where the old one did."""
        texts = self.old.type, self.new.type
        if not all(texts) or any({"auto", "decltype"} & set(text.split()) for text in texts):
            return Conversion.SAME
        giver, taker = self._passing.taker, self._passing.giver
        for follow in (False, True):
            now, was = read(texts[1], giver, follow), read(texts[0], taker, follow)
            now = replace(
                now, core=tuple(new for token in now.core for new in self._bound.get(token, [token]))
            )
            if now.core == was.core:
                break
        else:
            today = read(texts[0], replace(taker, view=giver.view, scope=giver.scope), follow=True)
            was = today if today.core == now.core else was
        if was.core == ("void",):
            return Conversion.SAME if was.core == now.core else Conversion.EXACT
        # Its template parameters were settled by the call.
        fixed: Bindings = {token: (token,) for token in was.core if token.startswith("$")}
        conversion = Passing(giver, taker, fixed).of_value(now, was)
        lost_reference = was.reference == "&" and not was.const and (now.const or now.reference != "&")
        if lost_reference and conversion is not Conversion.UNKNOWN:
            return Conversion.NONE
        return max(conversion, Conversion.EXACT) if now.reference != was.reference else conversion

    def _result_changes(self) -> Iterator[Change]:
        # What converts to the old result is still another type to `auto`, and to an overload.
        fit = Fit.DOUBTFUL if Conversion.EXACT < self.result < Conversion.NONE else self.result.fit
        was, now = contrast(format_tokens(self.old.type), format_tokens(self.new.type))
        yield Change(fit, f"returned {was} and now returns {now}", Aspect.RESULT)


def _braced(parameter: Parameter) -> str:
    """`Options()` and `Options{}` as `{}`."""
    words = (parameter.default or "").split()
    is_empty = words[-2:] in (["(", ")"], ["{", "}"]) and set(words[:-2]) <= {*parameter.type.split(), "::"}
    return "{ }" if is_empty else " ".join(words)


def _specifier_changes(old: Declaration, new: Declaration) -> Iterator[Change]:
    if gained("pure", old, new):
        yield Change(Fit.BROKEN, "is now pure virtual, so subclasses must define it", Aspect.MADE_PURE)
    if gained("explicit", old, new):
        yield Change(Fit.BROKEN, "is now explicit")
    if gained("consteval", old, new):
        yield Change(Fit.BROKEN, "is now consteval, so it takes only constants", Aspect.MEANING)
    if gained("kernel", old, new) or (lost("kernel", old, new) and "annotated" not in new.flags):
        yield Change(Fit.BROKEN, "is now a kernel" if "kernel" in new.flags else "is no longer a kernel")
    may_say_more = "defaulted" in new.flags or "annotated" in new.flags or _has_macro(new.type.split())
    if lost("constexpr", old, new) and not may_say_more:
        # A function with no result is rarely called in a constant expression.
        yield Change(Fit.DOUBTFUL if old.type == "void" else Fit.BROKEN, "is no longer constexpr")
    if lost("noexcept", old, new) and not may_say_more:
        yield Change(Fit.DOUBTFUL, "is no longer noexcept")


def _has_macro(words: Sequence[str]) -> bool:
    return len(words) > 1 and is_macro_name(words[0])
