"""The preprocessor directives of one file: what it includes, in any branch, and how it is guarded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hipship.text import decode_saved_text

# Literals are matched so that `//` inside one is not taken for a comment. Each branch starts with a fixed
# character, which lets the regex engine skip the text between them quickly.
_COMMENT_OR_LITERAL = re.compile(
    r"""/(?:/[^\\\n]*(?:\\.?[^\\\n]*)*|\*.*?(?:\*/|\Z))"""
    r"""|"(?<=R")(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)"""
    r"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?"""
    r"""|'(?:\\.[^'\n]{0,8}|[^'\\\n])'""",
    re.S,
)
DIRECTIVE = re.compile(r"\n(?<!\\\n)[ \t]*(?:\\\n[ \t]*)*#[ \t]*(\w*)([^\\\n]*(?:\\[ \t]*\n?[^\\\n]*)*)")
_NAME = re.compile(r'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_HAS_INCLUDE = re.compile(r"__has_include(_next)?\s*\(")
_NOT_DEFINED = re.compile(r"\s*!\s*defined\s*\(?\s*(\w+)\s*\)?\s*")
_WORD = re.compile(r"[A-Za-z_]\w*")
_CONTINUATION = re.compile(r"\\[ \t]*\n")


class Include(NamedTuple):
    name: str
    quoted: bool
    line: int
    conditional: bool  # under an #if other than the include guard
    leading: bool = False  # nothing but other includes comes before it
    is_next: bool = False  # include_next
    is_test: bool = False  # __has_include


@dataclass(frozen=True, slots=True)
class Directives:
    includes: tuple[Include, ...]
    pragma_once: bool
    guard: str | None
    computed: bool  # it includes a name that a macro gives, which only a preprocessor can know
    macros: frozenset[str]  # those that it tests, defines, undefines or uses in a definition
    defined: frozenset[str] = frozenset()  # those that it defines
    guard_has_value: bool = False  # so code may use it


def without_comments(source: bytes) -> str:
    """The text with comments blanked, after one newline: so line N is the text after the Nth newline."""
    text = decode_saved_text(source)
    # `find` gets to the next place where one may start many times faster than the regex engine.
    starts = text.replace('"', "/").replace("'", "/")
    parts, done, at = ["\n"], 0, 0
    while (at := starts.find("/", at)) >= 0:
        if match := _COMMENT_OR_LITERAL.match(text, at):
            parts += text[done:at], _blank(match)
            at = done = match.end()
        else:
            at += 1
    parts.append(text[done:])
    return "".join(parts)


def _blank(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] == "/":
        # As continuations, a comment's line ends keep the line count without ending a directive.
        return " " + "\\\n" * found.count("\n")
    return '""' + "\\\n" * found.count("\n") if match["fence"] is not None else found


def with_columns_kept(text: str) -> str:
    """The text with comments blanked and strings emptied, and all the rest where it stood."""

    def blank(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == "'":
            return found
        spaces = "\n".join(" " * len(line) for line in found.split("\n"))
        return spaces if found[0] == "/" else spaces.replace("  ", '""', 1)

    return _COMMENT_OR_LITERAL.sub(blank, text)


@dataclass(frozen=True, slots=True)
class _Line:
    keyword: str
    rest: str
    number: int
    after_code: bool  # whether code stands between it and the directive before


def _is_blank(text: str) -> bool:
    return not text.strip(" \t\n\r\f\v\\")


def _lines(text: str) -> Iterator[_Line]:
    """Every directive, then one with no keyword for the end of the file."""
    end = counted = number = 0
    for match in DIRECTIVE.finditer(text):
        number += text.count("\n", counted, match.start(1))
        counted = match.start(1)
        rest = _CONTINUATION.sub("", match[2]) if "\\" in match[2] else match[2]
        yield _Line(match[1], rest, number, not _is_blank(text[end : match.start()]))
        end = match.end()
    yield _Line("", "", number, not _is_blank(text[end:]))


def _guard(lines: list[_Line]) -> str | None:
    """The macro of an `#ifndef X`, `#define X` ... `#endif` that spans the whole file."""
    if len(lines) < 4 or lines[0].after_code or lines[1].after_code or lines[-1].after_code:
        return None
    first, second = lines[:2]
    negated = _NOT_DEFINED.fullmatch(first.rest) if first.keyword == "if" else None
    name = first.rest.strip() if first.keyword == "ifndef" else negated and negated[1]
    if not name or second.keyword != "define" or second.rest.split()[:1] != [name]:
        return None
    if len(lines) == 4 and not lines[2].after_code and second.rest.split()[1:]:
        return None  # it guards nothing, and gives the macro a default
    depth = 0
    for line in lines[:-2]:
        depth += line.keyword.startswith("if") - (line.keyword == "endif")
        if depth == 0 or (depth == 1 and line.keyword.startswith("el")):
            return None
    return name if lines[-2].keyword == "endif" else None


def read_directives(text: str) -> Directives:
    """`text` comes from `without_comments`."""
    lines = list(_lines(text))
    once = [line for line in lines[:3] if line.keyword == "pragma" and line.rest.strip() == "once"]
    if once and once[0] is lines[0] and not lines[0].after_code:
        lines = lines[1:]
    elif once and not _guard(lines):
        once = [line for line in once if line is lines[0]]
    guard = _guard(lines)
    includes: list[Include] = []
    defined = {guard} if guard else set()
    tested: set[str] = set()
    depth, leading, computed = 0, True, False
    for line in lines[2:-2] if guard else lines:
        keyword, rest = line.keyword, line.rest
        is_include = keyword in ("include", "include_next", "import")
        name = _NAME.match(rest) if is_include else None
        leading &= not line.after_code and (line in once or (keyword == "include" and name is not None))
        if name:
            is_next = keyword == "include_next"
            includes.append(
                Include(name[1] or name[2], bool(name[1]), line.number, depth > 0, leading, is_next)
            )
        elif is_include:
            computed = True
        elif keyword.startswith(("if", "elif")):
            depth += keyword.startswith("if")
            tested.update(_WORD.findall(rest))
        elif keyword == "endif":
            depth -= 1
        elif keyword in ("define", "undef"):
            tested.update(words := _WORD.findall(rest))
            defined.update(words[:1] if keyword == "define" else ())
        for test in _HAS_INCLUDE.finditer(rest) if "__has_include" in rest else ():
            if name := _NAME.match(rest, test.end()):
                includes.append(
                    Include(name[1] or name[2], bool(name[1]), line.number, True, False, bool(test[1]), True)
                )
            else:
                computed |= keyword != "define" or "__has_include" not in _WORD.findall(rest)[0]
    macros, has_value = frozenset(tested | defined), bool(guard and lines[1].rest.split()[1:])
    return Directives(tuple(includes), bool(once), guard, computed, macros, frozenset(defined), has_value)
