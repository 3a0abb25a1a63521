"""Definitions that are not inline, so that two files which include their header no longer link together."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from hipship.checks.changes import changed_headers, new_tree, old_tree
from hipship.checks.check import CannotRun, Check
from hipship.checks.headers.affected import edited_headers, is_for_including, severity_for
from hipship.checks.headers.c_language import c_headers, is_for_c, tree_for_c
from hipship.checks.side import AuditSide
from hipship.findings import Finding, Kind, Severity
from hipship.findings.code_evidence import CompileError, Site
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.compare.strong_definitions import Definition
    from hipship.toolchain.header_links import Linked

_TRIES = 3  # includers through which to link a header that does not compile alone

DEFINITION_NOT_INLINE = Kind(
    id="definition-not-inline",
    title="Definitions that are not inline",
    noun="definition that is not inline",
    plural="definitions that are not inline",
    remedy="Make it inline (in C: static inline), or move it to a source file.",
    evidence=(Site,),
    optional_evidence=(CompileError,),
)


class _Suspect(NamedTuple):
    """A header that may bring a definition to its includers, which it did not before."""

    holder: str
    entries: list[str]  # the headers through which users get it, best first


class _Definitions:
    """Those of one release, by header."""

    def __init__(self, side: AuditSide) -> None:
        self._side = side
        self._known: dict[str, list[Definition]] = {}

    def __getitem__(self, header: str) -> list["Definition"]:
        from hipship.cxx.compare.inclusion import may_read
        from hipship.cxx.compare.strong_definitions import strong_definitions

        if header not in self._known:
            index = self._side.index
            found = strong_definitions(index, header, in_c=header.endswith(".h"))
            is_c = bool(found) and c_headers(self._side).may_be_c(header)
            self._known[header] = [
                one
                for one in found
                if (not one.only_in_c and may_read(index, header, one.line))
                or (is_c and may_read(index, header, one.line, in_c=True))
            ]
        return self._known[header]


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    before, after = _Definitions(old), _Definitions(new)
    is_compiled = new.options.depth.reaches(Depth.COMPILE)
    suspects = list(_suspects(old, new, before, after, is_compiled))
    findings = (
        _by_linker(old, new, suspects, after) if is_compiled else _by_text(old, new, suspects, before, after)
    )
    # One that several headers bring is told once, at its worst.
    worst: dict[str, int] = {}
    for finding in findings:
        if finding.severity.rank < worst.get(finding.id, len(Severity)):
            worst[finding.id] = finding.severity.rank
            yield finding


def _suspects(
    old: AuditSide, new: AuditSide, before: _Definitions, after: _Definitions, with_doubts: bool
) -> Iterator[_Suspect]:
    from hipship.cxx.compare.inclusion import always_included

    index, changed = new.index, changed_headers(old, new)
    edited = {*changed.values(), *(edited_headers(old, new) if with_doubts else ())}
    index.load(edited)
    for header in sorted(edited):
        found = [one for one in after[header] if with_doubts or one.is_sure]
        if found and header in old.index.outlines:
            known = {one.key for one in before[header]}
            found = [one for one in found if one.key not in known]
        is_unread = with_doubts and index.parsed[header].problems
        if found or is_unread:
            yield _Suspect(header, _entries(old, new, header))
    for header, now in changed.items():
        if _includes(old, header) == _includes(new, now):
            continue
        if with_doubts:
            gained = index.closure(now) - always_included(old.index, header) - {now}
        else:
            gained = always_included(index, now) - old.index.closure(header) - {now}
        index.load(gained)
        for holder in sorted(one for one in gained if after[one]):
            yield _Suspect(holder, _entries(old, new, now))


def _includes(side: AuditSide, header: str) -> set[str]:
    from hipship.cxx.compare.inclusion import may_read

    index = side.index
    return {one.name for one in index.outlines[header].includes if may_read(index, header, one.line)}


def _entries(old: AuditSide, new: AuditSide, header: str) -> list[str]:
    """The header, and then the nearest of those that include it. Public ones that users have come first."""
    from hipship.cxx.compare.inclusion import includers_of

    index = new.index
    reaching = filter(is_for_including, includers_of(index, [header]))
    return sorted(
        reaching,
        key=lambda one: (severity_for(old, one).rank, one != header, one not in index.includers[header], one),
    )[:_TRIES]


def _finding(
    old: AuditSide,
    entry: str,
    name: str,
    what: str,
    site: Site,
    *error: CompileError,
    in_c: bool,
    as_before: bool,
) -> Finding:
    why = "is not static: two C files" if in_c else "is not inline: two files"
    message = f"The {what} is defined in a header and {why} that include {entry} do not link"
    if as_before:
        return DEFINITION_NOT_INLINE.finding(Severity.INFO, name, f"{message}, as before.", site, *error)
    return DEFINITION_NOT_INLINE.finding(severity_for(old, entry), name, f"{message}.", site, *error)


def _by_text(
    old: AuditSide, new: AuditSide, suspects: list[_Suspect], before: _Definitions, after: _Definitions
) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import always_included, surely_reads
    from hipship.cxx.compare.strong_definitions import is_read_surely

    for holder, entries in suspects:
        entry = next((one for one in entries if holder in always_included(new.index, one)), None)
        was = entry and old.index.header(entry)
        if not (entry and was):
            continue
        found = [
            one
            for one in after[holder]
            if one.is_sure and surely_reads(new.index, holder, one.line, one.only_in_c)
        ]
        if any(one.only_in_c for one in found) and not is_for_c(old, new, was):
            found = [one for one in found if not one.only_in_c]
        if not (found := [one for one in found if is_read_surely(new.index, holder, one.name, one.line)]):
            continue
        old.index.load(parts := old.index.closure(was))
        had = [one for part in sorted(parts) for one in before[part]]
        failed = any(one.is_sure and not one.only_in_c for one in had)
        known = {(one.name, one.only_in_c) for one in had} | {(one.name, True) for one in had}
        for one in found:
            if (one.name, one.only_in_c) not in known:
                site = Site(holder, one.line)
                yield _finding(old, entry, one.name, one.what, site, in_c=one.only_in_c, as_before=failed)


def _by_linker(
    old: AuditSide, new: AuditSide, suspects: list[_Suspect], after: _Definitions
) -> Iterator[Finding]:
    unchecked = []
    for as_c in (False, True):
        pending = [one.entries for one in suspects]
        if as_c:
            pending = [[one for one in entries if _is_c(old, new, one)] for entries in pending]
        results: dict[str, Linked] = {}
        while pending := [entries for entries in pending if entries]:
            results |= _link(
                old, new, new, sorted({entries[0] for entries in pending} - results.keys()), as_c
            )
            pending = [entries[1:] for entries in pending if results[entries[0]].error]
        failing = [entry for entry, result in results.items() if result.symbols]
        controls = _link(old, new, old, [entry for entry in failing if old.find_header(entry)], as_c)
        for entry in failing:
            if entry not in controls or controls[entry].settled:
                yield from _new_symbols(old, new, entry, results[entry], controls.get(entry), after, as_c)
        # A header that does not compile is told by another check.
        unchecked += [
            (entry, one.error) for entry, one in (*results.items(), *controls.items()) if not one.settled
        ]
    for entry, error in unchecked[:1]:
        raise CannotRun(f"two files that include {entry} could not be linked: {error}")


def _is_c(old: AuditSide, new: AuditSide, entry: str) -> bool:
    was = old.index.header(entry)
    return is_for_c(old, new, was) if was else c_headers(new).may_be_c(entry)


def _link(
    old: AuditSide, new: AuditSide, side: AuditSide, headers: list[str], as_c: bool
) -> dict[str, "Linked"]:
    from hipship.toolchain.header_links import link_twice

    if not headers:
        return {}
    compiler, tree = side.compiler, (old_tree if side is old else new_tree)(old, new)
    if as_c:
        return link_twice(compiler, tree_for_c(side, tree), headers, compiler.c_setup)
    return link_twice(compiler, tree, headers, compiler.setups[0])


def _new_symbols(
    old: AuditSide,
    new: AuditSide,
    entry: str,
    result: "Linked",
    control: "Linked | None",
    after: _Definitions,
    as_c: bool,
) -> Iterator[Finding]:
    index = new.index
    index.load(parts := index.closure(index.header(entry) or entry))
    found = [(part, one) for part in sorted(parts) for one in after[part]]
    by_name = {one.name: (part, one) for part, one in found}
    by_word = {one.name.rpartition("::")[2]: (part, one) for part, one in found}
    for symbol, said in result.symbols.items():
        if control and symbol in control.symbols:
            continue
        name = _name_of(symbol)
        site, what = Site(entry), "symbol"
        if known := by_name.get(name) or by_word.get(name.rpartition("::")[2]):
            site, what = Site(known[0], known[1].line), known[1].what
        as_before = bool(control and (control.symbols or control.error))
        yield _finding(old, entry, name, what, site, CompileError(said), in_c=as_c, as_before=as_before)


def _name_of(symbol: str) -> str:
    """`lib::fill` for `int lib::__device_stub__fill<float>(float*)`."""
    from hipship.binaries.names import without_parameters
    from hipship.cxx.compare.strong_definitions import without_arguments

    name, operator, sign = without_parameters(re.sub(r"__device_stub__|\[abi:\w+\]", "", symbol)).partition(
        "operator"
    )
    return without_arguments(name).rpartition(" ")[2] + operator + sign


CHECK = Check("headers-link", Depth.STATIC, run, kinds=(DEFINITION_NOT_INLINE,))
