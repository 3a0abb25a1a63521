"""Edits to functions and overload sets.

A harmless edit leaves the symbol of a function that is defined elsewhere as it was.
"""

import re
from dataclasses import replace

from benchmarks.oracle.catalogue.kind import Aim, Change, insert, kind, pick, put, renamed, word
from benchmarks.oracle.declarations import Declaration, Header, Parameter, Span
from benchmarks.oracle.edits import Patch, patched

FUNCTIONS = ("function", "method")


def is_ordinary(h: Header, d: Declaration) -> bool:
    """A function whose parameters can change, and that no other overload stands in for."""
    special = d.is_operator or d.has("virtual", "variadic", "copying") or any(p.is_pack for p in d.parameters)
    return d.has("whole") and not special and not h.is_overloaded(d)


def appended(d: Declaration, parameters: str) -> Patch:
    if d.parameters:
        return insert(d.parentheses.end - 1, f", {parameters}")
    return put(d.parentheses, f"({parameters})")


def copy_of(h: Header, d: Declaration, *patches: Patch) -> Patch:
    """A second declaration after the first, with these differences."""
    start = d.span.start
    moved = (Patch(each.start - start, each.end - start, each.text) for each in patches)
    return insert(d.span.end, f"\n\n{patched(h.source(d.span), moved)}")


def _without_last(d: Declaration) -> Patch:
    start = d.parameters[-2].span.end if len(d.parameters) > 1 else d.parentheses.start + 1
    return Patch(start, d.parentheses.end - 1, "")


def _without_default(parameter: Parameter) -> Patch:
    return Patch(parameter.default_at, parameter.span.end, "")


def _retyped(parameter: Parameter, before: str) -> Patch:
    return Patch(parameter.span.start, parameter.default_at, f"{before} {parameter.name}{parameter.after} ")


_OPTIONS = (Parameter("int", "lanes", default="1"), Parameter("bool", "checked", default="false"))


def _with_options(d: Declaration, new: list[Patch]) -> Change:
    old = [appended(d, "int lanes = 1, bool checked = false")]
    return Change("call", new, old, replace(d, parameters=(*d.parameters, *_OPTIONS)))


def _takes_options(h: Header, d: Declaration) -> bool:
    return is_ordinary(h, d) and bool(d.body) and not any(each.default for each in d.parameters)


@kind(Aim.BREAK, *FUNCTIONS)
def function_removed(h: Header, d: Declaration) -> Change | None:
    removable = d.has("whole") and h.is_unused(d) and not d.has("override", "copying")
    return Change("call", [put(d.span, "")]) if removable else None


@kind(Aim.BREAK, *FUNCTIONS)
def function_renamed(h: Header, d: Declaration) -> Change | None:
    return Change("call", renamed(h, d.name, f"{d.name}_ex")) if is_ordinary(h, d) else None


@kind(Aim.BREAK, *FUNCTIONS, "constructor", language="c++")
def overload_removed(h: Header, d: Declaration) -> Change | None:
    """Only the last of its arity: made-up arguments cannot show that another overload takes all that it did."""
    others = [each for each in h.members(d.owner) if each.name == d.name and each is not d]
    arity = len(d.parameters)
    rivals = any(
        sum(not p.default for p in each.parameters) <= arity <= len(each.parameters)
        or any(p.is_pack for p in each.parameters)
        for each in others
    )
    removable = others and not rivals and d.has("whole") and not d.has("override", "copying")
    return Change("call", [put(d.span, "")]) if removable else None


@kind(Aim.BREAK, *FUNCTIONS)
def parameter_added(h: Header, d: Declaration) -> Change | None:
    if not is_ordinary(h, d) or not h.is_unused(d) or any(each.default for each in d.parameters):
        return None
    return Change("call", [appended(d, "int extra_flags")])


@kind(Aim.BREAK, *FUNCTIONS)
def parameter_removed(h: Header, d: Declaration) -> Change | None:
    if not is_ordinary(h, d) or not h.is_unused(d) or len(d.parameters) < 2:
        return None
    last = d.parameters[-1]
    if d.body and last.name and word(h, last.name, *d.body):
        return None
    return Change("call", [_without_last(d)])


