"""Reads types from the DWARF that a compiler wrote for a few declarations."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from msgspec.structs import replace

from hipship.cxx.abi.model import (
    CALLBACK_DEPTH,
    DESTRUCTOR_SLOTS,
    ELLIPSIS,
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
    array_of,
    pointer_to,
)

_RECORDS = {"DW_TAG_structure_type": "struct", "DW_TAG_class_type": "struct", "DW_TAG_union_type": "union"}
_SCOPES = frozenset(("DW_TAG_namespace", *_RECORDS))
_NAMED = frozenset(("DW_TAG_typedef", "DW_TAG_enumeration_type", *_SCOPES))
_POINTERS = {"DW_TAG_pointer_type": "*", "DW_TAG_reference_type": "&", "DW_TAG_rvalue_reference_type": "&&"}
_INTEGERS = {2: "bool", 5: "signed", 6: "signed", 7: "unsigned", 8: "unsigned", 16: "unsigned"}  # by DW_ATE_*
_COMPLEX, _PRIVATE, _DEFAULTED_IN_CLASS, _BY_REFERENCE = 3, 3, 1, 4
_CONVENTIONS = {
    0xC0: "vectorcall",
    0xC1: "ms_abi",
    0xC9: "preserve_most",
    0xCA: "preserve_all",
    0xCB: "regcall",
}
# They hold none of the library's types that their owner does not, and have a great deal of DWARF.
_OF_NO_INTEREST = re.compile(
    r"std::(allocator|char_traits|less|hash|equal_to|default_delete|basic_\w*(stream|buf))\b"
)


class DwarfReader:
    """Adds to an Abi. `header_of` gives a file's include spelling if it is the release's, and `tag` ends each key."""

    def __init__(self, unit: CompileUnit, abi: Abi, header_of: Callable[[str], str], tag: str) -> None:
        self._abi = abi
        self._tag = tag
        self._depth = 0  # of the function types that are being read
        self._first = len(
            abi.records
        )  # it keeps the keys of unnamed classes apart from those of an earlier unit
        self._headers = [header_of(path) for path in _files(unit)]
        self._names: dict[int, str] = {}  # qualified, by offset
        self._untagged: set[int] = set()
        self._definitions: dict[str, DIE] = {}
        self._waiting: dict[str, DIE] = {}
        self.variables: dict[str, DIE] = {}
        self.unsettled: dict[str, None] = {}  # the classes to ask about, as code names them
        typedefs: list[DIE] = []
        self._walk(unit.get_top_DIE(), "", typedefs)
        for one in sorted(typedefs, key=lambda one: _target(one) is not _bare(one)):
            inner = _bare(one)
            inner = _bare(_target(inner)) if inner and inner.tag in _POINTERS else inner
            if inner and inner.tag in _RECORDS and inner.offset not in self._names:
                self._names[inner.offset] = self._names[one.offset]
                self._untagged.add(inner.offset)

    def finish(self) -> None:
        while self._waiting:
            self._read_record(next(iter(self._waiting)))

    def type_of(self, holder: DIE, follows: bool = True) -> Type:
        """Of a variable, a member or a parameter. Without `follows`, every pointer is one to void."""
        die = _target(holder)
        return replace(self._type(_bare(die), follows), spelling=self._spelling(die))

    def function(self, die: DIE) -> Type:
        parts = [self.type_of(die)]
        for one in die.iter_children():
            if one.tag == "DW_TAG_unspecified_parameters":
                parts.append(ELLIPSIS)
            elif one.tag == "DW_TAG_formal_parameter":
                type_ = self.type_of(one)
                parts.append(replace(type_, spelling=THIS) if _value(one, "artificial") else type_)
        return Type(
            Form.FUNCTION, "", 0, _CONVENTIONS.get(_value(die, "calling_convention"), ""), tuple(parts)
        )

    def signature(self, method: DIE) -> str:
        """Its name and parameters, however their types are spelled."""
        this = next((one for one in method.iter_children() if _value(one, "artificial")), None)
        is_const = this is not None and self._spelling(_bare(_target(this)), True).startswith("const ")
        return f"{name_of(method)}({self._parameters(method, True)}){'const' * is_const}"

    def described(self, method: DIE) -> str:
        return f"{name_of(method)}({self._parameters(method, False)})"

    def first_parameter_class(self, variable: DIE) -> DIE | None:
        """Of `void (*variable)(Class*)`."""
        function = _target(_target(variable))
        die = function and _bare(_target(_target(next(function.iter_children()))))
        return die and self._definitions.get(self._names.get(die.offset, ""), die)

    def _walk(self, scope: DIE, prefix: str, typedefs: list[DIE]) -> None:
        for die in scope.iter_children():
            word = name_of(die)
            if die.tag == "DW_TAG_variable":
                self.variables[word] = die
            if die.tag not in _NAMED:
                continue
            name = prefix + re.sub(r"(?<=>) (?=>)", "", word) if word else ""
            if "DW_AT_specification" in die.attributes:  # it is defined outside its scope
                name = self._names.get(die.attributes["DW_AT_specification"].value, name)
            if name:
                self._names[die.offset] = name
            if die.tag in _RECORDS and name and not _value(die, "declaration"):
                self._definitions[name] = die
            if die.tag == "DW_TAG_typedef":
                typedefs.append(die)
            elif die.tag in _SCOPES:
                is_inline = _value(die, "export_symbols") or word == "__cxx11"
                self._walk(die, prefix if is_inline or not name else f"{name}::", typedefs)

    def _type(self, die: DIE | None, follows: bool) -> Type:
        if die is None:
            return VOID
        size = _value(die, "byte_size")
        if die.tag in _POINTERS:
            return pointer_to(self.type_of(die) if follows else VOID, "")
        if die.tag in _RECORDS:
            return self._record(die)
        match die.tag:
            case "DW_TAG_base_type" if sign := _INTEGERS.get(_value(die, "encoding")):
                return Type(Form.INTEGER, "", size, sign)
            case "DW_TAG_base_type" if _value(die, "encoding") == _COMPLEX:
                name = {8: "float", 16: "double"}.get(size, "long double")
                return array_of(Type(Form.FLOAT, name, size // 2, name), 2)
            case "DW_TAG_base_type":
                return Type(Form.FLOAT, "", size, name_of(die))
            case "DW_TAG_enumeration_type":
                return Type(Form.INTEGER, "", size or self.type_of(die).size, "enum")
            case "DW_TAG_ptr_to_member_type":
                is_function = (target := _bare(_target(die))) and target.tag == "DW_TAG_subroutine_type"
                return Type(Form.INTEGER, "", POINTER_SIZE * (2 if is_function else 1), "enum")
            case "DW_TAG_subroutine_type" if self._depth > CALLBACK_DEPTH:
                return VOID
            case "DW_TAG_subroutine_type":
                self._depth += 1
                function = self.function(die)
                self._depth -= 1
                return function
            case "DW_TAG_array_type":
                return self._array(die, follows)
        return pointer_to(VOID, "")  # the type of nullptr

    def _array(self, die: DIE, follows: bool) -> Type:
        found = element = self.type_of(die, follows)
        for length in reversed(_lengths(die)):
            found = array_of(found, length)
        if _value(die, "GNU_vector"):
            return Type(
                Form.VECTOR, "", _value(die, "byte_size") or found.size, f"{element.form} {element.size}"
            )
        return found

    def _record(self, die: DIE) -> Type:
        name = self._names.get(die.offset, "")
        die = self._definitions.get(name, die)
        key = f"{name or f'{self._first} {die.offset}'}{self._tag}"
        if key not in self._abi.records:
            if not _value(die, "declaration"):
                self._waiting[key] = die
            elif "<" in name and not _OF_NO_INTEREST.match(name):  # a template that nothing instantiated
                self.unsettled[name] = None
        return Type(Form.RECORD, "", _value(die, "byte_size"), key)

    def _read_record(self, key: str) -> None:
        die = self._waiting.pop(key)
        name, header = self._names.get(die.offset, ""), self._headers[_value(die, "decl_file")]
        record = Record(
            name,
            _value(die, "byte_size"),
            0,
            [],
            _RECORDS[str(die.tag)] == "union",
            header=header,
            line=_value(die, "decl_line"),
        )
        self._abi.records[key] = record
        if header and name:
            self.unsettled[name if die.offset in self._untagged else f"{_RECORDS[str(die.tag)]} {name}"] = (
                None
            )
        children = list(die.iter_children())
        for one in children:
            if one.tag == "DW_TAG_inheritance" and _value(one, "virtuality"):
                record.virtual_bases.append(
                    replace(self.type_of(one), spelling=self._spelling(_target(one), True))
                )
            elif one.tag == "DW_TAG_inheritance" or (
                one.tag == "DW_TAG_member" and not _value(one, "declaration")
            ):
                record.fields.append(self._field(one, die, follows=bool(header)))
        record.fields.sort(key=lambda one: one.offset)
        for part in (one.type.element for one in record.fields):
            if part.form is Form.RECORD and part.key in self._waiting:
                self._read_record(part.key)
        methods = [one for one in children if one.tag == "DW_TAG_subprogram"]
        self._fill_vtable(record, [one for one in methods if _value(one, "virtuality")])
        word = name_of(die).partition("<")[0]
        declared = [one for one in methods if not _value(one, "artificial")]
        constructors = [one for one in declared if name_of(one) == word]
        record.is_constructible = not constructors or any(
            not (is_private(one, die) or _value(one, "deleted")) for one in constructors
        )
        own = rf"(const )?{re.escape(name)}&&?"
        copies = [one for one in constructors if re.fullmatch(own, self._parameters(one, True))]
        destructors = [one for one in declared if name_of(one) == f"~{word}"]
        record.is_trivial = self._is_trivial(die, record, copies, destructors)
        record.has_implicit_code = not (copies and destructors) or any(
            map(_is_defaulted, (*copies, *destructors))
        )
        if not header:
            given = (
                one
                for one in _arguments(die)
                if not _OF_NO_INTEREST.match(self._spelling(_target(one), True))
            )
            record.arguments = [self.type_of(one) for one in given]

    def _field(self, member: DIE, owner: DIE, follows: bool) -> Field:
        is_base, is_vtable = member.tag == "DW_TAG_inheritance", _value(member, "artificial")
        type_, bits = self.type_of(member, follows and not is_vtable), _value(member, "bit_size")
        offset = _value(member, "data_bit_offset") or 8 * _value(member, "data_member_location")
        if "DW_AT_bit_offset" in member.attributes:  # counted from the other end of its unit
            offset += 8 * _value(member, "byte_size") - bits - _signed(_value(member, "bit_offset"))
        name = (
            VTABLE_POINTER
            if is_vtable
            else self._spelling(_target(member), True)
            if is_base
            else name_of(member)
        )
        return Field(name, type_, offset, bits, not is_vtable and is_private(member, owner), is_base)

    def _fill_vtable(self, record: Record, methods: list[DIE]) -> None:
        primary = self._abi.primary_base(record)
        record.slots = inherited = primary.slots if primary else 0
        for one in methods:
            if name_of(one).startswith("~"):
                record.slots += DESTRUCTOR_SLOTS * (not self._abi.has_virtual_destructor(primary))
                continue
            # The expression is DW_OP_constu, and then the slot in LEB128.
            digits = _value(one, "vtable_elem_location")[1:]
            slot = sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits))
            type_ = self.function(one)
            type_ = replace(type_, parts=(type_.parts[0], pointer_to(VOID, THIS), *type_.parts[2:]))
            record.virtuals.append(Virtual(self.signature(one), self.described(one), slot, type_))
            record.slots += slot >= inherited

    def _is_trivial(self, die: DIE, record: Record, copies: list[DIE], destructors: list[DIE]) -> bool:
        """Clang says so. For GCC it follows from the members, by the Itanium ABI's rule."""
        if convention := _value(die, "calling_convention"):
            return bool(convention != _BY_REFERENCE)
        parts = (self._abi.record(one.type.element) for one in record.fields)
        if record.slots or record.virtual_bases or not all(part.is_trivial for part in parts if part):
            return False
        if copies and all(_value(one, "deleted") for one in copies):
            return False
        return all(_value(one, "deleted") or _is_defaulted(one) for one in (*copies, *destructors))

    def _parameters(self, function: DIE, is_canonical: bool) -> str:
        written = (
            one
            for one in function.iter_children()
            if one.tag == "DW_TAG_formal_parameter" and not _value(one, "artificial")
        )
        return ", ".join(self._spelling(_target(one), is_canonical) for one in written)

    def _spelling(self, die: DIE | None, is_canonical: bool = False) -> str:
        if die is None:
            return "void"
        if die.tag == "DW_TAG_base_type" or (
            die.offset in self._names and not (is_canonical and die.tag == "DW_TAG_typedef")
        ):
            return self._names.get(die.offset) or name_of(die)
        if die.tag in (*_RECORDS, "DW_TAG_enumeration_type"):
            return "{...}"
        target = _target(die)
        inner = self._spelling(target, is_canonical)
        if die.tag in _POINTERS and target and target.tag == "DW_TAG_subroutine_type":
            result = self._spelling(_target(target), is_canonical)
            return f"{result} ({_POINTERS[die.tag]})({self._parameters(target, is_canonical)})"
        match die.tag:
            case "DW_TAG_const_type":
                return f"{inner} const" if inner.endswith("*") else f"const {inner.removeprefix('const ')}"
            case "DW_TAG_array_type":
                return inner + "".join(f"[{length or ''}]" for length in _lengths(die))
            case "DW_TAG_subroutine_type":
                return f"{inner}({self._parameters(die, is_canonical)})"
            case "DW_TAG_ptr_to_member_type":
                return f"pointer to a member {inner}"
        return inner + _POINTERS.get(str(die.tag), "")


