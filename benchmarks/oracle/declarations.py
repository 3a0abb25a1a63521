"""What a header declares, with the place of each part in its text."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from benchmarks.oracle.library import PRIVATE_NAMES, is_private

CALLABLES = ("function", "method", "constructor", "friend")
INTEGER = re.compile(r"\(?(-?(?:0[xX][0-9a-fA-F]+|[1-9]\d*|0))([uUlL]*)\)?")


class Span(NamedTuple):
    start: int
    end: int


NOWHERE = Span(0, 0)


@dataclass(frozen=True)
class Parameter:
    """Of a function or a template. Its declaration is `before`, `name`, `after`."""

    before: str
    name: str = ""
    after: str = ""
    default: str = ""
    span: Span = NOWHERE  # with the default
    default_at: int = 0  # the `=`, or the end
    category: str = ""  # "scalar", "pointer" or "other"; in a template, "type", "value" or "template"

    @property
    def is_pack(self) -> bool:
        return "..." in self.before

    def named(self, name: str) -> str:
        return f"{self.before} {name}{self.after}"


@dataclass(frozen=True, eq=False)
class Declaration:
    # One of CALLABLES, or class, base, field, variable, alias, enum, enumerator, macro, include, switch, header.
    kind: str
    name: str
    span: Span = NOWHERE
    name_at: int = 0
    namespaces: tuple[str, ...] = ()
    owner: "Declaration | None" = None
    access: str = "public"
    template: tuple[Parameter, ...] = ()
    specialisation: str = ""  # its arguments, in angle brackets
    head_at: int = 0  # after any template header
    parameters: tuple[Parameter, ...] = ()
    parentheses: Span = NOWHERE
    body: Span | None = None  # with its braces
    type: str = ""  # a function's result, an alias's target, a C struct's spelling, a field's type
    type_span: Span | None = None
    value: str = ""
    value_span: Span | None = None
    # host, device, kernel, static, const, constexpr, virtual, pure, explicit, inline, deleted, variadic, scalar,
    # array, scoped, union, copying, whole (a statement of its own)
    traits: frozenset[str] = frozenset()
    file: str = ""  # the header that has it, if that is another

    @property
    def key(self) -> str:
        return f"{self.file}{self.name_at}:{self.name}"

    @property
    def owners(self) -> tuple["Declaration", ...]:
        return (*self.owner.owners, self.owner) if self.owner else ()

    @property
    def qualified(self) -> str:
        return "::".join(filter(None, (*self.namespaces, *(each.name for each in self.owners), self.name)))

    @property
    def is_public(self) -> bool:
        # A C struct's tag often starts with an underscore, and its fields are reached through a typedef.
        reserved = self.name.startswith("_") and not (self.kind == "class" and self.type)
        if self.kind == "macro" and set(self.name.lower().split("_")) & set(PRIVATE_NAMES):
            return False
        scopes_public = self.owner.is_public if self.owner else not any(map(is_private, self.namespaces))
        return self.access == "public" and scopes_public and not reserved

    @property
    def is_generic(self) -> bool:
        return any(each.template for each in (*self.owners, self))

    @property
    def is_operator(self) -> bool:
        return bool(re.match(r"operator\b", self.name))

    def has(self, *traits: str) -> bool:
        """Whether it has any of them."""
        return not self.traits.isdisjoint(traits)


@dataclass(frozen=True)
class Header:
    name: str
    language: str
    text: str
    code: str  # the text, with comments, strings and directives blanked
    declarations: tuple[Declaration, ...]
    borrowed: tuple[Declaration, ...]  # classes of the tree's other headers that its interface names
    others: str  # the text of the tree's headers that it includes

    @property
    def is_c(self) -> bool:
        return self.language == "c"

    @property
    def prefix(self) -> str:
        """What the library's macros would start with."""
        return re.sub(r"\W", "_", self.name.split("/")[0]).upper()

    def source(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def members(self, owner: Declaration | None, *kinds: str) -> list[Declaration]:
        return [each for each in self._members.get(owner, ()) if not kinds or each.kind in kinds]

    def is_overloaded(self, declaration: Declaration) -> bool:
        """Also true of a name that is declared twice, or specialised."""
        namesakes = sum(each.name == declaration.name for each in self.members(declaration.owner))
        return namesakes > 1 or (declaration.owner is None and self.is_shared(declaration))

    def is_shared(self, declaration: Declaration) -> bool:
        """Whether a header that this one includes has the name too."""
        return (
            declaration.name.removeprefix("operator").isidentifier() and declaration.name in self._other_words
        )

    def is_unused(self, declaration: Declaration) -> bool:
        """Whether the library would stay consistent without it."""
        if declaration.is_operator:
            return not self.is_overloaded(declaration)
        return self._words[declaration.name] <= 1 and not self.is_overloaded(declaration)

    @cached_property
    def _members(self) -> dict[Declaration | None, list[Declaration]]:
        members: dict[Declaration | None, list[Declaration]] = {}
        for each in self.declarations:
            members.setdefault(each.owner, []).append(each)
        return members

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", without_comments(self.text)))

    @cached_property
    def _other_words(self) -> set[str]:
        return set(re.findall(r"\w+", without_comments(self.others)))


_COMMENT_OR_LITERAL = re.compile(r"//[^\n]*|/\*.*?\*/|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])'", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\r?\n)*.*", re.MULTILINE)


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def without_comments(text: str) -> str:
    return _COMMENT_OR_LITERAL.sub(lambda match: _blank(match) if match[0][0] == "/" else match[0], text)


def code_of(text: str) -> str:
    return DIRECTIVE.sub(_blank, _COMMENT_OR_LITERAL.sub(_blank, text))
