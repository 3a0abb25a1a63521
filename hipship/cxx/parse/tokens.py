"""Turns a header into tokens, with the code of all its #if branches where they can stand side by side."""

import re
import sys
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache, reduce
from itertools import count
from operator import iconcat, mul
from typing import NamedTuple

from hipship.cxx.parse.directives import Directives, read_directives

# `>>` is two tokens, since each may close a template's arguments.
TOKEN = re.compile(
    r"""[A-Za-z_$][\w$]*|[(),;{}]|::|->|\.\.\.|\d(?:[eEpP][+-]|'\w|[\w.])*|"(?:\\.|[^"\\])*+"?"""
    r"""|'(?:\\.[^']{0,8}|[^'\\])'|&&|\|\||<<|<=|>=|==|!=|\#\#|[^\s\\]"""
)
KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """alignas alignof asm auto bool break case catch char char8_t char16_t char32_t class concept const
        consteval constexpr constinit const_cast continue decltype default delete do double dynamic_cast else enum
        explicit export extern false float for friend goto if inline int long mutable namespace new noexcept
        nullptr operator private protected public register reinterpret_cast requires return short signed sizeof
        static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
        typename union unsigned using virtual void volatile wchar_t while _Bool _Complex __int128""",
    )
)
LESS_THAN = "<?"
MAX_DEPTH = 100  # of any nesting; with a limit, no token is read more than so many times
_HASH = re.compile(r"#[ \t]*(\w*)((?:[^\\\n]++|\\[ \t]*\n?)*+)")
_LITERAL = re.compile(r"""'(?:\\.|[^'\\\n])'|"(?:[^"\\\n]++|\\.)*+"?""", re.S)
_NEVER = ("0", "false", "! defined ( __cplusplus )", "! defined __cplusplus")
_ALWAYS = ("1", "true", "defined ( __cplusplus )", "defined __cplusplus")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDS_OR_NESTS = frozenset("<>()[]{};")
_LABELS = (["public", ":"], ["protected", ":"], ["private", ":"])
_LONGEST_CONDITION = 1000  # characters
_LOOK_BACK = 2000  # tokens


class Section(NamedTuple):
    """A stretch of code, and the directive that ends it."""

    code: str  # its first line is the rest of the directive before, and so is empty
    keyword: str
    rest: str
    line: int  # the directive's


def split_sections(text: str) -> list[Section]:
    """`text` comes from `without_comments`. The last section ends with the file, and has no keyword."""
    sections = []
    position = line = 0
    for match in _HASH.finditer(text):
        start = text.rfind("\n", 0, match.start())
        if not text[start + 1 : match.start()].strip():
            code = text[position:start]
            line += code.count("\n") + 1
            sections.append(Section(code, match[1], match[2], line))
            line += match[2].count("\n")
            position = match.end()
    return [*sections, Section(text[position:], "", "", line)]


def directives_of(sections: Sequence[Section]) -> Directives:
    """They depend only on where there is code, so a semicolon stands for it and saves reading it again."""
    parts = []
    for code, keyword, rest, _ in sections:
        lines = code.count("\n")
        parts += ["\n" * lines, ";" if code.strip(" \t\n\r\f\v\\") else "", f"\n#{keyword}{rest}"]
    return read_directives("".join(parts[:-1]))


def guard_of(sections: Sequence[Section]) -> str | None:
    """Its #define comes second, or third after `#pragma once`."""
    return directives_of(sections).guard if any(one.keyword == "define" for one in sections[1:3]) else None


class Conditional(NamedTuple):
    line: int
    keyword: str  # if, elif, endif, undef or error
    text: str  # tokens, joined by spaces; an #else is an elif with none


def conditionals_in(sections: Sequence[Section], guard: str | None) -> list[Conditional]:
    """The directives that decide what is read, without the include guard's."""
    found = []
    for _, keyword, rest, line in sections:
        if keyword.startswith(("if", "el")):
            found.append(Conditional(line, "if" if keyword[0] == "i" else "elif", _test(keyword, rest)))
        elif keyword in ("endif", "undef", "error"):
            found.append(
                Conditional(line, keyword, " ".join(TOKEN.findall(rest)) if keyword == "undef" else "")
            )
    return found[1:-1] if guard else found


class Taken(IntEnum):
    """Who takes an #if branch."""

    FIRST = 0  # the audit's first configuration does, or may
    IN_ANOTHER_PASS = 1
    BY_CHOICE = 2  # a consumer with other macros, or another compiler
    NEVER = 3


