"""The ABI of a library's exports, as far as the text of its headers shows it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hipship.cxx.abi.exports import Export
from hipship.cxx.abi.model import Abi, Interface, Type, type_information
from hipship.cxx.abi.text_records import RecordReader
from hipship.cxx.abi.text_types import Place, with_convention
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.spelling import signature
from hipship.cxx.parse.tokens import TOKEN

_HAS_NO_SYMBOL = frozenset(("inline", "deleted", "device"))


def read_text(whole: HeaderIndex, exports: Sequence[Export], is_private: Callable[[str], bool]) -> Abi:
    """As C sees the headers where no symbol is mangled, and else as plain C++. `is_private` is asked of a header."""
    in_c = whole.seen_by(next(one for one in whole.branches.configurations if one.is_c))
    index = whole.as_plain_cxx() if any(one.is_mangled for one in exports) else in_c
    index.load(index.outlines)
    reader = RecordReader(index, is_private)
    headers = sorted(index.outlines, key=is_private)
    sites = [Site(header, one) for header in headers for one in index.declarations(header)]
    inline = {one.word for _, one in sites if one.kind is Kind.NAMESPACE and "inline" in one.flags}
    scopes: defaultdict[str, dict[str, str]] = defaultdict(dict)  # each word that they export, with a symbol
    for export in exports:
        scope = "::".join(word for word in export.scope.split("::") if word not in inline)
        scopes[scope][_short(export.word)] = export.symbol
    unmangled = {export.word for export in exports if not export.is_mangled}
    found = reader.abi.interfaces
    for header, one in sites:
        if one.kind not in (Kind.FUNCTION, Kind.VARIABLE) or (one.is_member and "friend" not in one.flags):
            continue
        scope = one.scope.rpartition("::")[0] if one.is_member else one.scope
        # A C function may be inline in its header, and exported as well.
        is_c = (c_symbol := _c_symbol(index, one)) in unmangled and (not scope or "c" in one.flags)
        symbol = c_symbol if is_c else _has_a_symbol(one) and scopes.get(scope, {}).get(_short(one.word))
        if symbol and "static" not in one.flags and (is_c or symbol.startswith("_Z")):
            key = symbol if is_c else f"{scope}::{reader.signature(one, header)}"
            if key not in found:
                found[key] = _interface(reader, one, Place(header, one.scope), scope, symbol)
    classes = {
        one.name: header
        for header, one in reversed(sites)
        if one.kind is Kind.CLASS and "defined" in one.flags
    }
    for scope, symbols in scopes.items():
        if header := classes.get(scope.partition("<")[0], ""):
            owner = reader.types.read(" ".join(TOKEN.findall(scope)), Place(header))
            found |= _of_class(reader, scope, owner, symbols)
    return reader.finish()


def _of_class(
    reader: RecordReader, name: str, owner: Type, symbols: dict[str, str]
) -> Iterator[tuple[str, Interface]]:
    if (place := reader.types.places.get(owner.key)) is None:
        return
    if symbol := symbols.get(""):
        yield name, type_information(name, symbol, owner)
    for one in reader.members(place):
        is_shared = one.kind is Kind.FUNCTION or (one.kind is Kind.VARIABLE and "static" in one.flags)
        symbol = symbols.get(_short(one.word)) if is_shared and "friend" not in one.flags else None
        # A template's members may be defined in its header, and instantiated in the library all the same.
        if symbol and ("<" in name or _has_a_symbol(one)):
            yield (
                f"{name}::{reader.signature(one, place.header)}",
                _interface(reader, one, place, name, symbol, owner),
            )


def _c_symbol(index: HeaderIndex, one: Declaration) -> str:
    """An `asm` label or a macro may give it another than its name."""
    labels = [flag[len("symbol(") : -1] for flag in one.flags if flag.startswith("symbol(")]
    macros = [
        macro.body
        for header, macro in index.macros.get(one.word, ())
        if macro.parameters is None
        and macro.body.isidentifier()
        and not index.branches.skips(header, macro.line, index.configuration)
    ]
    return next(iter(labels or macros), one.word)


def _has_a_symbol(one: Declaration) -> bool:
    is_inline = one.kind is Kind.FUNCTION and "defined" in one.flags
    return one.template is None and not is_inline and _HAS_NO_SYMBOL.isdisjoint(one.flags)


def _interface(
    reader: RecordReader, one: Declaration, place: Place, scope: str, symbol: str, owner: Type | None = None
) -> Interface:
    if one.kind is Kind.FUNCTION:
        type_ = reader.function(one, place, owner)
    else:
        place = replace(place, unnamed=reader.held_by(Site(place.header, one), place))
        type_ = with_convention(reader.types.read(one.type, place), one.flags)
    name = f"{scope}::{one.word}" if scope else one.word
    spelling = signature(one._replace(word=name, flags=tuple({"static", "const"}.intersection(one.flags))))
    return Interface(name, symbol, spelling, type_, "private" in one.flags)


def _short(word: str) -> str:
    """A symbol spells an operator in its own way."""
    return "operator" if word.startswith("operator") and not word.isidentifier() else word
