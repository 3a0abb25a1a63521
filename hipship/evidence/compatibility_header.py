"""Writes the header that stands at a removed path and forwards to its drop-in replacement."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product

from hipship.cxx.compare.placeholders import (
    forwarded,
    given,
    in_namespace,
    named,
    passed_on,
    placeholder_arguments,
    required,
    template_head,
    with_defaults,
)
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.spelling import format_tokens, parameter_list

_NOTICE = re.compile(r"(SPDX-License-Identifier:.*?|Copyright\b.*?)\s*(?:\*+/)?\s*$", re.M)
_YEARS = re.compile(r"\b((?:19|20)\d\d)(?:\s*-\s*(?:(?:19|20)?\d\d|present))?\b(?!.*\b(?:19|20)\d\d\b)")
_PLAIN_PATH = re.compile(r"[\w+./ -]+", re.A)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_CHEAP_TO_COPY = re.compile(r"[*&\[]|\b(const|bool|char|short|int|long|unsigned|float|double|\w+_t)\b(?!.*>)")
_PIECE = 56  # characters of the notice on a line, which then fits in 80 columns


class CannotForward(Exception):
    """No header can give the old names their old meaning."""


@dataclass(frozen=True)
class Rename:
    old: Sequence[Declaration]  # with its overloads
    new_name: str  # qualified


def find_renames(
    names: Mapping[str, Sequence[Declaration]], new_names: Mapping[str, str], text: str
) -> list[Rename]:
    """In the order of the old header, whose `names` and `text` these are, since one may use an earlier one."""
    code = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    renames = {}
    for name, new_name in new_names.items():
        old = [
            _with_specifiers(_with_inner_parameters(one, code), code) for one in with_defaults(names[name])
        ]
        renames[name] = Rename(old, new_name)
        scope = new_name.rpartition("::")[0]
        if old[0].kind is Kind.ENUM and "scoped" not in old[0].flags and scope != old[0].scope:
            for one, *_ in names.values():  # its enumerators moved with it
                if (one.kind, one.scope, one.shape) == (Kind.ENUMERATOR, old[0].scope, old[0].word):
                    renames[one.name] = Rename([one], one._replace(scope=scope).name)
    return sorted(renames.values(), key=lambda rename: rename.old[0].line)


def _with_inner_parameters(old: Declaration, code: str) -> Declaration:
    """The index does not keep a template template parameter's own parameters, which an alias must match."""

    def written(parameter: Parameter) -> Parameter:
        if not parameter.type.startswith("template"):
            return parameter
        pattern = rf"\btemplate\s*<([^<>]*)>\s*(?:class|typename)[\s.]*{re.escape(parameter.name)}\s*[,=>]"
        found = min(
            re.finditer(pattern, code),
            key=lambda match: abs(code.count("\n", 0, match.start()) + 1 - old.line),
            default=None,
        )
        if found is None:
            return parameter
        inner = " ".join(found[1].split())
        return parameter._replace(type=f"template < {inner} > typename" + " ..." * parameter.is_pack)

    return old._replace(template=old.template and tuple(map(written, old.template)))


def _with_specifiers(old: Declaration, code: str) -> Declaration:
    """Adds to a function's flags what a wrapper must repeat, and the index does not keep."""
    start = sum(map(len, code.splitlines(keepends=True)[: old.line - 1]))
    found = re.compile(rf"\b{re.escape(old.word)}\s*\([^;{{]*").search(code, start)
    if old.kind is not Kind.FUNCTION or not found:
        return old
    before = code[max(code.rfind(mark, 0, found.start()) for mark in ";{}") + 1 : found.start()]
    words = re.findall(r"\b(?:constexpr|__host__|__device__)\b", re.sub(r"(?m)^\s*#.*", "", before))
    words += re.findall(r"\bnoexcept\b(?!\s*\()", found[0])
    return old._replace(flags=(*old.flags, *words))


def compatibility_header(
    header: str, replacement: str, renames: Sequence[Rename], model: str, year: int
) -> str:
    """`model` is the text of a header of the project, whose copyright and licence lines are taken over."""
    if not (_PLAIN_PATH.fullmatch(header) and _PLAIN_PATH.fullmatch(replacement)):
        raise CannotForward("its name cannot be written in an ASCII include")
    runs = groupby(renames, key=lambda rename: rename.old[0].scope)
    parts = [
        "\n".join(_notices(model, year)),
        "#pragma once",
        # In quotes, a bare name could find a sibling, or this very file.
        f'#include "{replacement}"' if "/" in replacement else f"#include <{replacement}>",
        _deprecation(replacement),
        *(_in_namespace(scope, [line for one in run for line in _forwarders(one)]) for scope, run in runs),
    ]
    text = "\n\n".join(filter(None, parts)) + "\n"
    if not text.isascii():
        raise CannotForward("its declarations are not ASCII")
    return text


def _deprecation(replacement: str) -> str:
    """The compiler names this header itself. A message, unlike a warning, survives -Werror."""
    pieces = [""]
    for word in re.split(r"(?<=[ /])", f"This header is deprecated: include {replacement}"):
        if len(pieces[-1] + word) > _PIECE:
            pieces.append("")
        pieces[-1] += word
    return "#pragma message(" + f" \\\n{' ' * 16}".join(f'"{piece}"' for piece in pieces) + ")"


