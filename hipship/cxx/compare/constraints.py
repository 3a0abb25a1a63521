"""What a template requires of its arguments, wherever that is written, and whether it now requires more."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from hipship.cxx.compare.types import FLOATS, INTEGERS, Fit, Tokens, TypeContext, arguments, plain
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.declarators import is_macro_name
from hipship.cxx.parse.tokens import LESS_THAN, after_angles, after_brackets, is_word, split_commas

_SORTS = ("signed", "unsigned", "float", "pointer", "enum", "class")
# The standard traits that split types into sorts, each with those of which it holds.
_TRAITS = {
    "is_integral": _SORTS[:2],
    "is_arithmetic": _SORTS[:3],
    "is_fundamental": _SORTS[:3],
    "is_scalar": _SORTS[:5],
    "is_signed": ("signed", "float"),
    "is_unsigned": ("unsigned",),
    "is_floating_point": ("float",),
    "is_pointer": ("pointer",),
    "is_enum": ("enum",),
    "is_class": ("class",),
    "signed_integral": ("signed",),
    "unsigned_integral": ("unsigned",),
}
_CONCEPTS = {
    "integral": "is_integral",
    "floating_point": "is_floating_point",
    "same_as": "is_same",
    "convertible_to": "is_convertible",
    "constructible_from": "is_constructible",
    "invocable": "is_invocable",
}
_CONNECTIVES = {"conjunction": "&&", "disjunction": "||", "negation": "!"}
_MAX_WORLDS = 5000
_DEPTH = 20


class Formula(NamedTuple):
    """`operator` joins the parts. With none, it is a test that cannot be taken apart."""

    operator: str
    parts: tuple["Formula", ...] = ()
    test: Tokens = ()


ALWAYS = Formula("&&")
_World = Mapping[
    Tokens, object
]  # the sort of each type that is asked about, and the answer to each other test


def separated(declaration: Declaration, context: TypeContext) -> Declaration:
    """The same, with all that it requires in `constraint`, and nothing of that anywhere else."""
    if declaration.template is None and "enable_if" not in declaration.type:
        return declaration
    found = [declaration.constraint] if declaration.constraint else []
    is_function = declaration.kind is Kind.FUNCTION
    template = []
    for one in declaration.template or ():
        if concept := _concept(one, context):
            found.append(concept)
            one = one._replace(type="typename ..." if one.is_pack else "typename")
        if condition := _guard(one, context, is_function):
            found.append(condition)
        else:
            template.append(one)
    parameters = []
    for one in declaration.parameters or ():
        condition, type_ = _enable_if(one.type, context)
        found += filter(None, [condition])
        if not condition or one.default is None:
            parameters.append(one._replace(type=type_))
    condition, result = _enable_if(declaration.type, context) if is_function else ("", declaration.type)
    constraint = " && ".join(f"( {one} )" for one in (*found, condition) if one)
    named = {word for text in (result, *(one.type for one in parameters)) for word in text.split()}
    for one in list(template) if is_function else ():
        # `class U = T` is there only so that the constraint is not worked out with the class.
        is_a_copy = one.default == "void" or not {*(one.default or "").split()}.isdisjoint(context.enclosing)
        if is_a_copy and one.name in constraint.split() and one.name not in named:
            template.remove(one)
            constraint = " ".join(
                one.default or "" if word == one.name else word for word in constraint.split()
            )
    return declaration._replace(
        template=None if declaration.template is None else tuple(template),
        parameters=None if declaration.parameters is None else tuple(parameters),
        type=result,
        constraint=constraint,
    )


def _concept(parameter: Parameter, context: TypeContext) -> str:
    """`std::integral T` as `std::integral<T>`."""
    path, _, given = parameter.type.removesuffix(" ...").partition(" < ")
    name = path.replace(" ", "")
    if not parameter.name or not is_word(name.rpartition("::")[2]):
        return ""
    if name.startswith("std::"):
        is_concept = not name.endswith(("_t", "enable_if", "byte", "memory_order")) and "::" not in given[-8:]
    else:
        is_concept = bool((site := context.type_named(name)) and site.declaration.kind is Kind.CONCEPT)
    return f"{path} < {parameter.name} {', ' + given if given else '>'}" if is_concept else ""


def _guard(parameter: Parameter, context: TypeContext, is_function: bool) -> str:
    """The condition of a template parameter that is there only to hold one."""
    words = parameter.type.split()
    if is_macro_name(words[0]) and words[1:2] == ["("] and not parameter.name:
        return " ".join(words[1:])
    if parameter.default is None:
        return ""
    condition = _enable_if(parameter.type, context)[0] or _enable_if(parameter.default, context)[0]
    if is_function and not parameter.name and not condition:
        # `class = decltype(a + b)` asks that this be a type. `class = void` asks nothing.
        asked = parameter.default if parameter.type == "typename" else parameter.type
        return f"is_valid < {asked} >" if "<" in asked or "(" in asked or "::" in asked else "true"
    return condition


def _enable_if(type_: str, context: TypeContext, depth: int = 0) -> tuple[str, str]:
    """Its condition, and the type that it is where that holds."""
    words = type_.split()
    start = words.index("<") if "<" in words else 0
    end = after_angles(words, start) if start else None
    if not end:
        return "", type_
    given = [" ".join(part) for part in split_commas(words[start + 1 : end - 1])]
    rest = words[end + 2 :] if words[end : end + 2] == ["::", "type"] else words[end:]
    if given and words[start - 1].strip("_") in ("enable_if", "enable_if_t", "enable_if_c"):
        return given[0], " ".join([given[1] if given[1:] else "void", *rest])
    name = "".join(words[:start]).removeprefix("typename")
    site = context.type_named(name) if depth < 2 and not name.startswith("std::") else None
    if site is None or site.declaration.kind is not Kind.ALIAS or "enable_if" not in site.declaration.type:
        return "", type_
    return _enable_if(
        " ".join([_filled(site.declaration, site.declaration.type, given), *rest]), context, depth + 1
    )


def _filled(template: Declaration, text: str, given: Sequence[str]) -> str:
    values = {one.name: one.default or "" for one in template.template or ()}
    values.update(zip(values, given, strict=False))
    return " ".join(values.get(word, word) for word in text.split())


def formula(constraint: str, context: TypeContext, bound: Mapping[str, Tokens]) -> Formula:
    """`bound` says what its template parameters stand for."""
    tokens = [new for token in plain(constraint, context) for new in bound.get(token, [token])]
    try:
        return _formula(tuple(tokens), context, _DEPTH) if tokens else ALWAYS
    except (ValueError, IndexError):  # brackets that do not match
        return Formula("", test=tuple(tokens))


def _formula(tokens: Tokens, context: TypeContext, depth: int) -> Formula:
    if not depth:
        return Formula("", test=tokens)
    while tokens[0] == "(" and after_brackets(tokens, 0) == len(tokens):
        tokens = tokens[1:-1]
    outside = list(_outside_brackets(tokens))
    for operators in (("||", "or"), ("&&", "and")):
        if cuts := [at for at in outside if tokens[at] in operators]:
            spans = zip((-1, *cuts), (*cuts, len(tokens)), strict=True)
            return Formula(
                operators[0], tuple(_formula(tokens[a + 1 : b], context, depth - 1) for a, b in spans)
            )
    for at in outside:
        if tokens[at] in ("==", "!=", "<", LESS_THAN, ">", "<=", ">="):
            return _comparison(tokens[:at], tokens[at], tokens[at + 1 :])
    if tokens[0] in ("!", "not"):
        return Formula("!", (_formula(tokens[1:], context, depth - 1),))
    if tokens in (("true",), ("false",)):
        return Formula("&&" if tokens == ("true",) else "||")
    return _trait(tokens, context, depth)


def _outside_brackets(tokens: Tokens) -> Iterator[int]:
    at = 0
    while at < len(tokens):
        if tokens[at] in ("(", "[", "{"):
            at = after_brackets(tokens, at)
        elif tokens[at] == "<" and at and is_word(tokens[at - 1]) and (end := after_angles(tokens, at)):
            at = end
        else:
            yield at
            at += 1


def _comparison(left: Tokens, sign: str, right: Tokens) -> Formula:
    """In terms of `==` and `<` alone."""
    is_equality = sign in ("==", "!=")
    if right < left if is_equality else sign in (">", "<="):
        left, right = right, left
    test = Formula("", test=(*left, "==" if is_equality else LESS_THAN, *right))
    return Formula("!", (test,)) if sign in ("!=", "<=", ">=") else test


def _trait(tokens: Tokens, context: TypeContext, depth: int) -> Formula:
    """`is_x<T>::value`, `is_x_v<T>`, `is_x<T>{}` and the concept for it are one test."""
    end = after_angles(tokens, 1) if tokens[1:2] == ("<",) else None
    if not end or tokens[end:] not in ((), ("::", "value"), ("{", "}"), ("(", ")")):
        return Formula("", test=tokens)
    name, given = tokens[0].removesuffix("_v"), arguments(tokens[2 : end - 1])
    if name in _CONNECTIVES and "..." not in tokens:
        return Formula(_CONNECTIVES[name], tuple(_formula(part, context, depth - 1) for part in given))
    if (
        (site := context.type_named(name))
        and site.declaration.kind is Kind.CONCEPT
        and site.declaration.value
    ):
        template = site.declaration.template or ()
        bound = {f"${one.name}": part for one, part in zip(template, given, strict=False)}
        inside = TypeContext(context.view, site.declaration.scope, [one.name for one in template])
        body = [new for token in plain(site.declaration.value, inside) for new in bound.get(token, [token])]
        return _formula(tuple(body), inside, depth - 1)
    name = _CONCEPTS.get(name, name)
    if name == "is_same" and len(given) == 2:
        given.sort()
        if given[0] == given[1] or all(map(_sort_of, given)):
            return Formula("&&" if given[0] == given[1] else "||")
    return Formula("", test=(name, *(token for part in given for token in (",", *part))))


def _sort_of(type_: Tokens) -> str:
    if type_[-1:] == ("*",):
        return "pointer" if not any(word.startswith("$") for word in type_) else ""
    if len(type_) == 1 and type_[0] in INTEGERS:
        return "unsigned" if type_[0].startswith(("unsigned", "bool")) else "signed"
    return "float" if len(type_) == 1 and type_[0] in FLOATS else ""


def _tests(of: Formula) -> Iterator[Tokens]:
    yield from [of.test] if of.test else (test for part in of.parts for test in _tests(part))


def _holds(of: Formula, world: _World) -> bool:
    if of.test:
        is_sorted = of.test[0] in _TRAITS
        return world[of.test[1:]] in _TRAITS[of.test[0]] if is_sorted else bool(world[of.test])
    answers = (_holds(part, world) for part in of.parts)
    return all(answers) if of.operator == "&&" else any(answers) == (of.operator == "||")


def covers(old: Formula, new: Sequence[Formula]) -> Fit:
    """Whether one of the new constraints holds wherever the old one did."""
    if old in new or ALWAYS in new:
        return Fit.SAME
    tests = dict.fromkeys(test for one in (old, *new) for test in _tests(one))
    types = {
        test[1:]: [sort] if (sort := _sort_of(test[2:])) else _SORTS for test in tests if test[0] in _TRAITS
    }
    others = [test for test in tests if test[0] not in _TRAITS]
    if math.prod(map(len, types.values())) << len(others) > _MAX_WORLDS:
        return Fit.DOUBTFUL
    outcomes = []  # for each choice of sorts that the old one took, whether the new ones do
    for sorts in product(*types.values()):
        worlds = (
            dict(zip((*types, *others), (*sorts, *answers), strict=True))
            for answers in product((False, True), repeat=len(others))
        )
        if taken := {any(_holds(one, world) for one in new) for world in worlds if _holds(old, world)}:
            outcomes.append(taken)
    if all(taken == {True} for taken in outcomes):
        return Fit.COMPATIBLE
    # With no constraint, the old body may have refused the same types.
    refused = [taken == {False} for taken in outcomes]
    return Fit.BROKEN if all(refused) or (any(refused) and old != ALWAYS) else Fit.DOUBTFUL
