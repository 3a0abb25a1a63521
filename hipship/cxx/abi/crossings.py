"""Through which functions each type crosses between a library and its users, and what users do with it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Flag, auto

from hipship.cxx.abi.model import THIS, Abi, Field, Form, Interface, Record, Type, pointer_to
from hipship.cxx.parse.spelling import words_of

_RELEASING = frozenset(("free", "destroy", "delete", "release", "close", "unref", "dispose"))
_INITIALISING = frozenset(("init", "initialize", "initialise", "default", "defaults", "setup"))
_MANY = frozenset(("list", "table", "array", "all", "data", "begin"))
_COUNT = re.compile(r"(?i)count|num|size|len|^n[a-z_]|^n$|nr$|cnt|max")


class Use(Flag):
    PARAMETER = auto()  # by value
    RESULT = auto()  # by value
    EMBEDDED = auto()  # in a class, a container or an exported variable
    OVERLAID = auto()  # in a union
    LINKED = auto()  # a field points to it
    ARRAY = auto()  # behind a pointer that seems to lead to several
    ACCEPTED = auto()  # the library takes a pointer to one
    WRITTEN = auto()  # and may write through it
    HANDED_OUT = auto()
    CREATED = auto()  # handed out by a function that takes none
    RELEASED = auto()
    INITIALISED = auto()  # the library fills in one that its caller has


BY_VALUE = Use.PARAMETER | Use.RESULT | Use.EMBEDDED


class Crossings:
    """`is_used` says whether users' code depends on a member; it does on a private one only through inline code."""

    def __init__(
        self, abi: Abi, interfaces: Sequence[Interface], is_used: Callable[[Record, Field], bool]
    ) -> None:
        self._abi = abi
        self._is_used = is_used
        self._pending: list[str] = []
        self._holders: defaultdict[str, dict[str | Interface, None]] = defaultdict(dict)
        self.uses: dict[str, Use] = {}  # by a record's key
        for one in interfaces:
            word = one.name.rpartition("::")[2]
            if one.type.form is Form.FUNCTION:
                self._call(one.type, one, word, Use.ACCEPTED)
            else:
                self._reach(one.type, one, Use.EMBEDDED, Use.HANDED_OUT | self._several(word, one.type))
        for key in self._pending:  # which grows on the way
            self._open(key, abi.records[key])

    def routes(self, key: str) -> Iterator[tuple[Interface, list[str]]]:
        """Each interface that reaches a record, the nearest first, with the named records between them."""
        found: list[tuple[str, list[str]]] = [(key, [])]
        seen: set[str | Interface] = {key}
        for inner, between in found:
            for holder in [one for one in self._holders[inner] if one not in seen]:
                seen.add(holder)
                if isinstance(holder, Interface):
                    yield holder, between
                else:
                    found.append((holder, list(filter(None, [self._abi.records[holder].name, *between]))))

    def only_library_allocates(self, key: str) -> bool:
        """As far as the interface shows: users get one at a time from the library, and have no need to make one."""
        pending = [key]
        for one in pending:  # what points to it must be the library's too
            uses = self.uses.get(one, Use.ACCEPTED)
            if uses & (BY_VALUE | Use.OVERLAID | Use.ARRAY | Use.INITIALISED) or self._has_own_vtable(
                self._abi.records[one]
            ):
                return False
            if uses & (Use.ACCEPTED | Use.RELEASED) and (Use.CREATED | Use.RELEASED) not in uses:
                return False
            if Use.LINKED in uses and Use.CREATED not in uses:
                pending += [
                    each for each in self._holders[one] if isinstance(each, str) and each not in pending
                ]
        return True

    def _has_own_vtable(self, record: Record) -> bool:
        """Then users may derive from it. One that it only inherits from another package, as an exception, is none."""
        base = self._abi.primary_base(record)
        return bool(
            record.header
            and (record.virtuals or record.virtual_bases or (base and self._has_own_vtable(base)))
        )

    def _open(self, key: str, record: Record) -> None:
        for argument in record.arguments:
            self._reach(argument, key, Use.EMBEDDED, Use.ACCEPTED)
        if record.name and not record.header:
            return
        for base in record.virtual_bases:
            self._reach(base, key, Use.EMBEDDED, Use(0))
        for at, one in enumerate(record.fields):
            if self._is_used(record, one):
                beside = record.fields[max(at - 1, 0) : at + 2]
                is_counted = any(_is_count(each.type) and _COUNT.search(each.name) for each in beside)
                direct = Use.OVERLAID if record.is_union else Use.EMBEDDED
                self._reach(one.type, key, direct, Use.LINKED | Use.ARRAY if is_counted else Use.LINKED)
        for virtual in record.virtuals:
            self._call(virtual.type, key, virtual.signature.partition("(")[0], Use.ACCEPTED)

    def _call(self, function: Type, holder: str | Interface, word: str, given: Use) -> None:
        """`given` is what a pointer among its parameters is: ACCEPTED by the library, or HANDED_OUT to a callback."""
        result, *parameters = map(self._plain, function.parts)
        targets = [one.parts[0] for one in parameters if one.form is Form.POINTER]
        returned = (Use.ACCEPTED | Use.HANDED_OUT) & ~given | (
            Use.ARRAY if any(map(_is_count, targets)) else Use(0)
        )
        for one in (result, *(target for target in targets if target.form is Form.POINTER)):
            use = returned | self._several(word, one)
            if given is Use.ACCEPTED and one.parts and all(one.parts[0].key != each.key for each in targets):
                use |= Use.CREATED
            self._reach(one, holder, Use.RESULT, use)
        for at, one in enumerate(parameters):
            if not (one.form is Form.POINTER and one.parts[0].form is Form.POINTER):
                use = _taken(word, one) if given is Use.ACCEPTED else given
                self._reach(
                    one, holder, Use.PARAMETER, use | Use.ARRAY if _has_a_count(parameters, at) else use
                )

    def _several(self, word: str, pointer: Type) -> Use:
        """`get_devices` gives several `device`, and `get_stats` one `stats`."""
        record = self._abi.record(pointer.parts[0]) if pointer.parts else None
        last = "".join(words_of(word)[-1:])
        is_plural = last.endswith("s") and not last.endswith(("ss", "us"))
        return (
            Use.ARRAY
            if record and (is_plural or last in _MANY) and last not in words_of(record.name)
            else Use(0)
        )

    def _plain(self, type_: Type) -> Type:
        """A smart pointer, or a reference to one, as the pointer that it holds."""
        record = self._abi.record(type_.parts[0] if type_.form is Form.POINTER else type_)
        is_smart = record and record.name.partition("<")[0].endswith(("_ptr", "reference_wrapper"))
        return pointer_to(record.arguments[0], "") if record and is_smart and record.arguments else type_

    def _reach(self, type_: Type, holder: str | Interface, direct: Use, pointed: Use) -> None:
        type_ = self._plain(type_)
        if type_.form is Form.POINTER:
            self._reach(type_.parts[0], holder, pointed, pointed & ~Use.ARRAY)
        elif type_.form is Form.ARRAY:
            self._reach(type_.parts[0], holder, Use.EMBEDDED, pointed)
        elif type_.form is Form.FUNCTION:
            self._call(type_, holder, "", Use.HANDED_OUT)
        elif self._abi.record(type_):
            self._pending += [type_.key] * (type_.key not in self.uses)
            self.uses[type_.key] = self.uses.get(type_.key, direct) | direct
            self._holders[type_.key][holder] = None


def _taken(function: str, parameter: Type) -> Use:
    """What the library does with a pointer."""
    words, is_this = words_of(function), parameter.spelling == THIS
    if function.startswith("~"):
        return Use.INITIALISED
    if not is_this and "get" not in words and not _RELEASING.isdisjoint(words):
        return Use.RELEASED
    use = Use.ACCEPTED | Use.INITIALISED if is_this or not _INITIALISING.isdisjoint(words) else Use.ACCEPTED
    return use if re.search(r"\bconst\b.*[*&]", parameter.spelling) else use | Use.WRITTEN


def _has_a_count(parameters: Sequence[Type], at: int) -> bool:
    """The first parameter is usually the one object that the function works on."""
    beside = [one for one in parameters[max(at - 1, 0) : at + 2] if _is_count(one)]
    if at == 0:
        return parameters[0].spelling != THIS and any("size_t" in one.spelling for one in beside)
    return bool(beside)


def _is_count(type_: Type) -> bool:
    return type_.form is Form.INTEGER and type_.key != "enum" and type_.size > 2
