"""A consumer's file as tokens, each with its line and column."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hipship.cxx.parse.directives import Directives, with_columns_kept
from hipship.cxx.parse.source_tree import SourceFile
from hipship.cxx.parse.tokens import TOKEN, Section, directives_of, split_sections

_OPENERS = {")": "(", "]": "[", "}": "{"}


class Token(NamedTuple):
    text: str
    line: int
    column: int
    branch: int  # the line of the innermost #if, #elif or #else around it, or 0


@dataclass(frozen=True, eq=False)
class Code:
    """Tokens whose brackets all match."""

    tokens: list[Token]
    texts: list[str]
    partner: dict[int, int]  # of each bracket
    is_whole: bool  # no bracket had to be left out


def balanced(tokens: list[Token]) -> Code:
    partner: dict[int, int] = {}
    opened: list[int] = []
    stray = set()
    for at, token in enumerate(tokens):
        if token.text in ("(", "[", "{"):
            opened.append(at)
        elif token.text in _OPENERS and opened and tokens[opened[-1]].text == _OPENERS[token.text]:
            partner[at] = opened.pop()
            partner[partner[at]] = at
        elif token.text in _OPENERS:
            stray.add(at)
    stray.update(opened)
    if stray:
        code = balanced([token for at, token in enumerate(tokens) if at not in stray])
        return Code(code.tokens, code.texts, code.partner, False)
    return Code(tokens, [token.text for token in tokens], partner, True)


@dataclass(eq=False)
class Text:
    file: SourceFile

    @cached_property
    def sections(self) -> list[Section]:
        return split_sections(self.file.code)

    @cached_property
    def directives(self) -> Directives:
        return directives_of(self.sections)

    @cached_property
    def lines(self) -> list[str]:
        """Line N is at index N."""
        return ["", *self.file.data.decode().split("\n")]

    @cached_property
    def _lexed(self) -> tuple[list[Token], list[list[Token]]]:
        lines = ["", *with_columns_kept(self.file.data.decode()).split("\n")]
        branches = [0]

        def between(first: int, last: int) -> Iterator[Token]:
            for number, line in enumerate(lines[first:last], first):
                for match in TOKEN.finditer(line):
                    yield Token(match[0], number, match.start(), branches[-1])

        code: list[Token] = []
        directives = []
        start = 1
        for _, keyword, rest, line in self.sections[:-1]:
            code += between(start, line)
            start = line + rest.count("\n") + 1
            if keyword.startswith(("el", "endif")) and branches[1:]:
                branches.pop()
            directives.append(list(between(line, start)))
            if keyword.startswith(("if", "el")):
                branches.append(line)
        return [*code, *between(start, len(lines))], directives

    def code(self, skipped: Collection[int]) -> Code:
        return balanced([token for token in self._lexed[0] if token.branch not in skipped])

    def directive_tokens(self, skipped: Collection[int]) -> Iterator[list[Token]]:
        """Those of each directive that is read, from its keyword on."""
        return (tokens[1:] for tokens in self._lexed[1] if tokens[1:] and tokens[0].branch not in skipped)
