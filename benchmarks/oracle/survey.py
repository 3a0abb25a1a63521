"""Reads a header's declarations with libclang. One that a macro writes has no text to edit, and is left out."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from clang.cindex import Diagnostic, Index, TranslationUnit, TranslationUnitLoadError

from benchmarks.oracle.declarations import (
    DIRECTIVE,
    INTEGER,
    NOWHERE,
    Declaration,
    Header,
    Parameter,
    Span,
    code_of,
    without_comments,
)
from benchmarks.oracle.library import INCLUDE, Library, resource_folder

Cursor = Any

_RUNTIME = "hip/hip_runtime.h"
_CLASSES = (
    "STRUCT_DECL",
    "CLASS_DECL",
    "UNION_DECL",
    "CLASS_TEMPLATE",
    "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION",
)
_KINDS = {
    **dict.fromkeys(_CLASSES, "class"),
    **dict.fromkeys(("FUNCTION_DECL", "FUNCTION_TEMPLATE", "CXX_METHOD", "CONSTRUCTOR"), "function"),
    **dict.fromkeys(("TYPEDEF_DECL", "TYPE_ALIAS_DECL", "TYPE_ALIAS_TEMPLATE_DECL"), "alias"),
    "FIELD_DECL": "field",
    "VAR_DECL": "variable",
    "ENUM_DECL": "enum",
    "ENUM_CONSTANT_DECL": "enumerator",
}
_TEMPLATE_PARAMETERS = {
    "TEMPLATE_TYPE_PARAMETER": "type",
    "TEMPLATE_NON_TYPE_PARAMETER": "value",
    "TEMPLATE_TEMPLATE_PARAMETER": "template",
}
_ATTRIBUTES = {"CUDAHOST_ATTR": "host", "CUDADEVICE_ATTR": "device", "CUDAGLOBAL_ATTR": "kernel"}
_SCALAR = re.compile(r"BOOL|U?CHAR.*|SCHAR|U?SHORT|U?INT|U?LONG(LONG)?|FLOAT|DOUBLE")
_TYPE_WORDS = {"const", "typename", "struct", "enum", "union", "unsigned", "signed", "auto", "decltype", "::"}


def survey(library: Library, name: str, scratch: Path) -> Header | None:
    """None for a header that does not compile alone."""
    others = "\n".join(library.read(each) for each in library.closure(name)[1:])
    path = os.path.join(library.root, name)
    arguments = [*library.arguments(), "-I", library.root, "-resource-dir", resource_folder(library.compiler)]
    try:
        # Most of the time would go to HIP's runtime header, each time.
        if _RUNTIME in INCLUDE.findall(library.read(name) + others):
            prefix = scratch / "runtime.pch"
            if not prefix.exists():
                source = scratch / "runtime.h"
                source.write_text(f"#include <{_RUNTIME}>\n")
                Index.create().parse(str(source), arguments, options=TranslationUnit.PARSE_INCOMPLETE).save(
                    str(prefix)
                )
            arguments += ["-include-pch", str(prefix)]
        unit = Index.create(excludeDecls=True).parse(
            "survey", arguments, [("survey", f'#include "{path}"\n')]
        )
    except TranslationUnitLoadError:
        return None
    if any(each.severity >= Diagnostic.Error for each in unit.diagnostics):
        return None
    reader = _Reader(library, name)
    found = list(reader.scope(unit.cursor, ()))
    borrowed = {each.key: each for cursor in reader.named for each in _borrowed(library, name, cursor)}
    declarations = (Declaration("header", name), *found, *_directives(library, name, reader.text))
    return Header(
        name, library.language, reader.text, reader.code, declarations, (*borrowed.values(),), others
    )


def _kind(cursor: Cursor) -> str:
    try:
        return str(cursor.kind.name)
    except ValueError:  # the bindings lack some of the library's kinds
        return ""


def _file(cursor: Cursor) -> str:
    file = cursor.location.file
    return os.path.normpath(file.name) if file else ""


def _extent(cursor: Cursor) -> Span:
    return Span(cursor.extent.start.offset, cursor.extent.end.offset)


def _category(cursor: Cursor) -> str:
    try:
        kind = cursor.type.get_canonical().kind.name
    except ValueError:
        return "other"
    return "scalar" if _SCALAR.fullmatch(kind) else "pointer" if kind == "POINTER" else "other"


def _borrowed(library: Library, header: str, cursor: Cursor) -> Iterator[Declaration]:
    name = os.path.relpath(_file(cursor) or "/", library.root)
    if name == header or name.startswith("..") or _kind(cursor) not in _CLASSES:
        return
    namespaces: list[str] = []
    parent = cursor.semantic_parent
    while _kind(parent) == "NAMESPACE":
        namespaces.insert(0, parent.spelling)
        parent = parent.semantic_parent
    if _kind(parent) not in _CLASSES:
        found = next(_Reader(library, name).declaration(cursor, tuple(namespaces), None), None)
        if found and found.is_public:
            yield replace(found, file=name)


def _directives(library: Library, name: str, text: str) -> Iterator[Declaration]:
    plain = without_comments(text)
    guard = re.match(r"\s*#\s*ifndef\s+(\w+)\s*#\s*define\s+\1\s*\n", plain)
    for line in DIRECTIVE.finditer(plain):
        span = Span(line.start(), line.start() + len(line[0].rstrip()))
        if included := INCLUDE.match(line[0]):
            if resolved := library.resolve(included[1], name):
                yield Declaration("include", included[1], span, span.start, value=resolved)
        elif guard and line.start() < guard.end() - 1:
            continue
        elif macro := re.match(r"\s*#\s*define\s+(\w+)(\([^)]*\))?\s*(.*?)\s*$", line[0], re.DOTALL):
            at = line.start()
            yield Declaration(
                "macro",
                macro[1],
                span,
                at + macro.start(1),
                parameters=tuple(Parameter("", each) for each in re.findall(r"\w+|\.\.\.", macro[2] or "")),
                parentheses=Span(at + macro.start(2), at + macro.end(2)) if macro[2] else NOWHERE,
                value=macro[3],
                value_span=Span(at + macro.start(3), at + macro.end(3)),
            )
        elif switch := re.match(r"\s*#\s*(ifdef|ifndef)\s+(\w+)", line[0]):
            yield Declaration("switch", switch[2], span, span.start, value=switch[1])


class _Reader:
    def __init__(self, library: Library, name: str) -> None:
        self.is_c = library.language == "c"
        self.path = os.path.normpath(os.path.join(library.root, name))
        self.text = library.read(name)
        self.plain = without_comments(self.text)
        self.code = code_of(self.text)
        self.named: list[Cursor] = []  # definitions of the types that public signatures name

    def scope(self, parent: Cursor, namespaces: tuple[str, ...]) -> Iterator[Declaration]:
        for cursor in parent.get_children():
            if _file(cursor) != self.path:
                continue
            if _kind(cursor) == "NAMESPACE":
                yield from self.scope(cursor, (*namespaces, cursor.spelling or "_anonymous"))
            elif _kind(cursor) in ("LINKAGE_SPEC", "UNEXPOSED_DECL"):
                yield from self.scope(cursor, namespaces)
            elif cursor.semantic_parent is not None and _kind(cursor.semantic_parent) not in _CLASSES:
                yield from self.declaration(cursor, namespaces, None)

    def declaration(
        self, cursor: Cursor, namespaces: tuple[str, ...], owner: Declaration | None
    ) -> Iterator[Declaration]:
        outer, access = cursor, cursor.access_specifier.name.lower()
        if _kind(outer) in ("FRIEND_DECL", "TYPE_ALIAS_TEMPLATE_DECL"):
            cursor = next((each for each in outer.get_children() if _kind(each) in _KINDS), cursor)
        kind, name, at = _KINDS.get(_kind(cursor)), cursor.spelling, cursor.location.offset
        if kind == "function" and not name.startswith("operator"):
            name = name.partition("<")[0]
        if _kind(outer) == "FRIEND_DECL":
            kind, access = "friend" if kind == "function" else None, "public"
        if kind is None or not self.code.startswith("operator" if name[:8] == "operator" else name, at):
            return
        if kind in ("class", "enum") and not cursor.is_definition():
            return
        children = list(outer.get_children() if kind == "alias" else cursor.get_children())
        extent = _extent(outer)
        if not extent.start <= at <= extent.end:
            return
        template = tuple(
            self._parameter(each, _TEMPLATE_PARAMETERS[_kind(each)])
            for each in children
            if _kind(each) in _TEMPLATE_PARAMETERS
        )
        span = extent if kind == "enumerator" else self._statement(extent)
        opening = re.compile(r"\s*template\s*<").match(self.code, span.start)
        last = template[-1].span.end if template else span.start
        head_at = self.code.find(">", last) + 1 if opening else span.start
        words = set(re.findall(r"\w+", self.code[head_at:at]))
        traits = words & {"static", "constexpr", "explicit", "inline", "extern", "union"}
        traits |= {_ATTRIBUTES[_kind(each)] for each in children if _kind(each) in _ATTRIBUTES}
        if self.code[span.end - 1] == ";" and (kind == "alias" or "typedef" not in words):
            traits.add("whole")
        found = Declaration(
            kind,
            name,
            span,
            at,
            namespaces,
            owner,
            access if access in ("private", "protected") else "public",
            template,
            head_at=head_at,
            traits=frozenset(traits),
        )
        if kind in ("class", "enum"):
            yield from self._type(cursor, found, children)
            return
        if found.is_public:
            self._note_types(children)
        if kind in ("function", "friend"):
            yield from self._function(cursor, found, children)
        else:
            yield self._value(cursor, found)

    def _note_types(self, cursors: list[Cursor]) -> None:
        for each in cursors:
            if _kind(each) in ("TYPE_REF", "TEMPLATE_REF"):
                if (
                    each.referenced is not None
                    and (definition := each.referenced.get_definition()) is not None
                ):
                    self.named.append(definition)
            elif _kind(each) == "PARM_DECL":
                self._note_types(list(each.get_children()))

    def _statement(self, extent: Span) -> Span:
        """With the semicolon, and with leading macros that expand to nothing."""
        start = extent.start
        while leading := re.search(
            r"[^\s;{}:,][^;{}:,\n]*\n?[ \t]*\Z", self.code[max(start - 200, 0) : start]
        ):
            start -= len(leading[0])
        semicolon = re.compile(r"\s*(=\s*(default|delete|0)\s*)?;").match(self.code, extent.end)
        return Span(start, semicolon.end() if semicolon else extent.end)

    def _words(self, start: int, end: int) -> str:
        return " ".join(self.plain[start:end].split())

    def _closing(self, at: int) -> int:
        """Just past the bracket that matches the one at `at`."""
        opening, depth = self.code[at], 0
        closing = {"(": ")", "<": ">", "{": "}"}[opening]
        for index in range(at, len(self.code)):
            depth += (self.code[index] == opening) - (self.code[index] == closing)
            if not depth:
                return index + 1
        return len(self.code)

    def _parameter(self, cursor: Cursor, category: str) -> Parameter:
        span, name, at = _extent(cursor), cursor.spelling, cursor.location.offset
        if dots := re.compile(r"\s*\.\.\.").match(self.code, span.end):
            span = Span(span.start, dots.end())
        start = at if name else span.start
        equals = re.compile(r"(?<![=!<>])=(?!=)").search(self.code, start, span.end)
        end = equals.start() if equals else span.end
        default = self._words(end + 1, span.end)
        before, after = self._words(span.start, at if name else end), self._words(at + len(name), end)
        return Parameter(before, name, after if name else "", default, span, end, category)

    def _type_span(self, start: int, end: int, spelling: str) -> Span | None:
        """The part of the text that spells the type, without specifiers and attribute macros."""
        known = set(re.findall(r"\w+|::|[*&>]", spelling)) | _TYPE_WORDS
        tokens = [
            each for each in re.compile(r"\w+|::|[*&>]").finditer(self.code, start, end) if each[0] in known
        ]
        if not tokens:
            return None
        span = Span(tokens[0].start(), tokens[-1].end())
        while self.code.count("(", *span) > self.code.count(")", *span) and span.end < end:
            span = Span(span.start, span.end + 1)
        return span

    def _function(self, cursor: Cursor, found: Declaration, children: list[Cursor]) -> Iterator[Declaration]:
        opening = re.compile(r"(operator\s*\(\s*\)\s*|operator[^(]*|\w+\s*)\(").match(
            self.code, found.name_at
        )
        if not opening:
            return
        parentheses = Span(opening.end() - 1, self._closing(opening.end() - 1))
        parameters = tuple(
            self._parameter(each, _category(each))
            for each in children
            if _kind(each) == "PARM_DECL" and parentheses.start < each.extent.start.offset < parentheses.end
        )
        body = next((_extent(each) for each in children if _kind(each) == "COMPOUND_STMT"), None)
        if body and self.code[body.start] != "{":
            body = None
        tail = self.code[parentheses.end : body.start if body else found.span.end]
        kind = found.kind
        if found.owner and kind == "function":
            kind = "constructor" if found.name == found.owner.name else "method"
        tests = {
            "const": re.match(r"\s*const\b", tail),
            "virtual": cursor.is_virtual_method(),
            "pure": cursor.is_pure_virtual_method(),
            "override": re.search(r"\b(override|final)\b", tail),
            "deleted": re.search(r"=\s*delete", tail),
            "trailing": "->" in tail,
            "variadic": re.search(r"[,(]\s*\.\.\.\s*\)$", self.code[slice(*parentheses)]),
            "copying": cursor.is_copy_constructor()
            or cursor.is_move_constructor()
            or found.name == "operator=",
            "specialised": found.head_at != found.span.start and not found.template,
            "whole": body,
        }
        result = self._type_span(found.head_at, found.name_at, cursor.result_type.spelling)
        if kind == "constructor":
            result = None
        yield replace(
            found,
            kind=kind,
            parameters=parameters,
            parentheses=parentheses,
            body=body,
            type=self._words(*result) if result else "",
            type_span=result,
            traits=found.traits | {trait for trait, holds in tests.items() if holds},
        )

    def _value(self, cursor: Cursor, found: Declaration) -> Declaration:
        after, end = found.name_at + len(found.name), _extent(cursor).end
        equals = re.compile(r"\s*=\s*").match(self.code, after, end)
        value = Span(equals.end(), end) if equals else None
        found = replace(found, value_span=value, value=self._words(*value) if value else "")
        if found.kind == "enumerator":
            literal = INTEGER.fullmatch(found.value)
            known = str(int(literal[1], 0)) if literal else ""
            # In a template, libclang gives 0 for every enumerator.
            return replace(found, value=known if found.is_generic else str(cursor.enum_value))
        if found.kind == "alias" and value:
            return replace(found, type=found.value, type_span=value)
        declared = cursor.underlying_typedef_type if found.kind == "alias" else cursor.type
        head = self.code[found.head_at : found.name_at]
        plain = (
            not re.search(r"[{(,]", re.sub(r"<.*>", "", head)) and self.code[after:end].strip()[:1] in "={"
        )
        span = self._type_span(found.head_at, found.name_at, declared.spelling) if plain else None
        traits = {_category(cursor)} | ({"const"} if cursor.type.is_const_qualified() else set())
        if re.compile(r"\s*\[").match(self.code, after):
            traits.add("array")
        whole = set() if plain or not re.search(r"[{,]", head) else {"whole"}
        return replace(
            found,
            type=self._words(*span) if span else "",
            type_span=span,
            traits=(found.traits | traits) - whole,
        )

    def _type(self, cursor: Cursor, found: Declaration, children: list[Cursor]) -> Iterator[Declaration]:
        after = found.name_at + len(found.name)
        angle = re.compile(r"\s*<").match(self.code, after)
        arguments = Span(angle.end() - 1, self._closing(angle.end() - 1)) if angle else Span(after, after)
        bases = [each for each in children if _kind(each) == "CXX_BASE_SPECIFIER"]
        brace = self.code.find("{", _extent(bases[-1]).end if bases else arguments.end, found.span.end)
        if brace < 0 or not (found.name or self.is_c or found.kind == "enum"):
            return
        scoped = {"scoped"} if found.kind == "enum" and cursor.is_scoped_enum() else set()
        found = replace(
            found,
            specialisation=self._words(*arguments),
            body=Span(brace, _extent(cursor).end),
            type=cursor.type.spelling if self.is_c else "",
            traits=found.traits | scoped,
        )
        yield found
        for base in bases:
            span = _extent(base)
            name = re.sub(r"^((public|protected|private|virtual)\s+)+", "", self._words(*span))
            access = base.access_specifier.name.lower()
            yield Declaration("base", name, span, span.start, found.namespaces, found, access)
        inside = [each for each in children if _file(each) == self.path and each.location.offset > brace]
        members = [member for each in inside for member in self.declaration(each, found.namespaces, found)]
        if found.kind != "enum" or all(each.value for each in members):
            yield from members
