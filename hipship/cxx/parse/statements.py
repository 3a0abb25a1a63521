"""Cuts a header's tokens into declarations, expanding macros and dropping attributes and bodies on the way."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from hipship.cxx.parse.declarations import Parameter
from hipship.cxx.parse.declarators import TYPE_CALLS, is_macro_name, template_parameters
from hipship.cxx.parse.macros import MAX_EXPANDED_TOKENS, EndlessExpansion, Macro, expand
from hipship.cxx.parse.records import CONVENTIONS, layout_flags
from hipship.cxx.parse.tokens import (
    MAX_DEPTH,
    Tokens,
    after_angles,
    after_brackets,
    is_word,
    opens_arguments,
    split_commas,
)

# Words that say how a thing is declared and not what it is, each with the flag that it sets.
_SPECIFIERS = {
    **dict.fromkeys(("inline", "__inline", "__inline__", "__forceinline__", "__forceinline"), "inline"),
    **{word: word for word in ("constexpr", "consteval")},
    **{word: word for word in ("static", "extern", "virtual", "typedef", "friend", "explicit")},
    "__global__": "kernel",
    "__device__": "device",
    "__constant__": "device",
    "__host__": "host",
    **dict.fromkeys(("mutable", "thread_local", "constinit", "__thread", "__extension__", "__shared__"), ""),
    **dict.fromkeys(
        ("__noinline__", "__managed__", "__restrict__", "__restrict", "restrict", "_Noreturn"), ""
    ),
    **dict.fromkeys(("__cdecl", "__stdcall"), ""),
}
_ATTRIBUTES = {
    *("__attribute__", "__attribute", "__declspec", "alignas", "_Alignas", "__align__", "__launch_bounds__"),
    *("_Pragma", "__pragma", "asm", "__asm", "__asm__"),
}
_ATTRIBUTE_FLAGS = {
    **dict.fromkeys(("deprecated", "__deprecated__"), "deprecated"),
    **dict.fromkeys(("weak", "__weak__"), "defined"),
    "global": "kernel",
    "device": "device",
    "host": "host",
}
_TYPE_KEYS = ("class", "struct", "union", "enum")
_STARTS_ANEW = frozenset(
    ("template", "namespace", "using", "typedef", "public", "protected", "private", "}", "")
)
_NOTEWORTHY = frozenset((*"([{}<;=:", "template", "operator", "requires", *_SPECIFIERS, *_ATTRIBUTES))
_DROPPED = frozenset(("[", *_ATTRIBUTES, *(word for word, flag in _SPECIFIERS.items() if not flag)))
_MAX_PROBLEMS = 5
_LONGEST_INITIALISER = 60  # tokens; a longer one is a table or a lambda


@dataclass
class Statement:
    head: list[str]
    line: int
    start: int = 0  # the index of its first token
    template: list[str] | None = None  # the tokens of its template parameters
    flags: set[str] = field(default_factory=set)
    opens: str = ""  # namespace, linkage or a type's key, if the reader now stands in its braces
    declares_nothing: bool = False  # an explicit instantiation
    constraints: list[str] = field(default_factory=list)
    notice: str = ""

    @cached_property
    def template_parameters(self) -> tuple[Parameter, ...] | None:
        return None if self.template is None else template_parameters(self.template)


class Reader:
    def __init__(
        self, tokens: Tokens, macros: Mapping[str, Macro], redefined: Mapping[str, list[Macro]]
    ) -> None:
        self.texts = tokens.texts
        self.conditions = tokens.conditions
        self.taken = tokens.taken
        self.at = 0
        self.problems = tokens.problems
        self.pragmas: dict[tuple[int, str], None] = {}  # the line and the text of each _Pragma
        self._lines = tokens.lines
        self._macros = macros
        self._redefined = redefined
        self._expanded = 0
        self._deprecating = {
            word
            for word in set(self.texts)
            if ("DEPRECATED" in word or "attribute_deprecated" in word) and word not in macros
        }
        self._noteworthy = _NOTEWORTHY | self._deprecating
        self._bodies: list[tuple[int, int]] = []  # the first and last lines of those that were skipped

    def report_problem(self, problem: str, line: int | None = None) -> None:
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(f"line {line or self._line}: {problem}")

    @property
    def _line(self) -> int:
        return self._lines[min(self.at, len(self._lines) - 1)] if self._lines else 1

    @property
    def last_line(self) -> int:
        """Of what has been read."""
        return self._lines[min(self.at, len(self._lines)) - 1]

    def peek(self) -> str:
        """The next token that is no macro; empty at the end."""
        while self.at < len(self.texts):
            token = self.texts[self.at]
            if token not in self._macros or not self._expand_at(self.at):
                return token
        return ""

    def is_in_a_body(self, line: int) -> bool:
        before = bisect_right(self._bodies, line, key=lambda body: body[0])
        return before > 0 and line <= self._bodies[before - 1][1]

    def skip_past(self, token: str) -> None:
        self.at = self.texts.index(token, self.at) + 1

    def typedef_name(self) -> str:
        """The name in `typedef struct { ... } name;`, from just inside the braces."""
        at = after_brackets(self.texts, self.at - 1)
        while after := at if self._expand_at(at) else self._after_attribute(at, Statement([], 0)):
            at = after
        return self.texts[at] if is_word(self.texts[at]) and self.texts[at + 1] != "[" else ""

    def enum_body(self) -> list[Statement]:
        """The enumerators, from just inside the braces."""
        start = self.at
        body = self._bracketed(start - 1, after_brackets)[1:-1]
        parts = []
        for part in filter(None, split_commas(body)):
            start = self.texts.index(part[0], start, self.at)
            found, at = Statement(list(part), self._lines[start]), start + 1
            while at + 1 < self.at and (after := self._after_attribute(at, found)):
                at = after
            parts.append(found)
        return parts

    def _expand_at(self, at: int) -> bool:
        if (expansion := self._expansion(self.texts, at, self._lines[at])) is None:
            return False
        tokens, end = expansion
        self.texts[at:end] = tokens
        self._lines[at:end] = [self._lines[at]] * len(tokens)
        return True

    def _expansion(
        self, texts: list[str], at: int, line: int, depth: int = 0
    ) -> tuple[list[str], int] | None:
        if (macro := self._macros.get(texts[at])) is None:
            return None
        if later := self._redefined.get(macro.name):
            passed = bisect_right(later, line, key=lambda one: one.line)
            macro = later[passed - 1] if passed else macro
        if expansion := expand(macro, texts, at, partial(self._argument, line, depth + 1)):
            # A splice moves the rest of the text, which counts too.
            self._expanded += len(expansion[0]) + len(macro.body) // 4 + 10 + (len(texts) - at) // 20_000
            if self._expanded > MAX_EXPANDED_TOKENS or depth > MAX_DEPTH:
                raise EndlessExpansion(macro.name)
        return expansion

    def _argument(self, line: int, depth: int, argument: Sequence[str]) -> list[str]:
        texts, at = list(argument), 0
        while at < len(texts):
            if expansion := self._expansion(texts, at, line, depth):
                texts[at : expansion[1]] = expansion[0]
            else:
                at += 1
        return texts

    def _after_attribute(self, at: int, found: Statement) -> int | None:
        texts, flags = self.texts, found.flags
        if texts[at] == "[" and texts[at + 1] == "[":
            end = after_brackets(texts, at)
        elif texts[at] in _ATTRIBUTES and texts[at + 1] == "(":
            end = after_brackets(texts, at + 1)
            if texts[at] == "_Pragma":
                self.pragmas[self._lines[at], texts[at + 2].strip('"')] = None
            elif texts[at].strip("_") == "asm":  # it names a symbol of the compiler's or of another library
                label = "".join(text[1:-1] for text in texts[at:end] if text.startswith('"'))
                flags.update(("defined", f"symbol({label})"))
        elif texts[at] in self._deprecating and not self._is_a_name(at):  # another package's macro
            end = after_brackets(texts, at + 1) if texts[at + 1] == "(" else at + 1
        else:
            return None
        said = {_ATTRIBUTE_FLAGS[word] for word in texts[at:end] if word in _ATTRIBUTE_FLAGS}
        for place, word in enumerate(texts[at:end], at):
            if word.strip("_") == "unavailable" and "availability" not in texts[at:end]:
                said.add("deleted")
            elif word.strip("_") in ("ext_vector_type", "vector_size") and texts[place + 3 : place + 4] == [
                ")"
            ]:
                said.add(f"{word.strip('_')}({texts[place + 2]})")
        if "deprecated" in said or texts[at] in self._deprecating:
            said.add("deprecated")
            found.notice = "".join(text[1:-1] for text in texts[at:end] if text.startswith('"'))
        flags.update(said, layout_flags(texts[at:end]))
        return end

    def _is_a_name(self, at: int) -> bool:
        """`int MODE_DEPRECATED = 1`, as against `int mode API_DEPRECATED = 1`."""
        before, follows = self.texts[max(at - 2, 0) : at], self.texts[at + 1]
        if follows not in ("=", ",", ";", "[", ")", "}", "|", "+", ">"):
            return False
        has_name = len(before) == 2 and is_word(before[1]) and before[0] not in ("::", "const", "struct", ";")
        return not (has_name or before[-1:] == [")"])

    def _bracketed(
        self, at: int, closing: Callable[[Sequence[str], int], int | None], found: Statement | None = None
    ) -> list[str]:
        """The tokens from the bracket at `at` to its partner, which the reader then stands after."""
        texts = self.texts
        end = closing(texts, at) or at + 1
        inside = texts[at:end]
        if self._macros.keys().isdisjoint(inside) and _DROPPED.isdisjoint(inside):
            self.at = end
            return inside
        inside, dropped = [], Statement([], 0)
        while at < end:
            size = len(texts)
            if self._expand_at(at):
                end += len(texts) - size
            elif after := self._after_attribute(at, dropped) if at + 1 < len(texts) else None:
                at = after
            else:
                inside += [] if _SPECIFIERS.get(texts[at]) == "" else [texts[at]]
                at += 1
        self.at = end
        if found:
            found.flags.update(f"callback({flag})" for flag in dropped.flags.intersection(CONVENTIONS))
        return inside

    def statement(self, class_word: str | None) -> Statement:
        """The next declaration: up to its semicolon, over its body, or into the braces of its scope."""
        while self.peek().startswith('"'):  # the second line of an #error, which is never compiled
            self.at += 1
        start = self.at
        self._skip_unknown_macros(class_word)
        texts, noteworthy = self.texts, self._noteworthy
        found = Statement([], self._line, self.at, flags={"annotated"} if self.at > start else set())
        head = found.head
        called = assigned = False  # whether a parameter list, or `=`, has been passed
        while token := self.peek():
            at = self.at
            self.at += 1
            if token not in noteworthy:
                head.append(token)
            elif token == ";":
                break
            elif token == "}":
                self.at -= 1
                break
            elif token in _SPECIFIERS:
                self._read_specifier(token, found)
            elif after := self._after_attribute(at, found):
                self.at = after
            elif token == "template" and not head:
                if self.peek() == "<":
                    found.template = self._bracketed(self.at, after_angles)[1:-1]
                else:
                    found.declares_nothing = True
            elif (
                token == "requires" and not assigned and (called or (found.template is not None and not head))
            ):
                self._skip_constraint()
                found.constraints.append(" ".join(texts[at + 1 : self.at]))
            elif token == "operator" and not assigned:
                self.at = texts.index(";", at) if head[:1] == ["using"] else texts.index("(", at + 2)
                head += texts[at : self.at]
            elif token == "<":
                head += self._bracketed(at, after_angles) if head and opens_arguments(texts, at) else [token]
            elif token in "([":
                called |= token == "(" and not assigned and TYPE_CALLS.isdisjoint(head[-1:])
                head += self._bracketed(at, after_brackets, found)
            elif token == ":" and called and not assigned and head[0] not in _TYPE_KEYS:
                self._skip_initialisers()
            elif token == "{":
                found.opens = "" if assigned else _opened_by(head, found)
                if found.opens:
                    break
                self._skip_body(at)
                if called and not assigned:
                    found.flags.add("defined")
                    break
                if not head:
                    self.report_problem("a block belongs to no declaration", found.line)
                    break
                is_short = self.at - at <= _LONGEST_INITIALISER
                head += ["="] * (not assigned) + (texts[at : self.at] if is_short else ["{", "...", "}"])
                assigned = True
            else:
                assigned |= token == "="
                head.append(token)
        else:
            if head:
                self.report_problem("the file ends inside a declaration", found.line)
        if "constexpr" in found.flags or "consteval" in found.flags:
            found.flags.update(("constexpr", "inline"))
        found.flags -= {"", "c++"}
        return found

    def _read_specifier(self, token: str, found: Statement) -> None:
        if token == "inline" and found.head[:1] == ["namespace"]:  # namespace outer::inline inner
            found.head.append(token)
        elif token == "explicit" and self.peek() == "(":  # whether it is, only a compiler knows
            self.at = after_brackets(self.texts, self.at)
        else:
            found.flags.add(_SPECIFIERS[token])
            if token == "virtual" and ":" in found.head:  # a base, which goes by its place among them
                found.flags.add(f"virtual({len(split_commas(found.head)) - 1})")
            if token == "extern" and self.peek().startswith('"'):
                found.flags.add("c" if self.texts[self.at] == '"C"' else "c++")
                self.at += 1

    def _skip_body(self, at: int) -> None:
        """With the handlers that follow it, if it is a function's try block."""
        texts = self.texts
        self.at = after_brackets(texts, at)
        while texts[self.at : self.at + 2] == ["catch", "("]:
            self.at = after_brackets(texts, texts.index("{", self.at))
        self._bodies.append((self._lines[at], self._lines[self.at - 1]))

    def _skip_unknown_macros(self, class_word: str | None) -> None:
        """A name in capitals on a line of its own, as `__BEGIN_DECLS` or `DECLARE(x)`, from another package."""
        texts = self.texts
        while is_macro_name(token := self.peek()) and token != class_word and token not in self._deprecating:
            called = texts[self.at + 1 : self.at + 2] == ["("]
            end = after_brackets(texts, self.at + 1) if called else self.at + 1
            follows = texts[end] if end < len(texts) else ""
            alone = follows in _STARTS_ANEW or self._lines[end] > self._lines[end - 1]
            # On its own line before `name(`, it is a return type.
            is_type = (
                not called
                and is_word(follows)
                and not follows.isupper()
                and texts[end + 1 : end + 2] in (["("], [";"], ["="], ["["])
            )
            before_more = (
                follows in _TYPE_KEYS or follows in _SPECIFIERS or (called and follows.isidentifier())
            )
            if not (alone or before_more) or is_type or follows == "{":
                return
            if called or "NAMESPACE" in token:
                self.report_problem(f"the macro {token} is not defined in the package")
            self.at = end

    def _skip_constraint(self) -> None:
        """What follows `requires`: names, parentheses and requires-expressions, joined by && and ||."""
        texts = self.texts
        while True:
            token = self.peek()
            if token == "requires":
                self.at = after_brackets(texts, texts.index("{", self.at))
            elif token == "(":
                self.at = after_brackets(texts, self.at)
            elif token in ("::", "!", "template", "typename"):
                self.at += 1
                continue
            else:
                self.at += 1
                if texts[self.at] == "<":
                    self.at = after_angles(texts, self.at) or self.at + 1
                elif texts[self.at] == "(":  # a macro, or one of the compiler's traits
                    self.at = after_brackets(texts, self.at)
            if self.peek() not in ("&&", "||", "::", "and", "or"):
                return
            self.at += 1

    def _skip_initialisers(self) -> None:
        """Of a constructor: up to the brace that opens its body, and not one that initialises a member."""
        texts = self.texts
        while texts[self.at] != "{" or texts[self.at - 1] not in (")", "}", "..."):
            if texts[self.at] in (";", "}"):  # it was a bit field, or a label
                return
            self.at = after_brackets(texts, self.at) if texts[self.at] in "({" else self.at + 1


def _opened_by(head: list[str], found: Statement) -> str:
    """What a brace opens after these tokens, unless it is a body or an initialiser."""
    if not head:
        return "linkage" if "extern" in found.flags else ""
    if head[0] == "namespace":
        return "namespace"
    start = next((at for at, token in enumerate(head) if token not in ("const", "volatile")), 0)
    if head[start] not in _TYPE_KEYS:
        return ""
    at = start
    while at < len(head) and head[at] != ":":
        if head[at] == "(":
            end = after_brackets(head, at)
            if not (
                head[at - 1].isupper() and end < len(head) and is_word(head[end])
            ):  # struct ALIGNED(8) name
                return ""  # a function that returns one
            at = end
        elif head[at] in ("*", "&", "["):
            return ""  # a variable of the type
        else:
            at = (head[at] == "<" and opens_arguments(head, at) and after_angles(head, at)) or at + 1
    return head[start]
