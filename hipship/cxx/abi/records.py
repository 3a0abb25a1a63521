"""What changed in one class: its fields, bases, size, alignment, vtable, and the way that it is passed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from hipship.cxx.abi.crossings import BY_VALUE, Crossings, Use
from hipship.cxx.abi.model import VTABLE_POINTER, Field, Form, Record, Type
from hipship.cxx.abi.passing import passing
from hipship.cxx.abi.types import MOST_SCALARS, Callee, Change, Harm, TypeComparison, length
from hipship.cxx.parse.spelling import words_of

_SPARE = frozenset(("reserved", "unused", "spare", "rsvd", "resv", "pad", "padding", "future", "filler"))
_OWN_SIZE = re.compile(r"(?i)_*(struct(ure)?_?size|cb_?size|size_?of\w*)")
_OWN_VERSION = re.compile(r"(?i)_*(i|struct_?|abi_?)?version")
_ALIGNED_MOVES = 16  # bytes; from here on, compilers use instructions that fault on a lesser alignment


@dataclass
class RecordComparison:
    types: TypeComparison
    crossings: Crossings
    is_used: Callable[[Record, Field], bool]
    was: Type
    now: Type

    def __post_init__(self) -> None:
        self.before, self.after = self.types.old.records[self.was.key], self.types.new.records[self.now.key]
        self.uses = self.crossings.uses.get(self.was.key, Use.ACCEPTED)

    def changes(self) -> list[Change]:
        found = [*self._size(), *self._fields(), *self._alignment(), *self._virtual_bases()]
        if (
            not any(one.harm is Harm.CERTAIN for one in found)
            or self.before.is_trivial != self.after.is_trivial
        ):
            found += self._passing()
        if self._is_a_guess:
            found = [one._replace(harm=min(one.harm, Harm.POSSIBLE)) for one in found]
        return [*found, *self._virtuals()]

    @cached_property
    def _old_fields(self) -> list[Field]:
        """A base that is gone stands for its members, which the class may still have."""
        old, found = self.types.old, []
        pending = list(old.members(self.before))
        for one in pending:
            base = old.record(one.type) if one.is_base and one.name not in self._new_fields else None
            if base:
                pending += [part.within(one) for part in old.members(base)]
            elif not (old.is_empty(one.type) and one.is_base and self._is_still_empty(one)):
                found.append(one)
        return found

    def _is_still_empty(self, base: Field) -> bool:
        return base.name not in self._new_fields or self.types.new.is_empty(self._new_fields[base.name].type)

    @cached_property
    def _new_fields(self) -> dict[str, Field]:
        new = self.types.new
        return {one.name: one for one in (*new.inherited(self.after), *new.members(self.after))}

    @cached_property
    def _is_a_guess(self) -> bool:
        """A field took or left a type whose size the text does not give, so the offsets mean nothing."""
        pairs = [
            (one.type, self._new_fields[one.name].type)
            for one in self._old_fields
            if one.name in self._new_fields
        ]
        return any(
            not self.types.is_exact(*pair) and self.types.in_memory(*pair) is Harm.POSSIBLE for pair in pairs
        )

    def _matters(self, one: Field) -> bool:
        # Room that is put to use loses its name or its length. A number that keeps both may well mean something.
        is_spare = _is_spare(one) and (
            one.bits or one.type.form is Form.ARRAY or one.name not in self._new_fields
        )
        return not is_spare and (self.is_used(self.before, one) or self._is_handled_inline(one))

    def _is_handled_inline(self, one: Field) -> bool:
        """An implicit destructor or copy constructor is compiled into users' code, and knows each such member."""
        inner = self.types.old.record(one.type.element)
        return (
            bool(inner and not inner.is_trivial)
            and self.before.is_constructible
            and self.before.has_implicit_code
        )

    def _fields(self) -> Iterator[Change]:
        for one in filter(self._matters, self._old_fields):
            name = f"The base {one.name}" if one.is_base else f"The field {one.name}"
            name = "The vtable pointer" if one.name == VTABLE_POINTER else name
            if (other := self._new_fields.get(one.name)) is None:
                yield from self._lost(name, one)
                continue
            if one.offset != other.offset:
                places = f" from {_place(one)} to {_place(other)}" * self._is_exact
                yield Change(Harm.CERTAIN, f"{name} moved{places}.", self._cause)
            if one.bits != other.bits:
                widths = (each.bits or 8 * each.type.size for each in (one, other))
                yield Change(Harm.CERTAIN, "{} went from {} to {} bits.".format(name, *widths))
            elif harm := self._retyping(one, other):
                yield Change(harm, f"{name} {self.types.retyped(one.type, other.type)}.")
        yield from self._added()

    def _retyping(self, one: Field, other: Field) -> Harm:
        was, now = one.type, other.type
        if not self.is_used(self.before, one):  # what it holds is then the library's own affair
            before, after = self.types.old.record(was.element), self.types.new.record(now.element)
            templates = {each and each.name.partition("<")[0] for each in (before, after)}
            return Harm.NONE if len(templates) == 1 or (before and before.header) else Harm.CERTAIN
        if one.bits:
            return Harm.POSSIBLE if {was.key, now.key} == {"signed", "unsigned"} else Harm.NONE
        if was.form is now.form is Form.ARRAY and self._became_flexible and not length(now):
            return self.types.in_memory(was.parts[0], now.parts[0])
        if was.form is now.form is Form.ARRAY and length(was) < length(now):
            return self.types.in_memory(was.parts[0], now.parts[0]) or Harm.POSSIBLE
        return self.types.in_memory(was, now)

    @cached_property
    def _fresh(self) -> list[Field]:
        known = {one.name for one in self._old_fields}
        return [one for one in self._new_fields.values() if one.name not in known and not one.is_base]

    def _lost(self, name: str, one: Field) -> Iterator[Change]:
        """It may be there under another name, or inside another field."""
        heirs = [
            each for each in self._fresh if each.offset <= one.offset <= each.offset + 8 * each.type.size
        ]
        scalars = list(islice(self.types.old.scalars(one.type, one.offset, one.bits), MOST_SCALARS))
        if not self.types.covers(scalars, self.now) and (heirs or not scalars):
            for heir in heirs:  # for what it points to
                if heir.offset == one.offset and heir.type.size == one.type.size:
                    self.types.in_memory(one.type, heir.type)
            return
        is_overlaid = any(each is not one and each.offset == one.offset for each in self._old_fields)
        yield Change(Harm.POSSIBLE if is_overlaid else Harm.CERTAIN, f"{name} was removed.")

    def _added(self) -> Iterator[Change]:
        known = {
            one.name
            for one in (*self._old_fields, *self.before.fields, *self.types.old.inherited(self.before))
        }
        is_same_size = self.before.size == self.after.size
        for one in self.types.new.members(self.after):
            if one.name in known or _is_spare(one) or (one.is_base and self.types.new.is_empty(one.type)):
                continue
            is_padding = not any(
                each.offset <= one.offset < each.offset + (each.bits or 8 * each.type.size)
                for each in self._old_fields
            )
            name = f"The base {one.name}" if one.is_base else f"The field {one.name}"
            if one.name == VTABLE_POINTER:
                yield Change(Harm.NONE, "It gained a vtable pointer.")
            elif is_same_size and is_padding and one.offset < 8 * self.before.size and self._may_be_allocated:
                yield Change(Harm.POSSIBLE, f"{name} was added in padding, which old programs do not set.")
            else:
                yield Change(Harm.NONE, f"{name} was added at {_place(one)}.")

    @property
    def _may_be_allocated(self) -> bool:
        return self.before.is_constructible or bool(self.uses & (BY_VALUE | Use.ARRAY))

    @cached_property
    def _cause(self) -> str:
        """The key of a class inside it whose size changed."""
        for one in self._old_fields:
            other = self._new_fields.get(one.name)
            if other and one.type.element.form is Form.RECORD and one.type.size != other.type.size:
                return one.type.element.key
        return ""

    def _size(self) -> Iterator[Change]:
        before, after = self.before.size, self.after.size
        if before == after:
            return
        text = (
            f"It {'grew' if after > before else 'shrank'}"
            + f" from {before:,} to {after:,} bytes" * self._is_exact
        )
        # A union's own size says whether there is room for its members.
        if not self._may_be_allocated or self.uses == Use.OVERLAID or self._became_flexible:
            yield Change(Harm.NONE, f"{text}.")
        elif self.crossings.only_library_allocates(self.was.key):
            yield Change(Harm.POSSIBLE, f"{text}, but the library seems to allocate each one.", self._cause)
        elif after > before and self._states_its_size():
            yield Change(
                Harm.POSSIBLE,
                f"{text}, but callers state its size or version in its first field.",
                self._cause,
            )
        else:
            yield Change(Harm.CERTAIN, f"{text}.", self._cause)

    @property
    def _is_exact(self) -> bool:
        return self.before.is_exact and self.after.is_exact

    @cached_property
    def _became_flexible(self) -> bool:
        """`data[1]` at its end is now written `data[]`."""
        ends = [each.fields[-1].type for each in (self.before, self.after) if each.fields]
        return [length(one) for one in ends if one.form is Form.ARRAY] == [1, 0]

    def _states_its_size(self) -> bool:
        """In a struct that the library fills in, a version is the library's, and says nothing of the caller's."""
        first = self.before.fields[0].name if self.before.fields else ""
        if self.uses & BY_VALUE:
            return False
        return bool(
            _OWN_SIZE.fullmatch(first) or (_OWN_VERSION.fullmatch(first) and Use.WRITTEN not in self.uses)
        )

    def _alignment(self) -> Iterator[Change]:
        before, after = self.before.alignment, self.after.alignment
        if before == after or not (before and after):
            return
        harm = Harm.NONE
        if after > before and self._may_be_allocated:
            is_sure = after >= _ALIGNED_MOVES and not self.crossings.only_library_allocates(self.was.key)
            harm = Harm.CERTAIN if is_sure else Harm.POSSIBLE
        elif before > after and before >= _ALIGNED_MOVES:
            harm = Harm.POSSIBLE
        yield Change(harm, f"Its alignment went from {before} to {after} bytes.", self._cause)

    def _virtual_bases(self) -> Iterator[Change]:
        before, after = ([one.spelling for one in each.virtual_bases] for each in (self.before, self.after))
        if before != after:
            texts = (", ".join(each) or "none" for each in (before, after))
            yield Change(Harm.CERTAIN, "Its virtual bases went from {} to {}.".format(*texts))
        else:
            for pair in zip(self.before.virtual_bases, self.after.virtual_bases, strict=True):
                self.types.in_memory(*pair)

    def _passing(self) -> Iterator[Change]:
        for use, verb in ((Use.PARAMETER, "passed"), (Use.RESULT, "returned")):
            before = passing(self.types.old, self.was, use is Use.RESULT)
            after = passing(self.types.new, self.now, use is Use.RESULT)
            if use in self.uses and before != after:
                why = ""
                if self.before.is_trivial != self.after.is_trivial:
                    why = f" {'now' if self.after.is_trivial else 'no longer'} trivial for calls, so it is"
                yield Change(Harm.CERTAIN, f"It is{why} {verb} {after}, and not {before}.")
                return
        parts = (self.types.new.record(one.type.element) for one in self.after.fields)
        if (
            self.before.is_trivial
            and self.before.is_constructible
            and any(one and not one.is_trivial for one in parts)
        ):
            yield Change(
                Harm.CERTAIN, "It now has a member that is not trivial, and old programs copy it as bytes."
            )

    def _virtuals(self) -> Iterator[Change]:
        before, after = self.types.old.vtable(self.before), self.types.new.vtable(self.after)
        slots = {one.signature: slot for slot, one in sorted(after.items(), reverse=True)}
        known = {one.signature for one in before.values()}
        own = {one.slot for one in self.before.virtuals}
        base = next((one.type.key for one in self.before.fields if one.is_base and not one.offset), "")
        # Where users cannot derive from it, only the library defines its functions.
        is_derivable = self.before.is_constructible and not self.before.is_final
        for slot, one in before.items():
            name, heir = f"The virtual function {one.spelling}", after.get(slot)
            cause = base if slot not in own or self._base_grew else ""
            if heir and (
                heir.signature == one.signature
                or (heir.signature not in known and one.signature not in slots)
            ):
                changes = self.types.call(
                    one.type, heir.type, Callee.EITHER if is_derivable else Callee.LIBRARY
                )
                yield from (Change(each.harm, f"{name} changed. {each.text}", cause) for each in changes)
            elif one.signature in slots:
                yield Change(
                    Harm.CERTAIN, f"{name} moved from slot {slot} to slot {slots[one.signature]}.", cause
                )
            else:
                yield Change(Harm.CERTAIN, f"{name} lost its slot.", cause)
        if self.after.slots > self.before.slots > 0:
            text = f"Its vtable grew from {self.before.slots} to {self.after.slots} slots"
            if not is_derivable:
                yield Change(Harm.NONE, f"{text}.")
            else:
                is_taken = self.uses & (Use.ACCEPTED | Use.EMBEDDED | Use.LINKED)
                harm = Harm.CERTAIN if is_taken else Harm.POSSIBLE
                yield Change(harm, f"{text}, which users' subclasses lack.", base * self._base_grew)
        elif self.after.slots < self.before.slots and len(after) >= len(before):
            yield Change(Harm.CERTAIN, "Its destructor is no longer virtual.", base * self._base_grew)

    @cached_property
    def _base_grew(self) -> bool:
        before, after = self.types.old.primary_base(self.before), self.types.new.primary_base(self.after)
        return bool(before and after and before.slots != after.slots)


def _is_spare(one: Field) -> bool:
    """`reserved2`, `pReserved` or `uv_reserved[4]`, and not `bytes_reserved` or `pad_left`."""
    words = words_of(one.name.rpartition(".")[2])
    is_bare = sum(len(word) > 2 for word in words) == 1 and words[-1] in _SPARE
    return is_bare or (
        not _SPARE.isdisjoint(words) and (one.type.form in (Form.ARRAY, Form.POINTER) or one.name[0] == "_")
    )


def _place(one: Field) -> str:
    return f"bit {one.offset}" if one.bits else f"byte {one.offset // 8:,}"
