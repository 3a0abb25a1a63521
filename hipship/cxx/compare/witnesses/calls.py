"""The uses of a function: calls of every sort, and overriding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.compare.placeholders import is_integer, named
from hipship.cxx.compare.witnesses.arguments import Arguments, expand, is_constraint, spelled
from hipship.cxx.compare.witnesses.places import Place, declare, own_name
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.spelling import format_tokens
from hipship.cxx.parse.tokens import split_commas

_TAKERS = {
    "used for its result": "template <class WitnessResult> void witness_takes(WitnessResult&&);",
    "used as a number": "void witness_takes(long double);",
    "used as a pointer": "void witness_takes(const volatile void*);",
}


class _Value(NamedTuple):
    """An argument of a call, which the witness takes as a parameter."""

    type: str
    name: str

    @property
    def bare(self) -> str:
        """With no reference, and no const of its own."""
        type_ = self.type.rstrip("&")
        return (
            type_ if type_.endswith(("*", ")", "]")) else type_.removeprefix("const ").removesuffix(" const")
        )

    @property
    def is_written_to(self) -> bool:
        return self.type == f"{self.bare}&"

    @property
    def passed(self) -> str:
        return f"static_cast<{self.type}>({self.name})" if self.type.endswith("&&") else self.name

    def as_a(self, reference: str) -> "_Value":
        is_plain = not self.type.endswith((")", "]")) and not self.is_written_to
        return self._replace(type=self.bare + reference) if is_plain else self


def _values(old: Declaration, place: Place) -> tuple[list[_Value], int]:
    """One for each element of a pack and none for C's `...`, and how many of them a call needs."""
    values: list[_Value] = []
    fewest = 0
    for parameter in named(old.parameters or (), "arg"):
        if parameter.type == "..." or is_constraint(parameter):
            break
        tokens = parameter.type.split()
        pack = next((word for word in tokens if word in place.meanings), "") if parameter.is_pack else ""
        elements = [" ".join(one) for one in split_commas(place.meanings[pack].split())] if pack else [""]
        for number, element in enumerate(elements):
            type_ = format_tokens(expand(parameter.type, {**place.meanings, pack: element}))
            values.append(_Value(type_, parameter.name + str(number or "")))
        fewest = fewest if parameter.default is not None else len(values)
    return values, fewest


def _listed(values: Sequence[_Value]) -> str:
    return ", ".join(declare(*value) for value in values)


def result_type(old: Declaration, place: Place) -> str:
    """Empty where the caller has no name for it."""
    tokens = old.type.split()
    if "<" in tokens and "enable_if" in tokens[tokens.index("<") - 1]:
        inner = split_commas(tokens[tokens.index("<") + 1 : len(tokens) - tokens[::-1].index(">") - 1])
        tokens = list(inner[1]) if len(inner) == 2 and tokens[-1] in (">", "type") else []
    type_ = place.spell(" ".join(tokens))
    return "" if type_ == "void" or "auto" in tokens or "decltype" in tokens else type_


def override(old: Declaration, place: Place) -> str:
    parameters = ", ".join(place.spell(one.type) for one in old.parameters or ())
    qualifiers = {"const": " const", "lvalue": " &", "rvalue": " &&", "noexcept": " noexcept"}
    after = "".join(text for flag, text in qualifiers.items() if flag in old.flags)
    spaces = "".join(f"__{space}__ " for space in ("host", "device") if {space, "device"} <= {*old.flags})
    word = place.spell(old.word) if " " in old.word else old.word  # a conversion names a type
    return f"    {spaces}{place.spell(old.type)} {word}({parameters}){after} override;"


