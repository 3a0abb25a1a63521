"""In a set of packages, the headers and binaries of one library that use what another removed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.binaries.release import Binaries, unversioned
from hipship.checks.binaries.symbols import SONAME_CHANGED, SYMBOL_REMOVED
from hipship.checks.changes import changed_headers, removed_headers
from hipship.checks.check import CannotRun, NotApplicable
from hipship.checks.headers.declarations import DECLARATION_CHANGED, DECLARATION_REMOVED, origin_of
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.packaging.files_removed import FILE_REMOVED
from hipship.checks.side import AuditSide
from hipship.consumers.siblings import Siblings
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Evidence, Fact, Finding, Kind, Place, Severity
from hipship.options import Depth
from hipship.packages import Package
from hipship.text import count

if TYPE_CHECKING:
    from hipship.consumers.model import Consumer
    from hipship.consumers.resolving import Hit


class SiblingUse(Evidence, frozen=True):
    """Which package breaks which. `broken_file` is an include spelling, or a binary's path below the prefix."""

    breaking_package: str
    broken_package: str
    broken_file: str
    used: str  # an include, a name, a demangled symbol or a SONAME
    used_at_line: int | None = None  # None in a binary
    breaking_library: str | None = None  # Where the audit was told of each input's library.
    broken_library: str | None = None

    def explain(self) -> Iterator[Fact]:
        if self.used_at_line:
            yield Fact("Used at", f"{self.broken_file}:{self.used_at_line}")

    def place(self) -> Place | None:
        return Place(self.broken_file, self.used_at_line) if self.used_at_line else None


SIBLING_BROKEN = Kind(
    id="sibling-broken",
    title="Broken by another package of the set",
    noun="broken use in another package",
    plural="broken uses in other packages",
    remedy="Change this package to follow, or keep what it uses until it has.",
    changelog=None,
    evidence=(SiblingUse,),
    outlives_excuse=True,
)


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    siblings = Siblings(old, new)
    if len({*siblings.libraries}) < 2 and len({*Siblings(old, old).libraries}) < 2:
        raise NotApplicable("the packages are of one library")
    unchecked: list[str] = []
    yield from _in_headers(old, new, siblings, findings, unchecked)
    yield from _in_binaries(old, new, siblings, findings)
    if unchecked:
        more = f" and {count(len(unchecked) - 1, 'other header')}" if unchecked[1:] else ""
        raise CannotRun(f"{unchecked[0]}{more} could not be checked, since the code is nested too deeply")


def _in_headers(
    old: AuditSide, new: AuditSide, siblings: Siblings, findings: Findings, unchecked: list[str]
) -> Iterator[Finding]:
    """Adds to `unchecked` the headers that could not be read."""
    from hipship.consumers.resolving import find_uses, unread_units

    for library in sorted(set(siblings.libraries)):
        consumer = _as_consumer(old, new, siblings, library)
        if not consumer.units:
            continue
        hits = find_uses(old, new, consumer, findings)
        unchecked += unread_units(old, new, consumer, findings)
        # Of a file's uses of one thing, the first is the one that stays.
        for hit in sorted(hits, key=lambda hit: (hit.file, -hit.line)):
            cause = findings.get(hit.cause or "")
            home = old.includables.get(_old_header(old, new, hit, cause))
            # So far only the compiler has excused anything.
            if not (hit.units and home) or (cause and cause.excuse):
                continue
            remover, its_library = siblings.remover(home.path)
            if its_library != library:
                broken = new.packages[siblings.owner(new.includables[hit.file].path)]
                used = hit.name if hit.is_include else hit.meant or hit.name
                yield _finding(_use(remover, broken, hit.file, used, hit.line), cause, hit.file)


def _old_header(old: AuditSide, new: AuditSide, hit: "Hit", cause: Finding | None) -> str:
    """The one that lost what is used. An internal name may go with no finding, and is no less gone for that."""
    if cause is None:
        sites = old.index.lookup(hit.meant, hit.meant.rpartition("::")[2]) if hit.meant else []
        return sites[0].header if sites else hit.name
    origin = origin_of(old, new, cause)
    return origin.header if origin else cause.subject


def _as_consumer(old: AuditSide, new: AuditSide, siblings: Siblings, library: int) -> "Consumer":
    """Only those of its headers that another library's changes can reach."""
    from hipship.consumers.model import Consumer, Unit
    from hipship.cxx.parse.include_graph import reachable
    from hipship.cxx.parse.source_tree import SourceFile

    def is_foreign(header: str) -> bool:
        return header in old.includables and siblings.remover(old.includables[header].path)[1] != library

    index = new.index
    own = {
        header
        for header, entry in new.includables.items()
        if header in index.outlines and siblings.libraries[siblings.owner(entry.path)] == library
    }
    gone = tuple(f"{header}/" for header in removed_headers(old, new) if is_foreign(header))
    touched = [now for header, now in changed_headers(old, new).items() if is_foreign(header)]
    touched += [
        header
        for header, outline in index.outlines.items()
        if any(f"{include.name}/".startswith(gone) for include in outline.includes)
    ]
    units = sorted(own & reachable(touched, index.includers.__getitem__))
    files = {
        header: SourceFile(header, blob.text().encode() if (blob := new.headers[header].blob) else b"")
        for header in sorted(own & reachable(units, index.includes.__getitem__))
    }
    return Consumer(new.packages[library].name, files, tuple(Unit(header, ("",)) for header in units))


def _in_binaries(old: AuditSide, new: AuditSide, siblings: Siblings, findings: Findings) -> Iterator[Finding]:
    from hipship.consumers.symbols import find_lacks

    for path, binary in new.binaries.files.items() if new.binaries.symbols_known else ():
        package, name = siblings.owner(path), new.layout.portable(path)
        for lack in find_lacks(old, new, binary, Binaries(), findings):
            remover, library = siblings.remover(lack.library)
            if library != siblings.libraries[package]:
                use = _use(remover, new.packages[package], name, lack.name)
                yield _finding(use, lack.cause, unversioned(name))


def _use(breaking: Package, broken: Package, file: str, used: str, line: int | None = None) -> SiblingUse:
    libraries = breaking.library or None, broken.library or None
    return SiblingUse(breaking.name, broken.name, file, used, line, *libraries)


def _finding(use: SiblingUse, cause: Finding | None, stable_name: str) -> Finding:
    """The id has no package's name, which differs between formats, and no version."""
    verb = "changed" if cause and DECLARATION_CHANGED.matches(cause) else "no longer provides"
    return SIBLING_BROKEN.finding(
        Severity.BREAK,
        use.broken_file,
        f"{use.breaking_package} breaks {use.broken_package}: this file uses {use.used}, "
        f"which {use.breaking_package} {verb}.",
        use,
        caused_by=cause.id if cause else None,
        id=SIBLING_BROKEN.id_of(stable_name, use.used),
    )


STAGE = Stage(
    "siblings",
    Depth.STATIC,
    run,
    kinds=(SIBLING_BROKEN,),
    needs=(
        HEADER_REMOVED,
        DECLARATION_REMOVED,
        DECLARATION_CHANGED,
        INCLUDE_DROPPED,
        SYMBOL_REMOVED,
        SONAME_CHANGED,
        FILE_REMOVED,
    ),
)
