"""Reads a type into one form for the many ways to spell it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from itertools import groupby

from hipship.cxx.compare.lookup import View
from hipship.cxx.parse.declarations import Kind
from hipship.cxx.parse.declarators import TYPE_CALLS, function_parameters, is_macro_name
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.tokens import after_angles, after_brackets, is_word, opens_arguments, split_commas

Tokens = tuple[str, ...]

_NOISE = frozenset(("typename", "struct", "class", "enum", "union", "template", "volatile", "register"))
_NUMBER_WORDS = frozenset(("signed", "unsigned", "long", "short", "int", "char", "double"))
# Each with its bits, on the 64-bit Linux that HIP runs on.
INTEGERS = {"bool": 1, "char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}
INTEGERS |= {f"unsigned {name}": bits for name, bits in INTEGERS.items() if bits > 1}
FLOATS = {"_Float16": 16, "float": 32, "double": 64, "long double": 80}
NUMBERS = INTEGERS | FLOATS
_SYNONYMS = {
    **{f"int{INTEGERS[name]}_t": name for name in ("char", "short", "int", "long")},
    **{f"uint{INTEGERS[name]}_t": f"unsigned {name}" for name in ("char", "short", "int", "long")},
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "intmax_t"), "long"),
    **dict.fromkeys(("size_t", "uintptr_t", "uintmax_t", "ulong"), "unsigned long"),
    "uint": "unsigned int",
    "_Bool": "bool",
}
_MACRO_CALL = re.compile(r"\w \w+ \( [^*(]")  # after the name, as in `int flags DEFAULT(0)`
_DEPTH = 6  # of aliases that lead to aliases
_LONGEST = 2000  # tokens, beyond which a type is not expanded further


class Fit(IntEnum):
    SAME = 0
    COMPATIBLE = 1  # old callers compile, and mean the same
    DOUBTFUL = 2  # some may not
    BROKEN = 3


@dataclass(frozen=True)
class TypeContext:
    """What the words of a declaration mean on one side."""

    view: View | None = None
    scope: str = ""
    parameters: Collection[str] = ()  # its own template parameters, which are read as `$T`
    renames: Mapping[str, str] = field(default_factory=dict)
    injected: Tokens = ()  # `Box < T >`, for which `Box` stands inside that template
    enclosing: Collection[str] = ()  # the template parameters of its classes

    def type_named(self, name: str) -> Site | None:
        if self.view is None or name in self.enclosing:
            return None
        return self.view.type_named(self.scope, name) or self.view.type_behind_macro(self.scope, name)


@dataclass(frozen=True)
class Type:
    core: Tokens  # `const` follows what it qualifies, and a pointer to a function ends in `*` too
    const: bool = False  # of the object itself, or of the one that it refers to
    reference: str = ""
    declared: Site | None = field(default=None, compare=False)  # the class or enum that it starts with
    resolved: Collection[str] = field(default=(), compare=False)  # all its words that are classes or enums

    @property
    def number(self) -> str:
        return self.core[0] if len(self.core) == 1 and self.core[0] in NUMBERS else ""

    @property
    def pointee(self) -> "Type | None":
        return (
            replace(_type(self.core[:-1], self.declared), resolved=self.resolved)
            if self.core[-1:] == ("*",)
            else None
        )

    @property
    def is_generic(self) -> bool:
        """A bare template parameter."""
        return len(self.core) == 1 and self.core[0].startswith("$")

    def decayed(self) -> "Type":
        """As a parameter, where an array or a function is a pointer."""
        core = self.core
        if self.reference or not core:
            return self
        if core[-1] == "]" and "(" not in core[: core.index("[")]:
            start = core.index("[")
            return Type((*core[:start], *core[after_brackets(core, start) :], "*"), declared=self.declared)
        is_function = core[-1] == ")" and TYPE_CALLS.isdisjoint(core) and not is_macro_name(core[0])
        return Type((*core, "*")) if is_function else replace(self, const=False)


def read(text: str, context: TypeContext, follow: bool = False) -> Type:
    """With `follow`, aliases are followed and default template arguments are written out."""
    tokens = _spelled(text, context)
    if not follow:
        return _type(unqualified(tokens))
    found: dict[str, Site] = {}
    tokens = _expanded(tokens, context, _DEPTH, found)
    return replace(_type(tokens, found.get(tokens[0]) if tokens else None), resolved=found)


def plain(text: str, context: TypeContext) -> Tokens:
    """One spelling of a type or an expression."""
    return unqualified(_spelled(text, context))


def holds_macro(type_: str) -> bool:
    return bool(_MACRO_CALL.search(type_))


def unqualified(tokens: Sequence[str]) -> Tokens:
    return tuple(token if token == "::" else token.rpartition("::")[2] for token in tokens)


def _type(tokens: Sequence[str], declared: Site | None = None) -> Type:
    core, reference, const = list(tokens), "", False
    while core and core[-1] in ("&", "&&", "const", "..."):
        last = core.pop()
        const |= last == "const"
        reference = last if last[0] == "&" and reference != "&" else reference
    return Type(tuple(core), const, reference, declared)


def _spelled(text: str, context: TypeContext) -> Tokens:
    """Each qualified name is one token, but for what follows a template parameter or arguments."""
    tokens: list[str] = []
    words = _words(text)
    for at, word in enumerate(words):
        if context.injected[:1] == (word,) and words[at + 1 : at + 2] != ("<",):
            tokens += _spelled(" ".join(context.injected), replace(context, injected=()))
            continue
        first, separator, rest = word.partition("::")
        if first in context.parameters and tokens[-1:] != ["::"]:
            tokens += filter(None, (f"${first}", separator, rest))
        else:
            path, separator, last = word.rpartition("::")
            tokens.append(path + separator + context.renames.get(last, last))
    return tuple(tokens)


@lru_cache(maxsize=1 << 14)
def _words(text: str) -> Tokens:
    words: list[str] = []
    for is_number, run in groupby(text.split(), lambda token: token in _NUMBER_WORDS):
        for token in [_number(list(run))] if is_number else run:
            if token in _NOISE:
                continue
            if words[-1:] == ["::"] and words[-2:-1] not in ([">"], [")"]):
                words.pop()
                if words and is_word(words[-1].rpartition("::")[2]):
                    token = f"{words.pop()}::{token}"
            words.append(_SYNONYMS.get(token.removeprefix("std::"), token))
    try:
        return tuple(_tidy(words, _DEPTH))
    except (ValueError, IndexError):  # brackets that do not match
        return tuple(words)


def _number(words: list[str]) -> str:
    sized = [word for word in words if word not in ("signed", "unsigned", "int")]
    return " ".join(["unsigned"] * ("unsigned" in words) + (sorted(sized, reverse=True) or ["int"]))


def _tidy(words: Sequence[str], depth: int) -> list[str]:
    """Without attribute macros and the names of a callback's parameters, and with `const` to the right."""
    words = _without_attributes(words)
    tidy: list[str] = []
    moved: list[str] = []  # what belongs at the end: the `*` of `void (*)(int)`
    const, at = words[:1] == ["const"], 0
    while (at := max(at, const)) < len(words):
        word, end = words[at], at + 1
        if const and word in ("*", "&", "&&", "[", "...", "(") and TYPE_CALLS.isdisjoint(tidy[-1:]):
            tidy, const = [*tidy, "const"], False
        if word == "<" and tidy and opens_arguments(unqualified(tidy[-1:]), 1) and depth:
            end = after_angles(unqualified(words), at) or end
            parts = arguments(words[at + 1 : end - 1])
            tidy += [word] if end == at + 1 else bracketed([_tidy(part, depth - 1) for part in parts])
        elif word == "(" and tidy and depth:
            end = after_brackets(words, at)
            inside = [one for one in words[at + 1 : end - 1] if not one.isupper()]
            if (inside[:1] in (["*"], ["&"]) and words[end : end + 1] == ["("]) or (
                inside == ["*"] and words[end : end + 1] == ["["]
            ):
                moved += inside
            elif TYPE_CALLS.isdisjoint(tidy[-1:]) and tidy[-1] != "sizeof" and not tidy[-1].isupper():
                tidy += bracketed(_parameter_types(words[at + 1 : end - 1], depth - 1), "()")
            else:
                tidy += words[at:end]
        else:
            tidy.append(word)
        at = end
    return [*tidy, *["const"] * const, *moved]


