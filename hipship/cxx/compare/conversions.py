"""How a value of one type is passed where another is taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

from hipship.cxx.compare.lookup import View
from hipship.cxx.compare.types import (
    FLOATS,
    NUMBERS,
    Fit,
    Tokens,
    Type,
    TypeContext,
    arguments,
    holds_macro,
    read,
)
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.declarators import TYPE_CALLS
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.tokens import KEYWORDS

Bindings = dict[str, Tokens]  # what each `$T` of the taking side was deduced as

# The standard classes that take a value of another type, each with the types that it is known to take.
_STANDARD_TAKES = {
    "string": ("char",),
    "string_view": ("char", "string"),
    "path": ("char", "string", "string_view"),
    "span": ("vector", "array"),
}
# Whether these take a value depends on their arguments.
_STANDARD_WRAPPERS = frozenset(
    ("any", "variant", "optional", "expected", "function", "complex", "atomic", "reference_wrapper")
)
_DURATIONS = ("duration", "nanoseconds", "microseconds", "milliseconds", "seconds", "minutes", "hours")
# Each with the templates that it may take an instance of.
_STANDARD_KIN = {
    **{name: (name,) for name in ("unique_ptr", "span")},
    **dict.fromkeys(_DURATIONS, _DURATIONS),
    **dict.fromkeys(("pair", "tuple"), ("pair", "tuple")),
    "shared_ptr": ("shared_ptr", "unique_ptr"),
    "weak_ptr": ("shared_ptr", "weak_ptr"),
}
CONTAINERS = frozenset(("vector", "array", "map", "set", "list", "deque", "unordered_map", "unordered_set"))
_STANDARD_CLASSES = frozenset((*_STANDARD_TAKES, *_STANDARD_WRAPPERS, *_STANDARD_KIN, *CONTAINERS))
_COMPUTES = frozenset((*TYPE_CALLS, "::", "sizeof", "auto", "+", "-", "/", "<<", "?", "%"))


class Conversion(IntEnum):
    """In the order in which the compiler prefers them."""

    SAME = 0
    EXACT = 1  # another kind of reference, an added const, or a deduced template parameter
    PROMOTION = 2
    WIDENING = 3  # to a type that holds every value, to a base, or to void*
    NARROWING = 4
    USER = 5  # through a constructor or a conversion function
    UNKNOWN = 6
    NONE = 7

    @property
    def fit(self) -> Fit:
        if self in (Conversion.NARROWING, Conversion.UNKNOWN):
            return Fit.DOUBTFUL
        return {Conversion.SAME: Fit.SAME, Conversion.NONE: Fit.BROKEN}.get(self, Fit.COMPATIBLE)


@dataclass(frozen=True)
class Passing:
    """From one side to the other. The arguments of one call share it, since they must agree on each `$T`."""

    giver: TypeContext
    taker: TypeContext
    bound: Bindings = field(default_factory=dict)
    through_users: bool = True  # one conversion at most may be a user's

    def of_parameter(self, given: str, taken: str) -> Conversion:
        if given == taken and not {*self.giver.parameters, *self.taker.parameters} & {*given.split()}:
            return Conversion.SAME
        trials = []
        for follow, giver in self._readings():
            trial = replace(self, giver=giver, bound=dict(self.bound))
            one, other = read(given, giver, follow).decayed(), read(taken, self.taker, follow).decayed()
            # A spelling alone can show that two types are the same, and no more.
            if follow or _deduce(one.core, other.core, dict(self.bound)) is not None:
                trials.append((trial.of(one, other), trial.bound))
                if trials[-1][0] <= Conversion.EXACT:
                    break
        conversion, deduced = min(trials, key=lambda trial: trial[0])
        self.bound.update(deduced)
        return conversion

    def _readings(self) -> Iterator[tuple[bool, TypeContext]]:
        yield False, self.giver
        yield True, self.giver
        # Code that spells the old type gets what that spelling means today, as when a class became an alias.
        yield True, replace(self.giver, view=self.taker.view, scope=self.taker.scope)

    def of(self, given: Type, taken: Type) -> Conversion:
        value = self.of_value(given, taken)
        if (given.reference, given.const) == (taken.reference, taken.const) and not _changes_it(taken):
            return value
        if _changes_it(taken):
            is_itself = value <= Conversion.EXACT or self._is_base(given, taken)
            if value is Conversion.UNKNOWN and _changes_it(given) and self._is_open(given, taken):
                return value
            return value if is_itself and _changes_it(given) else Conversion.NONE
        if taken.reference == "&&" and not taken.is_generic:
            only_moves = given.core[:1] == ("unique_ptr",) and not given.reference
            return max(value, Conversion.EXACT) if only_moves else Conversion.NONE
        if _changes_it(given) and not taken.reference:  # the caller no longer sees what is written
            return max(value, Conversion.UNKNOWN)
        return max(value, Conversion.EXACT)

    def of_value(self, given: Type, taken: Type) -> Conversion:
        if (deduced := _deduce(given.core, taken.core, self.bound)) is not None:
            return deduced
        if given.core == ("void",):
            return Conversion.UNKNOWN if _is_computed(taken.core) else Conversion.NONE
        if given.number and taken.number:
            return _of_number(given.number, taken.number)
        if (target := taken.pointee) and (source := given.pointee):
            return self._of_pointer(source, target)
        if taken.number == "bool" and given.pointee:
            return Conversion.NARROWING
        if taken.number and given.declared and given.declared.declaration.kind is Kind.ENUM:
            is_plain = "scoped" not in given.declared.declaration.flags and not given.pointee
            return max(_of_number("int", taken.number), Conversion.PROMOTION) if is_plain else Conversion.NONE
        if self._is_base(given, taken):
            return Conversion.WIDENING
        if len({_callback_arity(given), _callback_arity(taken)} - {None}) > 1:
            return Conversion.NONE
        by_user = min(self._by_user(given, taken), default=Conversion.NONE)
        return min(by_user, Conversion.UNKNOWN if self._is_open(given, taken) else Conversion.NONE)

    def _of_pointer(self, source: Type, target: Type) -> Conversion:
        if source.const and not target.const:
            return Conversion.NONE
        if _deduce(source.core, target.core, self.bound) is not None:
            return Conversion.EXACT
        if (target.core == ("void",) and source.core[-1:] != (")",)) or self._is_base(source, target):
            return Conversion.WIDENING
        return Conversion.UNKNOWN if self._is_open(source, target) else Conversion.NONE

    def _is_open(self, given: Type, taken: Type) -> bool:
        """Where they first differ, a name that the package does not define may stand for anything."""
        at = _first_difference(given, taken)
        if at is not None:
            words = {given.core[at], taken.core[at]}
            shared = set(self.giver.enclosing).intersection(self.taker.enclosing)
            defined = {*given.resolved, *taken.resolved, *NUMBERS, *_STANDARD_CLASSES, *KEYWORDS, *shared}
            is_of_one_side = not words.isdisjoint({*self.giver.enclosing, *self.taker.enclosing} - shared)
            if is_of_one_side or all(word.isidentifier() and word not in defined for word in words):
                return True
        return _may_be_one(given, taken)

    def _is_base(self, given: Type, taken: Type) -> bool:
        if not (given.declared and self.giver.view and taken.core) or given.pointee or taken.pointee:
            return False
        return any(base.word == taken.core[0] for base in self.giver.view.ancestors(given.declared))

    def _by_user(self, given: Type, taken: Type) -> Iterator[Conversion]:
        if not (self.through_users and given.core and taken.core):
            return
        if not (taken.declared or taken.pointee):
            yield self._to_standard(given, taken)
        elif taken.declared and not taken.pointee and self.taker.view:
            for context, first in converting_constructors(self.taker.view, taken.declared):
                passing = Passing(self.giver, context, through_users=False)
                conversion = passing.of(given, read(first, context, follow=True).decayed())
                yield (
                    Conversion.UNKNOWN
                    if passing.bound and conversion < Conversion.NONE
                    else _user(conversion)
                )
        if given.declared and not given.pointee and self.giver.view:
            for context, result in conversion_functions(self.giver.view, given.declared):
                gives = read(result, context, follow=True)
                conversion = Passing(context, self.taker, through_users=False).of_value(gives, taken)
                yield Conversion.UNKNOWN if gives.is_generic else _user(conversion)

    def _to_standard(self, given: Type, taken: Type) -> Conversion:
        one, other = given.core[0], taken.core[0]
        if one in _STANDARD_TAKES.get(other, ()) and bool(given.pointee) == (one == "char"):
            return Conversion.USER
        if other == "optional":
            return _user(replace(self, through_users=False).of_value(given, Type(taken.core[2:-1])))
        is_kin = one in _STANDARD_KIN.get(other, ())
        return Conversion.UNKNOWN if is_kin or other in _STANDARD_WRAPPERS else Conversion.NONE


def _user(then: Conversion) -> Conversion:
    return Conversion.UNKNOWN if then is Conversion.NARROWING else max(then, Conversion.USER)


def _callback_arity(type_: Type) -> int | None:
    """Of a `std::function` whose signature is written out."""
    core = type_.core
    if type_.declared or core[:2] != ("function", "<") or core[-2:] != (")", ">"):
        return None
    if "..." in core or core.count("(") != 1:
        return None
    return len(arguments(core[core.index("(") + 1 : -2]))


def _changes_it(type_: Type) -> bool:
    return type_.reference == "&" and not type_.const


def _of_number(given: str, taken: str) -> Conversion:
    if (given, taken) == ("float", "double") or (
        taken == "int" and NUMBERS[given] < 32 and given not in FLOATS
    ):
        return Conversion.PROMOTION
    spare = NUMBERS[taken] - NUMBERS[given]
    if given in FLOATS or taken in FLOATS:
        holds_all = taken in FLOATS and spare > 0
    elif "unsigned" in taken:
        holds_all = spare >= 0 and ("unsigned" in given or given == "bool")
    else:
        holds_all = spare > 0 or (spare == 0 and "unsigned" not in given)
    return Conversion.WIDENING if holds_all else Conversion.NARROWING


def _first_difference(given: Type, taken: Type) -> int | None:
    pairs = enumerate(zip(given.core, taken.core, strict=False))
    return next((at for at, (one, other) in pairs if one != other), None)


def _may_be_one(given: Type, taken: Type) -> bool:
    """Whether they may be one type after all: one is computed, or is another package's name for the other."""
    if not (given.core and taken.core):
        return True
    at = _first_difference(given, taken)
    if at == 0 and all(map(is_known, (given, taken))):
        return False
    if any(map(_is_computed, (given.core, taken.core))):
        return True
    if at is None:
        return False
    if at and {given.core[at], taken.core[at]} == {",", ">"}:  # another package's defaults are not known
        return not given.declared and given.core[:at].count("<") - given.core[:at].count(">") == 1
    if at:  # a constant's name may stand for a number
        return given.core[at][0].isdigit() != taken.core[at][0].isdigit()
    known = [one for one in (given, taken) if is_known(one)]
    return any(one.pointee or one.number for one in known) and not (given.is_generic or taken.is_generic)


