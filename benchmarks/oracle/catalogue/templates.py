"""Edits to template parameters, constraints and specialisations."""

import re
from itertools import permutations

from benchmarks.oracle.catalogue.functions import FUNCTIONS, appended, is_ordinary
from benchmarks.oracle.catalogue.kind import (
    Aim,
    Change,
    at_top,
    insert,
    kind,
    main_aspect,
    pick,
    put,
    renamed,
)
from benchmarks.oracle.declarations import NOWHERE, Declaration, Header
from benchmarks.oracle.edits import Patch

_PLACES = ("result", "parameter", "template-type", "template-value")


def _type_parameter(d: Declaration) -> str:
    return next((p.name for p in d.template if p.category == "type" and not p.is_pack and not p.default), "")


def _is_primary(h: Header, d: Declaration) -> bool:
    packs = any(each.is_pack for each in d.template)
    return bool(d.template) and not packs and not d.specialisation and not h.is_overloaded(d)


def _can_be_constrained(h: Header, d: Declaration) -> bool:
    return _is_primary(h, d) and is_ordinary(h, d) and bool(d.body and _type_parameter(d))


def _constrained(h: Header, d: Declaration, place: str, condition: str) -> list[Patch]:
    condition = condition.replace("T", _type_parameter(d))
    end = d.template[-1].span.end
    patches = {
        "result": put(d.type_span or NOWHERE, f"typename std::enable_if<{condition}, {d.type}>::type "),
        "parameter": appended(d, f"typename std::enable_if<{condition}>::type* = nullptr"),
        "template-type": insert(end, f", typename = std::enable_if_t<{condition}>"),
        "template-value": insert(end, f", std::enable_if_t<{condition}, int> = 0"),
        "requires": insert(d.head_at, f" requires({condition})"),
    }
    return [at_top(h, "#include <type_traits>"), patches[place]]


def _places(d: Declaration) -> tuple[str, ...]:
    return _PLACES if d.type and "auto" not in d.type else _PLACES[1:]


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def constraint_moved(h: Header, d: Declaration) -> Change | None:
    if not _can_be_constrained(h, d):
        return None
    old, new = pick(d, *map(" ".join, permutations(_places(d), 2))).split()
    condition = "!std::is_void<T>::value"
    return Change("call", _constrained(h, d, new, condition), _constrained(h, d, old, condition))


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def constraint_became_requires(h: Header, d: Declaration) -> Change | None:
    if not _can_be_constrained(h, d):
        return None
    old, new = (
        _constrained(h, d, at, "!std::is_void<T>::value") for at in (pick(d, *_places(d)), "requires")
    )
    return Change("call", new, old, standard="c++20")


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def constraint_widened(h: Header, d: Declaration) -> Change | None:
    if not _can_be_constrained(h, d):
        return None
    place, condition = pick(d, *_places(d)), "!std::is_union<T>::value"
    wider = _constrained(h, d, place, f"{condition} || std::is_trivial<T>::value") if d.span.end % 2 else []
    return Change("call", wider, _constrained(h, d, place, condition))


@kind(Aim.WARNING, *FUNCTIONS, language="c++")
def constraint_narrowed(h: Header, d: Declaration) -> Change | None:
    if not _can_be_constrained(h, d) or not h.is_unused(d):
        return None
    place, condition = pick(d, *_places(d)), "!std::is_void<T>::value"
    old = _constrained(h, d, place, condition) if d.span.end % 2 else []
    return Change("call", _constrained(h, d, place, f"{condition} && std::is_union<T>::value"), old)


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def function_became_template(h: Header, d: Declaration) -> Change | None:
    if d.template or not d.body or d.has("specialised") or not is_ordinary(h, d):
        return None
    return Change("call", [insert(d.span.start, "template <typename Policy = void>\n")])


@kind(Aim.HARMLESS, *FUNCTIONS, "class", "alias", language="c++")
def template_parameter_added_with_default(h: Header, d: Declaration) -> Change | None:
    if not _is_primary(h, d):
        return None
    added = pick(d, ", typename Policy = void", ", int Unroll = 1", ", typename... Options")
    return Change(main_aspect(d), [insert(d.template[-1].span.end, added)])


@kind(Aim.HARMLESS, *FUNCTIONS, "class", "alias", language="c++")
def template_parameter_renamed(h: Header, d: Declaration) -> Change | None:
    found = next((each.name for each in d.template if each.name), None)
    if not found or re.search(rf"(\.|->|::)\s*{found}\b", h.source(d.span)):
        return None
    return Change(main_aspect(d), renamed(h, found, pick(d, f"{found}_", "Renamed"), d.span))


@kind(Aim.HARMLESS, *FUNCTIONS, "class", "alias", language="c++")
def template_keyword_respelled(h: Header, d: Declaration) -> Change | None:
    other = {"class": "typename", "typename": "class"}
    found = [each for each in d.template if each.before in other]
    patches = [Patch(p.span.start, p.span.start + len(p.before), other[p.before]) for p in found]
    return Change(main_aspect(d), patches) if patches else None


