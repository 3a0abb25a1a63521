"""Through which functions each type crosses between a library and its users, and what users do with it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Flag, auto

from hipship.cxx.abi.model import THIS, Abi, Field, Form, Interface, Record, Type

_RELEASES = re.compile(r"(?i)free|destr|delete|release|close|unref|dispose")
_INITIALISES = re.compile(r"(?i)init(?!ial[a-z]*ed)|default|setup")
_GIVES_MANY = re.compile(r"(?i)(?<![su])s$|list|table|array|all$|data$|begin")
_COUNT = re.compile(r"(?i)count|num|size|len|^n[a-z_]|^n$|nr$|cnt|max")


class Use(Flag):
    PARAMETER = auto()  # by value
    RESULT = auto()  # by value
    EMBEDDED = auto()  # in a class, a container or an exported variable
    ARRAY = auto()  # behind a pointer that seems to have a count beside it
    ACCEPTED = auto()  # the library takes a pointer to one
    WRITTEN = auto()  # and may write through it
    HANDED_OUT = auto()
    CREATED = auto()  # handed out by a function that takes none
    RELEASED = auto()
    INITIALISED = auto()  # the library fills in one that its caller has


class Crossings:
    """`is_used` says whether users' code depends on a member; it does on a private one only through inline code."""

    def __init__(
        self, abi: Abi, interfaces: Sequence[Interface], is_used: Callable[[Record, Field], bool]
    ) -> None:
        self._abi = abi
        self._is_used = is_used
        self._pending: list[str] = []
        self._holders: defaultdict[str, dict[str | Interface, None]] = defaultdict(dict)
        self.uses: defaultdict[str, Use] = defaultdict(lambda: Use(0))  # by a record's key
        for one in interfaces:
            if one.type.form is Form.FUNCTION:
                self._call(one.type, one, one.name.rpartition("::")[2], Use.ACCEPTED)
            else:
                self._reach(one.type, one, Use.EMBEDDED, Use.HANDED_OUT)
        for key in self._pending:  # which grows on the way
            self._open(key, abi.records[key])

    def routes(self, key: str) -> Iterator[tuple[Interface, list[str]]]:
        """Each interface that reaches a record, the nearest first, with the named records between them."""
        found: list[tuple[str, list[str]]] = [(key, [])]
        seen: set[str | Interface] = {key}
        for inner, between in found:
            for holder in self._holders[inner].keys():  # noqa: SIM118
                if holder in seen:
                    continue
                seen.add(holder)
                if isinstance(holder, Interface):
                    yield holder, between
                else:
                    found.append((holder, list(filter(None, [self._abi.records[holder].name, *between]))))

    def only_library_allocates(self, key: str) -> bool:
        """As far as the interface shows: users get one at a time from the library, and have no need to make one."""
        uses = self.uses[key]
        if self._has_own_vtable(self._abi.records[key]):  # users may derive from it
            return False
        if uses & (Use.PARAMETER | Use.RESULT | Use.EMBEDDED | Use.ARRAY | Use.INITIALISED):
            return False
        return Use.ACCEPTED not in uses or (Use.CREATED | Use.RELEASED) in uses

    def _has_own_vtable(self, record: Record) -> bool:
        """As against one that it only inherits from another package, as an exception does."""
        base = self._abi.primary_base(record)
        return bool(
            record.header
            and (record.virtuals or record.virtual_bases or (base and self._has_own_vtable(base)))
        )

    def _open(self, key: str, record: Record) -> None:
        for argument in record.arguments:
            is_pointer = record.name.partition("<")[0].endswith(("_ptr", "reference_wrapper"))
            self._reach(argument, key, Use.HANDED_OUT if is_pointer else Use.EMBEDDED, Use.ACCEPTED)
        if record.name and not record.header:
            return
        for base in record.virtual_bases:
            self._reach(base, key, Use.EMBEDDED, Use(0))
        for at, one in enumerate(record.fields):
            if self._is_used(record, one):
                beside = record.fields[max(at - 1, 0) : at + 2]
                is_counted = any(
                    each.type.form is Form.INTEGER and _COUNT.search(each.name) for each in beside
                )
                self._reach(
                    one.type, key, Use.EMBEDDED, Use.ACCEPTED | Use.ARRAY if is_counted else Use.ACCEPTED
                )
        for virtual in record.virtuals:
            self._call(virtual.type, key, virtual.signature.partition("(")[0], Use.ACCEPTED)

    def _call(self, function: Type, holder: str | Interface, word: str, given: Use) -> None:
        """`given` is what a pointer among its parameters is: ACCEPTED by the library, or HANDED_OUT to a callback."""
        result, *parameters = function.parts
        taken = {one.parts[0].key for one in parameters if one.form is Form.POINTER}
        counts = any(_is_count(one.parts[0]) for one in parameters if one.form is Form.POINTER)
        returned = (Use.ACCEPTED | Use.HANDED_OUT) & ~given
        returned |= Use.ARRAY if counts or _GIVES_MANY.search(word) else Use(0)

        def give_back(pointer: Type) -> None:
            is_made = given is Use.ACCEPTED and pointer.parts[0].key not in taken
            self._reach(pointer, holder, Use.RESULT, returned | Use.CREATED if is_made else returned)

        if result.form is Form.POINTER:
            give_back(result)
        else:
            self._reach(result, holder, Use.RESULT, returned)
        for at, one in enumerate(parameters):
            target = one.parts[0] if one.form is Form.POINTER else one
            pointed = given
            if target.form is Form.POINTER:
                give_back(target)
                continue
            if one.spelling == THIS or (given is Use.ACCEPTED and _INITIALISES.search(word)):
                pointed |= Use.INITIALISED
            elif given is Use.ACCEPTED and _RELEASES.search(word):
                pointed = Use.RELEASED
            elif parameters[at + 1 :] and _is_size(parameters[at + 1]):
                pointed |= Use.ARRAY
            is_written = given is Use.ACCEPTED and not re.search(r"\bconst\b.*[*&]", one.spelling)
            self._reach(one, holder, Use.PARAMETER, pointed | Use.WRITTEN if is_written else pointed)

    def _reach(self, type_: Type, holder: str | Interface, direct: Use, pointed: Use) -> None:
        if type_.form is Form.POINTER:
            self._reach(type_.parts[0], holder, pointed, pointed & ~Use.ARRAY)
        elif type_.form is Form.ARRAY:
            self._reach(type_.parts[0], holder, Use.EMBEDDED, pointed)
        elif type_.form is Form.FUNCTION:
            self._call(type_, holder, "", Use.HANDED_OUT)
        elif self._abi.record(type_):
            self._pending += [type_.key] * (type_.key not in self.uses)
            self.uses[type_.key] |= direct
            self._holders[type_.key][holder] = None


def _is_count(type_: Type) -> bool:
    return type_.form is Form.INTEGER and type_.key != "enum" and type_.size > 2


def _is_size(type_: Type) -> bool:
    return _is_count(type_) and "size_t" in type_.spelling