def is_known(type_: Type) -> bool:
    """Whether its first word is what it is, and not a name for something else."""
    word = type_.core[0]
    is_named = bool(type_.declared) or word in NUMBERS or word in _STANDARD_CLASSES or word == "void"
    return is_named and "::" not in [one for one in type_.core if one in (">", "::")][-1:]


def _is_computed(core: Tokens) -> bool:
    is_trait = any(word.endswith("_t") and follows == "<" for word, follows in pairwise(core))
    return (
        is_trait or not _COMPUTES.isdisjoint(core) or (holds_macro(" ".join(core)) and "*" not in core[-1:])
    )


def _deduce(given: Sequence[str], pattern: Sequence[str], bound: Bindings) -> Conversion | None:
    """Matches a type against one with template parameters, and binds them. None if it does not match."""
    found: Bindings = {}
    at = 0
    for place, token in enumerate(pattern):
        if token == "..." and place and pattern[place - 1].startswith("$"):
            continue
        if not token.startswith("$"):
            if given[at : at + 1] != (token,):
                return None
            at += 1
            continue
        end = _end_of_argument(given, at, pattern[place + 1] if place + 1 < len(pattern) else "")
        value = tuple(word for word in given[at:end] if word != "...")
        if not value or found.setdefault(token, bound.get(token, value)) != value:
            return None
        at = end
    if at < len(given):
        return None
    bound.update(found)
    is_renamed = all(len(value) == 1 and value[0].startswith("$") for value in found.values())
    return Conversion.SAME if is_renamed else Conversion.EXACT


