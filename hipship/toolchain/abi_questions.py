"""Asks the compiler how a release's exports, and the types that they reach, lie in memory.

Each question declares a variable of some type, and the answer is that variable's DWARF.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from hipship.cxx.abi import dwarf
from hipship.cxx.abi.exports import Export
from hipship.cxx.abi.model import THIS, Abi, Form, Interface, Type, type_information
from hipship.toolchain.abi_unit import Unit
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.header_tree import HeaderTree
from hipship.toolchain.passes import Pass
from hipship.toolchain.probes import Probe

_ROUNDS = 5  # each instantiates the templates that the one before met
_UNITS = 3  # in each language
_NAMESPACE = re.compile(r"\bnamespace\b([^{;=]*)\{")
_OF_A_NAME = "__typeof__({name}) *{id}; void *{id}_address(void) {{ return (void *)&{name}; }}"
_OF_AN_OVERLOAD = (
    "template <class T> T &&{id}_value(); "
    "template <class... A> auto {id}_call(void (*)(A...)) -> decltype({name}({id}_value<A>()...)) (*)(A...); "
    "decltype({id}_call((void (*)({parameters}))0)) {id};"
)
_OF_A_CLASS = "void (*{id})({name} *, char (*)[__alignof__({name})], char (*)[1 + {is_final}]);"


def compiled_abi(
    compiler: Compiler,
    tree: HeaderTree,
    headers: Sequence[str],
    exports: Sequence[Export],
    languages: Sequence[tuple[Pass, bool]],
) -> Abi:
    """`languages` are tried in turn, each a pass and whether it is C++. Headers that clash go to another unit."""
    digests = [compiler.key(tree, host, Probe(tuple(headers))) for host, _ in languages]
    key = hashlib.sha256(repr((_source_digest(), digests, exports)).encode()).hexdigest()
    if stored := compiler.cache.get(key):
        return msgspec.convert(stored, Abi)
    abi, left = Abi(), list(headers)
    for host, is_cxx in languages:
        for _ in range(_UNITS):
            unit = Unit(compiler, tree, host, is_cxx)
            unit.include(left if exports else ())
            if not unit.headers:
                break
            answered = _Inquiry(unit, abi, _header_of(tree), f" with {unit.headers[0]}", is_cxx).ask(exports)
            left = [header for header in left if header not in unit.headers]
            exports = [one for one in exports if one not in answered]
    compiler.cache.put({key: msgspec.to_builtins(abi)})
    return abi


class _Inquiry:
    def __init__(self, unit: Unit, abi: Abi, header_of: Callable[[str], str], tag: str, is_cxx: bool) -> None:
        self._unit, self._abi, self._header_of, self._tag, self._is_cxx = unit, abi, header_of, tag, is_cxx
        self._answered: set[Export] = set()
        self._members: defaultdict[str, list[Export]] = defaultdict(list)  # by scope

    def ask(self, exports: Sequence[Export]) -> set[Export]:
        """Gives those that the headers declare."""
        text = self._unit.preprocessed()
        words, namespaces = (
            set(re.findall(r"\w+", text)),
            {"", *re.findall(r"\w+", " ".join(_NAMESPACE.findall(text)))},
        )
        free = []
        for one in exports:
            if words.issuperset(re.findall(r"[A-Za-z_]\w*", one.name)) and (
                self._is_cxx or not one.is_mangled
            ):
                self._members[one.scope].append(one)
                free += [one] * bool(one.word and one.scope.rpartition("::")[2] in namespaces)
        classes = list(filter(None, self._members))
        asked = set(classes)
        for _ in range(_ROUNDS):
            if not (free or classes):
                break
            classes = [
                name
                for name in self._round(free, classes)
                if name not in asked and name.partition(" ")[2] not in asked
            ]
            free, asked = [], {*asked, *classes}
        return self._answered

    def _round(self, free: Sequence[Export], classes: Sequence[str]) -> list[str]:
        """Gives the classes that are still to be asked about."""
        lines = [f"#undef {one.word}" for one in free if not one.is_mangled and one.word.isidentifier()]
        for number, one in enumerate(free):
            lines.append(_OF_A_NAME.format(id=f"hipship_name{number}", name="::" * self._is_cxx + one.name))
            if one.parameters is not None:
                lines.append(
                    _OF_AN_OVERLOAD.format(
                        id=f"hipship_overload{number}", name=f"::{one.name}", parameters=one.parameters
                    )
                )
        for number, name in enumerate(classes):
            is_final = f"__is_final({name})" if self._is_cxx else "0"
            lines.append(_OF_A_CLASS.format(id=f"hipship_class{number}", name=name, is_final=is_final))
        with self._unit.describe(lines).open("rb") as stream:
            file = ELFFile(stream)
            table = file.get_section_by_name(".symtab")
            symbols = (
                {one.name for one in table.iter_symbols()} if isinstance(table, SymbolTableSection) else set()
            )
            unit = next(file.get_dwarf_info().iter_CUs(), None) if file.has_dwarf_info(strict=True) else None
            if unit is None:
                return []
            reader = dwarf.DwarfReader(unit, self._abi, self._header_of, self._tag)
            for number, one in enumerate(free):
                # The name may lead to another symbol, through an overload or an `asm` label.
                answer = reader.variables.get(f"hipship_name{number}") if one.symbol in symbols else None
                if answer := answer or reader.variables.get(f"hipship_overload{number}"):
                    self._add(one, one.symbol, reader.type_of(answer).parts[0])
            for number, name in enumerate(classes):
                if answer := reader.variables.get(f"hipship_class{number}"):
                    self._read_class(reader, name, answer)
            reader.finish()
            return list(reader.unsettled)

    def _read_class(self, reader: dwarf.DwarfReader, name: str, answer: DIE) -> None:
        _, type_, alignment, finality = (
            one.parts[0] if one.parts else one for one in reader.type_of(answer).parts[0].parts
        )
        reader.finish()
        if (record := self._abi.record(type_)) is None or (
            die := reader.first_parameter_class(answer)
        ) is None:
            return
        record.alignment, record.is_final = alignment.size, finality.size > 1
        by_symbol = {one.symbol: one for one in self._members.get(name, ())}
        by_word = {one.word: one for one in by_symbol.values()}
        if export := by_word.get(""):
            self._abi.interfaces[export.symbol] = type_information(record.name, export.symbol, type_)
        for member in die.iter_children() if by_symbol else ():
            word, is_private = dwarf.name_of(member), dwarf.is_private(member, die)
            if member.tag == "DW_TAG_subprogram":
                # A constructor or a destructor has several symbols, and DWARF gives none of them.
                is_special = word.lstrip("~") == dwarf.name_of(die).partition("<")[0]
                if export := by_word.get(word) if is_special else by_symbol.get(dwarf.symbol_of(member)):
                    key = f"{name}::{reader.signature(member)}"
                    self._add(export._replace(scope=record.name), key, reader.function(member), is_private)
            elif word and (export := by_word.get(word)) and export.parameters is None:
                self._add(
                    export._replace(scope=record.name), export.symbol, reader.type_of(member), is_private
                )
        self._answered.update(by_symbol.values())

    def _add(self, export: Export, key: str, type_: Type, is_private: bool = False) -> None:
        self._answered.add(export)
        self._abi.interfaces[key] = Interface(
            export.name, export.symbol, _declared(export, type_), type_, is_private
        )


def _declared(export: Export, type_: Type) -> str:
    if type_.form is not Form.FUNCTION:
        return f"{type_.spelling} {export.name}"
    result, *parameters = (one.spelling for one in type_.parts if one.spelling != THIS)
    is_special = export.scope.partition("<")[0].rpartition("::")[2] == export.word.lstrip("~")
    return f"{'' if is_special else result} {export.name}({', '.join(parameters)})".lstrip()


def _header_of(tree: HeaderTree) -> Callable[[str], str]:
    def spellings(path: Path) -> Iterator[str]:
        for folder in (*tree.include_dirs, tree.root):
            # Dependencies and the prelude lie in folders whose names start with a dot.
            if path.is_relative_to(folder) and not path.relative_to(tree.root).parts[0].startswith(
                (".dependency", ".prelude")
            ):
                yield str(path.relative_to(folder))

    return lambda path: next(spellings(Path(path)), "")


@cache
def _source_digest() -> str:
    """Results from another version of this code are not used."""
    sources = [*Path(__file__).parent.glob("abi_*.py"), *Path(dwarf.__file__).parent.glob("*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
