"""The uses of a type as a whole: naming it, making and copying its objects, and deriving from it."""

from collections.abc import Callable, Iterator, Sequence

from hipship.cxx.compare.lookup import is_constructor, is_interface, is_spare
from hipship.cxx.compare.placeholders import forwarded, named, required, template_head
from hipship.cxx.compare.witnesses.arguments import Arguments, expand
from hipship.cxx.compare.witnesses.calls import override
from hipship.cxx.compare.witnesses.places import Place, declare, own_name
from hipship.cxx.compare.witnesses.scopes import Scopes, bases
from hipship.cxx.compare.witnesses.use import Use
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import Site
from hipship.cxx.parse.spelling import format_tokens
from hipship.cxx.parse.tokens import split_commas

_SPECIAL = {
    "constructed without arguments": "new {0}",
    "value-initialised": "{0}{{}}",
    "copied": "witness_takes(from)",
    "copied from an object that is not const": "{0}(to)",
    "moved": "witness_takes(static_cast<{0}&&>(to))",
    "assigned": "to = from",
    "move-assigned": "to = static_cast<{0}&&>(to)",
    "destroyed": "delete &to",
}


def template_names(old: Declaration, place: Place) -> Iterator[Use]:
    """Within another template, which needs no arguments and instantiates nothing."""
    own = {one.name: one.name for one in old.template or ()}
    every = [
        one._replace(
            type=expand(one.type.removesuffix(" ..."), {**place.meanings, **own}) + " ..." * one.is_pack
        )
        for one in named(old.template or ())
    ]
    last = max((at for at, one in enumerate(old.template or (), 1) if one.name or not one.default), default=0)
    for count in dict.fromkeys((last, len(required(old.template or ())))):
        head = template_head(every[:count], defaults=False) + " " if count else ""
        code = f"{head}using Witness = {place.name(old.word)}{forwarded(every[:count])};"
        yield place.use("named with its old template arguments", code, needs=[f"{head}struct Witness;"])


def type_uses(old: Declaration, place: Place, arguments: Arguments) -> Iterator[Use]:
    name = place.name(format_tokens(own_name(old, arguments)))
    # The arguments must still exist, each by itself.
    kinds = {one.name: one.type for one in named(old.template or ())}
    needs = [
        f"using Witness{at}_{number} = {'{}' if kinds[word].startswith('typename') else 'decltype({})'};".format(
            format_tokens(" ".join(element))
        )
        for at, (word, value) in enumerate(list(arguments.values.items())[: arguments.given])
        for number, element in enumerate(split_commas(value.split()))
        if not kinds[word].startswith("template")
    ]
    place = place.given(arguments)
    yield place.use("named", f"using Witness = {name};", needs=needs, is_essential=True)
    if old.kind is Kind.ALIAS and old.type:
        type_ = place.spell(old.type)
        needs = [*needs, f"using Witness = {type_};"]
        for what, given, taken in (("read as", name, type_), ("given a value of", type_, name)):
            takes = f"void witness_takes({declare(taken, 'value')});"
            code = f"auto witness({declare(given, 'value')}) -> decltype(witness_takes(value));"
            yield place.use(f"{what} its old type", takes, code, needs=needs, is_ordinary="<" not in type_)
        code = f'static_assert(__is_same({name}, {type_}), "");'
        yield place.use("taken for its old type", code, needs=needs, is_ordinary=False, is_essential=True)
    elif old.kind is Kind.ALIAS:  # what it stood for was too long to keep, and cannot be compared
        yield place.use("taken for its old type", "#error", is_ordinary=False, is_essential=True)
    elif "defined" in old.flags:
        code = f'static_assert(sizeof({name}) > 0, "");'
        yield place.use("used as a complete type", code, needs=needs, is_essential=True, instantiates=True)
    if old.kind is Kind.ENUM and "scoped" not in old.flags:
        yield place.use("converted to an integer", f"long long witness({name} value) {{ return value; }}")
    if old.kind is Kind.ENUM and old.type:
        code = f'static_assert(__is_same(__underlying_type({name}), {place.spell(old.type)}), "");'
        yield place.use("taken for its old underlying type", code, is_ordinary=False)