@kind(Aim.BREAK, *FUNCTIONS)
def parameter_became_pointer(h: Header, d: Declaration) -> Change | None:
    found = next((each for each in d.parameters if each.category == "scalar" and not each.default), None)
    if not found or not is_ordinary(h, d) or not h.is_unused(d):
        return None
    reads = renamed(h, found.name, f"(*{found.name})", d.body) if d.body and found.name else []
    return Change("call", [_retyped(found, f"{found.before}*"), *reads])


@kind(Aim.BREAK, *FUNCTIONS)
def parameters_swapped(h: Header, d: Declaration) -> Change | None:
    pairs = zip(d.parameters, d.parameters[1:], strict=False)
    for a, b in pairs if is_ordinary(h, d) and h.is_unused(d) else ():
        if {a.category, b.category} == {"scalar", "pointer"} and not b.default:
            return Change("call", [put(a.span, h.source(b.span)), put(b.span, h.source(a.span))])
    return None


@kind(Aim.BREAK, *FUNCTIONS)
def parameter_lost_const(h: Header, d: Declaration) -> Change | None:
    """Not in a template, where the const would be deduced."""
    found = next((p for p in d.parameters if re.fullmatch(r"const [^*&]+[*&]", p.before)), None)
    if not found or d.template or not is_ordinary(h, d):
        return None
    return Change("call", [_retyped(found, found.before.removeprefix("const "))])


@kind(Aim.BREAK, *FUNCTIONS)
def result_became_void(h: Header, d: Declaration) -> Change | None:
    if (
        not d.type_span
        or d.type == "void"
        or d.has("trailing")
        or not is_ordinary(h, d)
        or not h.is_unused(d)
    ):
        return None
    return Change("result", [put(d.type_span, "void "), *([put(d.body, "{}")] if d.body else [])])


@kind(Aim.BREAK, *FUNCTIONS, language="c++")
def default_argument_removed(h: Header, d: Declaration) -> Change | None:
    first = next((each for each in d.parameters if each.default), None)
    if first and not h.is_overloaded(d):
        return Change("call", [_without_default(first)])
    if _takes_options(h, d) and h.is_unused(d):
        return _with_options(d, [appended(d, "int lanes, bool checked = false")])
    return None


@kind(Aim.BREAK, *FUNCTIONS, language="c++")
def overload_split_with_gap(h: Header, d: Declaration) -> Change | None:
    if not _takes_options(h, d):
        return None
    return _with_options(d, [copy_of(h, d, appended(d, "int lanes, bool checked"))])


@kind(Aim.BREAK, *FUNCTIONS, language="c++")
def overload_made_call_ambiguous(h: Header, d: Declaration) -> Change | None:
    if not _takes_options(h, d) or d.template or not h.is_unused(d):
        return None
    return Change("call", [copy_of(h, d, appended(d, "int lanes = 1"))])


@kind(Aim.BREAK, *FUNCTIONS, language="c++")
def function_deleted(h: Header, d: Declaration) -> Change | None:
    return (
        Change("call", [put(d.body, "= delete;")])
        if d.body and is_ordinary(h, d) and h.is_unused(d)
        else None
    )


@kind(Aim.BREAK, *FUNCTIONS, "constructor", language="c++")
def constexpr_lost(h: Header, d: Declaration) -> Change | None:
    found = word(h, "constexpr", d.head_at, d.name_at)
    if not found or not d.body or (d.kind != "constructor" and not h.is_unused(d)):
        return None
    return Change("constant", [put(found, "" if d.owner or d.has("inline") else "inline")])


@kind(Aim.BREAK, *FUNCTIONS, language="c++")
def host_or_device_lost(h: Header, d: Declaration) -> Change | None:
    both = re.compile(r"__host__\s+__device__|\b\w+_HOST_DEVICE\b").search(h.code, d.head_at, d.name_at)
    if not both or h.language != "hip" or d.has("constexpr", "copying") or not h.is_unused(d):
        return None
    return Change("call", [Patch(*both.span(), pick(d, "__host__", "__device__"))])