@dataclass(frozen=True)
class _Function:
    old: Declaration
    place: Place
    word: str  # with any template arguments

    @property
    def is_protected(self) -> bool:
        return "protected" in self.old.flags and "friend" not in self.old.flags

    @property
    def owner(self) -> str:
        return "Witness" if self.is_protected else self.place.owner

    def objects(self, reference: str = "") -> list[_Value]:
        """The object that it is called on, if any: as it is declared, or else not const."""
        flags = self.old.flags
        if not self.owner or is_constructor(self.old) or {"static", "friend"} & {*flags}:
            return []
        const = "const " * ("const" in flags and not reference)
        reference = "&&" if "rvalue" in flags else "&" if "lvalue" in flags else reference or "&"
        return [_Value(f"{const}{self.owner}{reference}", "object")]

    def call(self, objects: Sequence[_Value], arguments: Sequence[str]) -> str:
        old, listed = self.old, ", ".join(arguments)
        if is_constructor(old):
            return f"{self.place.owner}({listed})"
        operands = [*(one.passed for one in objects), *arguments]
        if old.is_member and (allocation := _allocation(old.word, arguments, self.place.owner)):
            return allocation
        if self.word == old.word and (written := _with_operator(old.word, operands, self.place)):
            return written
        if objects:
            return f"{operands[0]}.{self.word}({listed})"
        launch = "<<<1, 1>>>" * ("kernel" in old.flags)
        # A hidden friend is found only through its arguments.
        return f"{self.word if 'friend' in old.flags else self.place.name(self.word)}{launch}({listed})"

    def use(self, what: str, values: Sequence[_Value], *code: str, needs: str = "", **how: bool) -> Use:
        if self.is_protected:  # only a subclass may call it
            code = (f"struct Witness : {self.place.owner} {{", *(f"    static {line}" for line in code), "};")
        declared = [f"void witness({_listed(values)});", *filter(None, [needs])]
        return self.place.use(what, *code, needs=declared, **how)

    def unevaluated(
        self, what: str, values: Sequence[_Value], reference: str = "", is_essential: bool = False
    ) -> Use:
        """No body is instantiated, which might reject the template arguments."""
        objects = self.objects(reference)
        call = self.call(objects, [value.passed for value in values])
        return self.use(
            what,
            values,
            f"auto witness({_listed([*objects, *values])}) -> decltype({call});",
            is_essential=is_essential,
        )


def _allocation(word: str, arguments: Sequence[str], owner: str) -> str:
    """As it is written, so that the global operator serves where the class has lost its own."""
    is_array = word.endswith("]")
    if re.match(r"operator new\b", word):
        placement = f"({', '.join(arguments[1:])}) " * (len(arguments) > 1)
        return f"new {placement}{owner}{'[1]' * is_array}"
    if re.match(r"operator delete\b", word) and arguments:
        return f"delete{'[]' * is_array} static_cast<{owner}*>({arguments[0]})"
    return ""


def _with_operator(word: str, operands: Sequence[str], place: Place) -> str:
    """As it is written, so that a member, a friend and a free function serve alike."""
    symbol = word.removeprefix("operator")
    if symbol == word or not operands or symbol.startswith((" new", " delete", '"')) or word.isidentifier():
        return ""
    first, *rest = operands
    if symbol.startswith(" "):
        return f"static_cast<{place.spell(symbol)}>({first})"
    if symbol in ("()", "[]"):
        return f"{first}{symbol[0]}{', '.join(rest)}{symbol[1]}"
    if symbol == "->":
        return ""
    if not rest:
        return f"{symbol}{first}"
    return f"{first}{symbol}" if symbol in ("++", "--") else f"({first} {symbol} {rest[0]})"


def _spellings(old: Declaration, arguments: Arguments) -> dict[str, bool]:
    """Its name with as few template arguments as a call needs and with more, and whether each is ordinary.

    Callers do not spell out what the function deduces, except on the way to what it does not.
    """
    if old.arguments:
        return {format_tokens(own_name(old, arguments)): True, old.word: True}
    is_operator = old.word.startswith("operator") and not old.word.isidentifier()
    if not old.template or is_constructor(old) or is_operator:
        return {old.word: True}
    deduced = {word for one in old.parameters or () if one.default is None for word in one.type.split()}
    chosen = {at: one for at, one in enumerate(old.template[: arguments.given], 1) if one.name not in deduced}
    needed = max((at for at, one in chosen.items() if not one.default), default=0)
    ordinary = max(chosen, default=0)
    return {
        old.word + format_tokens(spelled(old.template, arguments.values, n)) * bool(n): n <= ordinary
        for n in (needed, ordinary, arguments.given)
    }


