"""Macros: those that a header defines, and expansion of those that shape its declarations."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from hipship.cxx.parse.tokens import KEYWORDS, TOKEN, Section, after_brackets, is_word, split_sections

MAX_EXPANDED_TOKENS = 1_000_000  # in one header; it stops macros that expand without end
_LONGEST_NAME = 1000
_DEFINITION = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?(.*)", re.S)
# A macro that starts with or holds one of these makes part of a declaration. Others are values, and stay.
_STARTS = frozenset(
    re.findall(
        r"\S+",
        """= [ __attribute__ __declspec _Pragma __pragma static_assert alignas const constexpr explicit extern
        friend inline namespace noexcept static template throw typedef using virtual override final
        __device__ __host__ __global__ __forceinline__ __inline__ __inline __launch_bounds__ __constant__
        __shared__ __noinline__ __restrict__ __restrict __asm__ __extension__ __attribute _Alignas __align__
        consteval constinit thread_local __thread __managed__ __forceinline _Noreturn restrict __cdecl __stdcall
        void bool char short int long signed unsigned float double struct enum""",
    )
)
_STATEMENTS = ("do ", "if ", "{ ", "( ", "__extension__ ( ")
_HOLDS = frozenset(("{", "}", ";", "namespace"))


class Macro(NamedTuple):
    name: str
    line: int
    parameters: list[str] | None
    body: str  # tokens, joined by spaces
    undefined: bool  # the header undefines it again, so it is not the users'


class EndlessExpansion(Exception):
    """Its argument is the macro's name."""


def defined_macros(text: str) -> list[Macro]:
    """`text` comes from `without_comments`."""
    return macros_in(split_sections(text))


def macros_in(sections: Sequence[Section], taken: Mapping[int, int] | None = None) -> list[Macro]:
    """With `taken`, by line, an #undef does not count if consumers are less likely to reach it than the #define."""
    taken = taken or {}
    macros: list[Macro] = []
    undefined_at: defaultdict[str, dict[int, int]] = defaultdict(dict)  # the last line, by who takes it
    for _, keyword, rest, line in sections:
        if keyword in ("define", "undef") and (parts := _DEFINITION.match(rest)):
            if keyword == "undef":
                undefined_at[parts[1]][taken.get(line, 0)] = line
            else:
                parameters = None if parts[2] is None else re.findall(r"\w+(?:\.\.\.)?|\.\.\.", parts[2])
                macros.append(Macro(parts[1], line, parameters, " ".join(TOKEN.findall(parts[3])), False))
    return [
        macro._replace(undefined=True)
        if any(
            line > macro.line and who <= taken.get(macro.line, 0)
            for who, line in undefined_at.get(macro.name, {}).items()
        )
        else macro
        for macro in macros
    ]


def redefinitions(sections: Sequence[Section], macros: Sequence[Macro]) -> dict[str, list[Macro]]:
    """Of a header's own macros, the first definition after each #undef, in order."""
    by_line = {macro.line: macro for macro in macros}
    undefined: set[str] = set()
    found = defaultdict(list)
    for _, keyword, rest, line in sections:
        if keyword == "undef":
            undefined.update(rest.split()[:1])
        elif (macro := by_line.get(line)) and macro.name in undefined:
            undefined.remove(macro.name)
            found[macro.name].append(macro)
    return dict(found)


def structural_macros(macros: Collection[Macro], namespaces: Collection[str] = ()) -> dict[str, Macro]:
    """Those to expand, such as one that opens a namespace or stands for attributes. The first definition counts.

    `namespaces` are the words that follow `namespace` anywhere. A macro for one of them is expanded too.
    """
    first: dict[str, Macro] = {}
    for macro in macros:
        # A body that is a statement belongs to a macro that stands in for a function, whose declaration it would wreck.
        if (
            macro.name not in KEYWORDS
            and macro.name not in _STARTS
            and (not macro.body.startswith(_STATEMENTS) or _points(macro))
        ):
            first.setdefault(macro.name, macro)
    bodies = {name: macro.body.split() for name, macro in first.items()}
    chosen: dict[str, Macro] = {}
    namespaces = _with_their_values(namespaces, bodies)
    starting_with = defaultdict(list)
    for name, body in bodies.items():
        if (
            not body
            or body[0] in _STARTS
            or not _HOLDS.isdisjoint(body)
            or _is_a_namespace(name, body, namespaces)
            or _wraps(first[name], body)
            or _declares(first[name], body)
            or _points(first[name])
        ):
            chosen[name] = first[name]
        else:
            starting_with[body[0]].append(name)
    pending = list(chosen)
    while pending:
        start = pending.pop()
        for name in starting_with.pop(start, ()):
            # `#define launch PER_THREAD(launch)` stands in for a function, and is no wrapper itself.
            if name.isupper() or not _wraps(first[start], bodies[start]):
                chosen[name] = first[name]
                pending.append(name)
    # What they pass their arguments through, as in CONCAT(name, _t), must expand too.
    pending = list(chosen)
    while pending:
        for token in bodies[pending.pop()]:
            if token in first and token not in chosen and first[token].parameters is not None:
                chosen[token] = first[token]
                pending.append(token)
    return chosen


def _wraps(macro: Macro, body: list[str]) -> bool:
    """It starts with an argument, as do `API(int) f OF((void))` and `OPTION(name, 1)` for `name = 1`."""
    return macro.name.isupper() and not set(body[:1]).isdisjoint(macro.parameters or ())


def _points(macro: Macro) -> bool:
    """`(*name)`, which makes a function's declaration that of a pointer."""
    return macro.name.isupper() and any(macro.body == f"( * {one} )" for one in macro.parameters or ())


def _declares(macro: Macro, body: list[str]) -> bool:
    """It starts a type or a declaration, as `RESULT_OF(T)` for `typename traits<T>::type` does. A call is a value."""
    is_call = body[1:2] == ["("] or body[0] in ("return", "new") or body[0].endswith("_cast")
    return macro.parameters is not None and macro.name[0].isupper() and body[0].isidentifier() and not is_call


def _with_their_values(namespaces: Collection[str], bodies: Mapping[str, list[str]]) -> set[str]:
    found, pending = set(namespaces), list(namespaces)
    while pending:
        fresh = {word for word in bodies.get(pending.pop(), ()) if is_word(word)} - found
        found |= fresh
        pending += fresh
    return found


def _is_a_namespace(name: str, body: list[str], namespaces: Collection[str]) -> bool:
    return name in namespaces or (
        body[-1] in namespaces and all(one == "::" or one in namespaces for one in body)
    )


def macros_for(words: Collection[str], macros: Mapping[str, Macro]) -> dict[str, Macro]:
    """Those that a header with these words could reach."""
    fewer, more = sorted((macros, words), key=len)
    reached = {word: macros[word] for word in sorted(filter(more.__contains__, fewer))}
    pending = list(reached.values())
    while pending:
        for token in pending.pop().body.split():
            if token in macros and token not in reached:
                reached[token] = macros[token]
                pending.append(macros[token])
    return reached


def expand(
    macro: Macro, texts: Sequence[str], at: int, expanded: Callable[[Sequence[str]], list[str]] = list
) -> tuple[list[str], int] | None:
    """What the macro at `at` stands for, and where its use ends. None if it is not called there.

    An argument is `expanded` first, unless it is quoted or pasted.
    """
    end = at + 1
    arguments: dict[str, Sequence[str]] = {}
    if macro.parameters is not None:
        if end == len(texts) or texts[end] != "(":
            return None
        end = after_brackets(texts, at + 1)
        arguments = _arguments(macro.parameters, texts[at + 2 : end - 1])
    result: list[str] = []
    glue = ""
    for token, follows in pairwise([*TOKEN.findall(macro.body), ""]):
        if token in ("#", "##"):
            glue = token
            continue
        # With a mark that is no part of any name, a macro that names itself is not expanded again.
        tokens = (
            [_quoted(arguments.get(token, ()))]
            if glue == "#"
            else list(arguments.get(token, [f"{token}$" if token == macro.name else token]))
        )
        if token in arguments and not glue and follows != "##":
            tokens = expanded(tokens)
        if glue == "##" and tokens and result and result[-1] != ",":
            tokens[0] = result.pop() + tokens[0]
            if len(tokens[0]) > _LONGEST_NAME:
                raise EndlessExpansion(macro.name)
        result += tokens
        if len(result) > MAX_EXPANDED_TOKENS:
            raise EndlessExpansion(macro.name)
        glue = ""
    return result, end


def _quoted(tokens: Sequence[str]) -> str:
    return '"' + re.sub(r'["\\]', "", " ".join(tokens))[:_LONGEST_NAME] + '"'


def _arguments(parameters: list[str], texts: Sequence[str]) -> dict[str, Sequence[str]]:
    arguments, at = {}, 0
    for parameter in parameters:
        start = at
        while at < len(texts) and (texts[at] != "," or parameter.endswith("...")):
            at = after_brackets(texts, at) if texts[at] == "(" else at + 1
        arguments[parameter.removesuffix("...") or "__VA_ARGS__"] = texts[start:at]
        at += 1
    return arguments
