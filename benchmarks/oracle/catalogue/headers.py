"""Edits to includes, conditions, namespaces and whole files."""

import os
import re

from benchmarks.oracle.catalogue.kind import (
    Aim,
    Change,
    around,
    at_top,
    insert,
    kind,
    main_aspect,
    pick,
    put,
    renamed,
)
from benchmarks.oracle.declarations import Declaration, Header, Span, without_comments
from benchmarks.oracle.edits import Patch
from benchmarks.oracle.library import is_private

_ENTITIES = ("function", "class", "alias", "variable")
_OTHER_PACKAGES = ("sqlite3.h", "expat.h", "bzlib.h", "zlib.h")


def _is_separable(h: Header, d: Declaration) -> bool:
    """A declaration at namespace scope that the rest of the header does without."""
    if d.owner or not d.has("whole") or d.specialisation or d.is_operator or h.is_overloaded(d):
        return False
    return bool(d.name) and len(renamed(h, d.name, "")) == len(renamed(h, d.name, "", d.span))


def _under(h: Header, d: Declaration, condition: str, setting: int | None = None) -> Change | None:
    """With a setting, the package's own config header defines the macro."""
    if not _is_separable(h, d):
        return None
    patches = around(d.span, f"\n{condition}\n", "\n#endif\n")
    if setting is None:
        return Change(main_aspect(d), patches)
    config = _beside(h, "features_config")
    text = f"#pragma once\n#define {h.prefix}_HAS_EXTRAS {setting}\n"
    return Change(main_aspect(d), [at_top(h, f"#include <{config}>"), *patches], files={config: text})


def _beside(h: Header, stem: str) -> str:
    return os.path.join(os.path.dirname(h.name), stem + os.path.splitext(h.name)[1])


def _whole(h: Header) -> Span:
    return Span(0, len(h.text))


def _moved(h: Header, stub: str) -> Change:
    """The content goes to a new path, and a stub stays at the old one."""
    name = _beside(h, os.path.splitext(os.path.basename(h.name))[0] + "_core")
    return Change("", [put(_whole(h), f"#pragma once\n{stub.replace('NEW', name)}\n")], files={name: h.text})


@kind(Aim.BREAK, *_ENTITIES)
def moved_under_build_macro(h: Header, d: Declaration) -> Change | None:
    return _under(h, d, pick(d, "#ifdef {}_BUILDING", "#if defined({}_ENABLE_EXTRAS)").format(h.prefix))


@kind(Aim.BREAK, *_ENTITIES)
def moved_under_disabled_feature(h: Header, d: Declaration) -> Change | None:
    return _under(h, d, f"#if {h.prefix}_HAS_EXTRAS", 0)


@kind(Aim.HARMLESS, *_ENTITIES)
def moved_under_enabled_feature(h: Header, d: Declaration) -> Change | None:
    return _under(h, d, f"#if {h.prefix}_HAS_EXTRAS", 1)


@kind(Aim.HARMLESS, *_ENTITIES)
def moved_under_true_condition(h: Header, d: Declaration) -> Change | None:
    language = "#if defined(__STDC__) || defined(__cplusplus)" if h.is_c else "#if __cplusplus >= 201103L"
    return _under(h, d, pick(d, f"#ifndef {h.prefix}_NO_EXTRAS", language))


@kind(Aim.WARNING, "switch")
def switch_no_longer_read(h: Header, d: Declaration) -> Change | None:
    """Not a macro of the compiler, of a documentation tool or of the library's own build."""
    if re.search(r"^_|^IN_|DOXYGEN|BUILD|DEBUG", d.name) or h.is_shared(d):
        return None
    tests = [each for each in h.members(None, "switch") if each.name == d.name]
    if len(tests) != len(renamed(h, d.name, "")):
        return None
    return Change(
        "switch", [put(each.span, f"#if {int(each.value == 'ifndef')}") for each in tests], switch=d.name
    )


@kind(Aim.HARMLESS, "switch")
def condition_respelled(h: Header, d: Declaration) -> Change | None:
    return Change("", [put(d.span, f"#if {'!' if d.value == 'ifndef' else ''}defined({d.name})")])


