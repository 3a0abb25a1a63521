"""Finds code in a header that no C compiler accepts, whatever its macros stand for."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.tokens import after_brackets, directives_of, is_word, split_sections, tokenize
from hipship.cxx.standard_headers import CXX_HEADERS

_CASTS = ("static_cast", "reinterpret_cast", "const_cast")
_TAG_KEYS = ("struct", "union", "enum")
_BEFORE_A_DECLARATION = (";", "{", "}", "static", "inline")
_BEFORE_A_TYPE = frozenset((*_BEFORE_A_DECLARATION, "(", ",", "const", "volatile", "extern", "typedef"))
_TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)")
# Where a type may get its name: in a typedef, after a body, or among the arguments of a macro.
_NAMING = re.compile(r"\btypedef\b[^;{]*;|\}[^;{}]*;|\b[A-Z_][A-Z0-9_]+\s*\([\w\s,]*\)")
_NAMED = re.compile(r"\w+(?=\s*(?:[;,)[(]|__attr|\s[A-Z_]{3}))")


class Construct(NamedTuple):
    line: int
    what: str  # "a default argument"


class CReading(NamedTuple):
    construct: Construct | None  # the first that is C++, whatever comes before the header
    bare: dict[str, int]  # the words that it uses as types with no `struct`, each with its first line
    tags: frozenset[str]
    types: frozenset[str]  # the words that it may give to a type, in any #if branch


def read_as_c(source: bytes, macros: Collection[str], is_read: Callable[[int], bool]) -> CReading:
    """Constructs and uses count on the lines that C surely reads. `macros` are the names of the package's own."""
    text = without_comments(source)
    sections = split_sections(text)
    directives = directives_of(sections)
    tags = frozenset(_TAG.findall(text))
    types = frozenset(_NAMED.findall(_TAG.sub(" ", " ".join(_NAMING.findall(text)))))
    for include in directives.includes:
        if include.name in CXX_HEADERS and not include.quoted and is_read(include.line):
            return CReading(Construct(include.line, f"an include of <{include.name}>"), {}, tags, types)
    tokens = tokenize(sections, directives.guard)
    skipped = {line for line in set(tokens.lines).intersection(tokens.conditions) if not is_read(line)}
    plain = [at for at, line in enumerate(tokens.lines) if line not in skipped]
    scanner = _Scanner([";", *(tokens.texts[at] for at in plain), "", ""], macros)
    try:
        found = None if tokens.problems else next(scanner.constructs(), None)
    except ValueError:  # a bracket is closed under an #if
        found = None
    bare = {word: tokens.lines[plain[at - 1]] for word, at in scanner.bare.items()}
    return CReading(found and Construct(tokens.lines[plain[found[0] - 1]], found[1]), bare, tags, types)


@dataclass
class _Scanner:
    texts: Sequence[str]
    macros: Collection[str]
    bare: dict[str, int] = field(default_factory=dict)

    def constructs(self) -> Iterator[tuple[int, str]]:
        texts, at, assigned = self.texts, 1, False
        tags: list[str | None] = []  # for each open brace, its struct's tag; None for any other block
        while token := texts[at]:
            in_code, in_struct = None in tags, bool(tags) and None not in tags
            if token in ("(", "["):  # a macro may drop its arguments, and C's attributes have namespaces too
                end = after_brackets(texts, at)
                if token == "(" and not (in_code or assigned):
                    yield from self._after_a_name(at, end, tags[-1] if tags else None)
                at = end
                continue
            if token not in self.macros:
                if what := _begun_at(*texts[at - 1 : at + 3]) or (in_struct and _in_a_struct(texts, at)):
                    yield at, what
                self._note_a_type(at, () if in_code else ("*",))
            if token == "{":
                tags.append(None if assigned else _struct_opened(texts, at))
            elif token == "}":
                del tags[-1:]
            assigned = token == "=" or (assigned and token != ";")
            at += 1

    def _is_plain_word(self, token: str) -> bool:
        return is_word(token) and not (token.isupper() or token[0] == "_" or token in self.macros)

    def _after_a_name(self, at: int, end: int, tag: str | None) -> Iterator[tuple[int, str]]:
        """In the brackets of what may be a function, which stands in the struct `tag` if that is not None."""
        texts = self.texts
        name, is_pointer = texts[at - 1], texts[at - 1] == ")" and texts[at - 3] == "*"
        if not (self._is_plain_word(name) or is_pointer) or texts[at + 1] in ("*", "^"):
            return
        is_typed = texts[at - 2] not in (";", "{", "}")
        if tag is not None and not is_pointer and texts[end] in (";", "{", "const", ":"):
            if is_typed or name == tag:
                yield at, "a member function"
        elif texts[end] == "noexcept" and "noexcept" not in self.macros:
            yield end, "noexcept"
        at += 1
        while is_typed and at < end - 1:
            if texts[at] == "=":
                yield at, "a default argument"
            elif texts[at] in ("&", "&&") and texts[at - 1] not in ("(", ","):
                yield at, "a reference parameter"
            elif texts[at] == "::":
                yield at, "a qualified name"
            self._note_a_type(at, ("*",))
            at = after_brackets(texts, at) if texts[at] in ("(", "[") else at + 1

    def _note_a_type(self, at: int, signs: Collection[str]) -> None:
        """`signs` may follow a type here, beside a name. In a function's body, `size * 2` declares nothing."""
        before, token, after = self.texts[at - 1 : at + 2]
        is_type = token == "bool" or self._is_plain_word(token)
        begins = before in _BEFORE_A_TYPE or (before.isupper() and self.texts[at - 2] not in _TAG_KEYS)
        if is_type and begins and (is_word(after) or after == "const" or after in signs):
            self.bare.setdefault(token, at)


def _struct_opened(texts: Sequence[str], brace: int) -> str | None:
    if texts[brace - 1] in ("struct", "union"):
        return ""
    return texts[brace - 1] if texts[brace - 2] in ("struct", "union") else None


def _in_a_struct(texts: Sequence[str], at: int) -> str | None:
    token = texts[at]
    if token in ("public", "protected", "private") and texts[at + 1] == ":" and texts[at - 1] in ";{}":
        return "an access specifier"
    return {"=": "a default member initialiser", "static": "a static member"}.get(token)


def _begun_at(before: str, token: str, second: str, third: str) -> str | None:
    if token == "extern" and second.startswith('"'):
        return f"extern {second}"
    if token in _CASTS and second == "<":
        return f"a {token}"
    if token == "::" and is_word(before) and is_word(second):
        return "a qualified name"
    if token == "enum" and second in ("class", "struct") and is_word(third):
        return "a scoped enum"
    if token == "struct" and is_word(second) and third == ":":
        return "a base class"
    if before not in _BEFORE_A_DECLARATION:
        return None
    if token == "template" and second == "<":
        return "a template"
    if token == "namespace" and second == "{":
        return "a namespace"
    if not second.isidentifier():
        return None
    if token in ("namespace", "class") and third in ("{", ":", "::"):
        return f"a {token}"
    return {"using": "a using-declaration", "constexpr": "constexpr"}.get(token)
