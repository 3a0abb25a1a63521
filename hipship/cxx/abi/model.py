"""How the types of a library's interface lie in memory, whoever worked that out."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice

from msgspec import Struct, field
from msgspec.structs import replace

POINTER_SIZE = 8
VTABLE_POINTER = "(vtable pointer)"
DESTRUCTOR_SLOTS = 2  # in a vtable
# Each of these could otherwise double the work at every level.
CALLBACK_DEPTH = 4  # of functions that take or give functions
_MOST_MEMBERS = 1000  # of an unnamed class


class Form(StrEnum):
    VOID = "void"
    INTEGER = "integer"
    FLOAT = "float"
    VECTOR = "vector"
    POINTER = "pointer"  # or a reference
    ARRAY = "array"
    FUNCTION = "function"
    RECORD = "record"
    UNKNOWN = "unknown"  # the text does not say what it is


class Type(Struct, frozen=True, array_like=True):
    form: Form
    spelling: str
    size: int = 0  # bytes
    # A record's key. For an integer: signed, unsigned, bool or enum. A function's calling convention, if it is not
    # the usual one. For a parameter that is written as an array, its length.
    key: str = ""
    # What it points to, its element, or a function's result and then its parameters.
    parts: tuple["Type", ...] = ()

    @property
    def callback_depth(self) -> int:
        return (self.form is Form.FUNCTION) + max((one.callback_depth for one in self.parts), default=0)

    @property
    def element(self) -> "Type":
        """Through every dimension of an array."""
        return self.parts[0].element if self.form is Form.ARRAY else self


VOID = Type(Form.VOID, "void")
ELLIPSIS = Type(Form.UNKNOWN, "...", key="...")


def pointer_to(target: Type, spelling: str) -> Type:
    return Type(Form.POINTER, spelling, POINTER_SIZE, parts=(target,))


def array_of(element: Type, length: int) -> Type:
    inner = element.form is Form.ARRAY and element.spelling.endswith("]")
    stem, bracket, rest = element.spelling.partition("[") if inner else (element.spelling, "", "")
    return Type(Form.ARRAY, f"{stem}[{length or ''}]{bracket}{rest}", element.size * length, parts=(element,))


class Field(Struct, frozen=True, array_like=True):
    """A data member or a base. An anonymous struct or union has no name."""

    name: str
    type: Type
    offset: int  # bits
    bits: int = 0  # of a bit-field
    is_private: bool = False
    is_base: bool = False

    def within(self, holder: "Field", name: str | None = None) -> "Field":
        """As a member of the class that has `holder`."""
        is_private = self.is_private or holder.is_private
        return replace(
            self, name=name or self.name, offset=holder.offset + self.offset, is_private=is_private
        )


class Virtual(Struct, frozen=True, array_like=True):
    signature: str  # equal for a function and its overriders
    spelling: str
    slot: int
    type: Type


class Record(Struct):
    """A class, struct or union that is defined. One that is only declared has none."""

    name: str  # qualified; empty for an unnamed one
    size: int
    alignment: int
    fields: list[Field]
    is_union: bool = False
    virtual_bases: list[Type] = field(default_factory=list)
    virtuals: list[Virtual] = field(default_factory=list)  # its own, without the destructor
    slots: int = 0  # in its vtable
    is_trivial: bool = True  # for the purposes of calls
    is_constructible: bool = True  # by users, or by their subclasses
    is_final: bool = False
    has_implicit_code: bool = True  # it leaves its destructor or its copy constructor to the compiler
    is_exact: bool = True  # False where the size of some part is a guess
    header: str = ""  # empty for another package's
    line: int = 0
    arguments: list[Type] = field(default_factory=list)  # of another package's template


class Interface(Struct, frozen=True):
    """An exported function or variable, or a class whose type information is exported."""

    name: str  # qualified
    symbol: str  # from the text, that of any one overload
    spelling: str
    type: Type  # a member function's first parameter is `this`
    is_private: bool = False


THIS = "this"  # the spelling of that parameter


def type_information(name: str, symbol: str, type_: Type) -> Interface:
    """The library throws, catches or makes objects of the class."""
    gives = Type(Form.FUNCTION, "", parts=(pointer_to(type_, name),))
    return Interface(name, symbol, f"typeinfo for {name}", gives)


class Abi(Struct):
    interfaces: dict[str, Interface] = field(default_factory=dict)  # by a key that both releases give it
    records: dict[str, Record] = field(default_factory=dict)

    def record(self, type_: Type) -> Record | None:
        return self.records.get(type_.key) if type_.form is Form.RECORD else None

    def sized(self, type_: Type) -> Type:
        """Behind a pointer or in a signature, a class may have been met before its size was known."""
        record = self.record(type_)
        return replace(type_, size=record.size) if record else type_

    def members(self, record: Record) -> Iterator[Field]:
        """Its bases and fields, with those of unnamed classes in their place: `data.key`."""
        for one in record.fields:
            inner = self.record(one.type)
            if inner and not inner.name and not one.is_base:
                for part in islice(self.members(inner), _MOST_MEMBERS):
                    yield part.within(one, f"{one.name}.{part.name}".lstrip("."))
            else:
                yield one

    def inherited(self, record: Record) -> Iterator[Field]:
        """The members of its bases, and of theirs."""
        for one in record.fields:
            if one.is_base and (base := self.record(one.type)):
                yield from (part.within(one) for part in (*self.members(base), *self.inherited(base)))

    def primary_base(self, record: Record) -> Record | None:
        """The one whose vtable it extends."""
        bases = (self.record(one.type) for one in record.fields if one.is_base and not one.offset)
        return next((base for base in bases if base and base.slots), None)

    def vtable(self, record: Record) -> dict[int, Virtual]:
        """By slot."""
        base = self.primary_base(record)
        return (self.vtable(base) if base else {}) | {one.slot: one for one in record.virtuals}

    def has_virtual_destructor(self, record: Record | None) -> bool:
        return record is not None and record.slots > len(self.vtable(record))

    def is_empty(self, type_: Type) -> bool:
        record = self.record(type_)
        return bool(
            record
            and not record.virtual_bases
            and all(one.is_base and self.is_empty(one.type) for one in record.fields)
        )

    def scalars(self, type_: Type, offset: int = 0, bits: int = 0) -> Iterator[Field]:
        """The numbers and pointers that it is made of."""
        if record := self.record(type_):
            for one in record.fields:
                yield from self.scalars(one.type, offset + one.offset, one.bits)
        elif type_.form is Form.ARRAY:
            element = type_.parts[0]
            for start in range(0, type_.size, element.size or 1) if not self.is_empty(element) else ():
                yield from self.scalars(element, offset + 8 * start)
        else:
            yield Field("", type_, offset, bits)
