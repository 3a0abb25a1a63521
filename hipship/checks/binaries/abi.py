"""Types and functions whose ABI changed under the symbols of a shared library, as its headers show."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import field

from hipship.checks.binaries import symbols, variables
from hipship.checks.changes import changed_libraries
from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.headers import declarations
from hipship.checks.headers.affected import edited_headers
from hipship.checks.side import AuditSide, per_audit
from hipship.findings import CheckStatus, Evidence, Fact, Finding, Heading, Kind, Severity
from hipship.findings.code_evidence import DeclarationChange, Site
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.checks.binaries.abi_comparisons import AbiComparisons, Library
    from hipship.cxx.abi.comparison import Comparison, InterfaceChange, RecordChange
    from hipship.cxx.abi.model import Interface
    from hipship.cxx.abi.types import Change

SHOWN = 20  # changes, and interfaces
_IN_A_MESSAGE = 2


class LayoutChange(Evidence, frozen=True):
    """The library, each change to the type on a line of its own (`new`), and the first exports that reach it."""

    library: str
    changes: str = field(name="new")
    interfaces: list[str]

    def explain(self) -> Iterator[Fact]:
        # The check's own sentences are in its message already, if they are few. abidiff's lines end in no full stop.
        if self.changes and (self.changes.count("\n") >= _IN_A_MESSAGE or not self.changes.endswith(".")):
            yield Fact("Changes", self.changes)


class Layouts(Evidence, frozen=True):
    """The old and the new layout side by side, and the export and the types through which the type crosses."""

    layouts: str
    crosses_in: str
    crosses_through: list[str]

    def explain(self) -> Iterator[Fact]:
        names = self.crosses_through
        note = f"through {', '.join([names[0], '...', names[-1]] if names[3:] else names)}" if names else ""
        yield Fact("Crosses in", self.crosses_in, note, brief=True)
        yield Fact("Layout", self.layouts, brief=True)


class ExportedBy(Evidence, frozen=True):
    """The library that exports it."""

    library: str


LAYOUT_CHANGED = Kind(
    id="layout-changed",
    title="Changed type layouts",
    noun="changed type layout",
    remedy="Restore the layout, or change the SONAME.",
    changelog=Heading.CHANGED,
    evidence=(LayoutChange,),
    optional_evidence=(Layouts, Site),
)
SIGNATURE_CHANGED = Kind(
    id="signature-changed",
    title="Changed types under the same symbol",
    noun="changed signature",
    remedy="Give the new form another name or symbol version, or change the SONAME.",
    changelog=Heading.CHANGED,
    evidence=(DeclarationChange, ExportedBy),
    optional_evidence=(Site,),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    if not changed_libraries(old, new):
        raise NotApplicable("no shared library changed")
    if not (old.headers and new.headers):
        raise NotApplicable("there are no headers; audit the development package with the library")
    if not edited_headers(old, new):
        return
    try:
        compared = _compared(old, new)
    except RecursionError:
        raise CannotRun("the types of the headers lead to each other too deeply to be compared") from None
    for library in compared.libraries:
        # Where both tell of one type, the compiler's word stands.
        for comparison in reversed(library.comparisons):
            yield from _Findings(compared, library, comparison)
        if library.by_compiler and library.by_text and library.by_text.keys:
            exports, path = count(len(library.by_text.keys), "export"), new.layout.portable(library.after)
            yield Note(
                f"The ABI of {exports} of {path} was read from the headers' text, and not by the compiler."
            )
    if compared.problem:
        raise CannotRun(compared.problem)


def judged_types(old: AuditSide, new: AuditSide) -> set[str]:
    """The classes in which the headers show a change, with harm or without."""
    if CHECK.outcome(old, new).result.status is not CheckStatus.RAN or not edited_headers(old, new):
        return set()
    libraries = _compared(old, new).libraries
    return {one.old.name for library in libraries for each in library.comparisons for one in each.records}


@per_audit
def _compared(old: AuditSide, new: AuditSide) -> "AbiComparisons":
    from hipship.checks.binaries.abi_comparisons import AbiComparisons

    return AbiComparisons(old, new, changed_libraries(old, new))


class _Findings:
    """Those of one comparison."""

    def __init__(self, compared: "AbiComparisons", library: "Library", comparison: "Comparison") -> None:
        old, new = compared.old, compared.new
        self._compared, self._comparison = compared, comparison
        self._library = new.layout.portable(library.after)
        self._soname = old.binaries.files[library.before].soname or posixpath.basename(self._library)
        renamed = symbols.SONAME_CHANGED.id_of(self._soname)
        self._renamed = renamed if renamed in symbols.CHECK.findings(old, new) else None

    def __iter__(self) -> Iterator[Finding]:
        harmed = {one.key: one for one in self._comparison.records if any(each.harm for each in one.changes)}
        layouts = {key: found for key, one in harmed.items() if (found := self._layout(one))}
        for key, finding in layouts.items():
            inner = {one.inner for one in harmed[key].changes if one.harm}
            cause = layouts.get(inner.pop()) if len(inner) == 1 and not self._renamed else None
            follows = cause and cause.severity.rank <= finding.severity.rank
            yield replace(finding, caused_by=cause.id) if cause and follows else finding
        yield from map(self._signature, self._comparison.interfaces)

    def _layout(self, change: "RecordChange") -> Finding | None:
        from hipship.cxx.abi.tables import layout_table

        comparison, name = self._comparison, change.old.name
        routes = sorted(
            islice(comparison.crossings.routes(change.key), 10 * SHOWN),
            key=lambda route: (not self._compared.is_public(route[0]), route[0].symbol.startswith("_ZTI")),
        )
        if not routes:
            return None
        first, between = routes[0]
        return LAYOUT_CHANGED.finding(
            self._severity(change.changes, first),
            name,
            _message(change.changes),
            LayoutChange(
                self._library,
                "\n".join(one.text for one in [each for each in change.changes if each.harm][:SHOWN]),
                [one.spelling for one, _ in routes[:SHOWN]],
            ),
            Layouts(
                layout_table(comparison.old, change.old, comparison.new, change.new), first.spelling, between
            ),
            Site(change.new.header or change.old.header, change.new.line),
            caused_by=self._renamed,
            id=LAYOUT_CHANGED.id_of(name, self._soname),
        )

    def _signature(self, change: "InterfaceChange") -> Finding:
        was, now = change.old, change.new
        sites = self._compared.new.index.lookup(now.name, now.name.rpartition("::")[2])
        return SIGNATURE_CHANGED.finding(
            self._severity(change.changes, was),
            was.name,
            f"{_message(change.changes)} Its symbol is the same.",
            DeclarationChange(
                "function" if was.type.form == "function" else "variable", was.spelling, now.spelling
            ),
            ExportedBy(self._library),
            *(Site(header, one.line) for header, one in sites[:1]),
            caused_by=self._renamed or self._other_breaks.get(was.name),
            id=SIGNATURE_CHANGED.id_of(was.name, self._soname),
        )

    @cached_property
    def _other_breaks(self) -> dict[str, str]:
        """By subject, those that tell of the same edit."""
        checks = declarations.CHECK, variables.CHECK
        found = (
            one for check in checks for one in check.findings(self._compared.old, self._compared.new).values()
        )
        return {one.subject: one.id for one in found if one.severity is Severity.BREAK}

    def _severity(self, changes: Sequence["Change"], interface: "Interface") -> Severity:
        from hipship.cxx.abi.types import Harm

        if self._renamed:
            return Severity.INFO
        is_sure = any(one.harm is Harm.CERTAIN for one in changes)
        return Severity.BREAK if is_sure and self._compared.is_public(interface) else Severity.WARNING


def _message(changes: Sequence["Change"]) -> str:
    worst = max(one.harm for one in changes)
    texts = [one.text for one in changes if one.harm is worst]
    more = len(texts) - _IN_A_MESSAGE
    ending = [f"There {'is' if more == 1 else 'are'} {count(more, 'more change')}."] if more > 0 else []
    return " ".join([*texts[:_IN_A_MESSAGE], *ending])


CHECK = Check("abi", Depth.STATIC, run, kinds=(LAYOUT_CHANGED, SIGNATURE_CHANGED))
