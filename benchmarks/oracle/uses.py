"""Ordinary uses of a header's public names. They are guesses: the compiler drops those that the old tree rejects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.oracle.declarations import CALLABLES, INTEGER, Declaration, Header, Parameter
from benchmarks.oracle.library import PRIVATE_NAMES


@dataclass(frozen=True)
class Use:
    subject: str  # the key of a declaration
    aspect: str  # what it does with the subject. "value" asserts a meaning; the rest need only compile.
    code: str  # `@` stands for a number that no other use has
    profile: int = 0  # which template arguments it takes
    instance: str = ""  # the key of the class template that those must suit


# The type and the number that stand for template arguments.
PROFILES = (("int", 4), ("float", 64), ("unsigned", 1))

_MACROS = "#define ORACLE_TEXT(...) #__VA_ARGS__\n#define ORACLE_EXPAND(...) ORACLE_TEXT(__VA_ARGS__)\n"
_HELPERS = """namespace oracle {
template <class T> struct Plain { using type = T; };
template <class T> struct Plain<T&> : Plain<T> {};
template <class T> struct Plain<T&&> : Plain<T> {};
template <class T> struct Plain<const T> : Plain<T> {};
template <class T> constexpr T* sample(T**) { return nullptr; }
template <class T> constexpr T sample(T*) {
    if constexpr (__is_class(T) || __is_enum(T)) return T{}; else return T(1);
}
template <class T> constexpr auto value() { return sample(static_cast<typename Plain<T>::type*>(nullptr)); }
struct Functor {
    template <class T, class... Rest> constexpr T operator()(T first, Rest...) const { return first; }
};
}
"""
_PRIVATE = re.compile(rf"\b({'|'.join(PRIVATE_NAMES)}|_\w*)\s*::")

Statements = Iterator[tuple[str, str]]  # an aspect, and code


def program(header: str, language: str, uses: list[Use]) -> str:
    """Each use is a file of its own to the compiler, so that an error names it."""
    parts = [f"#include <{header}>\n", _MACROS, "" if language == "c" else _HELPERS]
    parts += (f'#line 1 "use-{n}"\n{use.code.replace("@", str(n))}\n' for n, use in enumerate(uses))
    return "".join(parts)


def header_uses(header: Header) -> list[Use]:
    own = [use for each in header.declarations for use in uses_of(header, each)]
    return own + [
        use for each in header.borrowed for use in uses_of(header, each) if use.aspect == "complete"
    ]


def uses_of(header: Header, subject: Declaration) -> Iterator[Use]:
    if not subject.is_public or subject.has("deleted", "kernel", "specialised"):
        return
    if subject.kind == "macro" or header.is_c:
        for aspect, code in _macro(header, subject) if subject.kind == "macro" else _in_c(header, subject):
            yield Use(subject.key, aspect, code)
        return
    templates = [each for each in (*subject.owners, subject) if each.kind == "class" and each.template]
    for profile in range(len(PROFILES) if subject.is_generic else 1):
        for aspect, code in _in_cxx(header, subject):
            code = _in_scope(header, subject, profile, code)
            if not _PRIVATE.search(code):
                yield Use(subject.key, aspect, code, profile, templates[-1].key if templates else "")


def _macro(header: Header, macro: Declaration) -> Statements:
    yield "name", f"#ifndef {macro.name}\n#error {macro.name} is not defined\n#endif"
    if macro.parentheses.end:
        arguments = ", ".join("1" for _ in macro.parameters)
        yield "call", f"const char use_@[] = ORACLE_EXPAND({macro.name}({arguments}));"
    elif INTEGER.fullmatch(macro.value):
        check = "_Static_assert" if header.is_c else "static_assert"
        yield "value", f'{check}(({macro.name}) == ({macro.value}), "the value changed");'


def _declared(parameters: tuple[Parameter, ...]) -> list[str]:
    return [each.named(f"a{n}") for n, each in enumerate(parameters)]


def _in_c(header: Header, subject: Declaration) -> Statements:
    name, owner = subject.name, subject.owner
    if subject.kind == "function":
        parameters = ", ".join(_declared(subject.parameters)) or "void"
        call = f"{name}({', '.join(f'a{n}' for n in range(len(subject.parameters)))})"
        yield "call", f"void use_@({parameters}) {{ {call}; }}"
        if subject.type not in ("", "void"):
            yield "result", f"void use_@({parameters}) {{ {subject.type} result = {call}; }}"
    elif subject.kind in ("class", "enum"):
        yield "complete", f"void use_@(void) {{ {subject.type} object = {{0}}; }}"
        yield "copy", f"void use_@({subject.type}* a, {subject.type}* b) {{ *a = *b; }}"
    elif subject.kind == "alias":
        yield "name", f"void use_@({name}* pointer) {{}}"
        if subject.type:
            yield "value", f"void use_@({subject.type}* old) {{ {name}* pointer = old; }}"
    elif subject.kind == "enumerator":
        yield "name", f"int use_@(void) {{ return {name}; }}"
        yield "value", f'_Static_assert({name} == {subject.value}, "the value changed");'
    elif subject.kind in ("field", "variable"):
        holder, place = (f"{owner.type}* self", f"self->{name}") if owner else ("void", name)
        yield "name", f"void use_@({holder}) {{ (void){place}; }}"
        if subject.type:
            yield "read", f"void use_@({holder}) {{ {subject.type} copy = {place}; }}"
            yield "write", f"void use_@({holder}) {{ {subject.type} copy = {{0}}; {place} = copy; }}"


def _in_cxx(header: Header, subject: Declaration) -> Statements:
    """In terms of `Self`, the innermost class, and of the template parameters' own names."""
    if subject.kind in CALLABLES:
        for side in _sides(header, subject):
            yield from ((aspect, side + code) for aspect, code in _calls(subject))
        if subject.has("virtual"):
            yield "override", f"struct Derived : Self {{ {_override(subject)} }};"
    elif subject.kind == "class":
        yield from _class(header, subject)
    elif subject.kind == "base":
        yield "convert", f"void use(Self& self) {{ {subject.name}& base = self; }}"
    elif subject.kind == "alias":
        name = _path(subject) + _arguments(subject)
        yield "name", f"using Named = {name};"
        yield "value", f"static_assert(__is_same({name}, {subject.type}));"
    elif subject.kind == "enum" and subject.name:
        yield "complete", f"void use() {{ {_path(subject)} object{{}}; }}"
    elif subject.kind == "enumerator":
        name = _path(subject)
        yield "name", f"auto use() {{ return {name}; }}"
        yield "value", f"static_assert(static_cast<long long>({name}) == {subject.value});"
        if subject.owner and subject.owner.name and not subject.owner.has("scoped"):
            yield "unscoped", f"long long use() {{ return {_scope(subject.owner)}{subject.name}; }}"
    elif subject.kind in ("field", "variable"):
        holder, place = (
            ("Self& self", f"self.{subject.name}") if subject.kind == "field" else ("", _path(subject))
        )
        yield "name", f"void use({holder}) {{ static_cast<void>({place}); }}"
        if subject.type:
            yield "read", f"void use({holder}) {{ {subject.type} copy = {place}; }}"
            if not subject.has("const"):
                yield "write", f"void use({holder}) {{ auto copy = {place}; {place} = copy; }}"
        if subject.kind == "variable" and subject.has("const"):
            yield "constant", f"constexpr auto copy = {place};"
            if INTEGER.fullmatch(subject.value):
                yield "value", f"static_assert({place} == {subject.value});"