def name_of(die: DIE) -> str:
    return bytes(_value(die, "name") or b"").decode(errors="replace")


def symbol_of(die: DIE) -> str:
    return bytes(_value(die, "linkage_name") or b"").decode(errors="replace")


def is_private(member: DIE, owner: DIE) -> bool:
    access = _value(member, "accessibility")
    return bool(access == _PRIVATE if access else owner.tag == "DW_TAG_class_type")


def _is_defaulted(method: DIE) -> bool:
    return bool(_value(method, "defaulted") == _DEFAULTED_IN_CLASS)


def _value(die: DIE, attribute: str) -> Any:
    found = die.attributes.get(f"DW_AT_{attribute}")
    return found.value if found else 0


def _signed(number: int) -> int:
    return number - (1 << 64) if number >> 63 == 1 else number


def _target(die: DIE | None) -> DIE | None:
    return die.get_DIE_from_attribute("DW_AT_type") if die and "DW_AT_type" in die.attributes else None


def _bare(die: DIE | None) -> DIE | None:
    """Without typedefs and qualifiers."""
    while die and re.fullmatch(r"DW_TAG_(typedef|(const|volatile|restrict|atomic)_type)", str(die.tag)):
        die = _target(die)
    return die


def _lengths(array: DIE) -> list[int]:
    return [
        max(_signed(_value(one, "upper_bound")) + 1, 0)
        if "DW_AT_upper_bound" in one.attributes
        else max(_signed(_value(one, "count")), 0)
        for one in array.iter_children()
    ]


def _arguments(die: DIE) -> Iterator[DIE]:
    for one in die.iter_children():
        if one.tag == "DW_TAG_template_type_param":
            yield one
        elif one.tag == "DW_TAG_GNU_template_parameter_pack":
            yield from _arguments(one)


def _files(unit: CompileUnit) -> list[str]:
    """By the number that DWARF 5 gives each."""
    table = unit.dwarfinfo.line_program_for_CU(unit)
    if table is None:
        return [""]
    folders = table["include_directory"]
    paths = (posixpath.join(folders[0], folders[one.dir_index], one.name) for one in table["file_entry"])
    return [posixpath.normpath(path.decode(errors="replace")) for path in paths]
