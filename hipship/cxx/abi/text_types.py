"""Reads the text of a type into its form and size. What the headers do not say for sure is UNKNOWN."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from hipship.cxx.abi.model import (
    CALLBACK_DEPTH,
    ELLIPSIS,
    POINTER_SIZE,
    VOID,
    Abi,
    Form,
    Type,
    array_of,
    pointer_to,
)
from hipship.cxx.abi.system_types import BUILT_IN, built_in, system_type
from hipship.cxx.compare.lookup import View
from hipship.cxx.compare.types import TypeContext
from hipship.cxx.compare.values import integer_value
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter
from hipship.cxx.parse.declarators import function_parameters, is_macro_name
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.records import CONVENTIONS
from hipship.cxx.parse.spelling import format_tokens
from hipship.cxx.parse.tokens import after_angles, after_brackets, is_word, split_commas

Argument = Type | int | None  # of a template; None is a value that is not known

_TAGS = ("struct", "class", "union", "enum")
_SILENT = frozenset(("const", "volatile", "typename", "template", "register", "_Atomic", "noexcept", *_TAGS))
_OTHER_NAMES = (Kind.ALIAS, Kind.USING)
_TYPES = (Kind.CLASS, Kind.ENUM, *_OTHER_NAMES)
_VECTOR = re.compile(r"(ext_vector_type|vector_size)\((\d+)\)")
_OPAQUE = pointer_to(VOID, "void*")
_DEPTH = 40  # of aliases and templates that lead to others


@dataclass(frozen=True)
class Place:
    """Where a type is written."""

    header: str
    scope: str = ""
    given: Mapping[str, Argument] = field(default_factory=dict)  # the template parameters that are in force
    unnamed: Type | None = None  # what `auto` stands for
    depth: int = 0


@dataclass
class TypeReader:
    index: HeaderIndex
    abi: Abi
    is_private: Callable[[str], bool]  # of a header whose types users do not see, unless theirs includes it
    # Classes are read by the caller: one of the release's, the unnamed one that a name holds, and another package's.
    own_class: Callable[[Site, Place, str], Type]
    unnamed_class: Callable[[Site, Place], Type | None]
    other_class: Callable[[str, list[Argument], str], Type]
    complete: Callable[[Type], Type]
    places: dict[str, Place] = field(default_factory=dict)  # the inside of each class, by its key

    def __post_init__(self) -> None:
        self._sites: defaultdict[str, list[Site]] = defaultdict(list)  # by qualified name
        self._names: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by their last word
        self._specialised: set[str] = set()
        self._enumerators: defaultdict[tuple[str, str], list[Declaration]] = defaultdict(list)
        self._known: dict[tuple[str, str, str], Type] = {}
        for header in self.index.outlines:
            for one in self.index.declarations(header):
                if one.kind is Kind.ENUMERATOR:
                    self._enumerators[header, one.shape].append(one)
                elif one.kind in _TYPES and one.arguments is not None:
                    self._specialised.add(one._replace(arguments=None).name)
                elif one.kind in _TYPES:
                    self._sites[one.name].append(Site(header, one))
                    self._names[one.word][one.name] = None

    def read(self, text: str, place: Place) -> Type:
        key = text, place.header, place.scope
        is_plain = not (place.given or place.unnamed)
        if is_plain and key in self._known:
            return self._known[key]
        try:
            found = self._read(text.split(), place) if place.depth < _DEPTH else unknown(text)
        except (ValueError, IndexError):  # brackets that do not match
            found = unknown(text)
        if is_plain:
            self._known[key] = found
        return found

    def function(
        self, result: Type, parameters: Sequence[Parameter], place: Place, flags: Sequence[str] = ()
    ) -> Type:
        parts = [
            _decayed(ELLIPSIS if one.type == "..." else self.read(one.type, place)) for one in parameters
        ]
        parts = [with_convention(one, [flag for flag in flags if flag not in CONVENTIONS]) for one in parts]
        result, *parts = (
            _OPAQUE if one.callback_depth >= CALLBACK_DEPTH else one for one in (result, *parts)
        )
        convention = next((flag for flag in flags if flag in CONVENTIONS), "")
        spelling = f"{result.spelling}({', '.join(one.spelling for one in parts)})"
        return Type(Form.FUNCTION, spelling, key=convention, parts=(result, *parts))

    def number(self, text: str, place: Place) -> int | None:
        words = [
            str(given) if isinstance(given := place.given.get(word), int) else word for word in text.split()
        ]
        for at in reversed(range(len(words) - 1)):
            if words[at] in ("sizeof", "alignof") and words[at + 1] == "(":
                end = after_brackets(words, at + 1)
                type_ = self.complete(self.read(" ".join(words[at + 2 : end - 1]), place))
                if not self.is_exact(type_):
                    return None
                words[at:end] = [str(type_.size if words[at] == "sizeof" else self.alignment(type_))]
        context = TypeContext(View(self.index, place.header), place.scope, enclosing=place.given.keys())
        return integer_value(" ".join(words), context)

    def alignment(self, type_: Type) -> int:
        element = type_.element
        if record := self.abi.record(element):
            return record.alignment
        if element.form is Form.UNKNOWN:
            return POINTER_SIZE
        # A pointer to a member function is two words.
        return min(element.size, POINTER_SIZE) if element.key == "enum" else max(element.size, 1)

    def is_exact(self, type_: Type) -> bool:
        record = self.abi.record(type_.element)
        return record.is_exact if record else type_.element.form not in (Form.UNKNOWN, Form.RECORD, Form.VOID)

    def _read(self, tokens: list[str], place: Place) -> Type:
        at, numbers, found = 0, [], None
        while at < len(tokens):
            token = tokens[at]
            if tokens[at : at + 2] == ["_Atomic", "("]:
                end = after_brackets(tokens, at + 1)
                found, at = self._read(tokens[at + 2 : end - 1], place), end
            elif token in BUILT_IN or token in _SILENT:
                numbers += [token] * (token in BUILT_IN)
                at += 1
            elif token == "auto":
                found, at = place.unnamed or Type(Form.INTEGER, "", 4, "enum"), at + 1
            elif token != "::" and not is_word(token):
                break
            elif tokens[(end := _after_name(tokens, at)) : end + 2] == ["::", "*"]:
                break  # the class of a pointer to a member
            else:
                # Another package's macro for an attribute may stand before the type, or after it.
                is_attribute = is_macro_name(token) and _starts_a_type(tokens[end : end + 2])
                if not (found or numbers or is_attribute):
                    found = self._named(tokens[at:end], place, at > 0 and tokens[at - 1] in _TAGS)
                at = end
        if not (base := built_in(numbers, "") if numbers else found):
            return unknown(" ".join(tokens))
        spelled = [_spelling(place.given.get(token), token) for token in tokens]
        spelling = format_tokens(" ".join(spelled)).replace("auto", "{...}")
        base = msgspec.structs.replace(
            base, spelling=format_tokens(" ".join(spelled[:at])).replace("auto", "{...}")
        )
        type_ = self._declarator(base, tokens[at:], place)
        is_array = type_.form is Form.ARRAY and tokens[at : at + 1] == [
            "["
        ]  # which is spelled with its lengths
        return type_ if is_array else msgspec.structs.replace(type_, spelling=spelling)

    def _declarator(self, type_: Type, tokens: list[str], place: Place) -> Type:
        """Of `int *(*)[4]`, all that follows `int`."""
        at, inner = 0, []
        while at < len(tokens) and tokens[at] not in "([":
            if tokens[at - 1 : at + 1] == ["::", "*"]:
                size = POINTER_SIZE * (2 if type_.form is Form.FUNCTION else 1)
                type_ = Type(Form.INTEGER, "", size, "enum")
            elif tokens[at] in ("*", "&", "&&"):
                type_ = pointer_to(type_, f"{type_.spelling}*")
            at += 1
        if tokens[at : at + 1] == ["("] and _is_nested(
            tokens[at + 1 : (end := after_brackets(tokens, at)) - 1]
        ):
            inner, at = tokens[at + 1 : end - 1], end
        suffixes = []
        while at < len(tokens) and tokens[at] in "([":
            suffixes.append(tokens[at : (at := after_brackets(tokens, at))])
        for bracket, *inside, _ in reversed(suffixes):
            if bracket == "(":
                type_ = self.function(type_, function_parameters(inside), place)
            else:
                type_ = self.array(
                    type_, self.number(" ".join(inside), place) if inside else 0, " ".join(inside)
                )
        return self._declarator(type_, inner, place) if inner else type_

    def array(self, element: Type, length: int | None, written: str) -> Type:
        element = self.complete(element)
        if length is None:
            return Type(
                Form.UNKNOWN, "", POINTER_SIZE, f"{element.key} {element.size}[{written}]", (element,)
            )
        return array_of(element, max(length, 0))

    def _named(self, tokens: list[str], place: Place, is_tag: bool) -> Type:
        tokens = tokens[tokens[0] == "::" :]
        opening = tokens.index("<") if "<" in tokens else len(tokens)
        name, end = "".join(tokens[:opening]), after_angles(tokens, opening) or len(tokens)
        if isinstance(given := place.given.get(tokens[0]), Type) and tokens[1:2] != ["<"]:
            found, end = given, 1
        else:
            arguments = [
                self._argument(" ".join(one), place) for one in split_commas(tokens[opening + 1 : end - 1])
            ]
            found = self._of_name(name, arguments, place, is_tag)
        if not (rest := [token for token in tokens[end + 1 :] if token != "template"]):
            return found
        inside = self.places.get(found.key)
        return (
            self.read(" ".join(rest), replace(inside, depth=place.depth + 1))
            if inside
            else unknown(" ".join(tokens))
        )

    def _argument(self, text: str, place: Place) -> Argument:
        number = self.number(text, place)
        return self.read(text, place) if number is None else number

    def _of_name(self, name: str, arguments: list[Argument], place: Place, is_tag: bool) -> Type:
        spelling = name + (f"<{', '.join(_spelling(one, '?') for one in arguments)}>" if arguments else "")
        site = self._lookup(name, place, is_tag)
        # A header may define `uint32_t` for old compilers.
        if (site is None or name.endswith("_t")) and (known := system_type(name)):
            return known
        if site and site.declaration.kind in _OTHER_NAMES and (is_tag or _names_itself(site.declaration)):
            return Type(Form.RECORD, name)  # `typedef struct handle handle;` is all that is known of it
        if site is None:
            bodies = {
                one.body
                for one in View(self.index, place.header).macros_named(name)
                if one.parameters is None
            }
            if len(bodies) == 1 and name not in (body := bodies.pop()).split():
                return self.read(body, replace(place, depth=place.depth + 1))
            return (
                Type(Form.RECORD, name)
                if is_tag and name not in ("timeval", "timespec")
                else self.other_class(name, arguments, spelling)
            )
        header, one = site
        if one.name in self._specialised:
            return unknown(spelling)
        is_nested = one.is_member and f"{place.scope}::".startswith(f"{one.scope}::")
        inside = Place(header, one.scope, dict(place.given) if is_nested else {}, depth=place.depth + 1)
        for at, parameter in enumerate(one.template or ()):
            if parameter.is_pack or (at >= len(arguments) and parameter.default is None):
                return unknown(spelling)
            value = arguments[at] if at < len(arguments) else self._argument(parameter.default or "", inside)
            inside = replace(inside, given={**inside.given, parameter.name: value})
        if one.kind is Kind.ENUM:
            return self._enum(site, inside)
        if one.kind is Kind.CLASS:
            given = ", ".join(self._qualified(inside.given[each.name]) for each in one.template or ())
            return self.own_class(site, inside, one.name + (f"<{given}>" if given else ""))
        return self._alias(site, inside)

    def _qualified(self, argument: Argument) -> str:
        inside = self.places.get(argument.key) if isinstance(argument, Type) else None
        return inside.scope if inside and inside.scope and not inside.given else _spelling(argument, "?")

    def _alias(self, site: Site, place: Place) -> Type:
        one = site.declaration
        if one.kind is Kind.USING:
            return self.read(one.type.replace("::", " :: "), replace(place, scope=""))
        found = self.read(one.type, replace(place, unnamed=self.unnamed_class(site, place)))
        for flag in one.flags:
            if vector := _VECTOR.fullmatch(flag):
                size = (
                    int(vector[2])
                    if vector[1] == "vector_size"
                    else found.size << (int(vector[2]) - 1).bit_length()
                )
                return Type(Form.VECTOR, one.word, size, f"{found.form} {found.size}")
            if flag.startswith("aligned("):
                return Type(Form.UNKNOWN, one.word, found.size, f"{found.form} {found.size} {flag}")
        return with_convention(found, one.flags)

    def _enum(self, site: Site, place: Place) -> Type:
        header, one = site
        if one.type:
            base = self.read(one.type, place)
            return Type(Form.INTEGER, one.word, base.size, "enum") if base.form is Form.INTEGER else base
        members = [] if "scoped" in one.flags else self._enumerators[header, one.word]
        values = [self.number(each.type, place) or 0 for each in members if each.scope == one.scope] or [0]
        lowest, bits = min(values), max(max(values), ~min(values)).bit_length()
        sizes = (1, 2, 4, 8) if "packed" in one.flags else (4, 8)
        return Type(
            Form.INTEGER, one.word, next((n for n in sizes if bits + (lowest < 0) <= 8 * n), 8), "enum"
        )

    def _lookup(self, name: str, place: Place, is_tag: bool) -> Site | None:
        scopes = place.scope.split("::") if place.scope else []
        names = ["::".join([*scopes[:depth], name]) for depth in range(len(scopes), -1, -1)]
        # Else through a base class or `using namespace`, which is sure enough where only one type has the name.
        others = [one for one in self._names.get(name.rpartition("::")[2], ()) if one.endswith(f"::{name}")]
        found = next((one for one in names if one in self._sites), others[0] if len(others) == 1 else None)
        reach = self.index.closure(place.header)
        sites = [
            site
            for site in self._sites.get(found or "", ())
            if site.header in reach or not self.is_private(site.header)
        ]

        def rank(site: Site) -> tuple[bool, ...]:
            header, one = site
            is_alias = one.kind in _OTHER_NAMES
            is_wrong, is_forward = (
                is_alias and (is_tag or _names_itself(one)),
                not is_alias and "defined" not in one.flags,
            )
            return (
                is_wrong,
                is_forward,
                header not in reach,
                bool(self.index.parsed[header].problems),
                not is_alias,
            )

        return min(sites, key=rank, default=None)


def _names_itself(alias: Declaration) -> bool:
    return [word for word in alias.type.split() if word not in _TAGS] == [alias.word]


def with_convention(type_: Type, flags: Sequence[str]) -> Type:
    """A function, or a pointer to one, with the calling convention that stands in its declaration."""
    convention = next((one for one in CONVENTIONS if one in flags or f"callback({one})" in flags), "")
    if convention and type_.form is Form.POINTER:
        return msgspec.structs.replace(type_, parts=(with_convention(type_.parts[0], flags),))
    return (
        msgspec.structs.replace(type_, key=convention)
        if convention and type_.form is Form.FUNCTION
        else type_
    )


def _after_name(tokens: list[str], at: int) -> int:
    at += tokens[at] == "::"
    while True:
        at += 1 + (tokens[at] == "template")
        if tokens[at : at + 1] == ["<"]:
            at = after_angles(tokens, at) or len(tokens)
        if tokens[at : at + 1] != ["::"] or tokens[at + 1] == "*":
            return at
        at += 1


def _starts_a_type(tokens: Sequence[str]) -> bool:
    words = [token for token in tokens if token not in ("const", "volatile")]
    return bool(words) and (is_word(words[0]) or words[0] in BUILT_IN or words[0] in _TAGS)


def _is_nested(inside: Sequence[str]) -> bool:
    """As `(*)` or `(Class::*)`, and not a list of parameters."""
    return bool(inside) and (
        inside[0] in ("*", "&", "&&")
        or " :: *" in " ".join(inside)
        or (inside[0].isupper() and inside[1:2] == ["*"] and not inside[2:])
    )


def _decayed(type_: Type) -> Type:
    if type_.form is Form.FUNCTION:
        return pointer_to(type_, type_.spelling)
    if type_.form is Form.ARRAY:
        return Type(
            Form.POINTER,
            type_.spelling,
            POINTER_SIZE,
            str(type_.size // (type_.parts[0].size or 1) or ""),
            type_.parts,
        )
    return pointer_to(type_.parts[0], type_.spelling) if type_.form is Form.UNKNOWN and type_.parts else type_


def _spelling(argument: Argument, otherwise: str) -> str:
    return (
        argument.spelling if isinstance(argument, Type) else otherwise if argument is None else str(argument)
    )


def unknown(text: str) -> Type:
    """It is given the size of a pointer, so that what follows it has a place."""
    return Type(Form.UNKNOWN, format_tokens(text), POINTER_SIZE, format_tokens(text))