def _parameter_types(words: Sequence[str], depth: int) -> list[list[str]]:
    names = [one.name for one in function_parameters([word.split()[-1] for word in unqualified(words)])]
    parts = zip(arguments(words), names, strict=False)
    types = [_tidy([word for word in part if word != name], depth) for part, name in parts]
    return [type_[:-1] if type_[-1:] == ["const"] else type_ for type_ in types]


def _without_attributes(words: Sequence[str]) -> list[str]:
    """Another package's macro for an attribute stands beside a whole type, as in `LIB_API int`."""
    start = 0
    while start + 1 < len(words) and words[start].isupper() and len(words[start]) > 2:
        end = after_brackets(words, start + 1) if words[start + 1] == "(" else start + 1
        rest = [word for word in words[end : end + 2] if word != "const"]
        if not rest or not rest[0][0].isalpha() or (rest[0].isupper() and not is_macro_name(words[start])):
            break
        start = end
    kept = list(words[start:])
    while len(kept) > 1 and is_macro_name(kept[-1]) and (kept[-2] in ("*", "&", ">") or kept[-2].islower()):
        if kept[:-1] == ["const"]:
            break
        kept.pop()
    return kept


def arguments(tokens: Sequence[str]) -> list[Tokens]:
    """What stands between commas."""
    parts, at = [], 0
    for part in split_commas([token.lstrip("$") or token for token in unqualified(tokens)]):
        parts.append(tuple(tokens[at : at + len(part)]))
        at += len(part) + 1
    return [part for part in parts if part]


