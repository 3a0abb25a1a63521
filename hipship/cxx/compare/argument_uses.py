"""Finds, in the tokens of a template, each name that it reads from an argument and each that it passes on."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import NamedTuple

from hipship.cxx.parse.tokens import MAX_DEPTH, after_angles, after_brackets, is_word, split_commas

Path = tuple[str, ...]  # a template parameter, then the names under it: Problem, Shape, kRows
Meanings = Mapping[str, Path | None]  # the words that stand for a path, or for an object of that type

# These give their argument back, as far as its members go.
_TRAITS = ("remove_cv", "remove_const", "remove_cvref", "remove_reference", "decay", "type_identity")
_TRANSPARENT = frozenset(["declval", *_TRAITS, *(f"{trait}_t" for trait in _TRAITS)])
_KEYWORDS = ("using", "auto", "requires", "if", "void_t")
_NOTED = frozenset([*"(){};<", "decltype", *_KEYWORDS, *_TRANSPARENT])
_ACCESS = ("::", ".", "->")
_LEADS_IN = frozenset(["typename", "const", "volatile", *_TRANSPARENT])
_LEADS_ON = frozenset([*_ACCESS, "(", "{"])
_DECORATION = ("const", "volatile", "&", "&&", "*", "...", "__restrict__", "__restrict")
_AFTER_A_NAME = (",", ")", ";", "=", "{", "(", "[", ":")


class Read(NamedTuple):
    at: int
    path: Path
    is_optional: bool  # the code asks first whether it is there


class Pass(NamedTuple):
    at: int
    qualifier: str  # the word before its `::`, `.` or `->`
    callee: str
    arguments: tuple[Path | None, ...]
    is_optional: bool
    is_call: bool  # they are a function's arguments, and its template arguments are deduced


@dataclass
class ArgumentUses:
    reads: list[Read] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)


def argument_uses(texts: Sequence[str], meanings: Meanings, functions: Container[str]) -> ArgumentUses:
    """`meanings` has the template's parameters. Calls are noted only to these `functions`."""
    scanner = _Scanner(texts, dict(meanings), functions)
    scanner.scan()
    return scanner.found


def path_of(texts: Sequence[str], meanings: Meanings, depth: int = 0) -> Path | None:
    """What a type or an expression is, if it is no more than a path."""
    if len(texts) == 1:  # as most arguments are
        return meanings.get(texts[0])
    path, end = _path_at(texts, 0, meanings, depth)
    return path if all(token in _DECORATION for token in texts[end:]) else None


def _path_at(texts: Sequence[str], at: int, meanings: Meanings, depth: int = 0) -> tuple[Path | None, int]:
    """The path that starts there, and the index after it."""
    if at + 1 < len(texts) and texts[at] not in _LEADS_IN and texts[at + 1] not in _LEADS_ON:
        return meanings.get(texts[at]), at + 1  # as most do, it ends with its first word

    def token(index: int) -> str:
        return texts[index] if index < len(texts) else ""

    while token(at) in ("typename", "const", "volatile"):
        at += 1
    word = at
    while token(word + 1) == "::" and not meanings.get(token(word)):
        word += 2
    path, end = meanings.get(token(at)), at + 1
    if depth < MAX_DEPTH and token(word) in _TRANSPARENT and token(word + 1) == "<":
        end = after_angles(texts, word + 1) or end
        path = path_of(texts[word + 2 : end - 1], meanings, depth + 1)
        end += 2 * (token(word) in _TRAITS)  # ::type
    elif depth < MAX_DEPTH and (token(at), token(end)) == ("decltype", "("):
        end = after_brackets(texts, end)
        path = path_of(texts[at + 2 : end - 1], meanings, depth + 1)
    if path is None:
        return None, end
    if token(end) + token(end + 1) in ("{}", "()"):
        end += 2
    while token(end) in _ACCESS:
        name = end + 1 + (token(end + 1) == "template")
        if not is_word(token(name)):
            break
        path, end = (*path, token(name)), name + 1
        if token(end) + token(end + 1) in ("{}", "()"):
            end += 2
    return path, end


