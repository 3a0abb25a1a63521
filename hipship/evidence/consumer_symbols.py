"""The symbols that a consumer's binaries need, and that the new release lacks."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.binaries.release import Binaries, read_binaries
from hipship.checks.binaries.symbols import SONAME_CHANGED, SYMBOL_REMOVED, LostSymbol
from hipship.checks.check import CannotRun, NotApplicable, Output
from hipship.checks.packaging.files_removed import FILE_REMOVED
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Finding, Severity
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.consumers.symbols import Lack


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not new.options.consumers:
        raise NotApplicable("no consumer was given (--consumer)")
    from hipship.consumers.opening import open_consumers
    from hipship.consumers.symbols import find_lacks

    unread = []
    for consumer in open_consumers(old, new):
        if consumer.packages is None:
            continue
        own, files = read_binaries(consumer.packages, new.cache("binaries")), []
        paths = sorted([*own.corrupt, *(path for path, one in own.files.items() if one.kind != "gpu")])
        for path in paths:
            name = consumer.packages.layout.portable(path)
            if reason := _why_unread(old, new, own, path):
                files.append(ConsumerFile(name, FileState.NOT_CHECKED, reason))
                unread.append(f"{name} of {consumer.name} was not checked: {reason}")
            elif lacks := find_lacks(old, new, own.files[path], own, findings):
                causes = [lack.cause or _unexplained(old, lack) for lack in lacks]
                yield from (cause for cause in causes if cause.id not in findings)
                files.append(_broken(name, lacks, causes))
        if paths:
            yield ConsumerResult(consumer.name, "symbols", len(paths), files)
    # An audit of git refs is of headers alone, and says nothing of any binary.
    if unread and not (old.headers_only or new.headers_only):
        raise CannotRun(unread[0])


def _why_unread(old: AuditSide, new: AuditSide, own: Binaries, path: str) -> str | None:
    if old.headers_only or new.headers_only:
        return "a git ref has no libraries"
    if not (old.binaries.symbols_known and new.binaries.symbols_known):
        return "not all symbols of the release could be read"
    return own.corrupt.get(path) or min(own.files[path].unknown_symbols, default=None)


def _broken(name: str, lacks: list["Lack"], causes: list[Finding]) -> ConsumerFile:
    first, *others = dict.fromkeys(lack.name for lack in lacks)
    more = f", and {count(len(others), 'more name')}" if others else ""
    return ConsumerFile(
        name,
        FileState.BROKEN,
        f"It needs {first}{more}, which the new release lacks.",
        causes=list(dict.fromkeys(cause.id for cause in causes)),
        symbols=list(dict.fromkeys(lack.name for lack in lacks if lack.symbol)),
    )


def _unexplained(old: AuditSide, lack: "Lack") -> Finding:
    """The headers gave no sign that a program could need it, and one does."""
    library = old.layout.portable(lack.library)
    if lack.symbol is None:
        return FILE_REMOVED.finding(Severity.BREAK, lack.name, "Removed: a consumer loads it by this name.")
    soname = old.binaries.files[lack.library].soname or posixpath.basename(library)
    return SYMBOL_REMOVED.finding(
        Severity.BREAK,
        lack.name,
        f"A consumer needs it, and no longer gets it from {library}.",
        LostSymbol(library, lack.symbol),
        id=SYMBOL_REMOVED.id_of(lack.symbol, soname),
    )


STAGE = Stage("consumer-symbols", Depth.STATIC, run, needs=(SYMBOL_REMOVED, SONAME_CHANGED, FILE_REMOVED))
