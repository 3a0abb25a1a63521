"""Takes apart the tokens of one declaration, once its body and attributes are out of the way."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hipship.cxx.parse.declarations import Parameter
from hipship.cxx.parse.tokens import (
    KEYWORDS,
    MAX_DEPTH,
    after_angles,
    after_brackets,
    is_word,
    opens_arguments,
    split_commas,
)

_NOT_A_TYPE = frozenset(("const", "volatile", "typename", "struct", "class", "enum", "union", "register"))
TYPE_CALLS = frozenset(
    ("decltype", "__decltype", "typeof", "__typeof__", "__typeof", "_BitInt", "_Atomic", "__underlying_type")
)
_BUILT_IN = frozenset(("bool", "char", "short", "int", "long", "unsigned", "float", "double", "auto"))
_VALUES = frozenset(("true", "false", "nullptr", "sizeof", "-", "!", "{"))


class Declarator(NamedTuple):
    type: Sequence[str]  # all but the name; for a function, what it returns
    name: str  # empty where there is none
    qualified: bool = False  # as `Class::name`, which defines what is declared elsewhere
    parameters: Sequence[str] | None = None  # the tokens between a function's parentheses
    tail: Sequence[str] = ()  # what follows them
    default: Sequence[str] | None = None  # what follows `=`
    arguments: Sequence[str] | None = None  # those of a specialisation


def declarator(texts: Sequence[str], typed: bool = False) -> Declarator:
    """With `typed`, a type must come before the name, so that a lone `size_t` is not taken for one."""
    at, name_at = 0, -1
    while at < len(texts):
        token = texts[at]
        if token == "operator":
            return _operator(texts, at)
        if token in ("=", "{", "[", ":"):
            break
        if token == "(":
            end = after_brackets(texts, at)
            if 0 <= name_at < at - 1 and texts[at - 1] != ">":  # the arguments of an annotation
                at = end
                continue
            if at == 0 or texts[at - 1] not in TYPE_CALLS:
                return _with_parentheses(texts, name_at, at, end, typed)
            at, name_at = end, -1
        elif token == "<" and at and opens_arguments(texts, at):
            at = after_angles(texts, at) or at + 1
        else:
            if not (name_at > 0 and is_macro_name(token) and _is_annotation(texts, name_at, at)):
                name_at = at if is_word(token) else -1
            at += 1
    equals = find_outside_brackets(texts, "=", at)
    default = None if equals is None else texts[equals + 1 :]
    extent = texts[at:equals] if at < len(texts) and texts[at] == "[" else ()
    qualified = name_at > 0 and texts[name_at - 1] == "::"
    arguments = _arguments(texts, name_at, at)
    if name_at < 0 or (
        typed and (qualified or arguments is not None or _NOT_A_TYPE.issuperset(texts[:name_at]))
    ):
        return Declarator([*texts[:at], *extent], "", default=default)
    return Declarator([*texts[:name_at], *extent], texts[name_at], qualified, None, (), default, arguments)


def is_macro_name(token: str) -> bool:
    return token.isupper() and "_" in token


def _is_annotation(texts: Sequence[str], name_at: int, at: int) -> bool:
    """In `int count GUARDED_BY(lock)`, a type and a name in small letters have come before the macro."""
    before = texts[name_at - 1]
    has_type = before in ("*", "&", ">") or before in _BUILT_IN or (is_word(before) and not before.isupper())
    return has_type and name_at == at - 1 and texts[name_at].islower() and not texts[name_at].startswith("__")


def _arguments(texts: Sequence[str], name_at: int, end: int) -> Sequence[str] | None:
    return texts[name_at + 2 : end - 1] if 0 <= name_at < end - 1 and texts[name_at + 1] == "<" else None


def find_outside_brackets(texts: Sequence[str], wanted: str, at: int) -> int | None:
    while at < len(texts):
        if texts[at] == wanted:
            return at
        at = after_brackets(texts, at) if texts[at] in "([{" else at + 1
    return None


def bit_width(texts: Sequence[str]) -> str:
    colon, equals = (find_outside_brackets(texts, sign, 0) for sign in ":=")
    return "" if colon is None else " ".join(texts[colon + 1 : equals])


def _with_parentheses(texts: Sequence[str], name_at: int, at: int, end: int, typed: bool) -> Declarator:
    inside = texts[at + 1 : end - 1]
    follows = texts[end] if end < len(texts) else ""
    is_pointer = bool(inside) and (
        inside[0] in ("*", "&", "&&") or (follows in ("(", "[") and _points_after_a_name(inside))
    )
    if is_pointer or (follows == "(" and len(inside) == 1):  # int (*name)(int), or int (max)(int)
        if (inside if is_pointer else texts).count("(") > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if not is_pointer:
            return declarator([*texts[:at], *inside, *texts[end:]], typed)
        inner = declarator(inside)
        equals = find_outside_brackets(texts, "=", end)
        type_ = [*texts[: at + 1], *inner.type, *texts[end - 1 : equals]]
        return inner._replace(type=type_, default=None if equals is None else texts[equals + 1 :])
    if name_at < 0 or typed:
        equals = find_outside_brackets(texts, "=", end)
        return Declarator(texts[:equals], "", default=None if equals is None else texts[equals + 1 :])
    name, start = texts[name_at], name_at
    if start and texts[start - 1] == "~":
        name, start = f"~{name}", start - 1
    qualified = start > 0 and texts[start - 1] == "::"
    if inside and (inside[0] in _VALUES or inside[0][0] in "0123456789\"'"):  # int count(3)
        return Declarator(texts[:start], name, qualified, default=inside)
    return Declarator(
        texts[:start], name, qualified, inside, texts[end:], None, _arguments(texts, name_at, at)
    )


def _points_after_a_name(texts: Sequence[str]) -> bool:
    """As `Class::*name`, or `CALLING_CONVENTION *name`."""
    star = texts.index("*") if "*" in texts else 0
    return star > 0 and (texts[star - 1] == "::" or (star == 1 and texts[0].isupper()))


def _operator(texts: Sequence[str], at: int) -> Declarator:
    opening = at + 2
    while opening < len(texts) and texts[opening] != "(":
        opening += 1
    if opening >= len(texts):
        return Declarator(texts, "")
    end = after_brackets(texts, opening)
    symbol = texts[at + 1 : opening]
    name = "operator " + " ".join(symbol) if symbol[0].isidentifier() else "operator" + "".join(symbol)
    qualified = at > 0 and texts[at - 1] == "::"
    return Declarator(texts[:at], name, qualified, texts[opening + 1 : end - 1], texts[end:])


def function_parameters(texts: Sequence[str]) -> tuple[Parameter, ...]:
    if list(texts) == ["void"]:
        return ()
    return tuple(_parameter(tuple(part)) for part in split_commas(texts))


def template_parameters(texts: Sequence[str]) -> tuple[Parameter, ...]:
    return tuple(_template_parameter(tuple(part)) for part in split_commas(texts))


@lru_cache(maxsize=1 << 14)  # the same few come up in every template of a library
def _template_parameter(texts: tuple[str, ...]) -> Parameter:
    kind, at = "typename", 0
    if texts and texts[0] == "template" and len(texts) > 1:
        kind, at = "template < typename ... > typename", after_angles(texts, 1) or 1
    rest = list(texts[at + 1 :])
    if at < len(texts) and texts[at] in ("typename", "class"):
        if rest[:1] == ["..."]:
            kind, rest = f"{kind} ...", rest[1:]
        name = rest.pop(0) if rest and rest[0] not in KEYWORDS and rest[0].isidentifier() else ""
        if not rest or rest[0] == "=":  # otherwise it is a value, as `typename T::type N`
            return Parameter(kind, name, " ".join(rest[1:]) if rest else None)
    return _parameter(texts)


@lru_cache(maxsize=1 << 14)
def _parameter(texts: tuple[str, ...]) -> Parameter:
    found = declarator(texts, typed=True)
    return Parameter(
        " ".join(found.type), found.name, None if found.default is None else " ".join(found.default)
    )
