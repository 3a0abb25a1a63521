"""Which lines and headers of a release a consumer reads: one of the audit's first configuration, or one in C."""

from collections.abc import Iterable

from hipship.cxx.parse.configurations import Configuration
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.include_graph import reachable
from hipship.cxx.parse.index import HeaderIndex


def consumer(index: HeaderIndex, in_c: bool = False) -> Configuration:
    branches = index.branches
    return next(one for one in branches.configurations if one.is_c) if in_c else branches.first


def surely_reads(index: HeaderIndex, header: str, line: int, in_c: bool = False) -> bool:
    if not index.outlines[header].branch_at(line):
        return True
    return index.branches.surely_reads(header, line, consumer(index, in_c))


def may_read(index: HeaderIndex, header: str, line: int, in_c: bool = False) -> bool:
    return not index.branches.skips(header, line, consumer(index, in_c))


def includes_read(index: HeaderIndex, header: str, in_c: bool = False) -> list[str]:
    """The headers that it surely includes itself."""
    targets = index.branches.programs.graph.targets[header]
    return [to for one, to in targets if not one.conditional or surely_reads(index, header, one.line, in_c)]


def always_included(index: HeaderIndex, header: str, in_c: bool = False) -> set[str]:
    """The header, and all that it surely includes."""
    return reachable([header], lambda includer: includes_read(index, includer, in_c))


def always_including(index: HeaderIndex, headers: Iterable[str]) -> set[str]:
    """The headers, and all that surely include one of them."""
    return reachable(
        headers, lambda part: (one for one in index.includers[part] if part in includes_read(index, one))
    )


def includers_of(index: HeaderIndex, headers: Iterable[str]) -> set[str]:
    """The headers, and all that may include one of them."""
    return reachable(headers, index.includers.__getitem__)


def keeps_its_scopes(index: HeaderIndex, header: str) -> bool:
    """Whether the parser met nothing after which a declaration may have the wrong scope or form."""
    index.load([header])
    return all("an enumerator of" in problem for problem in index.parsed[header].problems)


def source_of(index: HeaderIndex, header: str) -> bytes:
    blob = index.inventory.headers[header].blob
    return blob.read() if blob else b""


def lines_of(index: HeaderIndex, header: str) -> list[str]:
    """Without comments. Line N is at index N."""
    return index.once((lines_of, header), lambda: without_comments(source_of(index, header)).split("\n"))
