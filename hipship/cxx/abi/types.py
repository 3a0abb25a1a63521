"""Whether code that was built for one type works with another in its place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from hipship.cxx.abi.model import ELLIPSIS, THIS, Abi, Field, Form, Record, Type
from hipship.cxx.abi.passing import is_returned_in_registers, passing

MOST_SCALARS = 4096
_DOUBLE = Type(Form.FLOAT, "...", 8, "double")
_PROMOTED = 4  # bytes; callers extend a smaller integer to this


class Harm(IntEnum):
    NONE = 0
    POSSIBLE = 1  # for some values, or for some ways to use it
    CERTAIN = 2


class Change(NamedTuple):
    harm: Harm
    text: str
    inner: str = ""  # the key of the old record whose own change this follows from


class Callee(Enum):
    """Who defines a function: the other calls it."""

    LIBRARY = auto()
    USER = auto()
    EITHER = auto()


@dataclass
class TypeComparison:
    old: Abi
    new: Abi
    meet: Callable[[Type, Type], None]  # told of each record that keeps its name
    differ: Callable[[Type, Type], Harm]  # asked about two records of different names
    _places: dict[Type, dict[tuple[int, int], list[Type]]] = field(
        default_factory=dict
    )  # of new types' scalars

    def in_memory(self, was: Type, now: Type, callee: Callee = Callee.EITHER) -> Harm:
        """Of an object that both sides read or write."""
        was, now, forms = self.old.sized(was), self.new.sized(now), {was.form, now.form}
        if Form.UNKNOWN in forms:
            return Harm.NONE if (was.form, was.key) == (now.form, now.key) else Harm.POSSIBLE
        if Form.RECORD in forms:
            return self._records(was, now)
        if len(forms) > 1:
            return self._other_form(was, now)
        match was.form:
            case Form.POINTER if was.key and now.key and int(was.key) < int(now.key):
                return Harm.CERTAIN  # a parameter that is written as an array, and is now longer
            case Form.POINTER:
                return self._pointees(was.parts[0], now.parts[0], callee)
            case Form.FUNCTION:
                return max((change.harm for change in self.call(was, now, callee)), default=Harm.NONE)
            case Form.ARRAY:
                if length(was) != length(now):
                    return self._same_scalars(was, now)
                return self.in_memory(was.parts[0], now.parts[0])
        if was.size != now.size or (was.form is not Form.INTEGER and was.key != now.key):
            return Harm.CERTAIN
        return Harm.POSSIBLE if was.key != now.key and "enum" not in (was.key, now.key) else Harm.NONE

    def call(self, was: Type, now: Type, callee: Callee) -> Iterator[Change]:
        if was.key != now.key:
            before, after = (key or "the usual one" for key in (was.key, now.key))
            yield Change(Harm.CERTAIN, f"The calling convention changed from {before} to {after}.")
        yield from self._result(was.parts[0], now.parts[0], callee)
        had, has = list(was.parts[1:]), list(now.parts[1:])
        this_before, this_now = (bool(each) and each[0].spelling == THIS for each in (had, has))
        if this_before != this_now:
            # With no other argument to shift, a function that needs no object can be given one.
            harm = Harm.CERTAIN if has else Harm.NONE
            yield Change(harm, f"It is {'now' if this_before else 'no longer'} static.")
            return
        if [ELLIPSIS] in (had, has):
            return  # it has no prototype
        if has[-1:] == [ELLIPSIS] and had[-1:] != [ELLIPSIS]:
            # Among variable arguments, a float is read as a double.
            has[-1:] = [_DOUBLE if one.key == "float" else one for one in had[len(has) - 1 :]]
        for number, (before_, after_) in enumerate(zip_longest(had, has), 1 - this_before):
            yield from self._parameter(f"Parameter {number}", before_, after_, callee)

    def _parameter(self, name: str, was: Type | None, now: Type | None, callee: Callee) -> Iterator[Change]:
        if was is None or now is None:
            one = was or now or ELLIPSIS
            ignores = Callee.LIBRARY if was else Callee.USER
            harm = Harm.POSSIBLE if callee is ignores else Harm.CERTAIN
            yield Change(harm, f"{name}, {one.spelling}, was {'removed' if was else 'added'}.")
            return
        inner = {Callee.LIBRARY: Callee.USER, Callee.USER: Callee.LIBRARY}.get(callee, callee)
        harm = Harm.CERTAIN if was == ELLIPSIS != now else self._value(was, now, inner, is_result=False)
        sent, received = (now, was) if callee is Callee.USER else (was, now)
        is_integer = was.form is now.form is Form.INTEGER
        if is_integer and callee is not Callee.EITHER and sent.size < received.size <= _PROMOTED:
            harm = Harm.POSSIBLE if (sent.key, received.key) == ("signed", "unsigned") else Harm.NONE
        if harm:
            yield Change(harm, f"{name} {self.retyped(was, now)}.")

    def _result(self, was: Type, now: Type, callee: Callee) -> Iterator[Change]:
        if (was.form is Form.VOID) == (now.form is Form.VOID):
            harm = self._value(was, now, callee, is_result=True)
        else:
            abi, value, gives = (
                (self.new, now, Callee.LIBRARY) if was.form is Form.VOID else (self.old, was, Callee.USER)
            )
            is_ignored = callee is gives and is_returned_in_registers(abi, value)
            harm = Harm.NONE if is_ignored else Harm.CERTAIN
        if harm:
            yield Change(harm, f"The result {self.retyped(was, now)}.")

    def _value(self, was: Type, now: Type, callee: Callee, is_result: bool) -> Harm:
        """A class that keeps its name is asked on its own how it is passed."""
        harm = self.in_memory(was, now, callee)
        before, after = self.old.record(was), self.new.record(now)
        if (
            not (before or after)
            or (before and after and _is_same(before, after))
            or not self.is_exact(was, now)
        ):
            return harm
        is_alike = passing(self.old, was, is_result) == passing(self.new, now, is_result)
        return harm if is_alike else Harm.CERTAIN

    def _pointees(self, was: Type, now: Type, callee: Callee) -> Harm:
        if _is_opaque(self.old, was) or _is_opaque(self.new, now):
            return Harm.CERTAIN if {was.form, now.form} == {Form.RECORD, Form.POINTER} else Harm.NONE
        if was.form is now.form is Form.INTEGER and was.size == now.size == 1:
            return Harm.NONE  # bytes, however they are spelled
        # A pointer to an object is one to its first base, too.
        for abi, outer, other, inner in ((self.old, was, self.new, now), (self.new, now, self.old, was)):
            record, wanted = abi.record(outer), other.record(inner)
            bases = (*record.fields, *abi.inherited(record)) if record else ()
            if wanted and any(one.is_base and not one.offset and one.name == wanted.name for one in bases):
                return Harm.NONE
        return self.in_memory(was, now, callee)

    def _records(self, was: Type, now: Type) -> Harm:
        before, after = self.old.record(was), self.new.record(now)
        if (was.form is Form.RECORD and not before) or (now.form is Form.RECORD and not after):
            return Harm.NONE  # it is opaque
        if not (before and after):
            return self._same_scalars(was, now)
        if _is_same(before, after):
            self.meet(was, now)
            return Harm.NONE
        if not any(one.name and not one.header for one in (before, after)):
            return self.differ(was, now)
        # Another package's types are told apart by their names, unless they are plain data.
        if before.name.partition("<")[0] == after.name.partition("<")[0] and was.size == now.size:
            pairs = zip(before.arguments, after.arguments, strict=False)
            return max((self.in_memory(*pair) for pair in pairs), default=Harm.NONE) or self._same_scalars(
                was, now
            )
        if not (before.is_trivial or after.is_trivial):
            return Harm.CERTAIN
        return self._same_scalars(was, now) or (Harm.NONE if before.header or after.header else Harm.POSSIBLE)

    def _other_form(self, was: Type, now: Type) -> Harm:
        if Form.ARRAY in (was.form, now.form):
            return self._same_scalars(was, now)
        pointers = [(abi, one) for abi, one in ((self.old, was), (self.new, now)) if one.form is Form.POINTER]
        is_handle = any(_is_opaque(abi, one.parts[0]) for abi, one in pointers)
        if is_handle and was.size == now.size and Form.INTEGER in (was.form, now.form):
            return Harm.POSSIBLE
        return Harm.CERTAIN

    def _same_scalars(self, was: Type, now: Type) -> Harm:
        """For types that are put together in different ways, as `int[2]` and `struct { int x, y; }`."""
        if was.size != now.size:
            return Harm.CERTAIN if self.is_exact(was, now) else Harm.POSSIBLE
        return self.covers(list(islice(self.old.scalars(was), MOST_SCALARS)), now)

    def covers(self, wanted: list[Field], now: Type) -> Harm:
        """Whether the new type has each of these scalars in its place."""
        if (found := self._places.get(now)) is None:
            found = self._places[now] = {}
            for one in islice(self.new.scalars(now), 4 * MOST_SCALARS):
                found.setdefault((one.offset, one.bits), []).append(one.type)
        harms = (
            min(
                (self.in_memory(one.type, other) for other in found.get((one.offset, one.bits), ())),
                default=Harm.CERTAIN,
            )
            for one in wanted
        )
        return max(harms, default=Harm.NONE)

    def retyped(self, was: Type, now: Type) -> str:
        """Completes a sentence about what has the type."""
        was, now = self.old.sized(was), self.new.sized(now)
        if was.spelling != now.spelling:
            return f"changed from {was.spelling} to {now.spelling}"
        if was.size != now.size and self.is_exact(was, now):
            return f"is {now.spelling}, which went from {was.size:,} to {now.size:,} bytes"
        if self.is_exact(was, now) and (before := _described(was)) != (after := _described(now)):
            return f"is {now.spelling}, which was {before} and is now {after}"
        return f"is {now.spelling}, which now stands for another type"

    def is_exact(self, was: Type, now: Type) -> bool:
        for abi, one in ((self.old, was.element), (self.new, now.element)):
            if one.form is Form.UNKNOWN or ((record := abi.record(one)) and not record.is_exact):
                return False
        return True


def length(array: Type) -> int:
    return array.size // (array.parts[0].size or 1)


def _described(type_: Type) -> str:
    if type_.form is Form.POINTER:
        return f"a pointer to {type_.key + ' of ' if type_.key else ''}{_described(type_.parts[0])}"
    if type_.form is Form.INTEGER:
        return f"{'an' if type_.size == 8 else 'a'} {type_.size}-byte {'unsigned ' * (type_.key == 'unsigned')}integer"
    return (
        type_.key
        if type_.form is Form.FLOAT
        else "a function"
        if type_.form is Form.FUNCTION
        else type_.spelling
    )


def _is_same(before: Record, after: Record) -> bool:
    return bool(before.name) and before.name == after.name


def _is_opaque(abi: Abi, type_: Type) -> bool:
    return type_.form is Form.VOID or (type_.form is Form.RECORD and not abi.record(type_))
