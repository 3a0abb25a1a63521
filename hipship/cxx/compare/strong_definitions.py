"""Definitions in a header that each file which includes it would give to the linker anew."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hipship.cxx.compare.inclusion import keeps_its_scopes, may_read, source_of
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.declarators import declarator
from hipship.cxx.parse.directives import DIRECTIVE, without_comments
from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.parse.statements import Reader, Statement
from hipship.cxx.parse.tokens import KEYWORDS, guard_of, split_sections, tokenize

_NO_SYMBOL = frozenset(("member", "friend", "inline", "constexpr", "static", "deleted", "typedef"))
_QUALIFIED = re.compile(
    r"(?!\s*(?:using|typedef|namespace|[/*#]))[^=]*?[\w>]::\s*(?:~?\w+\s*[(=;[{]|operator)"
)
_NO_MEMBER = ("using", "namespace", "static_assert", "class", "struct")
_WORD = re.compile(r"[A-Za-z_]\w*")
_SCALARS = frozenset(("bool", "char", "short", "int", "long", "unsigned", "float", "double", "*"))
_ARGUMENTS = re.compile(r"<[^<>]*>")
_ATTRIBUTE = re.compile(
    r"\[\[.*?\]\]|__(?:attribute__|declspec)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", re.S
)
_STRING = re.compile(r'"[^"\n]*"')
_ASM_LABEL = re.compile(r"\b(?:asm|__asm|__asm__)\b")
_LINKAGE_ATTRIBUTE = re.compile(r"weak|gnu_inline|always_inline|internal_linkage|selectany|target|common|asm")
_LINKAGE_WORD = re.compile(r"inline|static|const|extern|template|typedef")
_SPACES = frozenset(("__host__", "__device__", "__global__", "__inline", "__inline__"))
_STANDARD_TYPE = re.compile(
    r"(?:std::)?(?:u?int\d+_t|size_t)|std::(?:string|mutex|(?:vector|map|atomic)<.*>)"
)
_DEEPEST = 5  # macros within macros


class Definition(NamedTuple):
    name: str  # qualified
    what: str
    line: int
    signature: str
    # False where it may be inline or constant after all, by an alias or an earlier declaration.
    is_sure: bool
    only_in_c: bool = False  # C++ would keep it to its file, or merge the copies

    @property
    def key(self) -> tuple[str, str, bool]:
        return self.name, self.signature, self.only_in_c


def strong_definitions(index: HeaderIndex, header: str, in_c: bool = False) -> list[Definition]:
    """`in_c` adds those that are strong only by the rules of C: constants, and some inline functions."""
    blob = index.inventory.headers[header].blob
    declarations = index.declarations(header)
    found = [_free(index, header, one) for one in declarations if _is_strong(one)]
    if in_c:
        strong = (one for one in declarations if _is_strong_in_c(index, header, one))
        found += [_free(index, header, one)._replace(is_sure=True, only_in_c=True) for one in strong]
    if blob and _may_define_members(blob.text(), declarations):
        with suppress(ValueError, IndexError):  # the parser has reported that it cannot be read
            found += _members(index, header, without_comments(blob.read()))
    return found


def _is_constant(type_: Sequence[str]) -> bool:
    """The thing itself, and not what it points to."""
    outer = _ARGUMENTS.sub("", " ".join(type_)).partition("[")[0]
    return "const" in outer.rpartition("*")[2].split() and "&" not in outer


def _is_strong(one: Declaration) -> bool:
    if one.template or not _NO_SYMBOL.isdisjoint(one.flags):
        return False
    if "device" in one.flags and "host" not in one.flags:
        return False
    if one.kind is Kind.FUNCTION:
        return "defined" in one.flags
    if one.kind is not Kind.VARIABLE:
        return False
    if "extern" in one.flags:
        return "defined" in one.flags
    return one.template == () or not _is_constant(one.type.split())


def _is_strong_in_c(index: HeaderIndex, header: str, one: Declaration) -> bool:
    if one.scope or one.template is not None or not {"static", "constexpr"}.isdisjoint(one.flags):
        return False
    if one.kind is Kind.VARIABLE:
        return "extern" not in one.flags and _is_constant(one.type.split())
    if one.kind is not Kind.FUNCTION or "defined" not in one.flags:
        return False
    # An inline definition is an external one, if any declaration says `extern` or leaves out `inline`.
    sites = index.lookup(one.name, one.word, index.closure(header))
    flags = [
        each.flags
        for _, each in sites
        if each.kind is Kind.FUNCTION and each.condition in ("", one.condition)
    ]
    is_inline = any("inline" in each for each in flags) and not any("static" in each for each in flags)
    return is_inline and any("extern" in each or "inline" not in each for each in flags)


def _free(index: HeaderIndex, header: str, one: Declaration) -> Definition:
    what = "explicit specialisation" if one.template == () else one.kind.value
    signature = " ".join((*(one.arguments or ()), *(parameter.type for parameter in one.parameters or ())))
    is_sure = one.kind is Kind.FUNCTION or _is_mutable(index, header, one.type.partition("[")[0].split())
    # Unlike a function, a specialisation does not take `inline` from what was declared before it.
    is_sure = is_sure and (one.template == () or not _is_declared_inline(index, header, one.name))
    return Definition(one._replace(arguments=None).name, what, one.line, signature, is_sure)


def _is_mutable(index: HeaderIndex, header: str, words: list[str]) -> bool:
    """Whether a variable of this type surely is not const, as an alias could make it."""
    if not words or _is_constant(words):
        return False
    if (
        words[-1] in _SCALARS
        or words[0] in ("struct", "enum", "union")
        or _STANDARD_TYPE.fullmatch("".join(words))
    ):
        return True
    return any(index.classes_named(without_arguments(" ".join(words)).split()[-1], header))


def _is_declared_inline(index: HeaderIndex, header: str, name: str) -> bool:
    sites = index.lookup(name, name.rpartition("::")[2].lstrip("~"), index.closure(header))
    earlier = (site.declaration for site in sites if "defined" not in site.declaration.flags)
    return any(
        {"inline", "constexpr"}.intersection(one.flags) or ("static" in one.flags and not one.is_member)
        for one in earlier
    )


def _may_define_members(text: str, declarations: Sequence[Declaration]) -> bool:
    """Whether a qualified name is declared outside all that the parser kept. It saves reading most headers again."""
    lines = text.split("\n")
    for one in declarations:
        if one.kind is not Kind.NAMESPACE and not one.is_member and one.end > one.line + 1:
            lines[one.line : one.end - 1] = [""] * (one.end - 1 - one.line)
    return any("::" in line and any(map(_QUALIFIED.match, re.split("(?<=[;}])", line))) for line in lines)


def _members(index: HeaderIndex, header: str, text: str) -> Iterator[Definition]:
    """Those with a qualified name, as `int Plan::size() { ... }`, which the parser leaves out."""
    sections = split_sections(text)
    reader = Reader(tokenize(sections, guard_of(sections)), {}, {})
    for scopes, statement in _statements(reader):
        flags, head = statement.flags, statement.head
        if (
            statement.template
            or not _NO_SYMBOL.isdisjoint(flags)
            or ("device" in flags and "host" not in flags)
        ):
            continue
        found = declarator(head)
        is_function = found.parameters is not None
        has_body = "defined" in flags or "default" in found.tail or found.default is not None
        if not found.qualified or not (has_body or not (is_function or statement.template == [])):
            continue
        owner = re.search(r"(?:\w+ :: )+$", without_arguments(" ".join(found.type)) + " ")
        name = "::".join((*scopes, *_WORD.findall(owner[0] if owner else ""), found.name))
        yield Definition(
            name,
            "member function" if is_function else "static member",
            statement.line,
            " ".join(head),
            # A class in an unnamed namespace, or a member that was declared constexpr, gives no symbol.
            is_sure=bool(index.lookup(name, found.name.lstrip("~"), index.closure(header)))
            and not _is_declared_inline(index, header, name),
        )


def without_arguments(text: str) -> str:
    while _ARGUMENTS.search(text):
        text = _ARGUMENTS.sub("", text)
    return " ".join(text.split())


def _statements(reader: Reader) -> Iterator[tuple[list[str], Statement]]:
    """Those that stand in named namespaces and no class, each with the names."""
    opened: list[list[str] | None] = []  # None for a class or an unnamed namespace
    while token := reader.peek():
        if token == "}":
            reader.at += 1
            del opened[-1:]
            continue
        statement = reader.statement(None)
        if statement.opens:
            names = [word for word in statement.head[1:] if word != "::"]
            if statement.opens == "linkage" or (
                statement.opens == "namespace" and "inline" in statement.flags
            ):
                opened.append([])
            else:
                opened.append(names or None if statement.opens == "namespace" else None)
        elif None not in opened and _is_qualified(statement):
            yield [name for names in opened for name in names or ()], statement


def _is_qualified(statement: Statement) -> bool:
    head = statement.head
    return "::" in head and head[0] not in _NO_MEMBER and not statement.declares_nothing


def is_read_surely(index: HeaderIndex, header: str, name: str, line: int) -> bool:
    """Whether no macro or attribute around a definition's name may give it another linkage than the parser saw."""
    lines = without_comments(source_of(index, header)).split("\n")
    word = _WORD.search(name.rpartition("::")[2])
    earlier = "\n" + "\n".join(lines[max(line - 5, 0) : line])
    lead = re.split("[;{}]", DIRECTIVE.sub("", earlier))[-1]
    text = _STRING.sub("", lead + "\n" + "\n".join(lines[line : line + 5]))
    named = word and re.search(rf"\b{word[0]}\b[^;{{}}]*", text)
    # `enum Mode UNDERLYING(char) { ... }` reads as a function.
    is_a_macro = word and (
        _bodies(index, word[0]) or (named and word[0].isupper() and "(" in named[0].partition("=")[0])
    )
    if not named or is_a_macro or not keeps_its_scopes(index, header):
        return False
    head = re.split("[;{}]", text[: named.start()])[-1]
    if "#" in head or _has_linkage_attribute(head + named[0]):
        return False
    head = without_arguments(_ATTRIBUTE.sub("", head))
    others = set(_WORD.findall(re.sub(r"::\s*\w+", "", head))) - KEYWORDS - _SPACES - set(name.split("::"))
    bodies = {other: _bodies(index, other) for other in others}
    if not all(_is_certain(index, found, _DEEPEST) for found in bodies.values()):
        return False
    # One word may be its type. Any more are macros of another package.
    unknown = [other for other in others if not bodies[other]]
    has_scalar = not {*_SCALARS, "void", "auto"}.isdisjoint(_WORD.findall(head))
    return len(unknown) <= (not has_scalar)