@dataclass
class _Scanner:
    texts: Sequence[str]
    meanings: dict[str, Path | None]
    functions: Container[str]
    found: ArgumentUses = field(default_factory=ArgumentUses)
    # For each open brace, the meanings to restore when it closes, and those of the parameters before it.
    _blocks: list[tuple[dict[str, Path | None], dict[str, Path | None]]] = field(default_factory=list)
    _hidden: dict[str, Path | None] = field(default_factory=dict)  # what the present block's names hide
    _by_parameters: dict[str, Path | None] = field(default_factory=dict)
    _parentheses: int = 0
    _optional: set[int] = field(default_factory=set)
    _end: int = 0  # No later word stands for a path, so the rest, nested classes and all, needs no scan.

    def scan(self) -> None:
        texts, meanings = self.texts, self.meanings
        self._end = max(compress(count(), map(meanings.get, texts)), default=0)
        for at, token in enumerate(texts):
            if token not in _NOTED and token not in meanings:
                continue
            if at > self._end:
                break
            if token == "(":
                self._parentheses += 1
                if at and texts[at - 1] in self.functions:
                    self._call(at)
            elif token == ")":
                self._parentheses -= 1
            elif token in "{};":
                self._punctuation(at)
            elif token in _KEYWORDS:
                self._keyword(at)
            elif token == "<":
                self._pass(at)
            elif self._after(at) not in (",", ">", ")", ";") or (meanings.get(token) or ())[1:]:
                self._use(at)

    def _punctuation(self, at: int) -> None:
        token = self.texts[at]
        if token == "{":
            self._blocks.append((self._hidden, self._by_parameters))
            self._hidden, self._by_parameters = {}, {}
        elif token == "}" and self._blocks:
            self.meanings.update(self._by_parameters | self._hidden)
            self._hidden, self._by_parameters = self._blocks.pop()
        is_end = token == ";" or (token == "}" and self._after(at) not in ("{", ",", ")"))
        if is_end and self._by_parameters and not self._parentheses:
            self.meanings.update(self._by_parameters)
            self._by_parameters = {}

    def _after(self, at: int) -> str:
        return self.texts[at + 1] if at + 1 < len(self.texts) else ""

    def _bind(self, word: str, path: Path | None) -> None:
        (self._by_parameters if self._parentheses else self._hidden).setdefault(word, self.meanings.get(word))
        self.meanings[word] = path
        if path:
            self._end = len(self.texts)

    def _keyword(self, at: int) -> None:
        texts, token, following = self.texts, self.texts[at], self._after(at)
        if token in ("using", "auto"):
            while self._after(at) in _DECORATION:
                at += 1
            if is_word(word := self._after(at)) and self._after(at + 1) in ("=", ",", ")", ":"):
                path, end = _path_at(texts, at + 3, self.meanings)
                is_alias = self._after(at + 1) == "=" and self._after(end - 1) == ";"
                if is_alias and path:  # in `using Shape = Shape::Inner`, the second is still the old one
                    self.found.reads.append(Read(at, path, at in self._optional))
                self._bind(word, path if is_alias else None)
        elif token == "void_t" and following == "<":
            self._optional.update(range(at, after_angles(texts, at + 1) or 0))
        elif token == "requires" and following in ("(", "{"):
            end = after_brackets(texts, at + 1)
            self._optional.update(
                range(at, after_brackets(texts, end) if self._after(end - 1) == "{" else end)
            )
        elif token == "if" and (following, self._after(at + 1)) == ("constexpr", "("):
            start = after_brackets(texts, at + 2)
            if start not in self._optional and self._tests_a_type(texts[at + 3 : start - 1]):
                end = (
                    after_brackets(texts, start) if self._after(start - 1) == "{" else texts.index(";", start)
                )
                self._optional.update(range(start, end))
                self._optional.update(index for index in range(at, start) if texts[index] == "<")

    def _tests_a_type(self, condition: Sequence[str]) -> bool:
        """As `has_rows<Problem>` does, and `Problem::kPadded` does not."""
        lists = (_arguments(condition, at, self.meanings) for at, one in enumerate(condition) if one == "<")
        return "requires" in condition or any(map(any, lists))

    def _pass(self, at: int) -> None:
        callee = self.texts[at - 1]
        if callee not in _TRANSPARENT and any(arguments := _arguments(self.texts, at, self.meanings)):
            self._add_pass(at, arguments, is_call=False)

    def _call(self, at: int) -> None:
        inside = self.texts[at + 1 : after_brackets(self.texts, at) - 1]
        arguments = tuple(path_of(part, self.meanings) for part in split_commas(inside))
        if any(arguments):
            self._add_pass(at, arguments, is_call=True)

    def _add_pass(self, at: int, arguments: tuple[Path | None, ...], is_call: bool) -> None:
        *before, callee = (token for token in self.texts[max(at - 4, 0) : at] if token != "template")
        qualifier = before[-2] if before[1:] and before[-1] in _ACCESS and before[-2] != "this" else ""
        self.found.passes.append(Pass(at, qualifier, callee, arguments, at in self._optional, is_call))

    def _use(self, at: int) -> None:
        texts = self.texts
        before = at - 1 - (texts[at - 1] == "template")
        is_own_member = list(texts[max(at - 2, 0) : at]) == ["this", "->"]
        if before >= 0 and texts[before] in _ACCESS and texts[at] not in _TRANSPARENT and not is_own_member:
            return
        path, end = _path_at(texts, at, self.meanings)
        if path is None or (at and texts[at - 1] == "using" and self._after(at) == "="):
            return
        if path[1:]:
            self.found.reads.append(Read(at, path, at in self._optional))
        while self._after(end - 1) in _DECORATION:
            end += 1
        word = self._after(end - 1)
        # After `=` or `return` it is a product, as `Shape::kRows * columns;`, and no declaration.
        is_declared = at == 0 or texts[at - 1] not in ("=", "return", "+", "-", "*", "/", "[")
        if (
            is_declared
            and is_word(word)
            and self._after(end) in _AFTER_A_NAME
            and not self.meanings.get(word)
        ):
            self._bind(word, path)


def _arguments(texts: Sequence[str], at: int, meanings: Meanings) -> tuple[Path | None, ...]:
    """Those of the template whose `<` is there."""
    end = after_angles(texts, at) if at and is_word(texts[at - 1]) else None
    inside = texts[at + 1 : end - 1] if end else ()
    if not any(map(meanings.get, inside)):
        return ()
    return tuple(path_of(part, meanings) for part in split_commas(inside))
