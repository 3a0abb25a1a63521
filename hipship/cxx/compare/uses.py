"""Where a source file names a library's declaration, and not a namesake of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.parser import parse
from hipship.cxx.parse.source_tree import SourceFile

_NOT_CODE = re.compile(
    r"""R"(\w*)\(.*?\)\1"|'(?:\\.|[^'\\\n])'|"(?:\\.|[^"\\\n])*"|#[ \t]*include[^\n]*""", re.S
)
_WORD = re.compile(r"[A-Za-z_]\w*")
_QUALIFIER = re.compile(r"(?:::\s*)?(?:\b\w+\s*::\s*)*$")
_BASE_CLAUSE = re.compile(r"\b(?:struct|class)\s[^;{}()]*[^:]:(?!:)[^;{}()]*$")
_OVERRIDE = re.compile(r"\s*\([^;{}]*\b(?:override|final)\b")


@dataclass(frozen=True)
class Target:
    declaration: Declaration
    owners: tuple[str, ...]  # the classes that it is in, which a file must name too
    as_base: bool  # only naming it as a base class counts


@dataclass
class Consumer:
    file: SourceFile

    @cached_property
    def _code(self) -> str:
        return _NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), self.file.code)

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self._code))

    @cached_property
    def _declarations(self) -> tuple[Declaration, ...]:
        return parse(self.file.data, {}).declarations

    def lines_using(self, target: Target) -> Iterator[int]:
        declaration = target.declaration
        if declaration.word not in self.words or not self.words.issuperset(target.owners):
            return
        if declaration.arguments is not None:  # which uses chose this specialisation is not known
            return
        code = self._code
        for match in re.finditer(rf"\b{re.escape(declaration.word)}\b", code):
            before = code[max(0, match.start() - 200) : match.start()].rstrip()
            if target.as_base and not _BASE_CLAUSE.search(f"{before} "):
                continue
            if declaration.is_member:
                reached = before.endswith((".", "->", "::", "template"))
                overridden = "virtual" in declaration.flags and _OVERRIDE.match(code, match.end())
                used = bool(reached or overridden)
            else:
                used = declaration.kind is Kind.MACRO or self._resolves_to(declaration, before)
            if used:
                yield code.count("\n", 0, match.start())

    def _resolves_to(self, declaration: Declaration, before: str) -> bool:
        """Whether the word, with this text before it, is found in the declaration's namespace."""
        if before.endswith((".", "->")):
            return False
        written = _QUALIFIER.search(before)[0]  # type: ignore[index]
        scope, qualifier = _WORD.findall(declaration.scope), _WORD.findall(written)
        if declaration.kind is Kind.ENUMERATOR and qualifier[-1:] == [declaration.shape] != scope[-1:]:
            scope.append(declaration.shape)
        if not written and self._has_own(declaration):
            return False
        if qualifier and (alias := re.search(rf"namespace\s+{qualifier[0]}\s*=([\w\s:]+)", self._code)):
            qualifier[:1] = _WORD.findall(alias[1])
        if qualifier == scope:
            return True
        if not scope or scope[0] not in self.words or scope[len(scope) - len(qualifier) :] != qualifier:
            return False
        # What the qualifier leaves out must be open in the file: entered or used.
        last, name = scope[-len(qualifier) - 1], (qualifier or [declaration.word])[0]
        opened = rf"namespace\s+[\w:]*\b{last}\s*[;{{:]|using\s+[\w:]*\b{last}::{name}\s*;"
        return bool(re.search(opened, self._code))

    def _has_own(self, declaration: Declaration) -> bool:
        """Whether the file declares the word in a namespace of its own, where that hides the library's."""
        return any(
            one.word == declaration.word
            and one.scope != declaration.scope
            and not one.is_member
            and one.arguments is None
            and one.kind is not Kind.USING
            for one in self._declarations
        )
