"""The names that macros give a function's symbol, as `#define mpz_add __gmpz_add` does."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from hipship.cxx.parse.macros import EndlessExpansion, Macro, expand

Macros = Mapping[str, Sequence[tuple[str, Macro]]]

_MAX_EXPANSIONS = 50  # for one name; it stops macros that name each other


def symbol_words(macros: Macros, word: str) -> set[str]:
    """The word, since a condition may turn its macro off, and each name that it may expand to."""
    words = {word}
    for choice in range(2 if word in macros else 0):
        with suppress(EndlessExpansion):
            tokens = _Expansion(macros, -choice).of([word])
            words.update(token.removesuffix("$") for token in tokens if len(tokens) == 1)
    return words


class _Expansion:
    """With each macro's first definition, or with its last: those of an #if and of its #else."""

    def __init__(self, macros: Macros, choice: int) -> None:
        self._macros, self._choice, self._left = macros, choice, _MAX_EXPANSIONS

    def of(self, given: Sequence[str]) -> list[str]:
        tokens, at = list(given), 0
        while at < len(tokens):
            definitions = self._macros.get(tokens[at])
            found = expand(definitions[self._choice][1], tokens, at, self.of) if definitions else None
            if found is None:
                at += 1
                continue
            if not self._left:
                raise EndlessExpansion(tokens[at])
            self._left -= 1
            body, end = found
            # The mark on a macro that names itself is no part of a name that is pasted from it.
            tokens[at:end] = [token[:-1].replace("$", "") + token[-1] for token in body]
        return tokens
