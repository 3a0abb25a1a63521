"""Edits to enumerations, constants, variables, aliases and macros."""

import re

from benchmarks.oracle.catalogue.kind import Aim, Change, insert, kind, pick, put, renamed, word
from benchmarks.oracle.declarations import INTEGER, Declaration, Header, Span
from benchmarks.oracle.edits import Patch


def _enumerators(h: Header, d: Declaration) -> list[Declaration]:
    return h.members(d, "enumerator")


def _valued(d: Declaration, value: str) -> Patch:
    return put(d.span, f"{d.name} = {value}")


def _is_constant(h: Header, d: Declaration) -> bool:
    """An integer that is defined once. A version is meant to change."""
    literal = INTEGER.fullmatch(d.value) and not d.parentheses.end and (d.kind == "macro" or d.has("const"))
    return bool(literal) and "version" not in d.name.lower() and not h.is_overloaded(d)


@kind(Aim.BREAK, "enumerator")
def enumerator_removed(h: Header, d: Declaration) -> Change | None:
    comma = re.compile(r"\s*,").match(h.code, d.span.end)
    if not h.is_unused(d) or not d.owner or len(_enumerators(h, d.owner)) < 2:
        return None
    return Change("name", [Patch(d.span.start, comma.end() if comma else d.span.end, "")])


@kind(Aim.BREAK, "enumerator")
def enumerator_renamed(h: Header, d: Declaration) -> Change | None:
    return None if h.is_shared(d) else Change("name", renamed(h, d.name, f"{d.name}_V2"))


@kind(Aim.HARMLESS, "enumerator")
def enumerator_renamed_with_alias(h: Header, d: Declaration) -> Change | None:
    return Change("value", [put(d.span, f"{d.name}_V2 = {d.value}, {d.name} = {d.name}_V2")])


@kind(Aim.WARNING, "enumerator")
def enumerator_inserted(h: Header, d: Declaration) -> Change | None:
    return None if d.value_span else Change("value", [insert(d.span.start, f"{d.name}_EARLY, ")])


@kind(Aim.WARNING, "enumerator")
def enumerator_value_changed(h: Header, d: Declaration) -> Change | None:
    return Change("value", [_valued(d, str(int(d.value) + 64))])


@kind(Aim.HARMLESS, "enum")
def enumerators_respelled(h: Header, d: Declaration) -> Change | None:
    members = _enumerators(h, d)
    style = pick(d, "{0}", "{0:#x}", "({0} + 0)")
    patches = [_valued(each, style.format(int(each.value))) for each in members]
    return Change("value", patches, subject=members[0]) if members else None


@kind(Aim.HARMLESS, "enum")
def enumerators_reordered(h: Header, d: Declaration) -> Change | None:
    members = _enumerators(h, d)
    if len(members) < 2 or "#" in h.source(d.span):
        return None
    patches = [put(a.span, f"{b.name} = {b.value}") for a, b in zip(members, members[::-1], strict=True)]
    return Change("value", patches, subject=members[0])


@kind(Aim.HARMLESS, "enum")
def enumerator_appended(h: Header, d: Declaration) -> Change | None:
    if not (members := _enumerators(h, d)):
        return None
    last = members[-1]
    return Change("value", [insert(last.span.end, f", {last.name}_NEXT")], subject=last)


@kind(Aim.BREAK, "enum", language="c++")
def enum_became_scoped(h: Header, d: Declaration) -> Change | None:
    members = _enumerators(h, d)
    if not d.name or d.has("scoped") or not members:
        return None
    return Change("unscoped", [insert(d.name_at, "class ")], subject=members[0])


@kind(Aim.WARNING, "variable", "macro")
def constant_changed(h: Header, d: Declaration) -> Change | None:
    literal = INTEGER.fullmatch(d.value)
    if not literal or not d.value_span or not _is_constant(h, d):
        return None
    return Change("value", [put(d.value_span, f"{int(literal[1], 0) * 2 or 1}{literal[2]}")])


@kind(Aim.HARMLESS, "variable", "macro")
def constant_respelled(h: Header, d: Declaration) -> Change | None:
    literal = INTEGER.fullmatch(d.value)
    if not literal or not d.value_span or not _is_constant(h, d) or not 0 <= int(literal[1], 0) < 2**30:
        return None
    number, suffix = int(literal[1], 0), literal[2]
    spelled = pick(d, f"{number:#x}{suffix}", f"({number}{suffix})", f"({number + 1}{suffix} - 1)")
    return Change("value", [put(d.value_span, spelled)])


@kind(Aim.BREAK, "variable", language="c++")
def constant_lost_constexpr(h: Header, d: Declaration) -> Change | None:
    found = word(h, "constexpr", d.head_at, d.name_at)
    if not found or d.has("inline") or not h.is_unused(d):
        return None
    return Change("constant", [put(found, "inline")])


@kind(Aim.BREAK, "variable")
def variable_removed(h: Header, d: Declaration) -> Change | None:
    return Change("name", [put(d.span, "")]) if d.has("whole") and h.is_unused(d) else None


@kind(Aim.BREAK, "alias")
def alias_removed(h: Header, d: Declaration) -> Change | None:
    return Change("name", [put(d.span, "")]) if d.has("whole") and h.is_unused(d) else None


@kind(Aim.BREAK, "alias")
def alias_renamed(h: Header, d: Declaration) -> Change | None:
    if h.is_overloaded(d):
        return None
    return Change("name", renamed(h, d.name, f"{d.name}_v2", d.owner.span if d.owner else None))


@kind(Aim.WARNING, "alias")
def alias_retargeted(h: Header, d: Declaration) -> Change | None:
    return Change("value", [insert(d.type_span.end, "*")]) if d.type_span and h.is_unused(d) else None


@kind(Aim.HARMLESS, "alias", language="c++")
def alias_respelled(h: Header, d: Declaration) -> Change | None:
    if d.template or not d.type or not d.has("whole") or re.search(r"[(\[]", d.type):
        return None
    spelled = f"typedef {d.type} {d.name};" if d.value else f"using {d.name} = {d.type};"
    return Change("value", [put(d.span, spelled)])


@kind(Aim.HARMLESS, "alias")
def alias_goes_through_another(h: Header, d: Declaration) -> Change | None:
    if d.template or not d.type_span or not d.has("whole") or re.search(r"[(\[]", d.type):
        return None
    between = insert(d.span.start, f"typedef {d.type} {d.name}_base;\n")
    return Change("value", [between, put(d.type_span, f"{d.name}_base ")])


@kind(Aim.BREAK, "macro")
def macro_removed(h: Header, d: Declaration) -> Change | None:
    return Change("name", [put(d.span, "")]) if d.value and h.is_unused(d) else None


@kind(Aim.BREAK, "macro")
def macro_parameter_added(h: Header, d: Declaration) -> Change | None:
    if not d.parameters or d.parameters[-1].name == "..." or not h.is_unused(d):
        return None
    return Change("call", [insert(d.parentheses.end - 1, ", flags")])


@kind(Aim.HARMLESS, "macro")
def macro_parameter_renamed(h: Header, d: Declaration) -> Change | None:
    if not d.parameters or d.parameters[0].name == "...":
        return None
    name = d.parameters[0].name
    return Change("call", renamed(h, name, f"{name}_", Span(d.parentheses.start, d.span.end)))


@kind(Aim.HARMLESS, "macro")
def macro_renamed_with_alias(h: Header, d: Declaration) -> Change | None:
    if not _is_constant(h, d):
        return None
    return Change("value", [put(d.span, f"#define {d.name}_V2 {d.value}\n#define {d.name} {d.name}_V2")])
