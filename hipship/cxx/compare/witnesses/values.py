"""The uses of variables, fields, enumerators and macros."""

from collections.abc import Iterator

from hipship.cxx.compare.values import is_sentinel
from hipship.cxx.compare.witnesses.arguments import Arguments
from hipship.cxx.compare.witnesses.places import Place, declare, own_name
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.parse.declarations import Declaration
from hipship.cxx.parse.spelling import format_tokens


def variable_uses(old: Declaration, place: Place, arguments: Arguments) -> Iterator[Use]:
    word = format_tokens(own_name(old, arguments))
    place = place.given(arguments)
    is_protected, is_field = "protected" in old.flags, old.is_member and "static" not in old.flags
    owner = "Witness" if is_protected else place.owner
    name = f"object.{word}" if is_field else place.name(word)
    type_ = "" if "auto" in old.type.split() else place.spell(old.type)
    whole = f'static_assert(sizeof({name}) / sizeof({name}[0]) >= {first_bound(type_)}, "");'
    if is_array := type_.endswith("]"):
        type_, name = type_.partition("[")[0], name + "[0]" * type_.count("[")
    needs = [f"using Witness = {type_};"] * bool(type_)

    def use(what: str, *code: str, **how: bool) -> Use:
        if is_protected:
            inner = (f"    {'static ' * (not line.startswith('static'))}{line}" for line in code)
            code = (f"struct Witness : {place.owner} {{", *inner, "};")
        return place.use(what, *code, needs=needs, **how)

    reading, writing = ([f"{const}{owner}& object"] * is_field for const in ("const ", ""))
    yield use("read", f"auto witness({''.join(reading)}) -> decltype((void){name});", is_essential=True)
    if type_:
        takes = f"void witness_takes({declare(type_, 'value')});"
        yield use(
            "read as its old type",
            takes,
            f"auto witness({''.join(writing)}) -> decltype(witness_takes({name}));",
        )
        for objects, what in ((writing, "assigned"), (reading, "assigned in a const object"))[: 1 + is_field]:
            head = ", ".join([*objects, declare(type_, "witness_value")])
            yield use(what, f"auto witness({head}) -> decltype((void)({name} = witness_value));")
    if is_array:
        yield use("indexed up to its old length", f"void witness({''.join(writing)}) {{ {whole} }}")
    elif type_:
        check = f'static_assert(__is_same(decltype({name}) const, __typeof__({type_}) const), "");'
        yield use(
            "taken for its old type", f"void witness({''.join(writing)}) {{ {check} }}", is_ordinary=False
        )
    if is_field:
        return
    yield use("used in a constant expression", f"constexpr auto witness = {name};", instantiates=True)
    if old.value:
        value = place.spell(old.value).removeprefix("{").removesuffix("}")
        needs = [*needs, f"using WitnessValue = decltype({value});"]
        typed = f"static_cast<{type_}>" if type_ and not is_array else ""
        code = f'static_assert({name} == {typed}({value}), "");'
        yield use("read for its old value", code, is_ordinary=False, is_essential=True)


def first_bound(array: str) -> str:
    return f"({array.partition('[')[2].partition(']')[0]})"


def enumerator_uses(old: Declaration, place: Place, siblings: dict[str, str]) -> Iterator[Use]:
    """`siblings` are the old values of the enumerators that its own may name."""
    name = place.name(format_tokens(own_name(old, Arguments({}, 0))))
    yield place.use("named", f"constexpr auto witness = {name};", is_essential=True)
    value = place.spell(old_value(old, siblings))
    yield place.use(
        "read for its old value",
        f'static_assert(static_cast<long long>({name}) == static_cast<long long>({value}), "");',
        needs=[f"using Witness = decltype({value});"],
        is_ordinary=is_fixed(old),
        is_essential=True,
    )


def is_fixed(enumerator: Declaration) -> bool:
    return not is_sentinel(enumerator)


def old_value(old: Declaration, siblings: dict[str, str]) -> str:
    return " ".join(f"( {siblings[word]} )" if word in siblings else word for word in old.type.split())


def macro_uses(old: Declaration, is_c: bool) -> Iterator[Use]:
    word = old.word
    defined = f"#ifndef {word}\n#error {word} is not defined\n#endif"
    # One with a body may have become a constant or a function.
    yield Use(defined, "tested with #ifdef", is_ordinary=not old.type, is_essential=True)
    if old.parameters is not None:
        # As text, what it expands to need not make sense.
        arguments = ", ".join(one.name.strip(". ") or "more" for one in old.parameters)
        quoting = "#define WitnessText(...) #__VA_ARGS__\n#define Witness(...) WitnessText(__VA_ARGS__)\n"
        yield Use(f"{quoting}const char* witness = Witness({word}({arguments}));", "given its old arguments")
    elif old.type and _is_balanced(old.type):
        value = format_tokens(old.type)
        yield Use(
            f"typedef __typeof__({word}) witness;", "named", control=f"typedef __typeof__({value}) witness;"
        )
        yield Use(
            f'{"_Static_assert" if is_c else "static_assert"}(({word}) == ({value}), "");',
            "read for its old value",
            control=f"typedef __typeof__({value}) witness;",
            is_ordinary=False,
            is_essential=True,
        )


def _is_balanced(tokens: str) -> bool:
    """Whether it might be an expression. Anything else could swallow the uses that follow it."""
    words = tokens.split()
    return {*"{};#", "_Pragma"}.isdisjoint(words) and words.count("(") == words.count(")")