@dataclass
class Tokens:
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    conditions: dict[int, str] = field(default_factory=dict)  # by line, for the lines under an #if
    taken: dict[int, Taken] = field(default_factory=dict)  # by line, where it is not FIRST
    dropped: list[int] = field(default_factory=list)  # the first lines of left-out branches that hold a `;`
    problems: list[str] = field(default_factory=list)


@dataclass
class _Group:
    """One #if, with its #elif and #else."""

    line: int
    outer: str  # the condition that it stands under
    otherwise: str  # the condition of a branch that would come next
    around: Taken
    starts: list[int] = field(default_factory=list)  # where each branch begins among the tokens
    taken: list[Taken] = field(default_factory=list)
    is_settled: bool = False  # by a test that always holds


def tokenize(
    sections: Sequence[Section], guard: str | None, taken: Mapping[int, Taken] | None = None
) -> Tokens:
    """`taken` is by the line of a branch. Without it, only tests such as `#if 0` are known."""
    tokens = Tokens()
    texts, lines = tokens.texts, tokens.lines
    groups: list[_Group] = []
    condition = ""
    first = 0
    for code, keyword, rest, last in sections:
        if "\\\n" in code:
            code = _LITERAL.sub(_on_one_line, code)
        # These loop in C: each line's tokens are added, and its number once for each of them.
        found = list(map(_line_tokens, map(str.strip, code.split("\n"))))
        reduce(iconcat, found, texts)
        reduce(iconcat, map(mul, zip(count(first)), map(len, found)), lines)
        line = first + len(found) - 1
        if condition:
            tokens.conditions.update(dict.fromkeys(range(first + 1, line + 2), condition))
        if groups and groups[-1].taken[-1]:
            tokens.taken.update(dict.fromkeys(range(first + 1, line + 2), groups[-1].taken[-1]))
        first = last + rest.count("\n")
        if keyword.startswith("if"):
            if len(groups) == MAX_DEPTH:
                tokens.problems.append(f"line {last}: #if is nested too deeply")
                return tokens
            groups.append(_Group(last, condition, condition, groups[-1].taken[-1] if groups else Taken.FIRST))
        if keyword.startswith(("if", "el")) and groups:
            group, test = groups[-1], _test(keyword, rest)
            group.taken.append(_by_its_test(group, test) if taken is None else taken.get(last, Taken.FIRST))
            condition = _begin_branch(group, test, len(texts), guard)
        elif keyword == "endif" and groups:
            condition = groups[-1].outer
            _choose_branches(groups.pop(), tokens)
    if groups:
        tokens.problems.append(f"line {groups[-1].line}: #if has no #endif")
    return tokens


def _on_one_line(literal: re.Match[str]) -> str:
    return literal[0].replace("\\\n", "") + "\n" * literal[0].count("\n")


@lru_cache(maxsize=1 << 16)  # in a template library, most lines have been seen before
def _line_tokens(code: str) -> tuple[str, ...]:
    found = TOKEN.findall(code)
    # In `enable_if_t<N < M>` only spacing tells a less-than sign from a bracket, short of knowing what N is.
    is_flag = found[:1] == ["bool"] and "=" in found[1:3] and " > " not in code
    if " < " in code and (is_flag or found.count("<") > found.count(">")):
        # The first on a line is taken for a bracket, unless it is in the default of a `bool` parameter.
        first = 0 if is_flag or "<" not in found else found.index("<")
        for index, match in enumerate(TOKEN.finditer(code)):
            spaced = index > first and code[match.start() - 1 : match.end() + 1] == " < "
            if spaced and found[index - 1] not in ("template", "operator"):
                found[index] = LESS_THAN
    return tuple(map(sys.intern, found))  # so few strings stay in the processor's cache


def _test(keyword: str, rest: str) -> str:
    test = "" if keyword == "else" else " ".join(TOKEN.findall(rest))
    if keyword.endswith("def"):
        return f"{'! ' if keyword.endswith('ndef') else ''}defined ( {test} )"
    return test


def _by_its_test(group: _Group, test: str) -> Taken:
    is_never = group.is_settled or test in _NEVER
    group.is_settled |= test in _ALWAYS
    return Taken.NEVER if is_never else Taken.FIRST


def _begin_branch(group: _Group, test: str, start: int, guard: str | None) -> str:
    """Returns the condition that the branch stands under."""
    group.starts.append(start)
    reached = group.otherwise
    group.otherwise = _both(reached, f"!({test})")
    return _both(reached, f"({test})") if test and test != f"! defined ( {guard} )" else reached


def _both(first: str, second: str) -> str:
    both = f"{first} && {second}" if first else second
    if len(both) > _LONGEST_CONDITION:  # each link of a long #elif chain would repeat all before it
        return f"(...{zlib.crc32(both.encode(errors='replace')):08x})"
    return both


