"""Template arguments: how they are bound to parameters, and made up where the library shows none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from hipship.cxx.compare.placeholders import is_integer, named
from hipship.cxx.parse.declarations import Declaration, Parameter
from hipship.cxx.parse.spelling import format_tokens
from hipship.cxx.parse.tokens import split_commas

STYLES = 3  # of made-up arguments: the simplest, other numbers, and a class of its own for each type
_ITERATOR = re.compile(r"(?i:iter|pointer)|(It|Ptr)\d?$")
_FUNCTION = re.compile(r"(Op|Operation|Operator|Function|Functor|Func|Fn|Predicate|Compare)\d?$|^F$")
_DATA = re.compile(r"^_?[A-EG-Z]p?\d?$|^Ts$|^Args$|(?i:data|value|key|scalar|float|size|offset)|^[A-Z]?Type$")
_SIZE = re.compile(r"(?i:block|warp|wave)_?(?i:size)")
# It takes anything, and gives its first argument back.
_CALLABLE = "template <class A, class... R> constexpr A operator()(A a, R&&...) const { return a; }"


@dataclass(frozen=True)
class Arguments:
    values: Mapping[str, str]  # tokens, by parameter
    given: int  # how many are spelled out
    lines: tuple[str, ...] = ()  # they declare the made-up types
    includes: tuple[str, ...] = ()
    is_real: bool = False  # the library itself uses them
    is_plausible: bool = True  # a user might


def is_constraint(parameter: Parameter) -> bool:
    """Whether it is there only to take part in overload resolution, so that no caller gives it."""
    text = f"{parameter.type} {parameter.default}".lower()
    return parameter.default is not None and ("enable" in text or "void_t" in text or "sfinae" in text)


def expand(tokens: str, meanings: Mapping[str, str]) -> str:
    """With each name replaced by what it means, and each pack by its elements."""
    words, result = tokens.split(), []
    at = 0
    while at < len(words):
        word, before = words[at], words[at - 1] if at else ""
        if words[at : at + 3] == ["sizeof", "...", "("] and words[at + 3] in meanings:
            word, at = str(len(split_commas(meanings[words[at + 3]].split()))), at + 4
        elif word == "..." and before not in ("typename", "class", "(", ","):
            word = ""
        elif before not in ("::", ".", "->"):
            # A class's own name is its instance, unless arguments follow.
            is_template = words[at + 1 : at + 2] == ["<"] and f"{word}<" in meanings
            word = meanings[f"{word}<"] if is_template else meanings.get(word, word)
        result.append(word)
        at += 1
    return " ".join(filter(None, result))


def bind(
    parameters: Sequence[Parameter],
    known: Sequence[str | None],
    meanings: Mapping[str, str],
    style: int,
    stem: str,
    user: Declaration | None = None,
) -> Arguments:
    """`known` are the first arguments, with gaps.

    `stem` starts the name of each type that is made up. Such a type has the member types that `user` names.
    """
    values: dict[str, str] = {}
    lines: list[str] = []
    given, is_real, is_plausible = 0, True, True
    types_of_values = {word for parameter in parameters for word in parameter.type.split()}
    for at, (raw, parameter) in enumerate(zip(parameters, named(parameters), strict=True)):
        name, seen = parameter.name, {**meanings, **values}
        rest = known[at:] if parameter.is_pack else known[at : at + 1]
        if rest and None not in rest:
            values[name], given = " , ".join(filter(None, rest)), at + 1
        elif parameter.default and (not style or not raw.name or is_constraint(raw) or given < at):
            values[name] = expand(parameter.default, seen)
        else:
            kind = format_tokens(expand(parameter.type.removesuffix(" ..."), seen))
            own = min(style, 1) if name in types_of_values else style
            value, line = _made_up(kind, name, at + 1, own, f"{stem}{name}")
            if user and (nested := _member_types(user, name)):
                value, line = f"{stem}{name}", f"struct {stem}{name} {{ {nested} }};"
            values[name], given = " , ".join([value] * (1 + (parameter.is_pack and style == 1))), at + 1
            lines += filter(None, [line])
            is_real = False
            is_plausible &= "typename" not in kind or (own < 2 and _has_a_telling_name(name))
    return Arguments(values, given, tuple(lines), (), is_real, is_plausible)


def _member_types(user: Declaration, parameter: str) -> str:
    text = " ".join([user.type, *(one.type for one in user.parameters or ())])
    words = dict.fromkeys(re.findall(rf"\btypename {re.escape(parameter)} :: (?!template\b)(\w+)", text))
    return " ".join(f"using {word} = int;" for word in words)


def _has_a_telling_name(name: str) -> bool:
    return bool(_ITERATOR.search(name) or _DATA.search(name))


def _made_up(kind: str, name: str, number: int, style: int, own: str) -> tuple[str, str]:
    """The argument, and the line that declares it if it needs one."""
    if kind.startswith("template"):
        # Older compilers take only a template with the very same parameters, which the parser does not keep.
        head = ("class", "class, class", "class...")[style]
        return f"{own}{style}", f"template <{head}> struct {own}{style} {{}};"
    if kind == "typename":
        number_type = "float" if style == 1 else "int"
        if _ITERATOR.search(name):
            return own, f"using {own} = {number_type}*;"
        if _FUNCTION.search(name):
            return own, f"struct {own} {{ {_CALLABLE} }};"
        return (own, f"struct {own} {{}};") if style == 2 else (number_type, "")
    if kind == "bool":
        return ("true", "false", "true" if number % 2 else "false")[style], ""
    if is_integer(kind):
        return str((64, 256, 128)[style] if _SIZE.search(name) else (1, 4, number + 1)[style]), ""
    return f"static_cast < {kind} > ( {int(style == 1)} )", ""


def spelled(parameters: Sequence[Parameter], values: Mapping[str, str], count: int) -> str:
    """`<A, B>`, for so many of the parameters."""
    return f"< {' , '.join(filter(None, (values[one.name] for one in named(parameters)[:count])))} >"


def carried_over(
    old: Sequence[Parameter], values: Mapping[str, str], new: Sequence[Parameter]
) -> list[str | None]:
    """Arguments for a template's new parameters, each taken from the old parameter that is most like it."""

    def value(parameter: Parameter) -> str | None:
        alike = [one.name for one in named(old) if one.type == parameter.type]
        if parameter.default and parameter.name not in alike:
            return None
        return next(map(values.get, get_close_matches(parameter.name, alike, 1, 0.3)), None)

    return [value(parameter) for parameter in new]