def _end_of_argument(given: Sequence[str], start: int, follows: str) -> int:
    if follows == "*" and tuple(given[-1:]) == ("*",) and "<" not in given[:start]:
        return len(given) - 1
    depth = 0
    ends = (">", ")", "]") if follows == "..." else (">", ")", "]", ",", follows)
    for at in range(start, len(given)):
        if not depth and at > start and given[at] in ends and follows:
            return at
        depth += (given[at] in ("<", "(", "[")) - (given[at] in (">", ")", "]"))
    return len(given)


def _inside(view: View, owner: Site, member: Site) -> TypeContext:
    templates = (*(owner.declaration.template or ()), *(member.declaration.template or ()))
    return TypeContext(view, member.declaration.scope, [one.name for one in templates])


def converting_constructors(view: View, owner: Site) -> Iterator[tuple[TypeContext, str]]:
    for site in view.members(owner.declaration.word, owner) or ():
        first, *rest = site.declaration.parameters or (None,)
        is_usable = {"explicit", "deleted", "private", "protected"}.isdisjoint(site.declaration.flags)
        if first and is_usable and all(one.is_optional for one in rest):
            yield _inside(view, owner, site), first.type


def conversion_functions(view: View, owner: Site) -> Iterator[tuple[TypeContext, str]]:
    for one in view.own_members(owner):
        if one.word.startswith("operator ") and {"explicit", "deleted", "private"}.isdisjoint(one.flags):
            yield _inside(view, owner, Site(owner.header, one)), one.word.removeprefix("operator ")
