"""The terms in which two declarations are compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from hipship.cxx.compare.types import Fit, TypeContext
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.spelling import contrast, format_tokens, parameter_text


class Aspect(Enum):
    """What changed, where other code must know. A witness, for one, is written to show that aspect."""

    OTHER = auto()
    PARAMETER = auto()
    TEMPLATE_PARAMETER = auto()
    DEFAULT = auto()
    RESULT = auto()
    DELETED = auto()
    LOST_HOST = auto()
    LOST_DEVICE = auto()
    OVERRIDE = auto()  # of a virtual function, whose calls still compile
    MADE_PURE = auto()
    NEW_PURE = auto()
    VALUE = auto()  # of a constant, an enumerator or a macro
    MEANING = auto()  # the same code still compiles, and does something else or fails only in some places


@dataclass(frozen=True)
class Change:
    fit: Fit
    text: str = ""  # completes a sentence about the declaration
    aspect: Aspect = Aspect.OTHER


@dataclass(frozen=True)
class Sides:
    before: TypeContext
    after: TypeContext
    is_used: Callable[[str], bool] = lambda parameter: True  # of an old template parameter

    def inside(self, old: Declaration, new: Declaration) -> "Sides":
        """With the template parameters of these two, which a call deduces."""
        before, after = (
            replace(side, parameters=[one.name for one in declared.template or () if one.name])
            for side, declared in ((self.before, old), (self.after, new))
        )
        return replace(self, before=before, after=after)

    def aligned(self, old: Declaration, new: Declaration) -> "Sides":
        """With the old template parameters under their new names."""
        names = renamed_parameters(old.template or (), new.template or ())
        before, after = (
            replace(side, enclosing={*side.enclosing, *(one.name for one in declared.template or ())})
            for side, declared in ((self.before, old), (self.after, new))
        )
        return replace(self, before=replace(before, renames={**before.renames, **names}), after=after)


def renamed_parameters(before: Sequence[Parameter], after: Sequence[Parameter]) -> dict[str, str]:
    """Each name that is gone, with the new one that stands in its place."""
    kept = {one.name for one in before} & {one.name for one in after} | {""}
    pairs = zip(before, after, strict=False)
    return {old.name: new.name for old, new in pairs if kept.isdisjoint((old.name, new.name))}


def worst(changes: Iterable[Change]) -> Change:
    return max(changes, key=lambda change: change.fit, default=Change(Fit.SAME))


def gained(flag: str, old: Declaration, new: Declaration) -> bool:
    return flag in new.flags and flag not in old.flags


def lost(flag: str, old: Declaration, new: Declaration) -> bool:
    return flag in old.flags and flag not in new.flags


def access_changes(old: Declaration, new: Declaration) -> list[Change]:
    """What any member can lose."""
    words = [flag for flag in ("private", "protected", "final") if gained(flag, old, new)]
    changes = [Change(Fit.BROKEN, f"is now {word}") for word in words if "private" not in old.flags]
    if lost("static", old, new) and old.is_member and new.is_member and new.kind is not Kind.ENUMERATOR:
        changes.append(Change(Fit.BROKEN, "is no longer static"))
    return changes


def was_and_is(what: str, old: Parameter, new: Parameter) -> str:
    before, after = contrast(parameter_text(old, False), parameter_text(new, False))
    return f"{what} was {before} and is now {after}"


def default_changed(fit: Fit, number: int, old: Parameter, new: Parameter) -> Change:
    before, after = contrast(format_tokens(old.default or ""), format_tokens(new.default or ""))
    name = new.name or f"parameter {number}"
    return Change(fit, f"the default of {name} went from {before} to {after}", Aspect.DEFAULT)