def object_uses(
    owner: Site, place: Place, scopes: Scopes, is_internal: Callable[[str, str], bool]
) -> Iterator[Use]:
    """`place` is inside the class."""
    old, name = owner.declaration, place.owner
    members = [one for one in scopes.members(owner) if "friend" not in one.flags]
    yield from _braces(old, members, place)
    for what, expression in _SPECIAL.items():
        takes = [f"void witness_takes({name});"] * ("witness_takes" in expression)
        code = f"auto witness({name}& to, const {name}& from) -> decltype({expression.format(name)});"
        yield place.use(what, *takes, code, instantiates=True)
    # A container offers to copy elements that cannot be copied, and only its body fails.
    code = f"void witness(const {name}& from) {{ {name} copy(from); }}"
    yield place.use("copied", code, instantiates=True, needs_a_body=True)
    yield place.use("derived from", f"struct Witness : {name} {{}};")
    if any(one.word.startswith("~") and "virtual" in one.flags for one in members):
        yield place.use("deleted as a base class", f"struct Witness : {name} {{ ~Witness() override; }};")
    ancestors = scopes.ancestors(owner)
    yield from subclass_uses(owner, place, scopes)
    hidden = {one.word for header, one in ancestors if is_internal(header, one.name)}
    for base in bases(old):
        type_ = place.spell(base.type)
        # Users do not name an internal base or a trait. They use what it gives the class.
        if base.is_public and base.word not in hidden and not base.word.endswith(("_type", "_constant")):
            code = f"{type_}* witness({name}* object) {{ return object; }}"
            needs = [f"using Witness = {type_};"]
            yield place.use(f"converted to its base {base.word}", code, needs=needs, is_essential=True)
        elif base.is_public and base.word not in hidden:
            code = f'static_assert({name}::value == {type_}::value, "");'
            yield place.use("read for its old value", code, is_ordinary=False, is_essential=True)
            yield place.use("read for its value", f"constexpr auto witness = {name}::value;")
    inherited = {
        one.word: None
        for site in ancestors
        for one in scopes.members(site)
        if is_interface(one) and not is_constructor(one) and "friend" not in one.flags and " " not in one.word
    }
    for word in inherited:
        code = f"struct Witness : {name} {{ using {name}::{word}; }};"
        yield place.use(f"used for the member {word} that it inherited", code)


def _braces(old: Declaration, members: Sequence[Declaration], place: Place) -> Iterator[Use]:
    fields = [
        one for one in members if one.kind is Kind.VARIABLE and not {"static", "overlaid"} & {*one.flags}
    ]
    while fields and is_spare(fields[-1].word):
        fields.pop()
    if not fields or any(is_constructor(one) and "defaulted" not in one.flags for one in members):
        return
    if not all(map(is_interface, fields)):
        return
    for count in dict.fromkeys((1,) if "union" in old.flags else (len(fields), 1)):
        types = {one.word: place.spell(one.type) for one in fields[:count]}
        head = ", ".join(declare(type_, word) for word, type_ in types.items() if not type_.endswith("]"))
        values = ["{}" for _ in bases(old)] + ["{}" if t.endswith("]") else word for word, t in types.items()]
        takes = f"void witness_takes(const {place.owner}&);"
        code = f"auto witness({head}) -> decltype(witness_takes({{{', '.join(values)}}}));"
        yield place.use(
            "initialised with braces", takes, code, needs=[f"void witness({head});"], instantiates=True
        )


def subclass_uses(owner: Site, place: Place, scopes: Scopes) -> Iterator[Use]:
    """One that overrides every pure virtual function that the old class had."""
    final: dict[tuple[str, int, bool], Declaration] = {}
    for site in (*reversed(scopes.ancestors(owner)), owner):
        for one in scopes.members(site):
            if one.kind is Kind.FUNCTION and not one.word.startswith("~"):
                types = hash(tuple(parameter.type for parameter in one.parameters or ()))
                final[one.word, types, "const" in one.flags] = one
    overrides = [override(one, place) for one in final.values() if "pure" in one.flags]
    opening = f"struct Witness : {place.owner} {{"
    lines = [opening, *overrides, "};"] if overrides else [opening + "};"]
    check = 'static_assert(!__is_abstract(Witness), "");'
    yield place.use("implemented by a subclass", *lines, check, needs=lines, is_essential=bool(overrides))
