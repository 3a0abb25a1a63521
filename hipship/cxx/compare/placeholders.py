"""Placeholder template arguments, with which a declaration can be compiled."""

import re
from collections.abc import Mapping, Sequence

from hipship.cxx.compare.lookup import definitions
from hipship.cxx.parse.declarations import Declaration, Parameter
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.spelling import format_tokens

_INTEGER = re.compile(r"\b(auto|unsigned|long|short|char|u?int\d*(_t)?|\w*(size|index)_t)\b")


def is_integer(type_: str) -> bool:
    return bool(_INTEGER.search(type_)) and "*" not in type_


def with_defaults(namesakes: Sequence[Declaration]) -> list[Declaration]:
    """A class's definition, or a function's overloads, with the defaults that any of their declarations gave."""
    return [site.declaration for site in definitions([Site("", one) for one in namesakes])]


def named(parameters: Sequence[Parameter], stem: str = "Arg") -> list[Parameter]:
    return [p._replace(name=p.name or f"{stem}{number}") for number, p in enumerate(parameters, 1)]


def required(parameters: Sequence[Parameter]) -> list[Parameter]:
    return [parameter for parameter in parameters if not parameter.is_optional]


def template_head(parameters: Sequence[Parameter], defaults: bool) -> str:
    """`template <...>`, with a name for every parameter."""
    texts = []
    for parameter in named(parameters):
        default = f" = {format_tokens(parameter.default)}" if defaults and parameter.default else ""
        texts.append(f"{format_tokens(parameter.type)} {parameter.name}{default}")
    return f"template <{', '.join(texts)}>"


def forwarded(parameters: Sequence[Parameter]) -> str:
    """The parameters passed on as arguments: `<A, B, Rest...>`."""
    return f"<{', '.join(p.name + '...' * p.is_pack for p in named(parameters))}>"


def substituted(tokens: str, meanings: Mapping[str, str]) -> str:
    words = tokens.split()
    pairs = zip(["", *words], words, strict=False)
    return " ".join(word if before == "::" else meanings.get(word, word) for before, word in pairs)


def placeholder_arguments(
    parameters: Sequence[Parameter], distinct: bool = False
) -> tuple[dict[str, str], list[str]]:
    """An argument for each parameter, by name, and the lines that declare those which need it.

    With `distinct`, no two are alike, so that two parameters swapped do not go unseen.
    """
    values: dict[str, str] = {}
    lines = []
    types_of_values = {word for parameter in parameters for word in parameter.type.split()}
    for number, parameter in enumerate(named(parameters), 1):
        name, kind = parameter.name, format_tokens(substituted(parameter.type.removesuffix(" ..."), values))
        if parameter.default and not distinct:
            values[name] = substituted(parameter.default, values)
        elif kind.startswith("template"):
            # With the very same parameters, since older compilers take no other template for it.
            lines.append(f"{kind[: kind.rfind('>') + 1]} struct Some{name} {{}};")
            values[name] = f"Some{name}"
        elif kind == "typename" and distinct and name not in types_of_values:
            lines.append(f"struct Some{name} {{}};")
            values[name] = f"Some{name}"
        elif kind == "typename":
            values[name] = "int"
        elif kind == "bool":
            values[name] = "true" if number % 2 or not distinct else "false"
        elif is_integer(kind):
            values[name] = str(number if distinct else 1)
        else:
            values[name] = f"static_cast<{kind}>(0)"
    return values, lines


def given(parameters: Sequence[Parameter] | None, values: Mapping[str, str]) -> str:
    """The arguments that `placeholder_arguments` chose for these parameters. Nothing for what is no template."""
    if parameters is None:
        return ""
    return f"<{', '.join(format_tokens(values[parameter.name]) for parameter in named(parameters))}>"


def passed_on(parameter: Parameter) -> str:
    """A function's parameter as an argument. This is std::forward, without its header."""
    is_rvalue = "&&" in parameter.type.split()
    argument = f"static_cast<decltype({parameter.name})>({parameter.name})" if is_rvalue else parameter.name
    return argument + "..." * parameter.is_pack


def in_namespace(namespace: str, lines: Sequence[str]) -> str:
    return "\n".join([f"namespace {namespace} {{", *lines, "}"] if namespace else lines)