def function_uses(old: Declaration, place: Place, arguments: Arguments) -> Iterator[Use]:
    place = place.given(arguments)
    values, fewest = _values(old, place)
    if "virtual" in old.flags:
        subclass = f"struct Witness : {place.owner} {{", override(old, place), "};"
        needs = [f"void witness({_listed(values)});", f"using Witness = {place.spell(old.type) or 'void'};"]
        yield place.use("overridden", *subclass, needs=needs, is_essential="final" not in old.flags)
    if "private" in old.flags:
        return
    spellings = _spellings(old, arguments)
    function, *explicit = (_Function(old, place, word) for word in spellings)
    if is_constructor(old):
        yield from _constructions(function, values, fewest)
        if function.is_protected:
            return
    yield function.unevaluated("called", values, is_essential=not is_constructor(old))
    for count in range(fewest, len(values)):
        yield function.unevaluated("called without its optional arguments", values[:count])
    if any(one.type == "..." for one in old.parameters or ()):
        yield function.unevaluated("called with further arguments", [*values, _Value("int", "further")])
    for one in explicit:
        use = one.unevaluated("called with explicit template arguments", values)
        yield replace(use, is_ordinary=spellings[one.word])
    for what, reference in (("lvalues that are not const", "&"), ("rvalues", "&&")):
        yield function.unevaluated(f"called with {what}", [one.as_a(reference) for one in values], reference)
    yield from _evaluated(function, values)
    yield from _results(function, values)
    if "noexcept" in old.flags:
        yield _noexcept(function, values)
    if "constexpr" in old.flags:
        yield from _constant(function, values)
    # Braces refuse a conversion that loses part of a number, or makes a bool of a pointer.
    scalars = [one for one in values if _is_number(one.bare) or one.bare.endswith("*")]
    braced = [f"{{{one.name}}}" if one in scalars and not one.is_written_to else one.passed for one in values]
    if any(one.startswith("{") for one in braced):
        objects = function.objects()
        code = f"auto witness({_listed([*objects, *values])}) -> decltype({function.call(objects, braced)});"
        yield function.use("called without narrowing", values, code, is_ordinary=False)


def deduction_use(constructor: Declaration, place: Place, arguments: Arguments) -> Use:
    """Of a class template's arguments, from those of its constructor."""
    place = place.given(arguments)
    values = _values(constructor, place)[0]
    call = (
        f"{format_tokens(place.meanings[f'{constructor.word}<'])}({', '.join(one.passed for one in values)})"
    )
    code = f"auto witness({_listed(values)}) -> decltype({call});"
    return place.use(
        "used to deduce its class's template arguments", code, needs=[f"void witness({_listed(values)});"]
    )


def _is_number(type_: str) -> bool:
    return "<" not in type_ and (is_integer(type_) or type_.endswith(("float", "double", "bool")))


def _spaces(old: Declaration) -> Iterator[tuple[str, str]]:
    """Each side of HIP that it can be called from, and the attribute of a caller there."""
    if "device" not in old.flags or "host" in old.flags:
        yield "host code" if "device" in old.flags else "a function", ""
    if "device" in old.flags:
        yield "device code", "__device__ "


def _evaluated(function: _Function, values: Sequence[_Value]) -> Iterator[Use]:
    objects = function.objects()
    call = function.call(objects, [value.passed for value in values])
    for side, space in _spaces(function.old):
        head = f"{space}void witness({_listed([*objects, *values])})"
        if function.place.arguments and "device" in function.old.flags:
            # Overload resolution knows the caller's side, and needs no body that might reject the arguments.
            code = f"{head} {{ using Witness = decltype({call}); }}"
            yield function.use(f"called from {side}", values, code)
        code = f"{head} {{ (void){call}; }}"
        if "kernel" in function.old.flags:
            code = code.replace("(void)", "")
        yield function.use(f"called from {side}", values, code, instantiates=True, needs_a_body=True)


