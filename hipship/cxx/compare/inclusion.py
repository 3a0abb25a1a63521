"""Which headers of a release bring which others to a consumer."""

from collections.abc import Iterable

from hipship.cxx.parse.index import HeaderIndex, reachable


def includers_of(index: HeaderIndex, headers: Iterable[str]) -> set[str]:
    """The headers, and all that may include one of them."""
    return reachable(headers, index.includers.__getitem__)


def always_included(index: HeaderIndex, header: str) -> set[str]:
    """The header, and all that it includes under no #if."""
    return reachable([header], lambda includer: _plain_includes(index, includer))


def always_including(index: HeaderIndex, headers: Iterable[str]) -> set[str]:
    """The headers, and all that include one of them under no #if."""
    return reachable(
        headers, lambda part: (one for one in index.includers[part] if part in _plain_includes(index, one))
    )


def _plain_includes(index: HeaderIndex, header: str) -> list[str]:
    includes = (one for one in index.outlines[header].includes if not one.conditional)
    return [found for one in includes if (found := index.resolve(header, one))]


def source_of(index: HeaderIndex, header: str) -> bytes:
    blob = index.inventory.headers[header].blob
    return blob.read() if blob else b""