def _sides(header: Header, function: Declaration) -> list[str]:
    if header.language != "hip" or not function.has("device"):
        return [""]
    return ["", "__attribute__((device)) "] if function.has("host") else ["__attribute__((device)) "]


def _override(method: Declaration) -> str:
    const = " const" if method.has("const") else ""
    return f"{method.type} {method.name}({', '.join(_declared(method.parameters))}){const} override;"


def _class(header: Header, subject: Declaration) -> Statements:
    yield "complete", "static_assert(sizeof(Self) > 0);"
    if subject.file:
        return
    if not subject.specialisation and any(each.default for each in subject.template):
        spelled = _path(subject) + _arguments(subject, defaults=True)
        yield "arguments", f"using Named = {spelled};"
        yield "value", f"static_assert(__is_same(Self, {spelled}));"
    on_device = any(each.has("device") and not each.has("host") for each in header.members(subject))
    for side in ("", "__attribute__((device)) ") if on_device else ("",):
        yield "construct", f"{side}void use() {{ Self object; }}"
        yield "construct", f"{side}void use() {{ Self object{{}}; }}"
        yield "copy", f"{side}void use(const Self& other) {{ Self object = other; }}"
        yield "assign", f"{side}void use(Self& self, const Self& other) {{ self = other; }}"
    yield "derive", "struct Derived : Self {};"
    if pure := [each for each in header.members(subject, "method") if each.has("pure")]:
        overrides = " ".join(map(_override, pure))
        yield "construct", f"struct Derived : Self {{ {overrides} }}; void use() {{ Derived object; }}"
    fields = header.members(subject, "field")
    if fields and not header.members(subject, "constructor"):
        fields = fields[:1] if subject.has("union") or fields[0].has("array") else fields
        values = ["{}" for _ in header.members(subject, "base")]
        values += (
            f"{{other.{each.name}[0]}}" if each.has("array") else f"other.{each.name}" for each in fields
        )
        yield "aggregate", f"void use(Self& other) {{ Self object{{{', '.join(values)}}}; }}"