def _in_namespace(scope: str, lines: list[str]) -> str:
    parts = [part for part in scope.split("::") if part]
    opening = "\n".join(f"namespace {part} {{" for part in parts)
    closing = "\n".join(f"}} // namespace {part}" for part in reversed(parts))
    return "\n\n".join(filter(None, [opening, *lines, closing]))


def _notices(model: str, year: int) -> Iterator[str]:
    for notice in dict.fromkeys(_NOTICE.findall(model[:2000])):
        if notice.startswith("Copyright"):
            notice = _YEARS.sub(lambda m: str(year) if m[1] == str(year) else f"{m[1]}-{year}", notice)
        ascii_ = unicodedata.normalize("NFKD", notice.replace("©", "(c)")).encode("ascii", "ignore").decode()
        # A backslash at the end would draw the next line into the comment.
        yield "// " + "".join(filter(str.isprintable, ascii_)).rstrip("\\ ")


def _forwarders(rename: Rename) -> Iterator[str]:
    old = rename.old[0]
    scope, _, word = rename.new_name.rpartition("::")
    target = word if scope == old.scope else f"::{rename.new_name}"
    if old.kind is Kind.MACRO:
        yield f"#define {old.word} {word}"
    elif old.kind is Kind.ENUMERATOR and old.scope.rpartition("::")[2] == old.shape != "":
        raise CannotForward(f"{old.name} was renamed, and nothing can be added to an enum from outside")
    elif word == old.word:
        yield f"using {target};"
    elif old.kind is Kind.FUNCTION:
        overloads = {_overload(one): one for one in rename.old}
        yield from (_wrapper(one, target) for one in overloads.values())
    else:
        values = {Kind.VARIABLE: "inline constexpr auto&", Kind.ENUMERATOR: "inline constexpr auto"}
        declared = f"{values.get(old.kind, 'using')} {old.word} = {target}"
        if old.template is None:
            yield f"{declared};"
        else:
            yield f"{template_head(old.template, defaults=True)}\n{declared}{forwarded(old.template)};"


def _overload(old: Declaration) -> tuple[object, ...]:
    """The same for a function's declaration and its definition."""
    return old.type, *(tuple(p.type for p in some or ()) for some in (old.template, old.parameters))


def _wrapper(old: Declaration, target: str) -> str:
    parameters = named(old.parameters or (), "arg")
    if "kernel" in old.flags or any(parameter.type == "..." for parameter in parameters):
        raise CannotForward(
            f"{old.word} is a kernel or takes C varargs, and no other function can stand for it"
        )
    lines = []
    if old.template is not None:
        lines.append(template_head(old.template, defaults=True))
        # A pack would swallow the arguments after it, so those are left to be deduced.
        pack = next((at for at, parameter in enumerate(old.template) if parameter.is_pack), len(old.template))
        target += forwarded(old.template[: pack + 1])
    words = [f"__{space}__" for space in ("host", "device") if space in old.flags]
    if not set(words) <= set(old.flags):  # a macro gave them, as in a library that plain C++ can use too
        lines += ["#if defined(__HIP__) || defined(__CUDACC__)", " ".join(words), "#endif"]
        words = []
    result = format_tokens(old.type) or "decltype(auto)"
    trailing = f" -> {result}" if "decltype" in result and result != "decltype(auto)" else ""
    words += ["constexpr" if "constexpr" in old.flags else "inline", "auto" if trailing else result, old.word]
    noexcept = " noexcept" * ("noexcept" in old.flags)
    lines.append(f"{' '.join(words)}({parameter_list(parameters)}){noexcept}{trailing}")
    return "\n".join([*lines, "{", f"    return {target}({', '.join(map(_moved, parameters))});", "}"])


def _moved(parameter: Parameter) -> str:
    """What is taken by value may not be one that can be copied."""
    if _CHEAP_TO_COPY.search(parameter.type):
        return passed_on(parameter)
    return f"static_cast<decltype({parameter.name})&&>({parameter.name})" + "..." * parameter.is_pack


def assertions(rename: Rename) -> Iterator[tuple[str, str | None]]:
    """Code that compiles only if the old name is the same thing as the new one, each with its control.

    The control compares the new name with itself, and fails where the made-up arguments do not suit the template.
    """
    old = rename.old[0]
    if old.kind is Kind.MACRO:
        yield f"#ifndef {old.word}\n#error {old.word} is not defined\n#endif", None
    elif old.kind not in (Kind.CLASS, Kind.ALIAS, Kind.ENUM):
        yield f"namespace check {{ using ::{old.name}; }}", None
    elif old.template is None:
        yield _one_type(rename, old.name, None, False), None
    else:
        fewest = tuple(required(old.template))
        for some, distinct in dict.fromkeys(product((old.template, fewest), (True, False))):
            yield (
                _one_type(rename, old.name, some, distinct),
                _one_type(rename, rename.new_name, some, distinct),
            )


def _one_type(rename: Rename, name: str, parameters: Sequence[Parameter] | None, distinct: bool) -> str:
    values, lines = placeholder_arguments(parameters or (), distinct)
    arguments = given(parameters, values)
    same = f"__is_same(::{name}{arguments}, ::{rename.new_name}{arguments})"
    return in_namespace(rename.old[0].scope, [*lines, f'static_assert({same}, "not one type");'])