def bracketed(parts: Sequence[Sequence[str]], brackets: str = "<>") -> list[str]:
    return [brackets[0], *[token for part in parts for token in (",", *part)][1:], brackets[1]]


def _expanded(tokens: Sequence[str], context: TypeContext, depth: int, found: dict[str, Site]) -> Tokens:
    result: list[str] = []
    at, bare = 0, unqualified(tokens)
    while at < len(tokens):
        name, word, at = tokens[at], bare[at], at + 1
        is_name = is_word(word) and result[-1:] != ["::"] and not name.startswith("std::")
        site = context.type_named(name) if is_name and depth and len(tokens) < _LONGEST else None
        if site is None:
            # A member of a class that was not found is as unknown as one of a template parameter.
            result += ["::"] * (is_name and name[0].isupper() and name != word) + [word]
            continue
        given: list[Tokens] = []
        if bare[at : at + 1] == ("<",) and (end := after_angles(bare, at)):
            given = [_expanded(part, context, depth, found) for part in arguments(tokens[at + 1 : end - 1])]
            at = end
        result += _instance(site, given, context, depth - 1, found)
    return tuple(result)


def _instance(
    site: Site, given: list[Tokens], context: TypeContext, depth: int, found: dict[str, Site]
) -> Sequence[str]:
    declaration = site.declaration
    template = declaration.template or ()
    own = TypeContext(context.view, declaration.scope, [one.name for one in template], context.renames)
    if declaration.is_member and declaration.scope == context.scope:
        own = replace(own, injected=context.injected, enclosing=context.enclosing)
    values: dict[str, Sequence[str]] = {}

    def filled(text: str) -> Tokens:
        tokens = _expanded(_spelled(text, own), own, depth, found)
        return tuple(new for token in tokens for new in values.get(token, [token]))

    for at, parameter in enumerate(template):
        if at == len(given) and parameter.default is not None:
            given = [*given, filled(parameter.default)]
        if at < len(given):
            values[f"${parameter.name}"] = bracketed(given[at:])[1:-1] if parameter.is_pack else given[at]
    if declaration.kind is Kind.ALIAS:
        return filled(declaration.type or "decltype")  # one that was too long to keep is as unknown as that
    word = context.renames.get(declaration.word, declaration.word)
    found[word] = site
    return [word, *bracketed(given)] if given else [word]
