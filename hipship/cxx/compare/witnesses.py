"""Writes witnesses: a few lines that should compile against the old declaration and not against the new.

They are only proposals, and each tries one thing. The compiler decides which of them, if any, is shown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hipship.cxx.compare.compatibility import Aspect
from hipship.cxx.compare.interface import Difference
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.compare.placeholders import (
    forwarded,
    given,
    in_namespace,
    named,
    passed_on,
    placeholder_arguments,
    required,
    substituted,
    template_head,
    with_defaults,
)
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.spelling import format_tokens, parameter_list

Names = Mapping[str, Sequence[Declaration]]  # the old header's declarations, by qualified name
_TYPES = (Kind.CLASS, Kind.ALIAS, Kind.ENUM)


@dataclass(frozen=True)
class Witness:
    code: str
    # All that the code relies on besides the declaration. If this fails too, the failure proves nothing.
    control: str = ""
    decisive: bool = False  # if it compiles against both releases, the name still resolves


@dataclass(frozen=True)
class _Place:
    """Where a declaration lies, with placeholder arguments for the templates around it."""

    namespace: str
    owner: str  # its class, as written in that namespace
    meanings: Mapping[str, str]  # of template parameters and member types, outside the class
    setup: Sequence[str]

    def spell(self, tokens: str) -> str:
        return format_tokens(substituted(tokens, self.meanings))

    def member(self, word: str) -> str:
        return f"{self.owner}::{word}" if self.owner else word

    def witness(self, *lines: str, needs: Sequence[str] = (), decisive: bool = False) -> Witness:
        needs = [*[f"static_assert(sizeof({self.owner}) > 0);"] * bool(self.owner), *needs]
        control = in_namespace(self.namespace, [*self.setup, *needs]) if needs else ""
        return Witness(in_namespace(self.namespace, [*self.setup, *lines]), control, decisive)

    def within(self, template: Sequence[Parameter] | None) -> "_Place":
        parameters = [
            p._replace(type=substituted(p.type, self.meanings), default=p.default and self.spell(p.default))
            for p in template or ()
        ]
        values, lines = placeholder_arguments(parameters)
        return _Place(self.namespace, self.owner, {**self.meanings, **values}, [*self.setup, *lines])


def witnesses_for(difference: Difference, names: Names) -> list[Witness]:
    """Best first."""
    old = difference.old
    if old.kind is Kind.MACRO:
        return [_macro_use(old, difference.removed)]
    owners = _owners(old, names)
    if any(one.arguments is not None for one in (*owners, old)):
        return []  # it is chosen by its arguments, for which there are no placeholders
    place = _place(old, owners, names)
    if difference.removed and not is_constructor(old):
        return list(_mentions(old, place, owners))
    if old.kind is not Kind.FUNCTION:
        return list(_other_uses(old, place))
    if difference.binds_subclasses:
        return list(_complete_subclasses(old, place, names))
    overrides = [
        place.witness(*_subclass(place, [old], specifier), needs=[_declared(old, place)])
        for specifier in ("", " noexcept")
        if "virtual" in old.flags
    ]
    return [*_calls(old, place.within(old.template), difference.aspect), *overrides]


def _owners(member: Declaration, names: Names) -> list[Declaration]:
    """The classes around it, outermost first."""
    owners: list[Declaration] = []
    while member.scope in names and (member.is_member or _in_scoped_enum(member)):
        member = with_defaults(names[member.scope])[-1]
        owners.insert(0, member)
    return [owner for owner in owners if owner.kind is Kind.CLASS]


def _in_scoped_enum(old: Declaration) -> bool:
    return old.kind is Kind.ENUMERATOR and old.scope.rpartition("::")[2] == old.shape != ""


def _place(old: Declaration, owners: Sequence[Declaration], names: Names) -> _Place:
    namespace = old.scope.rpartition("::")[0] if _in_scoped_enum(old) else old.scope
    place = _Place(owners[0].scope if owners else namespace, "", {}, ())
    for owner in owners:
        place = place.within(owner.template)
        spelled = place.member(owner.word + given(_spelled_out(owner.template), place.meanings))
        inner = {
            one.word: f"{spelled}::{one.word}"
            for one, *_ in names.values()
            if one.scope == owner.name and one.kind in (*_TYPES, Kind.VARIABLE)
        }
        place = _Place(place.namespace, spelled, {**place.meanings, **inner}, place.setup)
    return place


def _spelled_out(template: Sequence[Parameter] | None) -> list[Parameter] | None:
    return None if template is None else [p for p in named(template) if p.default is None]


def _own_name(old: Declaration) -> str:
    return f"{old.shape}::{old.word}" if _in_scoped_enum(old) else old.word


def _mentions(old: Declaration, place: _Place, owners: Sequence[Declaration]) -> Iterator[Witness]:
    """A using-declaration names anything, overloads and templates too, and needs no arguments."""
    # One instance does not speak for a template, nor an operator for its namesakes.
    decisive = all(one.template is None for one in owners) and old.word.isidentifier()
    name = place.member(_own_name(old))
    if owners and old.kind is not Kind.ENUMERATOR:
        if old.template is None and "protected" not in old.flags:
            taken = {Kind.FUNCTION: f"decltype(&{name})", Kind.VARIABLE: f"decltype({name})"}
            yield place.witness(f"using Witness = {taken.get(old.kind, name)};", decisive=decisive)
        yield place.witness(f"struct Witness : {place.owner} {{ using {name}; }};", decisive=decisive)
    elif owners:
        yield place.witness(f"auto witness = {name};", decisive=decisive)
    elif _in_scoped_enum(old):
        yield Witness(f"auto witness = {old.name};", f"using Witness = {old.scope};", decisive)
    else:
        yield Witness(f"namespace witness {{ using {old.scope}::{old.word}; }}", decisive=decisive)
        if not old.scope:  # for C
            yield Witness(f"typedef __typeof__({old.word}) witness;", decisive=decisive)


def _macro_use(old: Declaration, removed: bool) -> Witness:
    if removed:
        return Witness(f"#ifndef {old.word}\n#error {old.word} is not defined\n#endif", decisive=True)
    if old.parameters is None:
        value = format_tokens(old.type)
        return Witness(f"static_assert(({old.word}) == ({value}));", f"using Witness = decltype({value});")
    # As text, what it expands to need not make sense.
    arguments = ", ".join(p.name.strip(". ") or "more" for p in old.parameters)
    text = "#define QUOTED(...) #__VA_ARGS__\n#define EXPANDED(...) QUOTED(__VA_ARGS__)\n"
    return Witness(f"{text}const char* witness = EXPANDED({old.word}({arguments}));")


def _other_uses(old: Declaration, place: _Place) -> Iterator[Witness]:
    name = place.member(_own_name(old))
    if old.kind is Kind.ENUMERATOR:
        value = f"static_cast<long long>({name})" if _in_scoped_enum(old) else name
        yield place.witness(f"static_assert({value} == {place.spell(old.type)});")
        return
    if old.kind in _TYPES and old.template is not None:
        every = [p._replace(type=substituted(p.type, place.meanings)) for p in named(old.template)]
        fewest = every[: len(required(old.template))]
        for some in [every] if fewest == every else [every, fewest]:
            head = template_head(some, defaults=False) + " " if some else ""
            use = f"{head}using Witness = {name}{forwarded(some)};"
            yield place.witness(use, needs=[f"{head}struct Witness;"])
    elif old.kind in _TYPES:
        yield place.witness(f"using Witness = {name};")
    place = place.within(old.template)
    name += given(_spelled_out(old.template), place.meanings)
    type_ = place.spell(old.type)
    needs = [f"using Witness = {type_};"]
    if old.kind is Kind.VARIABLE:
        yield place.witness(f"void witness() {{ (void){name}; }}")
        yield place.witness(f"static_assert(__is_same(decltype({name}) const, {type_} const));", needs=needs)
    elif old.kind is Kind.ALIAS and old.template is None:
        yield place.witness(f"static_assert(__is_same({name}, {type_}));", needs=needs)
    elif old.kind is Kind.ENUM:
        yield place.witness(f"int witness({name} value) {{ return value; }}")
    elif old.kind is Kind.CLASS:
        yield place.witness(f"struct Witness : {name} {{}};", needs=[f"using Witness = {name};"])


def _parameters(old: Declaration, place: _Place) -> list[Parameter]:
    """With one argument for each pack, and none for C's `...`."""
    return [
        Parameter(substituted(p.type.removesuffix(" ..."), place.meanings), p.name)
        for p in named(old.parameters or (), "arg")
        if p.type != "..."
    ]