def _has_linkage_attribute(text: str) -> bool:
    return any(map(_LINKAGE_ATTRIBUTE.search, _ATTRIBUTE.findall(text))) or bool(_ASM_LABEL.search(text))


def _bodies(index: HeaderIndex, name: str) -> set[str]:
    """Those of a macro that a consumer in C or in C++ may get."""
    return {
        macro.body
        for header, macro in index.branches.programs.definitions.get(name, ())
        if may_read(index, header, macro.line) or may_read(index, header, macro.line, in_c=True)
    }


def _is_certain(index: HeaderIndex, bodies: set[str], depth: int) -> bool:
    """Whether a macro with these definitions says the same of linkage, whichever of them counts."""
    texts = [_STRING.sub("", body).replace("[ [", "[[").replace("] ]", "]]") for body in bodies]
    if not depth or any(map(_has_linkage_attribute, texts)):
        return not bodies
    texts = [_ATTRIBUTE.sub("", text) for text in texts]
    inner = [_bodies(index, word) for text in texts for word in set(_WORD.findall(text)) - KEYWORDS - _SPACES]
    said = {frozenset(_LINKAGE_WORD.findall(text)) for text in texts}
    # Beside a second definition, a macro within one must say nothing at all.
    is_hidden = len(texts) > 1 and any(_LINKAGE_WORD.search(body) for found in inner for body in found)
    return (
        len(said) <= 1
        and not is_hidden
        and all(found and _is_certain(index, found, depth - 1) for found in inner)
    )
