"""Lays out the classes of a release from their text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hipship.cxx.abi.model import (
    DESTRUCTOR_SLOTS,
    POINTER_SIZE,
    THIS,
    VOID,
    VTABLE_POINTER,
    Abi,
    Field,
    Form,
    Record,
    Type,
    Virtual,
    pointer_to,
)
from hipship.cxx.abi.placement import Placement
from hipship.cxx.abi.system_types import CONTAINERS, EXCEPTIONS
from hipship.cxx.abi.text_types import Argument, Place, TypeReader, unknown, with_convention
from hipship.cxx.compare import types as spelled
from hipship.cxx.compare.lookup import View, is_constructor, is_copy_or_move
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.records import Body, Slot
from hipship.cxx.parse.spelling import format_tokens
from hipship.cxx.parse.tokens import split_commas

# A template may point to ever more, or ever larger, instances of itself.
_LONGEST_NAME, _MOST_INSTANCES = 300, 200
_VTABLE_POINTER = Field(VTABLE_POINTER, pointer_to(VOID, "void*"), 0)


class _Source(NamedTuple):
    name: str
    body: Body
    place: Place  # inside it
    declaration: Declaration | None


class RecordReader:
    """A class behind a pointer is laid out later, by `finish`, so that classes may point to each other."""

    def __init__(self, index: HeaderIndex, is_private: Callable[[str], bool]) -> None:
        self.abi = Abi()
        self.types = TypeReader(
            index, self.abi, is_private, self._own, self.held_by, self._other, self.complete
        )
        self._index = index
        self._instances: defaultdict[str, set[str]] = defaultdict(set)  # by template
        self._waiting: dict[str, _Source] = {}
        self._data_sizes: dict[str, int] = {}  # of the classes whose padding a subclass may use

    def finish(self) -> Abi:
        while self._waiting:
            self._lay_out(next(iter(self._waiting)))
        return self.abi

    def complete(self, type_: Type) -> Type:
        if type_.form is Form.RECORD and type_.key in self._waiting:
            self._lay_out(type_.key)
        if type_.form is Form.RECORD and type_.key not in self.abi.records:
            return unknown(type_.spelling)
        return self.abi.sized(type_)

    def function(self, one: Declaration, place: Place, owner: Type | None = None) -> Type:
        is_conversion = one.word.startswith("operator ") and not one.type
        result = one.word.removeprefix("operator ") if is_conversion else one.type
        found = self.types.function(
            VOID if not result else unknown(result) if result == "auto" else self.types.read(result, place),
            one.parameters or (),
            place,
            one.flags,
        )
        this = [pointer_to(owner, THIS)] if owner and "static" not in one.flags else []
        return Type(Form.FUNCTION, found.spelling, 0, found.key, (found.parts[0], *this, *found.parts[1:]))

    def signature(self, one: Declaration, header: str) -> str:
        """Its name and parameters, however their types are spelled."""
        context = spelled.TypeContext(View(self._index, header), one.scope)
        types = (spelled.read(each.type, context, follow=True).decayed() for each in one.parameters or ())
        listed = ", ".join(" ".join((*each.core, "const" * each.const, each.reference)) for each in types)
        return f"{one.word}({listed}){' '.join(flag for flag in one.flags if flag in ('const', 'lvalue', 'rvalue'))}"

    def members(self, place: Place) -> list[Declaration]:
        return self._index.members(place.header).get(place.scope, [])

    def _bodies_of(self, header: str) -> Sequence[Body]:
        return self._index.parsed[header].bodies

    def _own(self, site: Site, place: Place, name: str) -> Type:
        header, one = site
        found = (body for body in self._bodies_of(header) if (body.name, body.line) == (one.name, one.line))
        body = next((body for body in found if body.is_named), None)
        self._instances[one.name].add(name)
        if body is None or len(name) > _LONGEST_NAME or len(self._instances[one.name]) > _MOST_INSTANCES:
            return Type(Form.RECORD, name)
        return self._wait(_Source(name, body, replace(place, scope=one.name, depth=0), one))

    def held_by(self, site: Site, place: Place) -> Type | None:
        header, one = site
        bodies = self._bodies_of(header) if "auto" in one.type else ()
        body = next((body for body in bodies if not body.is_named and one.name in body.holders), None)
        return body and self._wait(_Source(one.name, body, place, None))

    def _wait(self, source: _Source) -> Type:
        place = source.place
        given = [
            each.key + str(each.size) + each.spelling if isinstance(each, Type) else each
            for each in place.given.values()
        ]
        key = f"{source.name or id(source.body)} in {place.header} {given or ''}"
        type_ = Type(Form.RECORD, source.name, key=key)
        if key not in self.types.places:
            if source.declaration and source.declaration.template is not None:
                place = replace(place, given={**place.given, source.declaration.word: type_})
            self.types.places[key] = place
            self._waiting[key] = source._replace(place=place)
        return type_

    def _other(self, name: str, arguments: list[Argument], spelling: str) -> Type:
        word, types = name.removeprefix("std::"), [one for one in arguments if isinstance(one, Type)]
        if word == "atomic" and types:
            return types[0]
        if word == "array" and types and len(arguments) == 2:
            length = arguments[1] if isinstance(arguments[1], int) else None
            return self.types.array(types[0], length, spelling)
        key = f"{spelling} {[one.key for one in types]}"
        if word in ("pair", "optional", "complex") and types:
            flag = Type(Form.INTEGER, "bool", 1, "bool")
            placement, parts = Placement(False, 0), [types[0], flag if word == "optional" else types[-1]]
            parts = list(map(self.complete, parts))
            fields = [Field("", one, placement.place(one.size, self.types.alignment(one))) for one in parts]
            record = Record(
                spelling, placement.size, placement.alignment, fields, is_trivial=self._are_trivial(parts)
            )
            record.is_exact = all(map(self.types.is_exact, parts))
        elif facts := CONTAINERS.get(word):
            words = [Field("", _VTABLE_POINTER.type, 8 * at) for at in range(0, facts.size, POINTER_SIZE)]
            record = Record(spelling, facts.size, POINTER_SIZE, words, is_trivial=facts.is_trivial)
            record.is_exact = not (word == "unique_ptr" and types[1:]) and spelling != "std::vector<bool>"
            if word in EXCEPTIONS:
                what = Type(Form.FUNCTION, "", parts=(unknown("const char *"), pointer_to(VOID, THIS)))
                record.slots, record.virtuals = 3, [Virtual("what()const", "what()", 2, what)]
        else:
            return unknown(spelling)
        record.arguments = types
        self.abi.records[key] = record
        return Type(Form.RECORD, spelling, record.size, key)

    def _lay_out(self, key: str) -> None:
        name, body, place, declaration = self._waiting.pop(key)
        functions = [one for one in self.members(place) if one.kind is Kind.FUNCTION] if declaration else []
        bases, virtual_bases = self._bases(declaration, place)
        record = Record(
            name, 0, 1, [], "union" in body.flags, virtual_bases, header=place.header, line=body.line
        )
        pack = next(
            (self.types.number(flag[5:-1], place) for flag in body.flags if flag.startswith("pack(")), 0
        )
        placement = Placement(record.is_union, pack or 0)
        is_dynamic = bool(virtual_bases) or any("virtual" in one.flags for one in functions)
        self._place_bases(record, placement, bases, is_dynamic)
        slots = self._slots(body, place.header)
        record.fields += [one for slot in slots for one in self._field(record, placement, slot, body, place)]
        for base in virtual_bases:
            placement.place(base.size, self.types.alignment(base))
        placement.alignment = max(placement.alignment, self._alignment(record, body.flags, place))
        record.size, record.alignment = placement.size, placement.alignment
        parts = [one.type for one in record.fields]
        record.is_exact &= all(map(self.types.is_exact, parts)) and not virtual_bases
        record.is_final = "final" in body.flags
        written = [one for one in functions if "defaulted" not in one.flags]
        has_destructor = any(one.word.startswith("~") for one in written)
        record.has_implicit_code = not (has_destructor and any(map(is_copy_or_move, written)))
        record.is_constructible = _is_constructible(functions, record.is_final)
        is_trivial = not is_dynamic and self._are_trivial(parts) and _has_trivial_copies(functions)
        record.is_trivial = is_trivial or "trivial_abi" in body.flags
        is_plain = not (
            bases
            or is_dynamic
            or any(map(_is_special, functions))
            or any(one.element.key in self._data_sizes for one in parts)
        )
        if not is_plain or any(
            {"private", "protected", "defined"}.intersection(slot.flags) for slot in slots
        ):
            self._data_sizes[key] = placement.data_size
        self.abi.records[key] = record
        self._fill_vtable(record, functions, place)

    def _bases(
        self, declaration: Declaration | None, place: Place
    ) -> tuple[list[tuple[Type, bool]], list[Type]]:
        """Those that are not virtual, each with whether it is private; and the virtual ones."""
        plain, virtual = [], []
        for at, (access, *tokens) in enumerate(split_commas(declaration.type.split()) if declaration else ()):
            base = self.complete(self.types.read(" ".join(tokens), place))
            if declaration and f"virtual({at})" in declaration.flags:
                virtual.append(base)
            else:
                plain.append((base, access == "private"))
        return plain, virtual

    def _place_bases(
        self, record: Record, placement: Placement, bases: list[tuple[Type, bool]], is_dynamic: bool
    ) -> None:
        primary = next(
            (
                one
                for one in bases
                if (base := self.abi.record(one[0])) and (base.slots or base.virtual_bases)
            ),
            None,
        )
        if is_dynamic and not primary:
            placement.place(POINTER_SIZE, POINTER_SIZE)
            record.fields.append(_VTABLE_POINTER)
        for type_, is_private in sorted(bases, key=lambda one: one is not primary):
            size = self._data_sizes.get(type_.key, type_.size)
            offset = 0 if self.abi.is_empty(type_) else placement.place(size, self.types.alignment(type_))
            name = base.name if (base := self.abi.record(type_)) else type_.spelling
            record.fields.append(Field(name, type_, offset, is_private=is_private, is_base=True))

    def _slots(self, body: Body, header: str) -> list[Slot]:
        """Of two with one name, in branches that may both be taken, the first."""
        index, found = self._index, dict[object, Slot]()
        for slot in body.slots:
            if not index.branches.skips(header, slot.line, index.configuration):
                found.setdefault(slot.word or object(), slot)
        return list(found.values())

    def _field(
        self, record: Record, placement: Placement, slot: Slot, body: Body, place: Place
    ) -> Iterator[Field]:
        if slot.body is not None:
            inner = _Source("", self._bodies_of(place.header)[slot.body], place, None)
            place = replace(place, unnamed=self._wait(inner))
        type_ = with_convention(self.complete(self.types.read(slot.type, place)), slot.flags)
        is_packed, is_private = "packed" in (*slot.flags, *body.flags), "private" in slot.flags
        if slot.bits:
            width = self.types.number(slot.bits, place)
            record.is_exact &= width is not None
            offset = placement.place_bits(
                1 if width is None else width, type_.size or 1, bool(slot.word), is_packed
            )
            yield from [Field(slot.word, type_, offset, width or 1, is_private)] if slot.word else ()
        elif "no_unique_address" in slot.flags and self.abi.is_empty(type_):
            yield Field(slot.word, type_, 0, is_private=is_private)
        else:
            natural = 1 if is_packed else self.types.alignment(type_)
            offset = placement.place(type_.size, max(natural, self._alignment(record, slot.flags, place)))
            yield Field(slot.word, type_, offset, is_private=is_private)

    def _alignment(self, record: Record, flags: Sequence[str], place: Place) -> int:
        """What its attributes ask for."""
        texts = [flag[len("aligned(") : -1] for flag in flags if flag.startswith("aligned(")]
        found = [
            self.types.number(text, place) or self.types.number(f"alignof ( {text} )", place)
            for text in texts
        ]
        record.is_exact &= all(found)
        return max((one for one in found if one and one > 0), default=1)

    def _are_trivial(self, types: Iterable[Type]) -> bool:
        return all(record.is_trivial for one in types if (record := self.abi.record(one.element)))

    def _fill_vtable(self, record: Record, functions: Sequence[Declaration], place: Place) -> None:
        primary = self.abi.primary_base(record)
        record.slots = primary.slots if primary else 0
        slots = {one.signature: slot for slot, one in self.abi.vtable(record).items()}
        bases = [one.type for one in record.fields if one.is_base] + record.virtual_bases
        others = [self.abi.vtable(base) for one in bases if (base := self.abi.record(one))]
        inherited = {one.signature for table in others for one in table.values()}
        has_destructor = self.abi.has_virtual_destructor(primary)
        has_unknown_base = any(one.form is Form.UNKNOWN for one in bases)
        for one in functions if bases or any("virtual" in one.flags for one in functions) else ():
            if one.word.startswith("~"):
                if "virtual" in one.flags and not has_destructor:
                    record.slots += DESTRUCTOR_SLOTS * (not has_unknown_base)
                    has_destructor = True
                continue
            signature = self.signature(one, place.header)
            # An overrider of what another package's class declares has its slot there.
            if ("virtual" in one.flags or signature in inherited) and (
                signature in slots or not ("override" in one.flags and has_unknown_base)
            ):
                if signature not in slots:
                    slots[signature], record.slots = record.slots, record.slots + 1
                type_ = self.function(one, place, VOID)
                spelling = (
                    f"{one.word}({', '.join(format_tokens(each.type) for each in one.parameters or ())})"
                )
                record.virtuals.append(Virtual(signature, spelling, slots[signature], type_))


def _is_special(one: Declaration) -> bool:
    return is_constructor(one) or one.word.startswith("~") or is_copy_or_move(one)


def _has_trivial_copies(functions: Sequence[Declaration]) -> bool:
    copies = [one for one in functions if is_constructor(one) and is_copy_or_move(one)]
    destructors = [one for one in functions if one.word.startswith("~")]
    if copies and all("deleted" in one.flags for one in copies):
        return False
    return all("defaulted" in one.flags or "deleted" in one.flags for one in (*copies, *destructors))


def _is_constructible(functions: Sequence[Declaration], is_final: bool) -> bool:
    barred = {"private", "deleted", *["protected"] * is_final}
    constructors = [one for one in functions if is_constructor(one)]
    return not constructors or any(barred.isdisjoint(one.flags) for one in constructors)