def _choose_branches(group: _Group, tokens: Tokens) -> None:
    """Branches of whole declarations are all kept. Of alternative pieces of one, the likeliest is."""
    texts, start = tokens.texts, group.starts[0]
    bounds = zip(group.starts, [*group.starts[1:], len(texts)], strict=True)
    taken = dict(zip(bounds, group.taken, strict=True))
    spans = [(begin, end) for (begin, end), who in taken.items() if who is not Taken.NEVER and end > begin]
    usual = max(group.around, Taken.IN_ANOTHER_PASS)
    likely = sorted((span for span in spans if taken[span] <= usual), key=taken.__getitem__)
    if spans != likely[:1] and not _stand_side_by_side(texts, start, spans):
        if likely[1:] and _stand_side_by_side(texts, start, likely):
            spans = sorted(likely)
        else:
            if _are_whole(texts, start):
                others = [
                    (begin, end) for begin, end in likely[1:] if texts[begin] not in ("{", ":")
                ]  # no bodies
                tokens.dropped += [tokens.lines[begin] for begin, end in others if ";" in texts[begin:end]]
            spans = likely[:1]
    if sum(end - begin for begin, end in spans) != len(texts) - start:
        texts[start:] = [text for begin, end in spans for text in texts[begin:end]]
        tokens.lines[start:] = [line for begin, end in spans for line in tokens.lines[begin:end]]


def _are_whole(texts: list[str], start: int) -> bool:
    """Whether a declaration may begin here. A macro in capitals may stand for one, or open a namespace."""
    before = texts[start - 1] if start else ";"
    return before in (";", "{", "}", ":", ")") or before.isupper()


def _stand_side_by_side(texts: list[str], start: int, spans: list[tuple[int, int]]) -> bool:
    in_enum = start > 0 and texts[start - 1] in ("{", ",") and _is_in_enum(texts, start)
    if not in_enum and not _are_whole(texts, start):
        return False
    return all(
        (branch[-1] == "," if in_enum else _ends_a_declaration(branch))
        and branch[0] not in ("{", ":")
        and all(branch.count(opener) == branch.count(closer) for opener, closer in _CLOSERS.items())
        for branch in (texts[begin:end] for begin, end in spans)
    )


def _ends_a_declaration(branch: list[str]) -> bool:
    if branch[-1] == ")":
        last_call = len(branch) - branch[::-1].index("(") - 2 if "(" in branch else 0
        return branch[0].isupper() or (
            branch[last_call].isupper() and branch[last_call - 1] in (";", "}", ")")
        )
    is_end = branch[-1].isupper() and "END" in branch[-1].split("_")
    return branch[-1] in (";", "}") or is_end or branch[-2:] in _LABELS


def _is_in_enum(texts: list[str], at: int) -> bool:
    before = reversed(texts[max(at - _LOOK_BACK, 0) : at])
    return next(filter({";", "}", "enum"}.__contains__, before), "") == "enum"


def after_brackets(texts: Sequence[str], at: int) -> int:
    """The index after the bracket that closes the one at `at`. ValueError if none does."""
    opener = texts[at]
    closer = _CLOSERS[opener]
    depth = 1
    while depth:  # by index and count, which run in C: most of a header is function bodies
        end = texts.index(closer, at + 1)
        depth += texts[at + 1 : end].count(opener) - 1
        at = end
    return at + 1


def is_word(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def after_angles(texts: Sequence[str], at: int) -> int | None:
    """The index after the `>` that closes the `<` at `at`, or None if that is a less-than sign."""
    depth = 1
    resume = 0
    for index in range(at + 1, len(texts)):
        token = texts[index]
        if token not in _ENDS_OR_NESTS or index < resume:
            continue
        if token == ">":
            depth -= 1
            if not depth:
                return index + 1
        elif token == "<" and depth < MAX_DEPTH:
            depth += opens_arguments(texts, index)
        elif token in _CLOSERS:
            resume = after_brackets(texts, index)
        else:
            break
    return None


def opens_arguments(texts: Sequence[str], at: int) -> bool:
    before = texts[at - 1]
    return before == "template" or before.endswith("_cast") or is_word(before)


def split_commas(texts: Sequence[str]) -> list[Sequence[str]]:
    if "," not in texts:
        return [texts] if texts else []
    parts, start, at = [], 0, 0
    while at < len(texts):
        token = texts[at]
        if token == ",":
            parts.append(texts[start:at])
            start = at + 1
        elif token in _CLOSERS:
            at = after_brackets(texts, at) - 1
        elif token == "<" and at and opens_arguments(texts, at):
            at = (after_angles(texts, at) or at + 1) - 1
        at += 1
    return [*parts, texts[start:]]
