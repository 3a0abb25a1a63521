"""Edits to classes, C structs and their members. A harmless edit keeps the layout."""

import re

from benchmarks.oracle.catalogue.functions import is_ordinary
from benchmarks.oracle.catalogue.kind import (
    Aim,
    Change,
    around,
    at_end,
    insert,
    kind,
    main_aspect,
    pick,
    put,
    renamed,
    word,
)
from benchmarks.oracle.declarations import Declaration, Header, Parameter, Span
from benchmarks.oracle.edits import Patch


def _stands_alone(h: Header, d: Declaration) -> bool:
    return d.has("whole") and not d.specialisation and not h.is_overloaded(d)


def _default_constructor(h: Header, d: Declaration) -> str:
    """Declaring any constructor takes the implicit one away."""
    return "" if h.members(d, "constructor") else f"{d.name}() = default; "


@kind(Aim.BREAK, "class", language="c++")
def class_removed(h: Header, d: Declaration) -> Change | None:
    used_outside = len(renamed(h, d.name, "")) > len(renamed(h, d.name, "", d.span))
    return Change("complete", [put(d.span, "")]) if _stands_alone(h, d) and not used_outside else None


@kind(Aim.BREAK, "class", language="c++")
def class_renamed(h: Header, d: Declaration) -> Change | None:
    return Change("complete", renamed(h, d.name, f"{d.name}V2")) if _stands_alone(h, d) else None


@kind(Aim.HARMLESS, "class", language="c++")
def class_renamed_with_alias(h: Header, d: Declaration) -> Change | None:
    if (
        not _stands_alone(h, d)
        or d.template
        or any(not each.body for each in h.members(d, "method", "constructor"))
    ):
        return None
    alias = insert(d.span.end, f"\nusing {d.name} = {d.name}V2;")
    return Change("complete", [*renamed(h, d.name, f"{d.name}V2", d.span), alias])


@kind(Aim.BREAK, "class")
def type_only_declared(h: Header, d: Declaration) -> Change | None:
    if not d.body or not d.name or not d.has("whole") or d.specialisation:
        return None
    return Change("complete", [Patch(d.name_at + len(d.name), d.body.end, "")])


@kind(Aim.BREAK, "base", language="c++")
def base_removed(h: Header, d: Declaration) -> Change | None:
    assert d.owner
    bases = h.members(d.owner, "base")
    if any(each.has("override") for each in h.members(d.owner)):
        return None
    kept = ", ".join(h.source(each.span) for each in bases if each is not d)
    colon = h.code.rfind(":", 0, bases[0].span.start)
    return Change("convert", [Patch(colon, bases[-1].span.end, f": {kept}" if kept else "")])


@kind(Aim.BREAK, "base", language="c++")
def base_made_private(h: Header, d: Declaration) -> Change | None:
    return Change("convert", [put(d.span, f"{pick(d, 'private', 'protected')} {d.name}")])


@kind(Aim.HARMLESS, "base", language="c++")
def base_moved_up(h: Header, d: Declaration) -> Change | None:
    """A new class comes between a class and its base."""
    owner = d.owner
    if not owner or owner.is_generic or owner.specialisation or h.members(owner, "constructor"):
        return None
    between = insert(owner.span.start, f"struct {owner.name}Common : {d.name} {{}};\n\n")
    return Change("convert", [between, put(d.span, f"public {owner.name}Common")])


@kind(Aim.HARMLESS, "method", language="c++")
def member_moved_to_base(h: Header, d: Declaration) -> Change | None:
    """Only in a class with no fields, since a base changes how an aggregate is initialised."""
    owner = d.owner
    if not owner or not owner.body or not d.body or not d.has("static") or not h.is_unused(d):
        return None
    if owner.is_generic or owner.specialisation or h.members(owner, "base", "field"):
        return None
    base = insert(owner.span.start, f"struct {owner.name}Common\n{{\n    {h.source(d.span)}\n}};\n\n")
    return Change("call", [base, insert(owner.body.start, f": public {owner.name}Common "), put(d.span, "")])


@kind(Aim.BREAK, "class", language="c++")
def class_became_final(h: Header, d: Declaration) -> Change | None:
    return None if d.specialisation else Change("derive", [insert(d.name_at + len(d.name), " final")])


