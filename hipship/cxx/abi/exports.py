"""What a library's symbols say of the functions, variables and classes that they stand for."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hipship.binaries.names import demangle

_TYPE_INFORMATION = "typeinfo for "
_OF_THE_RUNTIME = re.compile(r"_Z(T[^I]|G|Z)|_Z(TI)?(N[rVK]*)?(S[tabsiod]|9__gnu_cxx|10__cxxabiv)")
_OPERATOR = re.compile(r"(?:^|(?<=::))operator\b")
_TOKEN = re.compile(r"::|[<>( )]")


class Export(NamedTuple):
    symbol: str  # without its version
    scope: str  # its namespace or class, with any template arguments
    word: str  # empty for a class's type information
    parameters: str | None = None  # as the symbol has them; None for C, and for a variable

    @property
    def name(self) -> str:
        return "::".join(filter(None, (self.scope, self.word)))

    @property
    def is_mangled(self) -> bool:
        return self.symbol.startswith("_Z")


def is_the_runtimes(symbol: str) -> bool:
    """Whether it is the standard library's, or one that the compiler makes up other than type information."""
    return bool(_OF_THE_RUNTIME.match(symbol))


def exports_of(symbols: Iterable[str]) -> list[Export]:
    """Without those of function templates."""
    found = []
    for symbol, readable in demangle(sorted(symbols)).items():
        text = re.sub(r"\[abi:\w+\]", "", readable)
        name, parameters = _split_call(text)
        if text.startswith(_TYPE_INFORMATION):
            found.append(Export(symbol, text.removeprefix(_TYPE_INFORMATION), ""))
        elif (parts := _split_name(name)) and not readable.startswith("_Z"):
            found.append(Export(symbol, *parts, parameters))
    return found


def _split_name(name: str) -> tuple[str, str] | None:
    """The scope and the last word. None for a function template, whose result comes before its name."""
    operator = _OPERATOR.search(name)
    depth = start = 0
    for token in _TOKEN.finditer(name, 0, operator.start() if operator else len(name)):
        depth += (token[0] in "<(") - (token[0] in ">)")
        if not depth and token[0] == " ":
            return None
        start = token.end() if not depth and token[0] == "::" else start
    word = name[start:]
    return (name[: max(start - 2, 0)], word) if operator or word.lstrip("~").isidentifier() else None


def _split_call(text: str) -> tuple[str, str | None]:
    end = len(re.sub(r"(?<=\))( const| volatile| &&?)+$", "", text)) - 1
    depth = 0
    for at in range(end, 0, -1) if text[end : end + 1] == ")" else ():
        depth += (text[at] == ")") - (text[at] == "(")
        if not depth:
            return text[:at], text[at + 1 : end]
    return text, None
