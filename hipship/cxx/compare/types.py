"""Compares types by their spelling, as far as that can tell."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.tokens import KEYWORDS, after_angles, split_commas

_NOISE = frozenset(("typename", "struct", "class", "enum", "union", "template", "volatile", "signed"))
_NUMBER = re.compile(
    r"(unsigned |long |short )*(unsigned|long|short|int|char|float|double|bool)|u?int\d+_t|s?size_t|ptrdiff_t"
)
_SYNONYMS = {"unsigned int": "unsigned", "long int": "long", "int32_t": "int", "uint32_t": "unsigned"}
_MACRO_CALL = re.compile(r"\w \w+ \( [^*(]")  # after the name, as in `int flags DEFAULT(0)`
ANY = "$"  # stands for a template parameter
_DEPTH = 4  # of aliases that lead to aliases
_LONGEST = 2000  # tokens, beyond which a type is not expanded further


class Fit(IntEnum):
    SAME = 0
    COMPATIBLE = 1  # old callers compile, and mean the same
    DOUBTFUL = 2  # some may not
    BROKEN = 3


@dataclass(frozen=True)
class TypeContext:
    """What the words of a type mean on one side."""

    parameters: Collection[str] = ()  # template parameters whose names do not matter
    type_named: Callable[[str], Declaration | None] = lambda word: None
    renames: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Type:
    core: str
    const: bool  # of what it refers or points to
    shape: str  # "", "&", "&&", "*", ...


def _tokens(text: str, vocabulary: TypeContext) -> list[str]:
    tokens: list[str] = []
    for token in text.split():
        if token == "::":  # `ck::index_t` is `index_t`, and `T::type` is not `type`
            if tokens and tokens[-1].isidentifier() and tokens[-1] != "const":
                tokens.pop()
            elif tokens and tokens[-1] in (ANY, ">"):
                tokens.append(token)
        elif token not in _NOISE:
            tokens.append(ANY if token in vocabulary.parameters else vocabulary.renames.get(token, token))
    return tokens


def _expanded(tokens: Sequence[str], vocabulary: TypeContext, depth: int) -> list[str]:
    """With aliases followed and default template arguments written out."""
    result: list[str] = []
    at = 0
    while at < len(tokens):
        word, at = tokens[at], at + 1
        is_name = word.isidentifier() and word not in KEYWORDS and result[-1:] != ["::"]
        found = vocabulary.type_named(word) if is_name and depth and len(tokens) < _LONGEST else None
        if found is None or any(parameter.is_pack for parameter in found.template or ()):
            result.append(word)
            continue
        given: list[Sequence[str]] = []
        if tokens[at : at + 1] == ["<"] and (end := after_angles(tokens, at)):
            given, at = [part for part in split_commas(tokens[at + 1 : end - 1]) if part], end
        result += _instance(found, [_expanded(part, vocabulary, depth) for part in given], vocabulary, depth)
    return result


def _instance(found: Declaration, given: list[list[str]], vocabulary: TypeContext, depth: int) -> list[str]:
    template = found.template or ()
    arguments = dict(zip((parameter.name for parameter in template), given, strict=False))

    def filled(text: str) -> list[str]:
        tokens = [new for token in _tokens(text, TypeContext()) for new in arguments.get(token, [token])]
        return _expanded(tokens, vocabulary, depth - 1)

    for parameter in template[len(given) :]:
        if parameter.default is None:
            break
        arguments[parameter.name] = filled(parameter.default)
        given = [*given, arguments[parameter.name]]
    if found.kind is Kind.ALIAS:
        return filled(found.type or "decltype")  # one that was too long to keep is as unknown as that
    inside = [token for argument in given for token in (",", *argument)][1:]
    return [found.word, "<", *inside, ">"] if given else [found.word]


def _read(text: str, vocabulary: TypeContext, depth: int = 0) -> _Type:
    """With `depth` above zero, aliases are followed."""
    tokens = _tokens(text, vocabulary)
    if depth:
        if len(tokens) == 2 and tokens[0] == "const":  # if it is an alias of a pointer, the pointer is const
            tokens.reverse()
        tokens = _expanded(tokens, vocabulary, depth)
    shape = ""
    if tokens[-1:] == ["]"] and "[" in tokens:
        tokens, shape = tokens[: tokens.index("[")], "*"
    while tokens and (tokens[-1] in ("*", "&", "&&", "...") or tokens[-2:] == ["*", "const"]):
        shape = tokens.pop().removeprefix("const") + shape
    const = "const" in (*tokens[:1], *tokens[-1:])
    core = " ".join(tokens).removeprefix("const ").removesuffix(" const")
    return _Type(_SYNONYMS.get(core, core), const and bool(shape), shape)


def is_number(type_: str) -> bool:
    return bool(_NUMBER.fullmatch(plain(type_, TypeContext())))


def holds_macro(type_: str) -> bool:
    return bool(_MACRO_CALL.search(type_))


def plain(text: str, vocabulary: TypeContext) -> str:
    """One spelling for the many that a type can have."""
    read = _read(text, vocabulary)
    return f"{'const ' * read.const}{read.core}{read.shape}"


def compare_types(old: str, new: str, before: TypeContext, after: TypeContext) -> Fit:
    """How a parameter of the new type takes what was passed for the old."""
    fit = _compare(_read(old, before), _read(new, after))
    if fit <= Fit.COMPATIBLE:
        return fit
    now = _read(new, after, _DEPTH)
    # A caller that spells the old type gets what that spelling means today, as when a class became an alias.
    respelled = _read(old, replace(before, type_named=after.type_named), _DEPTH)
    return min(_compare(_read(old, before, _DEPTH), now), _compare(respelled, now))


def _compare(old: _Type, new: _Type) -> Fit:
    if old == new:
        return Fit.SAME
    takes_values = (
        new.shape in ("", "...") or (new.shape.startswith("&") and new.const) or new.shape.startswith("&&")
    )
    if new.core in (ANY, "auto") and takes_values:
        return Fit.COMPATIBLE
    if old.core == new.core or new.core in (ANY, "auto") or (new.core == "void" and "*" in old.shape):
        if old.shape == new.shape:
            return Fit.COMPATIBLE if new.const or not old.const else Fit.BROKEN
        if "*" not in old.shape + new.shape:
            if takes_values and new.shape != "&&":
                return (
                    Fit.DOUBTFUL if old.shape == "&" and not old.const and not new.shape else Fit.COMPATIBLE
                )
            return Fit.DOUBTFUL if old.shape == "&&" or ANY in new.core else Fit.BROKEN
    numbers = _NUMBER.fullmatch(old.core) and _NUMBER.fullmatch(new.core)
    if numbers and "*" not in old.shape + new.shape:
        return Fit.DOUBTFUL if takes_values else Fit.BROKEN
    # What depends on a template parameter, or is computed or holds a macro, may come to the same.
    unknowable = not (old.core and new.core) or any(
        sign in old.core + new.core for sign in (ANY, "decltype", "_t <", "::")
    )
    unknowable |= holds_macro(old.core) or holds_macro(new.core)
    return Fit.DOUBTFUL if unknowable else Fit.BROKEN