@kind(Aim.BREAK, "constructor", language="c++")
def constructor_became_explicit(h: Header, d: Declaration) -> Change | None:
    if d.has("explicit", "copying") or not d.parameters:
        return None
    return Change("implicit", [insert(d.name_at, "explicit ")])


@kind(Aim.HARMLESS, "constructor", language="c++")
def constructor_became_implicit(h: Header, d: Declaration) -> Change | None:
    found = word(h, "explicit", d.head_at, d.name_at)
    return Change("call", [put(found, "")]) if found else None


@kind(Aim.BREAK, "class", language="c++")
def aggregate_lost(h: Header, d: Declaration) -> Change | None:
    if not h.members(d, "field") or h.members(d, "constructor") or d.has("union"):
        return None
    added = pick(d, f"{d.name}() {{}}", "private: int generation_ = 0;", "virtual void describe() const {}")
    return Change("aggregate", [at_end(d, added)])


@kind(Aim.BREAK, "class", language="c++")
def copying_lost(h: Header, d: Declaration) -> Change | None:
    if any(each.has("copying") for each in h.members(d)):
        return None
    added = pick(d, f"{d.name}(const {d.name}&) = delete;", f"{d.name}({d.name}&&) = default;")
    return Change("copy", [at_end(d, _default_constructor(h, d) + added)])


@kind(Aim.BREAK, "class", language="c++")
def default_construction_lost(h: Header, d: Declaration) -> Change | None:
    if h.members(d, "constructor"):
        return None
    return Change("construct", [at_end(d, f"explicit {d.name}(const char*) {{}}")])


@kind(Aim.HARMLESS, "class", language="c++")
def special_members_defaulted(h: Header, d: Declaration) -> Change | None:
    """Only where the class is no aggregate already: in C++20 a declared constructor would end that."""
    declared = any(each.has("copying") for each in h.members(d)) or "~" in h.code[slice(*d.span)]
    if declared or not h.members(d, "constructor"):
        return None
    name = d.name
    members = (f"{name}(const {name}&)", f"{name}({name}&&)", f"{name}& operator=(const {name}&)")
    return Change("copy", [at_end(d, " ".join(f"{each} = default;" for each in members))])


@kind(Aim.BREAK, "class", language="c++")
def pure_virtual_added(h: Header, d: Declaration) -> Change | None:
    if not any(each.has("virtual") for each in h.members(d)):
        return None
    return Change("construct", [at_end(d, "virtual int revision() const = 0;")])


@kind(Aim.BREAK, "method", language="c++")
def virtual_lost(h: Header, d: Declaration) -> Change | None:
    found = word(h, "virtual", d.head_at, d.name_at)
    if not found or not d.body or d.has("override") or (d.owner and h.members(d.owner, "base")):
        return None
    return Change("override", [put(found, "") if d.name_at % 2 else insert(d.body.start, "final ")])


@kind(Aim.BREAK, "method", language="c++")
def method_lost_const(h: Header, d: Declaration) -> Change | None:
    found = word(h, "const", d.parentheses.end, d.span.end)
    if not found or not d.has("const") or d.has("override") or not h.is_unused(d):
        return None
    return Change("call", [put(found, "")])


@kind(Aim.BREAK, "method", language="c++")
def method_lost_static(h: Header, d: Declaration) -> Change | None:
    found = word(h, "static", d.head_at, d.name_at)
    return Change("call", [put(found, "")]) if found and h.is_unused(d) else None


@kind(Aim.HARMLESS, "method", language="c++")
def method_became_const(h: Header, d: Declaration) -> Change | None:
    if not d.owner or not d.body or d.has("const", "static") or not is_ordinary(h, d):
        return None
    fields = h.members(d.owner, "field", "base")
    return None if fields else Change("call", [insert(d.parentheses.end, " const")])


@kind(Aim.BREAK, "method", "field", "alias", "variable", language="c++")
def member_made_private(h: Header, d: Declaration) -> Change | None:
    if not d.owner or not d.has("whole") or h.is_overloaded(d):
        return None
    return Change(main_aspect(d), around(d.span, f"{pick(d, 'private', 'protected')}:\n    ", "\npublic:"))


