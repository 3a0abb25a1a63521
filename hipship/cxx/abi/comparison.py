"""Compares each interface that two releases share, and every type that it reaches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hipship.cxx.abi.crossings import Crossings
from hipship.cxx.abi.model import Abi, Field, Form, Interface, Record, Type
from hipship.cxx.abi.records import RecordComparison
from hipship.cxx.abi.types import Callee, Change, Harm, TypeComparison


@dataclass(frozen=True)
class InterfaceChange:
    old: Interface
    new: Interface
    changes: list[Change]


@dataclass(frozen=True)
class RecordChange:
    key: str  # the old one
    old: Record
    new: Record
    changes: list[Change]


class Comparison:
    """`keys` are those of the interfaces to compare. `is_used` is as for `Crossings`."""

    def __init__(
        self, old: Abi, new: Abi, keys: Sequence[str], is_used: Callable[[Record, Field], bool]
    ) -> None:
        self.old, self.new, self.keys = old, new, keys
        self.crossings = Crossings(old, [old.interfaces[key] for key in keys], is_used)
        self._is_used = is_used
        self._types = TypeComparison(old, new, self._meet, self._differ)
        self._met: dict[str, tuple[Type, Type]] = {}
        self._pending: list[tuple[Type, Type]] = []
        self._harms: dict[tuple[str, str], Harm] = {}
        self.interfaces = [
            one for key in keys for one in self._interface(old.interfaces[key], new.interfaces[key])
        ]
        # The list grows on the way.
        self.records = [one for was, now in self._pending for one in self._record(was, now)]

    def _interface(self, was: Interface, now: Interface) -> Iterator[InterfaceChange]:
        before, after = was.type, now.type
        if before.form is after.form is Form.FUNCTION:
            changes = list(self._types.call(before, after, Callee.LIBRARY))
        else:
            if before.form is after.form is Form.ARRAY:  # the symbol tells its length
                before, after = before.parts[0], after.parts[0]
            changes = [
                Change(
                    self._types.in_memory(before, after),
                    f"Its type {self._types.retyped(was.type, now.type)}.",
                )
            ]
        if any(one.harm for one in changes):
            yield InterfaceChange(was, now, changes)

    def _record(self, was: Type, now: Type) -> Iterator[RecordChange]:
        before, after = self.old.records[was.key], self.new.records[now.key]
        if not before.header:
            for pair in zip(before.arguments, after.arguments, strict=False):
                self._types.in_memory(*pair)
        elif changes := self._changes(was, now):
            yield RecordChange(was.key, before, after, changes)

    def _changes(self, was: Type, now: Type) -> list[Change]:
        return RecordComparison(self._types, self.crossings, self._is_used, was, now).changes()

    def _meet(self, was: Type, now: Type) -> None:
        if was.key not in self._met:
            self._met[was.key] = was, now
            self._pending.append((was, now))

    def _differ(self, was: Type, now: Type) -> Harm:
        pair = was.key, now.key
        if pair not in self._harms:
            self._harms[pair] = Harm.NONE  # while it is worked out, for a type that points to itself
            self._harms[pair] = max((one.harm for one in self._changes(was, now)), default=Harm.NONE)
        return self._harms[pair]