def _calls(function: Declaration) -> Statements:
    count = len(function.parameters)
    required = sum(not each.default for each in function.parameters)
    holder = [f"{'const ' if function.has('const') else ''}Self& self"] if function.kind == "method" else []
    opening = f"void use({', '.join(holder + _declared(function.parameters))})"
    named = [f"a{n}" for n in range(count)]
    moved = [f"static_cast<decltype(a{n})&&>(a{n})" for n in range(count)]
    if function.kind == "constructor":
        for arity in range(required, count + 1):
            yield "call", f"{opening} {{ Self object = Self({', '.join(moved[:arity])}); }}"
        if not function.has("explicit"):
            yield "implicit", f"{opening} {{ Self object = {moved[0] if count == 1 else _braced(moved)}; }}"
    for explicit in dict.fromkeys(("", _arguments(function))) if function.kind != "constructor" else ():
        for arguments in (named, *(moved[:arity] for arity in range(required, count + 1))):
            yield "call", f"{opening} {{ {_call(function, 'self', explicit, arguments)}; }}"
        if function.type not in ("", "void"):
            yield (
                "result",
                f"{opening} {{ {function.type} result = {_call(function, 'self', explicit, moved)}; }}",
            )
    if function.has("constexpr"):
        values = [f"::oracle::value<decltype(a{n})>()" for n in range(count)]
        call = _call(function, "Self{}", _arguments(function), values)
        yield "constant", f"{opening} {{ constexpr int constant = (static_cast<void>({call}), 0); }}"


def _braced(arguments: list[str]) -> str:
    return f"{{{', '.join(arguments)}}}"


def _call(function: Declaration, receiver: str, explicit: str, arguments: list[str]) -> str:
    listed = ", ".join(arguments)
    if function.kind == "constructor":
        return f"Self({listed})"
    symbol = function.name.removeprefix("operator")
    if function.is_operator and not symbol.startswith((" ", "->", '"')):
        first, *rest = [receiver, *arguments] if function.kind == "method" else arguments or [""]
        if symbol in ("()", "[]"):
            return f"{first}{symbol[0]}{listed}{symbol[1]}"
        if symbol in ("++", "--") and rest:
            return f"{first}{symbol}"
        return f"({first} {symbol} {rest[0]})" if rest else f"({symbol}{first})"
    if function.kind == "friend":
        return f"{function.name}({listed})"
    if function.kind == "method" and not function.has("static"):
        return f"{receiver}.{function.name}{explicit}({listed})"
    return f"{_path(function)}{explicit}({listed})"


