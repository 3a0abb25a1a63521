"""Whether code written against one declaration still works with another."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from hipship.cxx.compare.types import Fit, TypeContext, compare_types, holds_macro, is_number, plain
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.spelling import contrast, format_tokens, parameter_text
from hipship.cxx.parse.tokens import split_commas
from hipship.text import count

_TYPES = (Kind.CLASS, Kind.ALIAS, Kind.ENUM)
_VALUES = (Kind.VARIABLE, Kind.ENUMERATOR)
# The last enumerator often counts the others, and is meant to grow.
_SENTINEL = re.compile(r"(?i:(^|_)(last|count|max|end|num))$|[a-z](Last|Count|Max|End)$")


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
    MADE_PURE = auto()
    NEW_PURE = auto()
    VALUE = auto()  # of a constant, an enumerator or a macro
    MEANING = auto()  # the same code still compiles, and does something else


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


def compare(old: Declaration, new: Declaration, sides: Sides) -> Change:
    """The worst of what changed."""
    changes = list(_changes(old, new, sides))
    return max(changes, key=lambda change: change.fit, default=Change(Fit.SAME))


def _changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    if new.kind is Kind.USING or old.kind is Kind.USING:
        return
    if old.kind is Kind.FUNCTION and old.arguments is not None:
        return  # callers see the signature of the primary template
    if old.kind is not new.kind:
        if not any(old.kind in family and new.kind in family for family in (_TYPES, _VALUES)):
            # A macro or a function object can be called as a function was.
            callable_ = old.kind is Kind.FUNCTION or old.parameters is not None or new.kind is Kind.MACRO
            yield Change(
                Fit.DOUBTFUL if callable_ or old.kind is Kind.MACRO else Fit.BROKEN,
                f"is now {_a(new.kind)}",
            )
        elif old.kind in _TYPES:
            yield from _template_changes(old, new, sides)
        return
    if "protected" in new.flags and "protected" not in old.flags:
        yield Change(Fit.BROKEN, "is now protected")
    if "private" in new.flags and "private" not in old.flags:
        yield Change(Fit.BROKEN, "is now private")
    if "static" in old.flags and "static" not in new.flags and old.is_member:
        yield Change(Fit.BROKEN, "is no longer static")
    if "final" in new.flags and "final" not in old.flags:
        yield Change(Fit.BROKEN, "is now final")
    if old.kind is Kind.FUNCTION:
        yield from _function_changes(old, new, sides)
    elif old.kind is Kind.MACRO:
        yield from _macro_changes(old, new)
    elif old.kind is Kind.ENUMERATOR:
        if old.type != new.type:
            known = all(value.lstrip("-").isdigit() for value in (old.type, new.type))
            yield Change(
                Fit.BROKEN if known and not _SENTINEL.search(old.word) else Fit.DOUBTFUL,
                f"changed its value from {format_tokens(old.type)} to {format_tokens(new.type)}",
            )
    elif old.arguments is None:
        yield from _template_changes(old, new, sides)
        yield from _other_changes(old, new, sides)


def _a(kind: Kind) -> str:
    return f"{'an' if kind[0] in 'ae' else 'a'} {kind}"


def _other_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    if old.kind is Kind.ENUM and "scoped" in new.flags and "scoped" not in old.flags:
        yield Change(Fit.BROKEN, "is now a scoped enum")
    if old.kind is Kind.CLASS and "defined" in old.flags:
        if "defined" not in new.flags:
            yield Change(Fit.BROKEN, "is now only declared, with no definition")
        elif lost := [base for base in base_words(old) if not _has_base(new, base, sides)]:
            # A base that is left may derive from it, and a trait's standard base can be written out.
            sure = not new.type and "std" not in old.type.split()
            yield Change(
                Fit.BROKEN if sure else Fit.DOUBTFUL,
                f"no longer derives from {lost[0]}" + " directly" * bool(new.type),
            )
    # A computed type, as `tuple<...>` or `decltype(...)`, changes all the time with no harm.
    simple = all(
        type_ and "<" not in type_ and "(" not in type_ and "auto" not in type_
        for type_ in (old.type, new.type)
    )
    if old.kind in (Kind.ALIAS, Kind.VARIABLE) and simple:
        sides = _with_own_parameters(old, new, sides)
        if compare_types(old.type, new.type, sides.before, sides.after) > Fit.COMPATIBLE:
            yield Change(
                Fit.DOUBTFUL, f"changed its type from {format_tokens(old.type)} to {format_tokens(new.type)}"
            )


def _has_base(new: Declaration, base: str, sides: Sides) -> bool:
    return sides.before.renames.get(base, base) in base_words(new)


def base_words(declaration: Declaration) -> list[str]:
    """The unqualified name of each base class that is not private."""
    bases = [list(base) for base in split_commas(declaration.type.split()) if base and base[0] != "private"]
    return [base[base.index("<") - 1] if "<" in base else base[-1] for base in bases]


def _template_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    """For a class, an alias or a variable, whose arguments are always spelled out."""
    if (old.template is None) != (new.template is None):
        yield Change(Fit.BROKEN, "is now a template" if old.template is None else "is no longer a template")
        return
    before, after = old.template or (), new.template or ()
    pack = next((at for at, parameter in enumerate(after) if parameter.is_pack), len(after))
    if pack < min(len(before), len(after)):  # it takes the rest, if they are of its kind
        after = (*after[:pack], *(after[pack]._replace(name="") for _ in before[pack:]))
    needed = [sum(not parameter.is_optional for parameter in side) for side in (before, after)]
    if needed[1] > len(before) or (len(after) < len(before) and not any(p.is_pack for p in after)):
        yield Change(Fit.BROKEN, f"went from {len(before)} to {count(len(after), 'template parameter')}")
        return
    yield from _positional_changes(before, after, old.shape == new.shape != "", sides)
    if needed[1] > needed[0]:
        lost = after[needed[0]]
        yield Change(Fit.BROKEN, f"lost the default of its template parameter {lost.name or needed[0] + 1}")


def _is_type(parameter: Parameter) -> bool:
    return parameter.type.removesuffix(" ...") == "typename"


def _was(what: str, old: Parameter, new: Parameter) -> str:
    before, after = contrast(parameter_text(old, False), parameter_text(new, False))
    return f"{what} was {before} and is now {after}"


def _positional_changes(
    before: Sequence[Parameter], after: Sequence[Parameter], same_body: bool, sides: Sides
) -> Iterator[Change]:
    old_names, new_names = [p.name for p in before], [p.name for p in after]
    for number, (old, new) in enumerate(zip(before, after, strict=False), 1):
        what = f"template parameter {number}"
        takes_templates = old.type.startswith("template"), new.type.startswith("template")
        if _is_type(old) != _is_type(new) or takes_templates[0] != takes_templates[1]:
            yield Change(Fit.BROKEN, _was(what, old, new), Aspect.TEMPLATE_PARAMETER)
        elif old.name and new.name and old.name != new.name:
            # A name that now stands elsewhere shows that the order changed. A new name may be only that.
            moved = old.name in new_names or new.name in old_names
            if moved and not (same_body and len(old.name) <= 2 and sides.is_used(old.name)):
                yield Change(Fit.BROKEN, _was(what, old, new), Aspect.TEMPLATE_PARAMETER)
            # The same body shows the same meaning, unless it makes no use of the parameter.
            elif not (_alike(old.name, new.name) or (same_body and sides.is_used(old.name))):
                yield Change(Fit.DOUBTFUL, _was(what, old, new), Aspect.TEMPLATE_PARAMETER)
        elif old.default and new.default and not same_body:
            named = replace(sides.before, parameters=old_names), replace(sides.after, parameters=new_names)
            if plain(old.default, named[0]) != plain(new.default, named[1]):
                yield _default_changed(Fit.DOUBTFUL if old.name else Fit.COMPATIBLE, number, old, new)


def _default_changed(fit: Fit, number: int, old: Parameter, new: Parameter) -> Change:
    before, after = contrast(format_tokens(old.default or ""), format_tokens(new.default or ""))
    name = new.name or f"parameter {number}"
    return Change(fit, f"the default of {name} went from {before} to {after}", Aspect.DEFAULT)


def _alike(one: str, other: str) -> bool:
    one, other = (name.lower().replace("_", "") for name in (one, other))
    return one in other or other in one or min(len(one), len(other)) <= 2


def _with_own_parameters(old: Declaration, new: Declaration, sides: Sides) -> Sides:
    if not (old.template or new.template):
        return sides
    before, after = (
        replace(side, parameters={*side.parameters, *(one.name for one in declared.template or ())})
        for side, declared in ((sides.before, old), (sides.after, new))
    )
    return replace(sides, before=before, after=after)


def _function_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    sides = _with_own_parameters(old, new, sides)
    if "deleted" in new.flags:
        yield Change(Fit.BROKEN, "is now deleted", Aspect.DELETED)
    if "const" in old.flags and not {"const", "static"} & set(new.flags):
        yield Change(Fit.BROKEN, "is no longer const")
    if "pure" in new.flags and "pure" not in old.flags:
        yield Change(Fit.BROKEN, "is now pure virtual, so subclasses must define it", Aspect.MADE_PURE)
    if "explicit" in new.flags and "explicit" not in old.flags:
        yield Change(Fit.DOUBTFUL, "is now explicit")
    if "host" in old.flags and "device" in new.flags and "host" not in new.flags:
        yield Change(Fit.BROKEN, "can no longer be called from the host", Aspect.LOST_HOST)
    if "device" in old.flags and "host" in new.flags and "device" not in new.flags:
        yield Change(Fit.BROKEN, "can no longer be called from the device", Aspect.LOST_DEVICE)
    changes = [
        *_parameter_changes(old.parameters or (), new.parameters or (), sides),
        *_result_changes(old, new, sides),
    ]
    yield from changes
    yield from _explicit_argument_changes(old, new, sides)
    if "virtual" in old.flags and "override" not in old.flags:
        if "virtual" not in new.flags:
            yield Change(Fit.BROKEN, "is no longer virtual")
        elif ("const" in old.flags) != ("const" in new.flags) or any(
            change.fit > Fit.SAME and change.aspect is not Aspect.DEFAULT for change in changes
        ):
            yield Change(Fit.BROKEN, "is virtual and changed its signature, so overrides no longer match")


def _parameter_changes(
    before: Sequence[Parameter], after: Sequence[Parameter], sides: Sides
) -> Iterator[Change]:
    variadic = next((at for at, parameter in enumerate(after) if parameter.is_pack), None)
    needed = [sum(not parameter.is_optional for parameter in side) for side in (before, after)]
    if needed[1] > len(before) or (len(after) < len(before) and variadic is None):
        yield Change(Fit.BROKEN, f"went from {len(before)} to {count(len(after), 'parameter')}")
        return
    if len(after) != len(before):
        yield Change(Fit.COMPATIBLE)
    old_names, new_names = [p.name for p in before], [p.name for p in after]
    for number, (old, new) in enumerate(zip(before[:variadic], after, strict=False), 1):
        fit = compare_types(old.type, new.type, sides.before, sides.after)
        if old.name and new.name and old.name != new.name and old.name in new_names:
            fit = max(fit, Fit.DOUBTFUL if new.name not in old_names else Fit.BROKEN)
        yield Change(
            fit, _was(f"parameter {number}", old, new) if fit > Fit.COMPATIBLE else "", Aspect.PARAMETER
        )
        if old.default is not None and new.default is None:
            fit = Fit.DOUBTFUL if holds_macro(new.type) else Fit.BROKEN
            yield Change(fit, f"lost the default of {old.name or f'parameter {number}'}")
        elif (
            old.default
            and new.default
            and plain(old.default, sides.before) != plain(new.default, sides.after)
        ):
            yield _default_changed(Fit.DOUBTFUL, number, old, new)


def _result_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    if any(sign in old.type + new.type for sign in ("auto", "decltype", "enable_if")) or not (
        old.type and new.type
    ):
        return
    # The result goes the other way: it is the new type that must fit where the old one did.
    fit = compare_types(new.type, old.type, sides.after, sides.before)
    if fit is not Fit.SAME:
        text = "returned {} and now returns {}".format(
            *contrast(format_tokens(old.type), format_tokens(new.type))
        )
        if "void" in (old.type, new.type):
            fit = Fit.COMPATIBLE if old.type == "void" else Fit.BROKEN
        # A class template may convert to what was returned before, and an enum does to a number.
        elif "<" in old.type + new.type or (is_number(old.type) and "*" not in new.type):
            fit = min(fit, Fit.DOUBTFUL)
        yield Change(fit, text, Aspect.RESULT)


def _spelled_out(declaration: Declaration) -> list[Parameter]:
    """The template parameters of a function up to the last that its arguments do not give away."""
    deduced = {token for parameter in declaration.parameters or () for token in parameter.type.split()}
    template = list(declaration.template or ())
    while template and (
        template[-1].name in deduced or (template[-1].default and _is_constraint(template[-1]))
    ):
        template.pop()
    return template


def _is_constraint(parameter: Parameter) -> bool:
    return not parameter.name or "enable_if" in f"{parameter.type} {parameter.default}"


def _explicit_argument_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    before, after = _spelled_out(old), new.template or ()
    deduced = {token for parameter in new.parameters or () for token in parameter.type.split()}
    needed = [
        at + 1
        for at, parameter in enumerate(after)
        if not parameter.is_optional and parameter.name not in deduced
    ]
    given = max((at + 1 for at, parameter in enumerate(before) if not parameter.is_optional), default=0)
    if max(needed, default=0) > given or (len(after) < len(before) and not any(p.is_pack for p in after)):
        lengths = len(old.template or ()), len(after)
        text = f"went from {lengths[0]} to {count(lengths[1], 'template parameter')}"
        yield Change(Fit.BROKEN, text if lengths[0] != lengths[1] else "needs other template arguments")
    else:
        yield from _positional_changes(before, after, old.shape == new.shape != "", sides)


def _macro_changes(old: Declaration, new: Declaration) -> Iterator[Change]:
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
    elif len({_number(old.type), _number(new.type)} - {None}) == 2 and not _is_version(old.word):
        yield Change(
            Fit.DOUBTFUL, f"changed its value from {format_tokens(old.type)} to {format_tokens(new.type)}"
        )


def _number(body: str) -> float | None:
    """The value of a macro that is a plain number."""
    text = body.replace(" ", "").strip("()").lower()
    try:
        return int(text.rstrip("ul"), 16) if "0x" in text else float(text.rstrip("ulf"))
    except ValueError:
        return None


def _is_version(macro: str) -> bool:
    return any(
        word in macro.upper()
        for word in ("VERSION", "_VER_", "COMMIT", "BUILD", "MAJOR", "MINOR", "PATCH", "TWEAK", "HASH")
    )