@kind(Aim.HARMLESS, "class", language="c++")
def member_added(h: Header, d: Declaration) -> Change | None:
    added = (
        "static constexpr int revision = 2;",
        "using revision_type = int;",
        "int revision() const { return 2; }",
    )
    return Change("complete", [at_end(d, pick(d, *added))])


@kind(Aim.HARMLESS, "class", language="c++")
def struct_became_class(h: Header, d: Declaration) -> Change | None:
    found = word(h, "struct", d.head_at, d.name_at)
    if not found or not d.body:
        return None
    bases = [put(each.span, f"{each.access} {each.name}") for each in h.members(d, "base")]
    return Change("complete", [put(found, "class"), *bases, insert(d.body.start + 1, "\npublic:")])


@kind(Aim.HARMLESS, "field", "method", language="c++", private=True)
def private_member_renamed(h: Header, d: Declaration) -> Change | None:
    if d.access != "private" or not d.owner or d.is_operator or d.has("virtual"):
        return None
    if not d.owner.is_public or h.is_overloaded(d):
        return None
    return Change("complete", renamed(h, d.name, f"{d.name}_own", d.owner.span), subject=d.owner)


@kind(Aim.BREAK, "field")
def field_removed(h: Header, d: Declaration) -> Change | None:
    removable = d.has("whole") and (h.is_c or h.is_unused(d)) and len(h.members(d.owner, "field")) > 1
    return Change("name", [put(d.span, "")]) if removable else None


@kind(Aim.BREAK, "field")
def field_renamed(h: Header, d: Declaration) -> Change | None:
    within = Span(d.name_at, d.name_at + len(d.name)) if h.is_c else None
    return Change("name", renamed(h, d.name, f"{d.name}_value", within))


@kind(Aim.BREAK, "field")
def field_became_const(h: Header, d: Declaration) -> Change | None:
    return Change("write", [insert(d.name_at, "const ")]) if d.type and d.has("scalar", "pointer") else None


@kind(Aim.BREAK, "field")
def field_became_array(h: Header, d: Declaration) -> Change | None:
    if not d.type or d.value or not d.has("scalar") or not (h.is_c or h.is_unused(d)):
        return None
    return Change("write", [insert(d.name_at + len(d.name), "[2]")])


@kind(Aim.HARMLESS, "field")
def field_moved_to_anonymous_union(h: Header, d: Declaration) -> Change | None:
    if not d.type or not d.has("whole") or not d.has("scalar", "pointer") or d.has("const"):
        return None
    return Change("write", around(d.span, "union { ", f" {d.type} {d.name}_alias; }};"))


def _with_friend(d: Declaration, new: list[Patch]) -> Change:
    operand = Parameter(f"const {d.name}&")
    prepared = Declaration(
        "friend", "operator%", namespaces=d.namespaces, owner=d, parameters=(operand, operand), type="int"
    )
    old = [at_end(d, f"friend {_remainder(d)}")]
    return Change("call", new, old, prepared, prepared)


def _remainder(d: Declaration) -> str:
    return f"int operator%(const {d.name}&, const {d.name}&) {{ return 0; }}"


@kind(Aim.BREAK, "friend", "class", language="c++")
def hidden_friend_removed(h: Header, d: Declaration) -> Change | None:
    if d.kind == "class":
        return _with_friend(d, [])
    return Change("call", [put(d.span, "")]) if d.body and h.is_unused(d) else None


@kind(Aim.HARMLESS, "class", language="c++")
def hidden_friend_became_free(h: Header, d: Declaration) -> Change | None:
    if d.owner or d.template or not _stands_alone(h, d):
        return None
    return _with_friend(d, [insert(d.span.end, f"\ninline {_remainder(d)}")])


@kind(Aim.HARMLESS, "method", "function")
def declarations_reordered(h: Header, d: Declaration) -> Change | None:
    following = next((each for each in h.members(d.owner, d.kind) if each.span.start >= d.span.end), None)
    if not following or not d.has("whole") or not following.has("whole") or not h.is_unused(d):
        return None
    between = Span(d.span.end, following.span.start)
    if (
        h.code[slice(*between)].strip()
        or re.search(r"^\s*#", h.source(between), re.MULTILINE)
        or d.has("virtual")
    ):
        return None
    return Change("call", [put(d.span, h.source(following.span)), put(following.span, h.source(d.span))])
