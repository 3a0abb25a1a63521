"""The uses of a C declaration, written in C."""

from collections.abc import Iterator

from hipship.cxx.compare.placeholders import named
from hipship.cxx.compare.witnesses.places import declare
from hipship.cxx.compare.witnesses.scopes import Scopes
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.compare.witnesses.values import first_bound, is_fixed, macro_uses, old_value
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.spelling import format_tokens


def c_uses(old: Declaration, scopes: Scopes, siblings: dict[str, str]) -> Iterator[Use]:
    type_ = format_tokens(old.type)
    if old.kind is Kind.MACRO:
        yield from macro_uses(old, is_c=True)
    elif old.kind is Kind.FUNCTION:
        yield from _calls(old)
    elif old.kind is Kind.ENUMERATOR:
        yield Use(f"enum {{ witness = {old.word} }};", "named", is_essential=True)
        value = format_tokens(old_value(old, siblings))
        code, control = f'_Static_assert({old.word} == ({value}), "");', f"enum {{ witness = {value} }};"
        yield Use(
            code, "read for its old value", control=control, is_ordinary=is_fixed(old), is_essential=True
        )
    elif old.kind is Kind.VARIABLE and (owners := scopes.owners(old)):
        for owner in _spellings(owners[-1].declaration):
            yield from _accesses(f"object->{old.word}", type_, [f"{owner}* object"], _complete(owner))
    elif old.kind is Kind.VARIABLE:
        yield from _accesses(old.word, type_, [], "")
    elif old.kind is Kind.ALIAS:
        yield Use(f"typedef {old.word} witness;", "named", is_essential=True)
        control = f"typedef __typeof__({type_}) witness;"
        for what, given, taken in (("read as", old.word, type_), ("given a value of", type_, old.word)):
            code = f"void witness({declare(given, 'value')}) {{ {declare(taken, 'copy')} = value; }}"
            yield Use(code, f"{what} its old type", control=control)
        yield _same(old.word, type_, "", control)
    else:
        for name in _spellings(old):
            yield Use(_complete(name), "used as a complete type", is_essential=True)
            yield Use(f"void witness({name}* to, const {name}* from) {{ *to = *from; }}", "assigned")


def _spellings(old: Declaration) -> list[str]:
    """The parser does not tell a tag from the typedef of an unnamed type."""
    key = "enum" if old.kind is Kind.ENUM else "union" if "union" in old.flags else "struct"
    return [f"{key} {old.word}", old.word]


def _complete(type_: str) -> str:
    return f"enum {{ WitnessSize = sizeof({type_}) }};"


def _same(named_: str, type_: str, head: str, control: str) -> Use:
    check = f'_Static_assert(__builtin_types_compatible_p(__typeof__({named_}), {type_}), "");'
    code = f"void witness({head or 'void'}) {{ {check} }}"
    return Use(code, "taken for its old type", control=control, is_ordinary=False, is_essential=True)


def _accesses(name: str, type_: str, objects: list[str], complete: str) -> Iterator[Use]:
    control, head = f"{complete}\ntypedef __typeof__({type_}) witness;".strip(), ", ".join(objects)
    yield Use(
        f"void witness({head or 'void'}) {{ (void){name}; }}", "read", control=complete, is_essential=True
    )
    yield _same(name, type_, head, control)
    if type_.endswith("]"):
        check = f'_Static_assert(sizeof({name}) / sizeof({name}[0]) >= {first_bound(type_)}, "");'
        yield Use(
            f"void witness({head or 'void'}) {{ {check} }}", "indexed up to its old length", control=control
        )
        type_, name = type_.partition("[")[0], name + "[0]" * type_.count("[")
    value = declare(type_, "witness_value")
    yield Use(
        f"void witness({head or 'void'}) {{ {value} = {name}; }}", "read as its old type", control=control
    )
    code = f"void witness({', '.join([*objects, value])}) {{ {name} = witness_value; }}"
    yield Use(code, "assigned", control=control)


def _calls(old: Declaration) -> Iterator[Use]:
    parameters = [one for one in named(old.parameters or (), "arg") if one.type != "..."]
    head = ", ".join(declare(format_tokens(one.type), one.name) for one in parameters) or "void"
    names, result = [one.name for one in parameters], format_tokens(old.type)
    call, control = f"{old.word}({', '.join(names)})", f"{declare(result, 'witness')}({head});"
    yield Use(f"void witness({head}) {{ {call}; }}", "called", control=control, is_essential=True)
    if len(parameters) < len(old.parameters or ()):
        code = f"void witness({head}) {{ {old.word}({', '.join([*names, '1'])}); }}"
        yield Use(code, "called with further arguments", control=control)
    if result != "void":
        code = f"void witness({head}) {{ {declare(result, 'witness_result')} = {call}; }}"
        yield Use(code, "used for its old result", control=control, is_essential=True)
    # C converts any number to any other without a word.
    yield _same(
        old.word,
        f"__typeof__({result})({head}{', ...' * (len(parameters) < len(old.parameters or ()))})",
        "",
        control,
    )
