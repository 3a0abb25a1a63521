"""In a set of packages, the headers and binaries of one library that use what another removed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.binaries.release import Binaries, unversioned
from hipship.checks.binaries.symbols import SONAME_CHANGED, SYMBOL_REMOVED
from hipship.checks.check import NotApplicable
from hipship.checks.headers.declarations import DECLARATION_CHANGED, DECLARATION_REMOVED, origin_of
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED, losses
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.packaging.files_removed import FILE_REMOVED
from hipship.checks.side import AuditSide
from hipship.consumers.siblings import Siblings
from hipship.cxx.compare.types import Fit
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Evidence, Fact, Finding, Kind, Place, Severity
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.consumers.model import Consumer


class SiblingUse(Evidence, frozen=True):
    """Which package breaks which. `broken_file` is an include spelling, or a binary's path below the prefix."""

    breaking_package: str
    broken_package: str
    broken_file: str
    used: str  # an include, a name, a demangled symbol or a SONAME
    used_at_line: int | None = None  # None in a binary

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
    yield from _in_headers(old, new, siblings, findings)
    yield from _in_binaries(old, new, siblings, findings)


def _in_headers(old: AuditSide, new: AuditSide, siblings: Siblings, findings: Findings) -> Iterator[Finding]:
    from hipship.consumers.resolving import find_uses

    removers = {
        id: siblings.remover(old.includables[header].path)
        for id, finding in findings.items()
        if (header := _header_of(old, new, finding)) in old.includables
    }
    for library in sorted(set(siblings.libraries)):
        # What is internal is no less gone for a library that uses it.
        foreign = {
            id: replace(findings[id], severity=Severity.BREAK)
            for id, (_, remover) in removers.items()
            if remover != library
        }
        hits = find_uses(old, new, _as_consumer(new, siblings, library), foreign) if foreign else []
        # Of a file's uses of one thing, the first is the one that stays.
        for hit in sorted(hits, key=lambda hit: (hit.file, -hit.line)):
            if hit.units and hit.cause in foreign:
                broken = new.packages[siblings.owner(new.includables[hit.file].path)].name
                use = SiblingUse(
                    removers[hit.cause][0], broken, hit.file, foreign[hit.cause].subject, hit.line
                )
                yield _finding(use, foreign[hit.cause], hit.file)


def _header_of(old: AuditSide, new: AuditSide, finding: Finding) -> str:
    """The old header that surely lost what the finding is about, if there is one."""
    if finding.excuse or finding.severity is Severity.INFO:  # So far only the compiler has excused any.
        return ""
    if origin := origin_of(old, new, finding):
        is_sure = finding.severity is Severity.BREAK or origin.difference.fit is Fit.BROKEN
        return origin.header if is_sure else ""
    if INCLUDE_DROPPED.matches(finding):
        return losses(old, new)[finding.id].header
    return finding.subject if HEADER_REMOVED.matches(finding) else ""


def _as_consumer(new: AuditSide, siblings: Siblings, library: int) -> "Consumer":
    from hipship.consumers.model import Consumer, Unit
    from hipship.cxx.parse.source_tree import SourceFile

    files = {
        header: SourceFile(header, blob.text().encode())
        for header in new.index.outlines
        if header in new.includables
        and siblings.libraries[siblings.owner(new.includables[header].path)] == library
        and (blob := new.headers[header].blob)
    }
    return Consumer(new.packages[library].name, files, tuple(Unit(header, ("",)) for header in files))


def _in_binaries(old: AuditSide, new: AuditSide, siblings: Siblings, findings: Findings) -> Iterator[Finding]:
    from hipship.consumers.symbols import find_lacks

    for path, binary in new.binaries.files.items() if new.binaries.symbols_known else ():
        package, name = siblings.owner(path), new.layout.portable(path)
        for lack in find_lacks(old, new, binary, Binaries(), findings):
            remover, library = siblings.remover(lack.library)
            if library != siblings.libraries[package]:
                use = SiblingUse(remover, new.packages[package].name, name, lack.name)
                yield _finding(use, lack.cause, unversioned(name))


def _finding(use: SiblingUse, cause: Finding | None, stable_name: str) -> Finding:
    """The id has no package's name, which differs between formats, and no version."""
    is_changed = cause and (DECLARATION_CHANGED.matches(cause) or INCLUDE_DROPPED.matches(cause))
    verb = "changed" if is_changed else "removed"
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
