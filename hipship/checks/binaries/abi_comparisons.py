"""Compares the ABI that the headers give to the symbols which old programs bind to in each shared library."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from hipship.binaries.names import demangle
from hipship.checks.binaries.symbol_use import Use, uses_of
from hipship.checks.changes import new_tree, old_tree
from hipship.checks.headers.affected import is_for_including
from hipship.checks.headers.results import header_results
from hipship.checks.side import AuditSide
from hipship.cxx.abi.comparison import Comparison
from hipship.cxx.abi.exports import Export, exports_of, is_the_runtimes
from hipship.cxx.abi.inline_use import InlineUse
from hipship.cxx.abi.model import Abi, Form, Interface, Type
from hipship.cxx.abi.text import read_text
from hipship.cxx.parse.include_graph import reachable
from hipship.errors import ToolchainError
from hipship.options import Depth

_PRIVATE = re.compile(r"(?i)(^|[/_-])(private|priv|internal|impl|p)([/.]|$)")


@dataclass
class Library:
    before: str  # its installed path in the old release
    after: str
    symbols: set[str]  # without versions
    by_compiler: Comparison | None = None
    by_text: Comparison | None = None  # of what the compiler did not answer

    @property
    def comparisons(self) -> list[Comparison]:
        return [one for one in (self.by_compiler, self.by_text) if one]


@dataclass
class AbiComparisons:
    old: AuditSide
    new: AuditSide
    pairs: Sequence[tuple[str, str]]
    problem: str | None = field(default=None, init=False)  # why the compiler gave no answer

    def __post_init__(self) -> None:
        old, new = self.old, self.new
        self._inline = InlineUse(old.index)
        self.libraries = [
            Library(before, after, {*self._bound(before, after)}) for before, after in self.pairs
        ]
        exports = exports_of({symbol for library in self.libraries for symbol in library.symbols})
        texts = [read_text(side.index, exports, self._is_private) for side in (old, new)]
        compiled = []
        if exports and new.options.depth.reaches(Depth.COMPILE):
            try:
                compiled = list(map(_with_what_dwarf_lacks, self._ask_compiler(exports), texts))
            except ToolchainError as error:
                self.problem = str(error)
        shared = compiled[0].interfaces.keys() & compiled[1].interfaces.keys() if compiled else ()
        answered = {_plain(compiled[0].interfaces[key]) for key in shared}
        for library in self.libraries:
            library.by_compiler = self._compare(library, compiled, set()) if compiled else None
            library.by_text = self._compare(library, texts, answered)

    def is_public(self, interface: Interface) -> bool:
        """An internal function counts where inline code calls it."""
        name = interface.name
        sites = self.old.index.lookup(name, name.rpartition("::")[2])
        is_internal = self.old.is_internal("", name) or (
            sites and all(one.header not in self._offered for one in sites)
        )
        return not is_internal or self._inline.is_called(name)

    @cached_property
    def _offered(self) -> set[str]:
        """The public headers, and those that they include."""
        index = self.old.index
        return reachable(
            (one for one in index.outlines if not self._is_private(one)), index.includes.__getitem__
        )

    def _is_private(self, header: str) -> bool:
        return self.old.is_internal(header) or bool(_PRIVATE.search(header))

    def _bound(self, before: str, after: str) -> Iterator[str]:
        """Without a symbol whose old version is kept beside a new one, since the header describes only that."""
        old, new = self.old.binaries, self.new.binaries
        was, now, uses = old.files[before], new.files[after], uses_of(self.old, before)
        weak = []
        for symbol in old.definitions[before].symbols - was.compat_versions:
            found = new.definitions[after].find(symbol)
            if found is None or found in now.compat_versions or is_the_runtimes(symbol):
                continue
            if symbol in was.exports or symbol.startswith("_ZTI"):
                yield symbol.partition("@")[0]
            elif uses.may_be_needed(symbol):
                weak.append(symbol)
        for symbol, readable in demangle(weak).items():
            if uses.of(symbol, readable) in (Use.NEEDED, Use.PERHAPS):
                yield symbol.partition("@")[0]

    def _compare(self, library: Library, abis: Sequence[Abi], skipped: set[str]) -> Comparison:
        before, after = abis
        keys = [
            key
            for key, one in before.interfaces.items()
            if key in after.interfaces
            and one.symbol in library.symbols
            and _plain(one) not in skipped
            and (not one.is_private or self._inline.is_mentioned(one.name))
        ]
        return Comparison(before, after, keys, self._inline)

    def _ask_compiler(self, exports: list[Export]) -> list[Abi]:
        from hipship.toolchain.abi_questions import compiled_abi

        old, new, compiler = self.old, self.new, self.new.compiler
        results, setup = header_results(old, new, new.headers), compiler.setups[0]
        failing, lacking = (
            {one.header for one in results if one.error},
            {one.header for one in results if one.missing},
        )
        languages = [(setup.passes[0], "++" in setup.std), (compiler.c_setup.passes[0], False)]
        if not any(one.is_mangled for one in exports):
            languages.reverse()

        words = {one.word or one.scope.rpartition("::")[2] for one in exports}

        def entries(side: AuditSide) -> list[str]:
            """Those that declare exports come first, so that no other's macros or pragmas change them.

            One that does not compile alone may do so after the others.
            """
            index = side.index
            declaring = {
                one for one, outline in index.outlines.items() if not words.isdisjoint(outline.words)
            }
            headers = filter(is_for_including, index.outlines)
            return sorted(
                (one for one in headers if one not in lacking and not self._is_private(one)),
                key=lambda one: (
                    one in failing,
                    not (old.find_header(one) and new.find_header(one)),
                    one not in declaring,
                    declaring.isdisjoint(index.closure(one)),
                ),
            )

        new.options.on_progress("Asking the compiler for layouts")
        sides = (old_tree(old, new), entries(old)), (new_tree(old, new), entries(new))
        with ThreadPoolExecutor(min(2, new.options.jobs or 2)) as pool:
            try:
                return list(
                    pool.map(lambda side: compiled_abi(compiler, side[0], side[1], exports, languages), sides)
                )
            except BaseException:
                compiler.confinement.stop_all()
                raise


def _plain(interface: Interface) -> str:
    """Its name, as the text and the compiler both spell it."""
    return re.sub(r"(?<=\boperator)\b.*", "", interface.name)


def _with_what_dwarf_lacks(compiled: Abi, text: Abi) -> Abi:
    """The length of an array parameter, and with GCC the calling convention."""
    overloads = Counter(one.name for one in text.interfaces.values())
    written = {one.name: one.type for one in text.interfaces.values() if overloads[one.name] == 1}
    for key, one in compiled.interfaces.items():
        compiled.interfaces[key] = replace(one, type=_annotated(one.type, written.get(one.name, one.type)))
    return compiled


def _annotated(type_: Type, written: Type) -> Type:
    is_alike = type_.form is written.form and len(type_.parts) == len(written.parts)
    if not is_alike or type_.form not in (Form.POINTER, Form.FUNCTION):
        return type_
    parts = tuple(map(_annotated, type_.parts, written.parts))
    return replace(written if written.key and not type_.key else type_, parts=parts)