@kind(Aim.HARMLESS, *_ENTITIES, language="c++")
def namespace_opened_by_unset_macro(h: Header, d: Declaration) -> Change | None:
    if d.owner or not d.has("whole"):
        return None
    macro = f"{h.prefix}_WRAPPED_NAMESPACE"
    opening, closing = (f"\n#ifdef {macro}\n{each}\n#endif\n" for each in (f"namespace {macro} {{", "}"))
    return Change(main_aspect(d), around(d.span, opening, closing))


@kind(Aim.BREAK, *_ENTITIES, language="c++")
def moved_to_namespace(h: Header, d: Declaration) -> Change | None:
    patches = around(d.span, "namespace experimental {\n", "\n}")
    return Change(main_aspect(d), patches) if _is_separable(h, d) else None


@kind(Aim.HARMLESS, *_ENTITIES, language="c++")
def moved_to_namespace_and_exported(h: Header, d: Declaration) -> Change | None:
    """Only what has no symbol in the library, since the mangled name changes."""
    has_symbol = d.kind == "variable" or any(
        each.parentheses.end and not each.body for each in (d, *h.members(d))
    )
    if has_symbol or not _is_separable(h, d):
        return None
    opening, closing = pick(d, "inline namespace v2 {|}", f"namespace v2 {{|}}\nusing v2::{d.name};").split(
        "|"
    )
    return Change(main_aspect(d), around(d.span, f"{opening}\n", f"\n{closing}"))


@kind(Aim.HARMLESS, "function", "class", language="c++", private=True)
def private_name_renamed(h: Header, d: Declaration) -> Change | None:
    if d.owner or d.is_operator or not any(map(is_private, d.namespaces)) or h.is_shared(d):
        return None
    if any(each.name == d.name and each.is_public for each in h.declarations):
        return None
    return Change("", renamed(h, d.name, f"{d.name}_v2"))


@kind(Aim.HARMLESS, "function", "method")
def attribute_macro_renamed(h: Header, d: Declaration) -> Change | None:
    """The old macro stays defined."""
    end = d.type_span.start if d.type_span else d.head_at
    found = re.search(
        r"__host__\s+__device__|\b(__device__|[A-Z][A-Z_]{4,})\b(?!\s*\()", h.code[d.head_at : end]
    )
    if not found:
        return None
    name = f"{h.prefix}_API_V2"
    pattern = re.compile(r"\b" + r"\s+".join(found[0].split()) + r"\b")
    uses = [Patch(*each.span(), name) for each in pattern.finditer(h.code)]
    return Change("call", [at_top(h, f"#define {name} {' '.join(found[0].split())}"), *uses])


@kind(Aim.HARMLESS, "include", breaks_header=True)
def include_dropped(h: Header, d: Declaration) -> Change | None:
    """A break where the header's own interface needed it, and none where it did not."""
    return Change("", [put(d.span, "")])


@kind(Aim.BREAK, "include", language="c++")
def include_became_forward_declarations(h: Header, d: Declaration) -> Change | None:
    classes = [each for each in h.borrowed if each.file == d.value and not each.specialisation]
    lines = []
    for each in classes:
        parameters = ", ".join(p.named(p.name) for p in each.template)
        line = f"{f'template <{parameters}> ' if parameters else ''}struct {each.name};"
        lines.append(f"namespace {'::'.join(each.namespaces)} {{ {line} }}" if each.namespaces else line)
    return Change("complete", [put(d.span, "\n".join(lines))], subject=classes[0]) if classes else None


@kind(Aim.BREAK, "header")
def include_of_interface_type_dropped(h: Header, d: Declaration) -> Change | None:
    """The header still compiles, with a forward declaration, and its callers can no longer make the argument."""
    file, name = _beside(h, "launch_options"), f"{h.prefix.lower()}_launch_options"
    function = f"int {name}_apply(const struct {name}* options);"
    old, new = ([at_top(h, f"{first}\n{function}")] for first in (f"#include <{file}>", f"struct {name};"))
    prepared = Declaration("class", name, type=f"struct {name}" if h.is_c else "", file=file)
    shared = {file: f"#pragma once\nstruct {name} {{ int lanes; }};\n"}
    return Change("complete", new, old, prepared, prepared, shared=shared)