def _declared(old: Declaration, place: _Place) -> str:
    """A control: the types of its parameters still exist."""
    return f"void witness({parameter_list(_parameters(old, place))});"


def _calls(old: Declaration, place: _Place, aspect: Aspect) -> Iterator[Witness]:
    """Inside decltype, so that no body is instantiated with the placeholder arguments."""
    parameters, needs = _parameters(old, place), [_declared(old, place)]
    deduced = {word for parameter in old.parameters or () for word in parameter.type.split()}
    template = _spelled_out(old.template) or []
    while template and template[-1].name in deduced:
        template.pop()
    word = old.word + given(template or None, place.meanings)
    on_object = bool(place.owner) and "static" not in old.flags and not is_constructor(old)
    const = "const " * ("const" in old.flags)
    this = [Parameter(f"{const}{place.owner} &", "object")] * on_object
    callee = place.owner if is_constructor(old) else f"object.{word}" if on_object else place.member(word)

    def use(some: Sequence[Parameter]) -> tuple[str, str]:
        return f"witness({parameter_list([*this, *some])})", f"{callee}({', '.join(map(passed_on, some))})"

    head, call = use(parameters)
    if aspect in (Aspect.LOST_HOST, Aspect.LOST_DEVICE):
        space = "__device__ " * (aspect is Aspect.LOST_DEVICE)
        yield place.witness(f"{space}void {head} {{ {call}; }}", needs=needs)
    fewest = parameters[: len(required(old.parameters or ()))]
    for some in [parameters] if fewest == parameters else [parameters, fewest]:
        yield place.witness("auto {} -> decltype({});".format(*use(some)), needs=needs)
    result = place.spell(old.type)
    needs = [*needs, f"using Witness = {result};"]
    if aspect is Aspect.RESULT:
        check = f"    static_assert(__is_same(decltype({call}), {result}));"
        yield place.witness(f"void {head} {{", check, "}", needs=needs)
    elif aspect is Aspect.PARAMETER and not is_constructor(old):
        # A call may convert its arguments. An address has one type.
        types = ", ".join(format_tokens(parameter.type) for parameter in parameters)
        pointer = f"{place.owner}::*" if on_object else "*"
        yield place.witness(
            f"{result} ({pointer}witness)({types}) {const}= &{place.member(word)};", needs=needs
        )


def _subclass(place: _Place, functions: Sequence[Declaration], specifier: str) -> list[str]:
    overrides = [
        f"    {place.spell(one.type)} {one.word}({parameter_list(_parameters(one, place))})"
        f"{' const' * ('const' in one.flags)}{specifier} override;"
        for one in functions
    ]
    opening = f"struct Witness : {place.owner} {{"
    return [opening, *overrides, "};"] if overrides else [opening + "};"]


def _complete_subclasses(old: Declaration, place: _Place, names: Names) -> Iterator[Witness]:
    """One that overrides every pure virtual function that the old class had."""
    pure = [
        member
        for overloads in names.values()
        for member in overloads
        if member.scope == old.scope and "pure" in member.flags and not member.word.startswith("~")
    ]
    for specifier in ("", " noexcept") if pure else ("",):
        lines = _subclass(place, pure, specifier)
        yield place.witness(*lines, "static_assert(!__is_abstract(Witness));", needs=lines)