@kind(Aim.BREAK, "function", language="c++")
def inline_lost(h: Header, d: Declaration) -> Change | None:
    found = word(h, "inline", d.head_at, d.name_at)
    if (
        not found
        or not d.body
        or d.template
        or d.has("static", "constexpr")
        or (d.has("device") > d.has("host"))
    ):
        return None
    return Change("link", [put(found, "")])


@kind(Aim.BREAK, "function", language="c", breaks_header=True)
def c_header_gains_cxx(h: Header, d: Declaration) -> Change | None:
    if not is_ordinary(h, d) or d.body:
        return None
    spellings = {
        "default": appended(d, "int flags = 0"),
        "overload": copy_of(h, d, appended(d, "int flags")),
        "reference": insert(d.span.end, f"\nint {d.name}_count(int& count);"),
        "bool": insert(d.span.end, f"\nbool {d.name}_enabled(void);"),
    }
    return Change("call", [spellings[pick(d, *spellings)]])


@kind(Aim.HARMLESS, "function", language="c")
def c_header_gains_guarded_cxx(h: Header, d: Declaration) -> Change | None:
    text = f"\n#ifdef __cplusplus\ninline int {d.name}_count(int& count, int step = 1) {{ return count += step; }}"
    return Change("call", [insert(d.span.end, f"{text}\n#endif\n")]) if d.has("whole") else None


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def overload_split(h: Header, d: Declaration) -> Change | None:
    if _takes_options(h, d):
        added = ("int lanes", "int lanes, bool checked")
        return _with_options(d, [copy_of(h, d, appended(d, each)) for each in added])
    if not is_ordinary(h, d) or not d.body or sum(bool(each.default) for each in d.parameters) != 1:
        return None
    last = d.parameters[-1]
    local = insert(d.body.start + 1, f" {last.named(last.name or 'unused')} = {last.default};")
    return Change("call", [_without_default(last), copy_of(h, d, _without_last(d), local)])


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def overloads_merged(h: Header, d: Declaration) -> Change | None:
    if not _takes_options(h, d):
        return None
    longer = replace(d, parameters=(*d.parameters, _OPTIONS[0]))
    return Change("call", [appended(d, "int lanes = 1")], [copy_of(h, d, appended(d, "int lanes"))], longer)


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def overload_added(h: Header, d: Declaration) -> Change | None:
    added = appended(d, "const char* label, int line")
    return Change("call", [copy_of(h, d, added)]) if _takes_options(h, d) else None


@kind(Aim.HARMLESS, *FUNCTIONS)
def function_added(h: Header, d: Declaration) -> Change | None:
    name = Patch(d.name_at, d.name_at + len(d.name), f"{d.name}_checked")
    return Change("call", [copy_of(h, d, name)]) if is_ordinary(h, d) else None


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def defaulted_parameter_added(h: Header, d: Declaration) -> Change | None:
    return Change("call", [appended(d, "int lanes = 1")]) if d.body and is_ordinary(h, d) else None


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def default_argument_added(h: Header, d: Declaration) -> Change | None:
    if not is_ordinary(h, d) or not d.parameters or d.parameters[-1].default:
        return None
    last = d.parameters[-1]
    return Change("call", [insert(last.span.end, " = {}")]) if last.category != "other" else None


@kind(Aim.HARMLESS, *FUNCTIONS, "constructor")
def parameter_renamed(h: Header, d: Declaration) -> Change | None:
    found = next((each for each in d.parameters if each.name), None)
    rest = Span(d.parentheses.start, d.span.end)
    if not found or re.search(rf"(\.|->|::)\s*{found.name}\b|\b{found.name}\s*[({{]", h.code[slice(*rest)]):
        return None
    return Change("call", renamed(h, found.name, f"the_{found.name}", rest))


@kind(Aim.HARMLESS, *FUNCTIONS)
def parameter_names_dropped(h: Header, d: Declaration) -> Change | None:
    named = [each for each in d.parameters if each.name]
    if d.body or not named:
        return None
    return Change("call", [Patch(each.span.start, each.default_at, each.named("")) for each in named])


