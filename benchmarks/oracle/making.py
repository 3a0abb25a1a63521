"""The first step: chooses headers, and edits to them that are spread evenly over the kinds."""

import hashlib
import tempfile
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import msgspec

from benchmarks.oracle.catalogue import KINDS, Aim, Change, Kind
from benchmarks.oracle.declarations import Declaration, Header
from benchmarks.oracle.edits import Edit
from benchmarks.oracle.library import Library, OracleError
from benchmarks.oracle.survey import survey
from benchmarks.oracle.uses import header_uses, uses_of
from benchmarks.oracle.work import Work

# A header with fewer offers few edits for the cost of reading it. One with more is slow to label.
_DECLARATIONS = range(6, 400)


def make(work: Work, library: Library, seed: int, edits: int, headers: int, closure_bytes: int) -> list[Edit]:
    """An edit's id depends on its content, so making the edits again keeps the labels of those that stay."""
    with tempfile.TemporaryDirectory(prefix="oracle-") as scratch:
        chosen = list(islice(_headers(library, seed, closure_bytes, Path(scratch)), headers))
    if not chosen:
        raise OracleError(
            f"No header under {library.root} compiles alone as {library.language} and is small enough."
        )
    queues = {kind.name: _sites(kind, chosen, seed) for kind in KINDS.values()}
    harmless, harmful = (
        _in_turn(
            [queue for name, queue in queues.items() if (KINDS[name].aim is Aim.HARMLESS) == wanted], seed
        )
        for wanted in (True, False)
    )
    sites = filter(None, chain.from_iterable(zip_longest(harmless, harmful)))
    made = list({edit.id: edit for edit in (_edit(*site) for site in islice(sites, edits))}.values())
    work.write("library", [library])
    work.write("edits", made)
    for header in chosen:
        work.write(f"guesses/{header.name}", header_uses(header))
    return made


def _rank(seed: int, *parts: object) -> bytes:
    """A shuffle in which one item's place does not depend on the others."""
    return hashlib.sha256(repr((seed, parts)).encode()).digest()


def _headers(library: Library, seed: int, closure_bytes: int, scratch: Path) -> Iterator[Header]:
    for name in sorted(library.public_headers(), key=lambda name: _rank(seed, name)):
        if sum(Path(library.root, each).stat().st_size for each in library.closure(name)) > closure_bytes:
            continue
        if library.read(name).count(";") < _DECLARATIONS.start // 2:
            continue
        header = survey(library, name, scratch)
        if header and sum(each.is_public for each in header.declarations) in _DECLARATIONS:
            yield header


Site = tuple[Kind, Header, Declaration, Change]


def _sites(kind: Kind, headers: list[Header], seed: int) -> Iterator[Site]:
    candidates = [
        (header, each)
        for header in headers
        if kind.language in ("", "c" if header.is_c else "c++")
        for each in header.declarations
        if each.kind in kind.applies_to and each.is_public != kind.private
        if not each.has("deleted", "kernel", "specialised")
    ]
    for header, each in sorted(
        candidates, key=lambda pair: _rank(seed, kind.name, pair[0].name, pair[1].key)
    ):
        if change := kind.editor(header, each):
            yield kind, header, each, change


def _in_turn(queues: list[Iterator[Site]], seed: int) -> Iterator[Site]:
    for number, sites in enumerate(zip_longest(*queues)):
        yield from sorted(filter(None, sites), key=lambda site: _rank(seed, number, site[0].name))


def _edit(kind: Kind, header: Header, declaration: Declaration, change: Change) -> Edit:
    content = msgspec.json.encode((kind.name, header.name, change.old, change.new, change.files))
    return Edit(
        id=hashlib.sha256(content).hexdigest()[:10],
        kind=kind.name,
        header=header.name,
        subject=declaration.qualified,
        key=(change.subject or declaration).key if change.aspect else "",
        aspect=change.aspect,
        new=tuple(change.new),
        old=tuple(change.old),
        files=change.files,
        shared=change.shared,
        uses=tuple(uses_of(header, change.prepared)) if change.prepared else (),
        standard=change.standard,
        absent=change.absent,
        switch=change.switch,
    )
