"""Whether a template takes the arguments that it took, with the same meaning."""

from collections.abc import Iterator, Sequence

from hipship.cxx.compare.compatibility import Aspect, Change, Sides, default_changed, was_and_is
from hipship.cxx.compare.constraints import covers, formula, separated
from hipship.cxx.compare.conversions import Conversion, Passing
from hipship.cxx.compare.types import Fit
from hipship.cxx.compare.values import differ
from hipship.cxx.parse.declarations import Declaration, Parameter
from hipship.cxx.parse.spelling import format_tokens, shorten
from hipship.text import count


def template_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    """For a class, an alias, a variable or a concept, whose arguments are always spelled out."""
    if (old.template is None) != (new.template is None):
        yield Change(Fit.BROKEN, "is now a template" if old.template is None else "is no longer a template")
        return
    if (old.template, old.constraint) == (new.template, new.constraint):
        return
    old, new = separated(old, sides.before), separated(new, sides.after)
    before, after = old.template or (), new.template or ()
    pack = next((at for at, parameter in enumerate(after) if parameter.is_pack), len(after))
    if pack < min(len(before), len(after)):  # it takes the rest, if they are of its kind
        after = (*after[:pack], *(after[pack]._replace(name="") for _ in before[pack:]))
    elif any(one.is_pack for one in before) and pack == len(after):
        yield Change(Fit.BROKEN, "no longer takes any number of template arguments")
    needed = [sum(not parameter.is_optional for parameter in side) for side in (before, after)]
    if needed[1] > len(before) or (len(after) < len(before) and not any(p.is_pack for p in after)):
        yield Change(Fit.BROKEN, f"went from {len(before)} to {count(len(after), 'template parameter')}")
        return
    sides = sides.aligned(old, new)
    yield from _positional_changes(before, after, old.shape == new.shape != "", sides)
    if needed[1] > needed[0]:
        lost = after[needed[0]]
        yield Change(Fit.BROKEN, f"lost the default of its template parameter {lost.name or needed[0] + 1}")
    yield from constraint_changes(old.constraint, new.constraint, sides)


def constraint_changes(old: str, new: str, sides: Sides) -> Iterator[Change]:
    fit = covers(formula(old, sides.before, {}), [formula(new, sides.after, {})])
    if fit > Fit.COMPATIBLE:
        yield now_requires(fit, new)


def now_requires(fit: Fit, constraint: str) -> Change:
    is_one = constraint.startswith("( ") and " ) && ( " not in constraint
    return Change(fit, f"now requires {shorten(format_tokens(constraint[2:-2] if is_one else constraint))}")


def explicit_argument_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    """For a function, whose callers spell out what its arguments do not give away."""
    before, after = _spelled_out(old), new.template or ()
    deduced = _deduced(new)
    needed = [at + 1 for at, one in enumerate(after) if not one.is_optional and one.name not in deduced]
    given = max((at + 1 for at, parameter in enumerate(before) if not parameter.is_optional), default=0)
    if max(needed, default=0) > given or (len(after) < len(before) and not any(p.is_pack for p in after)):
        lengths = len(old.template or ()), len(after)
        text = f"went from {lengths[0]} to {count(lengths[1], 'template parameter')}"
        yield Change(Fit.BROKEN, text if lengths[0] != lengths[1] else "needs other template arguments")
    else:
        yield from _positional_changes(before, after, old.shape == new.shape != "", sides.aligned(old, new))


def _deduced(function: Declaration) -> set[str]:
    return {token for parameter in function.parameters or () for token in parameter.type.split()} | set(
        function.word.split()  # of a conversion function
    )


def _spelled_out(function: Declaration) -> list[Parameter]:
    """Its template parameters up to the last that its arguments do not give away."""
    deduced, template = _deduced(function), list(function.template or ())
    while template and template[-1].name in deduced:
        template.pop()
    return template


def _sort(parameter: Parameter) -> str:
    word = parameter.type.partition(" ")[0]
    is_type = parameter.type.removesuffix(" ...") == "typename"
    return word if is_type or word == "template" else "value"


def _positional_changes(
    before: Sequence[Parameter], after: Sequence[Parameter], same_body: bool, sides: Sides
) -> Iterator[Change]:
    old_names, new_names = [p.name for p in before], [p.name for p in after]
    for number, (old, new) in enumerate(zip(before, after, strict=False), 1):
        if _sort(old) != _sort(new):
            fit = Fit.BROKEN
        elif not (old.name and new.name) or old.name == new.name:
            fit = Fit.SAME
        # A name that now stands elsewhere shows that the order changed. A new name may be only that.
        elif old.name in new_names or new.name in old_names:
            fit = Fit.SAME if same_body and len(old.name) <= 2 and sides.is_used(old.name) else Fit.BROKEN
        else:  # the same body shows the same meaning, unless it makes no use of the parameter
            is_same = _alike(old.name, new.name) or (same_body and sides.is_used(old.name))
            fit = Fit.SAME if is_same else Fit.DOUBTFUL
        if fit is Fit.SAME and _sort(old) == "value" and "auto" not in new.type:
            fit = Passing(sides.before, sides.after).of_parameter(old.type, new.type).fit
        if fit > Fit.COMPATIBLE:
            yield Change(fit, was_and_is(f"template parameter {number}", old, new), Aspect.TEMPLATE_PARAMETER)
        elif old.name and old.default and new.default and not same_body and _default_differs(old, new, sides):
            yield default_changed(Fit.DOUBTFUL, number, old, new)


def _default_differs(old: Parameter, new: Parameter, sides: Sides) -> bool:
    texts = old.default or "", new.default or ""
    if _sort(old) == "value":
        return differ(*texts, sides) is not False
    return Passing(sides.before, sides.after).of_parameter(*texts) is not Conversion.SAME


def _alike(one: str, other: str) -> bool:
    one, other = (name.lower().replace("_", "") for name in (one, other))
    return one in other or other in one or min(len(one), len(other)) <= 2
