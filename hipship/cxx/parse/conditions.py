"""Whether the condition of one #if holds."""

from collections.abc import Callable
from dataclasses import dataclass

from hipship.cxx.parse.configurations import GUESSES, UNKNOWN
from hipship.cxx.parse.expressions import SPELLED_OUT, evaluate
from hipship.cxx.parse.macros import EndlessExpansion, Macro, expand
from hipship.cxx.parse.tokens import after_brackets

UNSURE = Macro("", 0, None, UNKNOWN, False)  # a macro that may or may not be defined
_MAX_TOKENS = 20_000  # that one condition may expand to, in all steps


def holds(
    test: str, macro: Callable[[str], Macro | None], has_include: Callable[[str], bool | None]
) -> bool | None:
    """`test` is tokens, joined by spaces. None where it cannot be known."""
    try:
        words = _Expander(macro, has_include).expanded(test.split())
    except (ValueError, IndexError, RecursionError, EndlessExpansion):
        return None
    # A name that is left over counts as 0.
    words = [word if word in SPELLED_OUT or not word.rstrip("$").isidentifier() else "0" for word in words]
    is_guessed = not GUESSES[0].keys().isdisjoint(words)
    values = (evaluate(words, guess.get, int_bits=64) for guess in GUESSES[: None if is_guessed else 1])
    truths = {None if value is None else bool(value) for value in values}
    return truths.pop() if len(truths) == 1 else None


@dataclass
class _Expander:
    macro: Callable[[str], Macro | None]
    has_include: Callable[[str], bool | None]
    spent: int = 0

    def expanded(self, texts: list[str]) -> list[str]:
        at = 0
        while at < len(texts):
            token, is_called = texts[at], texts[at + 1 : at + 2] == ["("]
            if token == "defined":
                found = self.macro(texts[at + 1 + is_called])
                texts[at : at + 2 + 2 * is_called] = [_token(None if found is UNSURE else bool(found))]
            elif token == "__has_include" and is_called:
                end = after_brackets(texts, at + 1)
                texts[at:end] = [_token(self.has_include("".join(texts[at + 2 : end - 1])))]
            elif token.isidentifier() and token not in SPELLED_OUT and self._expand_at(texts, at, is_called):
                continue
            at += 1
        return texts

    def _expand_at(self, texts: list[str], at: int, is_called: bool) -> bool:
        macro = self.macro(texts[at])
        if is_called and (macro is None or macro.body == UNKNOWN):  # the compiler's, or another package's
            texts[at : after_brackets(texts, at + 1)] = [UNKNOWN]
            return True
        if macro and macro.parameters is not None and is_called and "#" not in macro.body:
            end = after_brackets(texts, at + 1) - 1
            texts[at + 2 : end] = self.expanded(texts[at + 2 : end])
        if macro is None or (expansion := expand(macro, texts, at)) is None:
            return False
        tokens, end = expansion
        self.spent += len(tokens) + 10
        if self.spent > _MAX_TOKENS:
            raise EndlessExpansion(macro.name)
        texts[at:end] = tokens
        return True


def _token(value: bool | None) -> str:
    return UNKNOWN if value is None else str(int(value))
