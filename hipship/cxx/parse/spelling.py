"""Declarations written out as a person would write them."""

import re
from collections.abc import Mapping, Sequence

from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.tokens import LESS_THAN

_TIGHT = re.compile(r" (?=[,)\]>(\[<*&}]|\.\.\.|\{ \})|(?<=[(\[<{!~]) |(?<=[\w>]) (?=::)|(?<=::) ")
# Operators that keep a space on each side. A `>` is one where a value follows, and `&&` where anything does.
_OPERATOR = re.compile(rf" ({re.escape(LESS_THAN)}|[<>] ?=|[=!]=|\|\||>(?= \d| sizeof )|&&(?= [\w(!$])) ")
_LONG = 60  # characters


def format_tokens(tokens: str) -> str:
    """`const T & x` as `const T& x`."""
    spaced = _OPERATOR.sub(lambda match: f"\0\1{match[1].replace(' ', '')}\1\0", tokens)
    text = _TIGHT.sub("", spaced).replace(LESS_THAN, "<")
    return text.replace("\0", " ").replace("\1", "")


def words_of(name: str) -> list[str]:
    """In small letters: `get` and `stats` for `getStats`, `get_stats` and `GET_STATS`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)]


def shorten(text: str) -> str:
    return text if len(text) <= 2 * _LONG else f"{text[: 2 * _LONG]}..."


def contrast(one: str, other: str) -> tuple[str, str]:
    """Two long texts, without most of what they have in common at each end."""
    if min(len(one), len(other)) <= _LONG:
        return one, other
    sides = [re.findall(r"\w+|\W+", text) for text in (one, other)]
    start = max(_shared(*sides) - 3, 0)
    end = max(_shared(*(side[start:][::-1] for side in sides)) - 4, 0)
    before, after = (
        "..." * bool(start) + "".join(side[start : len(side) - end]).lstrip(", ") + "..." * bool(end)
        for side in sides
    )
    return before, after


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items two sequences start with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))


def readable_name(declaration: Declaration, declared: Mapping[str, Sequence[Declaration]]) -> str:
    """Its qualified name, with a specialisation's parameters by name. `declared` are its header's names."""
    if "<" not in declaration.scope and declaration.arguments is None:
        return declaration.name
    owners = declared.get(declaration.scope)
    scope = readable_name(owners[-1], declared) if owners else declaration.scope
    return f"{scope}::{_own_name(declaration)}" if scope else _own_name(declaration)


def _own_name(declaration: Declaration) -> str:
    if declaration.arguments is None:
        return declaration.word
    names = {f"${at}": parameter.name for at, parameter in enumerate(declaration.template or ())}
    tokens = " , ".join(declaration.arguments).split()
    return f"{declaration.word}<{format_tokens(' '.join(names.get(token, token) for token in tokens))}>"


def parameter_text(parameter: Parameter, default: bool = True) -> str:
    type_, bracket, extent = parameter.type.partition(" [")
    text = f"{format_tokens(type_)} {parameter.name}".strip() + format_tokens(bracket + extent)
    return (
        f"{text} = {format_tokens(parameter.default)}" if default and parameter.default is not None else text
    )


def parameter_list(parameters: Sequence[Parameter]) -> str:
    return ", ".join(map(parameter_text, parameters))


def signature(declaration: Declaration) -> str:
    kind, flags = declaration.kind, declaration.flags
    word = _own_name(declaration)
    called = "" if declaration.parameters is None else f"({parameter_list(declaration.parameters)})"
    type_ = format_tokens(declaration.type)
    match kind:
        case Kind.FUNCTION:
            before = [flag for flag in ("friend", "static", "virtual", "explicit") if flag in flags]
            after = [
                text
                for flag, text in (
                    ("const", "const"),
                    ("lvalue", "&"),
                    ("rvalue", "&&"),
                    ("pure", "= 0"),
                    ("deleted", "= delete"),
                )
                if flag in flags
            ]
            text = " ".join(filter(None, [*before, type_, word + called, *after]))
        case Kind.CLASS:
            bases = f" : {type_.replace('public ', '')}" if type_ else ""
            text = f"{'union' if 'union' in flags else 'struct'} {word}{' final' * ('final' in flags)}{bases}"
        case Kind.ALIAS:
            text = f"using {word} = {type_ or '...'}"
        case Kind.ENUM:
            text = f"enum {'class ' if 'scoped' in flags else ''}{word}" + (f" : {type_}" if type_ else "")
        case Kind.ENUMERATOR:
            text = f"{word} = {type_}"
        case Kind.MACRO:
            names = called and f"({', '.join(parameter.name for parameter in declaration.parameters or ())})"
            text = f"#define {word}{names} {type_ if len(type_) < 80 else '...'}".strip()
        case Kind.VARIABLE:
            text = parameter_text(Parameter(declaration.type, word))
        case _:
            text = f"{kind} {type_ or word}"
    if declaration.constraint:
        text += f" requires {format_tokens(declaration.constraint)}"
    return (
        text if declaration.template is None else f"template <{parameter_list(declaration.template)}> {text}"
    )