@kind(Aim.BREAK, "class")
def definition_moved_to_header_not_included(h: Header, d: Declaration) -> Change | None:
    """The tree still defines the class, and the header only declares it."""
    if not d.body or not d.name or d.owner or not d.has("whole") or d.specialisation:
        return None
    if any(each.default for each in d.template):
        return None
    name = _beside(h, f"{d.name.strip('_').lower()}_definition")
    definition = h.source(d.span)
    if d.namespaces:
        definition = f"namespace {'::'.join(d.namespaces)} {{\n{definition}\n}}"
    text = f"#pragma once\n#include <{h.name}>\n{definition}\n"
    return Change("complete", [Patch(d.name_at + len(d.name), d.body.end, "")], files={name: text})


@kind(Aim.BREAK, "function", "alias")
def moved_to_header_not_included(h: Header, d: Declaration) -> Change | None:
    if not _is_separable(h, d):
        return None
    name, moved = _beside(h, "extras"), h.source(d.span)
    if d.namespaces:
        moved = f"namespace {'::'.join(d.namespaces)} {{\n{moved}\n}}"
    return Change(
        main_aspect(d), [put(d.span, "")], files={name: f"#pragma once\n#include <{h.name}>\n{moved}\n"}
    )


@kind(Aim.HARMLESS, "header")
def include_of_standard_header_added(h: Header, d: Declaration) -> Change | None:
    return Change("", [at_top(h, "#include <limits.h>" if h.is_c else "#include <climits>")])


@kind(Aim.WARNING, "header", breaks_header=True)
def include_of_other_package_added(h: Header, d: Declaration) -> Change | None:
    unused = [each for each in _OTHER_PACKAGES if each not in h.text + h.others]
    if not unused:
        return None
    other = unused[len(h.text) % len(unused)]
    return Change("", [at_top(h, f"#include <{other}>")], absent=other)


@kind(Aim.HARMLESS, "header")
def header_forwards(h: Header, d: Declaration) -> Change | None:
    notices = ("", '#warning "Include <NEW>."\n', '#pragma message("Include <NEW>.")\n')
    return _moved(h, f"{notices[len(h.text) % 3]}#include <NEW>")


@kind(Aim.BREAK, "header", breaks_header=True)
def header_became_stub(h: Header, d: Declaration) -> Change | None:
    stubs = (
        '#warning "Include <NEW>."',
        '#error "Include <NEW>."',
        '#error "Include <NEW>."\n#include <NEW>',
    )
    return _moved(h, stubs[len(h.text) % 3])


@kind(Aim.BREAK, "header")
def definition_added(h: Header, d: Declaration) -> Change | None:
    name = f"{h.prefix.lower()}_trace_level"
    added = f"int {name} = 0;" if len(h.text) % 2 else f"int {name}(void) {{ return 0; }}"
    return Change("link", [at_top(h, added)])


@kind(Aim.HARMLESS, "header")
def inline_definition_added(h: Header, d: Declaration) -> Change | None:
    name = f"{h.prefix.lower()}_trace_level"
    added = (
        f"static const int {name} = 0;"
        if len(h.text) % 2
        else f"static inline int {name}(void) {{ return 0; }}"
    )
    return Change("link", [at_top(h, added)])


@kind(Aim.HARMLESS, "header")
def guard_renamed(h: Header, d: Declaration) -> Change | None:
    guard = re.match(r"\s*#\s*ifndef\s+(\w+)\s*#\s*define\s+\1\s*\n", without_comments(h.text))
    if not guard or guard[1] in h.others:
        return None
    return Change("", renamed(h, guard[1], f"{guard[1].strip('_')}_INCLUDED"))


@kind(Aim.HARMLESS, "function", "method", "class")
def reformatted(h: Header, d: Declaration) -> Change | None:
    breaks = [insert(each.end(), "\n        ") for each in re.compile(r"[(,]").finditer(h.code, *d.span)]
    return Change(main_aspect(d), [insert(d.span.start, "/* See the manual: f(x); { */\n"), *breaks])