@kind(Aim.HARMLESS, "class", language="c++")
def template_default_added(h: Header, d: Declaration) -> Change | None:
    last = next((each for each in reversed(d.template) if not each.default), None)
    if not _is_primary(h, d) or not last or last.category != "type":
        return None
    return Change("complete", [insert(last.span.end, " = int")])


@kind(Aim.BREAK, *FUNCTIONS, "class", "alias", language="c++")
def template_parameter_added(h: Header, d: Declaration) -> Change | None:
    if not _is_primary(h, d) or d.is_operator or (d.kind != "class" and not h.is_unused(d)):
        return None
    required = [each for each in d.template if not each.default]
    return Change(main_aspect(d), [insert(required[-1].span.end, ", typename Policy")]) if required else None


@kind(Aim.BREAK, "class", language="c++")
def template_parameter_removed(h: Header, d: Declaration) -> Change | None:
    if not _is_primary(h, d) or len(d.template) < 2:
        return None
    last = d.template[-1]
    if last.default or not last.name or len(renamed(h, last.name, "", d.span)) > 1:
        return None
    return Change("complete", [Patch(d.template[-2].span.end, last.span.end, "")])


@kind(Aim.BREAK, "class", "alias", language="c++")
def template_parameters_swapped(h: Header, d: Declaration) -> Change | None:
    for a, b in zip(d.template, d.template[1:], strict=False) if _is_primary(h, d) else ():
        if a.category != b.category and not b.default:
            return Change(main_aspect(d), [put(a.span, h.source(b.span)), put(b.span, h.source(a.span))])
    return None


@kind(Aim.BREAK, "class", "alias", language="c++")
def template_default_removed(h: Header, d: Declaration) -> Change | None:
    first = next((each for each in d.template if each.default), None)
    if not first or not _is_primary(h, d):
        return None
    return Change(main_aspect(d), [Patch(first.default_at, first.span.end, "")])


@kind(Aim.WARNING, "class", language="c++")
def template_default_changed(h: Header, d: Declaration) -> Change | None:
    for each in d.template if _is_primary(h, d) else ():
        other = {"true": "false", "false": "true", "1": "2", "0": "1", "std::ptrdiff_t": "int"}.get(
            each.default
        )
        if other and each.name:
            return Change("value", [Patch(each.default_at, each.span.end, f"= {other}")])
    return None


@kind(Aim.WARNING, *FUNCTIONS, language="c++")
def template_asks_more(h: Header, d: Declaration) -> Change | None:
    name = _type_parameter(d) or (_type_parameter(d.owner) if d.owner else "")
    if not name or not d.body or h.is_overloaded(d):
        return None
    asked = [f"static_cast<void>({name}::kLanes);", f"static_cast<void>(sizeof(typename {name}::lane_type));"]
    asked += (
        f"{p.name}.validate();" for p in d.parameters if p.name and re.fullmatch(rf"{name}\W*", p.before)
    )
    return Change("call", [insert(d.body.start + 1, f"\n    {pick(d, *asked)}")])


def _in_specialisations(h: Header, d: Declaration, lost: Declaration | None) -> list[Patch] | None:
    """The members move to two partial specialisations, which cover every argument between them."""
    if not _is_primary(h, d) or not d.body or d.owner or not all(each.name for each in d.template):
        return None
    first = d.template[0]
    if first.category == "template" or not h.members(d, "method", "field", "alias", "variable"):
        return None
    condition = (
        f"std::is_union<{first.name}>::value" if first.category == "type" else f"(int({first.name}) < 0)"
    )
    parameters = ", ".join(each.named(each.name) for each in d.template)
    arguments = ", ".join(each.name for each in d.template)
    after = d.name_at + len(d.name)
    rest = h.text[after : d.span.end]
    reduced = h.text[after : lost.span.start] + h.text[lost.span.end : d.span.end] if lost else rest
    opening = f"\n\ntemplate <{parameters}>{h.text[d.head_at : after]}<{arguments}, std::enable_if_t<"
    text = f" {{}};{opening}{condition}>>{rest}{opening}!{condition}>>{reduced}"
    enabler = insert(d.template[-1].span.end, ", typename = void")
    return [at_top(h, "#include <type_traits>"), enabler, Patch(after, d.span.end, text)]


@kind(Aim.HARMLESS, "class", language="c++")
def members_moved_to_specialisations(h: Header, d: Declaration) -> Change | None:
    patches = _in_specialisations(h, d, None)
    return Change("complete", patches) if patches else None


@kind(Aim.BREAK, "method", language="c++")
def specialisation_lacks_member(h: Header, d: Declaration) -> Change | None:
    if not d.owner or not is_ordinary(h, d) or not h.is_unused(d):
        return None
    patches = _in_specialisations(h, d.owner, d)
    return Change("call", patches) if patches else None