def _results(function: _Function, values: Sequence[_Value]) -> Iterator[Use]:
    old, place, objects = function.old, function.place, function.objects()
    head, call = _listed([*objects, *values]), function.call(objects, [value.passed for value in values])
    if old.word.startswith("operator ") and objects and "explicit" not in old.flags:
        type_, call = place.spell(old.word.removeprefix("operator")), objects[0].passed
    elif not (type_ := result_type(old, place)):
        # Only the compiler knows a deduced result. The old release tells which of these it serves for.
        for what, takes in _TAKERS.items() if "auto" in old.type.split() else ():
            code = f"auto witness({head}) -> decltype(witness_takes({call}));"
            if not function.is_protected:
                yield function.use(what, values, takes, code, instantiates=True)
        return
    needs, space = f"using Witness = {type_};", next(_spaces(old))[1]
    lines = [f"{space}{declare(type_, 'witness')}({head}) {{ return {call}; }}"]
    if place.arguments:
        takes = f"void witness_takes({declare(type_, 'result')});"
        lines = [takes, f"auto witness({head}) -> decltype(witness_takes({call}));"]
    yield function.use("used for its old result", values, *lines, needs=needs, is_essential=True)
    if old.type:
        code = f'{space}void witness({head}) {{ static_assert(__is_same(decltype({call}), {type_}), ""); }}'
        yield function.use("relied on for its result's type", values, code, needs=needs, is_ordinary=False)


def _noexcept(function: _Function, values: Sequence[_Value]) -> Use:
    objects = function.objects()
    check = f'static_assert(noexcept({function.call(objects, [value.passed for value in values])}), "");'
    code = f"void witness({_listed([*objects, *values])}) {{ {check} }}"
    return function.use("relied on not to throw", values, code, is_ordinary=False)


def _constant(function: _Function, values: Sequence[_Value]) -> Iterator[Use]:
    what, objects = "used in a constant expression", function.objects()
    call = function.call(objects, [value.passed for value in values])
    every, how = [*objects, *values], dict.fromkeys(("is_essential", "instantiates", "needs_a_body"), True)
    for number in ("1", "") if any(_is_number(one.bare) for one in every) else ("",):
        locals_ = [f"{declare(one.bare, one.name)}{{{number * _is_number(one.bare)}}}; " for one in every]
        code = f"constexpr bool witness() {{ {''.join(locals_)}(void){call}; return true; }}"
        if not function.is_protected:
            check = 'static_assert(witness(), "");'
            needs = f"constexpr bool witness_made() {{ {''.join(locals_)}return true; }}"
            yield function.use(what, values, code, check, needs=needs, **how)
    # With no values at hand, the compiler still refuses a function that can never be constant.
    code = f"constexpr bool witness({_listed(every)}) {{ (void){call}; return true; }}"
    yield function.use(what, values, code, needs="", **how)


def _constructions(function: _Function, values: Sequence[_Value], fewest: int) -> Iterator[Use]:
    old, place = function.old, function.place
    space = next(_spaces(old))[1]
    needs = [f"void witness({_listed(values)});"]
    for count in range(len(values), fewest - 1, -1):
        head, passed = _listed(values[:count]), ", ".join(value.passed for value in values[:count])
        if not function.is_protected:
            yield function.unevaluated("called", values[:count], is_essential=True)
        if not function.is_protected and "explicit" not in old.flags:
            takes = f"void witness_takes({place.owner});"
            code = f"auto witness({head}) -> decltype(witness_takes({passed if count == 1 else f'{{{passed}}}'}));"
            yield place.use("called implicitly", takes, code, needs=needs)
        # The only way to construct an abstract class, or through a protected constructor.
        code = f"struct Witness : {place.owner} {{ {space}Witness({head}) : {place.owner}({passed}) {{}} }};"
        yield place.use(
            "called", code, needs=[*needs, f"struct Witness : {place.owner} {{}};"], is_essential=True
        )