def _scope(subject: Declaration) -> str:
    if subject.owner is None:
        return "".join(f"::{each}" for each in subject.namespaces) + "::"
    if subject.owner.kind == "enum":
        return f"{_path(subject.owner)}::" if subject.owner.name else _scope(subject.owner)
    return f"Self{len(subject.owners) - 1}::"


def _path(subject: Declaration) -> str:
    return _scope(subject) + subject.name


def _parameter_name(template: Declaration, index: int) -> str:
    return template.template[index].name or f"Unnamed{len(template.owners)}_{index}"


def _arguments(template: Declaration, defaults: bool = False) -> str:
    if template.specialisation or not template.template:
        return template.specialisation
    given = [n for n, each in enumerate(template.template) if defaults or not each.default]
    return f"<{', '.join(_parameter_name(template, n) for n in range(max(given, default=-1) + 1))}>"


def _binding(parameter: Parameter, name: str, profile: int) -> str:
    kind, number = PROFILES[profile]
    if parameter.category == "value":
        if not parameter.name and parameter.default:
            return ""
        value = parameter.default or (
            str(number) if "auto" in parameter.before else f"decltype({name})({number})"
        )
        if not parameter.default and not re.search(
            r"int|long|size|index|auto|unsigned|short", parameter.before
        ):
            value = f"decltype({name})({profile % 2})"  # a bool or an enumeration
        return f"constexpr {parameter.before} {name} = {value};"
    if re.search(r"Iter(ator)?\d?$|It$|Pointer$", name):
        kind += "*"
    elif re.search(r"Op$|Operat|Func|^F$|Compare|Predicate", name):
        kind = "::oracle::Functor"
    return f"using {name} = {parameter.default or kind};"


def _in_scope(header: Header, subject: Declaration, profile: int, code: str) -> str:
    """Puts the code where the declaration's own spellings mean the same, with one element for each pack."""
    for depth, level in reversed(list(enumerate((*subject.owners, subject)))):
        bindings = [
            _binding(each, _parameter_name(level, n), profile) for n, each in enumerate(level.template)
        ]
        if level.kind == "class":
            # Inside a class, its bare name is the class itself.
            code = re.sub(rf"(?<!::)(?<!\.)\b{re.escape(level.name)}\b(?!\s*<)", f"Self{depth}", code)
            bindings.append(
                f"using Self{depth} = {_path(level)}{_arguments(level)}; using Self = Self{depth};"
            )
            bindings += _member_names(header, level, depth, code)
        code = f"namespace level{depth} {{ {' '.join(bindings)} {code} }}"
    code = re.sub(r"sizeof\s*\.\.\.\s*\(\w+\)", "1", code).replace("...", "")
    scopes = (*subject.namespaces, "use_@")
    return "".join(f"namespace {each} {{ " for each in scopes) + code + " }" * len(scopes)


def _member_names(header: Header, owner: Declaration, depth: int, code: str) -> list[str]:
    """Declares the members that the code names without their class. A private one is spelled out."""
    lines: list[str] = []
    for member in reversed(header.members(owner, "alias", "class", "enum", "variable")):
        name = member.name
        if (
            member.template
            or not name
            or not re.search(rf"(?<!::)(?<!\.)\b{name}\b", " ".join((code, *lines)))
        ):
            continue
        spelled = member.value or member.type
        target = f"Self{depth}::{name}" if member.access == "public" or not spelled else spelled
        lines.insert(0, f"{'constexpr auto' if member.kind == 'variable' else 'using'} {name} = {target};")
    return lines
