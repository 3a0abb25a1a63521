"""The value of an integer constant expression. None stands for a value that is not known; `0 && None` is still 0."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hipship.cxx.parse.tokens import LESS_THAN

_NUMBER = re.compile(r"(0x[0-9a-f]+|0b[01]+|\d+)(u?(?:ll?|z)?|(?:ll?|z)u)")
_CHARACTER = re.compile(r"(u8|[uUL])?'(?:([^\\])|\\([0-7]{1,3})|\\x([0-9a-fA-F]+)|\\(.))'")
_NAME = re.compile(r"(::)?[A-Za-z_$][\w$:]*")
_ESCAPES = dict(zip("abfnrtv\\'\"?", "\a\b\f\n\r\t\v\\'\"?", strict=True))
SPELLED_OUT = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "not_eq": "!=",
    "true": "1",
    "false": "0",
    "bitand": "&",
    "bitor": "|",
    "xor": "^",
    "compl": "~",
    LESS_THAN: "<",
}


class _Value(NamedTuple):
    """Of two types, the greater `(bits, is_unsigned)` is the one that both are converted to."""

    bits: int
    is_unsigned: bool
    number: int

    def holding(self, number: int) -> "_Value":
        lowest = 0 if self.is_unsigned else -(1 << self.bits - 1)
        return _Value(self.bits, self.is_unsigned, (number - lowest) % (1 << self.bits) + lowest)


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": operator.lshift, ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": lambda left, right: left - _quotient(left, right) * right},
)
_BINARY = {sign: (rank, apply) for rank, level in enumerate(_LEVELS) for sign, apply in level.items()}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}


def evaluate(words: Sequence[str], value_of: Callable[[str], int | None], int_bits: int = 32) -> int | None:
    """`value_of` gets a qualified name whole, as `a::b`. In an #if, `int_bits` is 64."""
    reader = _Reader([*_joined(words), ""], value_of, int_bits)
    try:
        value = reader.choice()
        reader.expect("")
    except (ValueError, RecursionError):
        return None
    return None if value is None else value.number


def _joined(words: Sequence[str]) -> Iterator[str]:
    """Puts together what the tokeniser leaves apart: `>>`, `a::b` and `L'x'`."""
    held = ""
    for word in words:
        is_scope = held.endswith("::") or (word == "::" and _NAME.fullmatch(held))
        if is_scope or held == word == ">" or (word[:1] == "'" and held.isidentifier()):
            held += word
        else:
            yield from [held] if held else ()
            held = SPELLED_OUT.get(word, word)
    yield from [held] if held else ()


@dataclass
class _Reader:
    words: list[str]  # the last is empty
    value_of: Callable[[str], int | None]
    int_bits: int
    at: int = 0

    def expect(self, word: str) -> None:
        if self.words[self.at] != word:
            raise ValueError(word)
        self.at += 1

    def choice(self) -> _Value | None:
        test = self._binary(0)
        if self.words[self.at] != "?":
            return test
        self.at += 1
        first = self.choice()
        self.expect(":")
        second = self.choice()
        if first and second:
            common = max(first, second)
            first, second = common.holding(first.number), common.holding(second.number)
        if test is None:
            return first if first == second else None
        return first if test.number else second

    def _binary(self, lowest: int) -> _Value | None:
        left = self._operand()
        while (sign := self.words[self.at]) in _BINARY and _BINARY[sign][0] >= lowest:
            self.at += 1
            left = self._applied(sign, left, self._binary(_BINARY[sign][0] + 1))
        return left

    def _applied(self, sign: str, left: _Value | None, right: _Value | None) -> _Value | None:
        known = [bool(one.number) for one in (left, right) if one]
        if sign in ("&&", "||") and (sign == "||") in known:
            return self._typed(sign == "||")
        if left is None or right is None or (sign in ("/", "%") and not right.number):
            return None
        apply = _BINARY[sign][1]
        if sign in ("<<", ">>"):
            return left.holding(apply(left.number, right.number)) if 0 <= right.number < left.bits else None
        common = max(left, right)
        result = apply(common.holding(left.number).number, common.holding(right.number).number)
        return self._typed(result) if isinstance(result, bool) else common.holding(result)

    def _operand(self) -> _Value | None:
        word = self.words[self.at]
        self.at += 1
        if word == "(":
            value = self.choice()
            self.expect(")")
            return value
        if word == "!" or word in _UNARY:
            if (value := self._operand()) is None:
                return None
            return self._typed(not value.number) if word == "!" else value.holding(_UNARY[word](value.number))
        if _NAME.fullmatch(word):
            number = self.value_of(word)
            return None if number is None else self._typed(number)
        if character := _CHARACTER.fullmatch(word):
            return self._typed(_code(*character.groups()))
        if not (literal := _NUMBER.fullmatch(word.lower().replace("'", ""))):
            raise ValueError(word)
        digits, suffix = literal.groups()
        number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        return self._typed(number, suffix, is_decimal=digits[0] != "0")

    def _typed(self, number: int, suffix: str = "", is_decimal: bool = False) -> _Value:
        """In the first type that holds it, of those that a literal with this suffix may have."""
        signs = [True] if "u" in suffix else [False] if is_decimal else [False, True]
        widths = [64] if suffix.strip("u") else [self.int_bits, 64]
        for bits, is_unsigned in [*((bits, sign) for bits in widths for sign in signs), (64, True)]:
            if (value := _Value(bits, is_unsigned, 0).holding(number)).number == number:
                return value
        raise ValueError(number)


def _code(prefix: str | None, plain: str | None, octal: str | None, digits: str | None, escape: str) -> int:
    if plain:
        return ord(plain)
    if number := octal or digits:
        code = int(number, 8 if octal else 16)
        return code - 256 if not prefix and 128 <= code < 256 else code  # `char` is signed
    if escape not in _ESCAPES:
        raise ValueError(escape)
    return ord(_ESCAPES[escape])
