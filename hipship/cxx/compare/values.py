"""The values of enumerators, constants, macros and default arguments, however they are written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from hipship.cxx.compare.compatibility import Aspect, Change, Sides
from hipship.cxx.compare.types import INTEGERS, Fit, TypeContext, plain, read
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.expressions import evaluate
from hipship.cxx.parse.spelling import contrast, format_tokens
from hipship.cxx.parse.tokens import TOKEN, after_brackets, split_commas

_SENTINEL = re.compile(r"(?i:(^|_)(last[a-z]*|count|max|end|num|nb))_*$|[a-z](Last|Count|Max|End)$")
_VERSION = re.compile(r"(?i)version|_ver_|commit|build|major|minor|patch|tweak|hash|git_|_date$")
_TYPE = r"(?:(?:const|unsigned|signed|long|short|\w+ ::|::) )*\w+"
_CAST = re.compile(
    rf"static_cast < ({_TYPE}) > (?=\()|\( ({_TYPE}) \) (?=[\w(~'-])|(?<![\w:] )\b({_TYPE}) (?=[({{])"
)
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?(?=[fl]?$)")
_NOTHING = ("nullptr", "NULL", "{ }", "")
_MAX_DEPTH = 40  # of names that lead to names
_MAX_TOKENS = 2000


@dataclass
class _Evaluator:
    known: dict[tuple[str, str], int | None] = field(default_factory=dict)  # by scope and name

    def of(self, text: str, context: TypeContext, depth: int = 0) -> int | None:
        if text in _NOTHING:
            return 0 if text else None
        text = " ".join(_with_macros_called(text.split(), context))
        text = _CAST.sub(
            lambda match: "" if _is_integer(match[match.lastindex or 0], context) else match[0], text
        )
        words = text.replace("{ }", "( 0 )").replace("{", "(").replace("}", ")").split()
        return evaluate(words, lambda name: self._named(name.removeprefix("::"), context, depth + 1))

    def _named(self, name: str, context: TypeContext, depth: int) -> int | None:
        if context.view is None or depth > _MAX_DEPTH or name in (*context.enclosing, *context.parameters):
            return None
        key = context.scope, name
        if key not in self.known:
            self.known[key] = None  # while it is worked out, for a name that leads to itself
            found = [site.declaration for site in context.view.constants_named(context.scope, name)]
            values = {
                self.of(
                    _text(one),
                    context if one.kind is Kind.MACRO else replace(context, scope=one.scope),
                    depth,
                )
                for one in found
            }
            self.known[key] = values.pop() if len(values) == 1 else None
        return self.known[key]


def _with_macros_called(words: list[str], context: TypeContext) -> list[str]:
    """`BIT(3)` as `(1 << (3))`."""
    at = 0
    while context.view and at + 1 < len(words) < _MAX_TOKENS:
        is_call = words[at + 1] == "(" and words[at].isupper() and words.count("(") == words.count(")")
        found = context.view.constants_named("", words[at]) if is_call else []
        if len(found) == 1 and (macro := found[0].declaration).parameters is not None:
            end = after_brackets(words, at + 1)
            given = dict(
                zip(
                    (one.name for one in macro.parameters),
                    split_commas(words[at + 2 : end - 1]),
                    strict=False,
                )
            )
            body = [new for word in TOKEN.findall(macro.type) for new in given.get(word, [word])]
            words[at:end] = ["(", *body, ")"]
        at += 1
    return words


def _is_integer(type_: str, context: TypeContext) -> bool:
    found = read(type_, context, follow=True)
    return found.number in INTEGERS or bool(found.declared and found.declared.declaration.kind is Kind.ENUM)


def _text(declaration: Declaration) -> str:
    return declaration.value if declaration.kind is Kind.VARIABLE else declaration.type


def is_sentinel(enumerator: Declaration) -> bool:
    """The last enumerator often counts the others, and is meant to grow."""
    return bool(_SENTINEL.search(enumerator.word))


def integer_value(text: str, context: TypeContext) -> int | None:
    return _Evaluator().of(text, context)


def _value(text: str, context: TypeContext) -> float | str | None:
    if (number := integer_value(text, context)) is not None:
        return number
    literal = text.strip("(){} ")
    if literal.startswith('"') and literal.endswith('"'):
        return literal.replace('" "', "")
    found = _FLOAT.match(literal.replace(" ", "").lower())
    return float(found[0]) if found else None


def differ(old: str, new: str, sides: Sides) -> bool | None:
    """None if only a compiler can tell."""
    before, after = plain(old, sides.before), plain(new, sides.after)
    if before == after:
        return False
    values = _value(old, sides.before), _value(new, sides.after)
    if None not in values:
        return values[0] != values[1] and not _same_bits(*values)
    return True if _only_numbers_differ(before, after) else None


def _same_bits(one: object, other: object) -> bool:
    """`-1` and `0xffffffff`, where a cast was dropped on the way."""
    return (
        isinstance(one, int)
        and isinstance(other, int)
        and abs(one - other) in (1 << 32, 1 << 64)
        and min(one, other) < 0
    )


def _only_numbers_differ(before: Sequence[str], after: Sequence[str]) -> bool:
    """As `Number<4>{}` and `Number<8>{}`."""
    if len(before) != len(after):
        return False
    pairs = [
        [_value(word, TypeContext()) for word in pair]
        for pair in zip(before, after, strict=True)
        if len(set(pair)) > 1
    ]
    return len(pairs) == 1 and None not in pairs[0] and pairs[0][0] != pairs[0][1]


def value_changes(old: Declaration, new: Declaration, sides: Sides) -> Iterator[Change]:
    texts = _text(old), _text(new)
    if old.kind is Kind.ENUMERATOR:
        # It is worked out even where it reads the same, since it may count on from a name.
        values = _value(texts[0], sides.before), _value(texts[1], sides.after)
        if None in values:
            fit = Fit.SAME if differ(*texts, sides) is False else Fit.DOUBTFUL
        elif values[0] == values[1] or _same_bits(*values):
            fit = Fit.SAME
        else:
            fit = Fit.DOUBTFUL if is_sentinel(old) else Fit.BROKEN
            texts = str(values[0]), str(values[1])
    else:
        fit = (
            Fit.DOUBTFUL
            if all(texts) and not _VERSION.search(old.word) and differ(*texts, sides)
            else Fit.SAME
        )
    if fit is not Fit.SAME:
        before, after = contrast(*map(format_tokens, texts))
        yield Change(fit, f"changed its value from {before} to {after}", Aspect.VALUE)