@kind(Aim.HARMLESS, *FUNCTIONS, "constructor")
def parameter_itself_became_const(h: Header, d: Declaration) -> Change | None:
    for each in d.parameters:
        is_read = d.body and each.name and word(h, each.name, *d.body)
        if each.category != "other" and "const" not in each.before and not each.after and not is_read:
            return Change("call", [_retyped(each, f"{each.before} const")])
    return None


@kind(Aim.HARMLESS, *FUNCTIONS)
def const_respelled(h: Header, d: Declaration) -> Change | None:
    for each in d.parameters:
        if match := re.fullmatch(r"const ([^*&]+)([*&])", each.before):
            return Change("call", [_retyped(each, f"{match[1]} const{match[2]}")])
    return None


@kind(Aim.HARMLESS, "function", language="c")
def pointee_became_const(h: Header, d: Declaration) -> Change | None:
    found = next(
        (p for p in d.parameters if re.fullmatch(r"(?!const)[\w ]+\*", p.before) and not p.after), None
    )
    return Change("call", [_retyped(found, f"const {found.before}")]) if found and not d.body else None


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def parameter_became_const_reference(h: Header, d: Declaration) -> Change | None:
    if not d.body or not is_ordinary(h, d) or d.has("constexpr"):
        return None
    for each in d.parameters:
        if each.category == "scalar" and (
            each.before.startswith("const ")
            or not re.search(rf"\b{each.name}\s*(\S?=|\+\+|--)", h.source(d.body))
        ):
            return Change("call", [_retyped(each, f"const {each.before.removeprefix('const ')}&")])
    return None


@kind(Aim.HARMLESS, "function")
def parameter_type_aliased(h: Header, d: Declaration) -> Change | None:
    found = next((each for each in d.parameters if each.category != "other" and not each.after), None)
    if not found or d.template or d.is_operator or d.has("specialised") or "restrict" in found.before:
        return None
    alias = f"{d.name}_argument_{d.name_at}"
    return Change(
        "call", [insert(d.span.start, f"typedef {found.before} {alias};\n"), _retyped(found, alias)]
    )


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def result_became_trailing(h: Header, d: Declaration) -> Change | None:
    if not d.type_span or not d.body or "auto" in d.type or d.has("trailing", "override"):
        return None
    return Change("call", [put(d.type_span, "auto "), insert(d.body.start, f"-> {d.type} ")])


@kind(Aim.HARMLESS, *FUNCTIONS, language="c++")
def specifier_added(h: Header, d: Declaration) -> Change | None:
    if (
        not d.body
        or d.has("trailing", "virtual")
        or word(h, "noexcept", *d.span)
        or word(h, "throw", *d.body)
    ):
        return None
    if d.type not in ("", "void") and not h.is_overloaded(d) and h.is_unused(d) and d.name_at % 2:
        return Change("call", [insert(d.head_at, " [[nodiscard]] ")])
    return Change("call", [insert(d.body.start, "noexcept ")])


@kind(Aim.HARMLESS, *FUNCTIONS)
def body_changed(h: Header, d: Declaration) -> Change | None:
    text = "\n    const int first_step = 0;\n    (void)first_step;"
    return Change("call", [insert(d.body.start + 1, text)]) if d.body else None


@kind(Aim.HARMLESS, "function", language="c++")
def definition_moved_below_declaration(h: Header, d: Declaration) -> Change | None:
    defaults = any(each.default for each in (*d.parameters, *d.template))
    if not d.body or defaults or d.has("specialised"):
        return None
    return Change("call", [insert(d.span.start, f"{h.text[d.span.start : d.body.start].rstrip()};\n\n")])


@kind(Aim.HARMLESS, *FUNCTIONS)
def function_deprecated(h: Header, d: Declaration) -> Change | None:
    attribute = '__attribute__((deprecated("It will be removed.")))'
    spelled = attribute if h.is_c else pick(d, attribute, '[[deprecated("It will be removed.")]]')
    return Change("call", [insert(d.head_at, f" {spelled} ")]) if h.is_unused(d) else None
