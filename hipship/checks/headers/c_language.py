"""Headers that C code could include, and no longer can."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.changes import changed_headers, new_tree, old_tree
from hipship.checks.check import CannotRun, Check
from hipship.checks.headers import compiles
from hipship.checks.headers.affected import affected_headers, severity_for
from hipship.checks.side import AuditSide, per_audit
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.findings import Finding, HeaderResult, Heading, Kind, Severity, Subject
from hipship.findings.code_evidence import CompileError, Site
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.cxx.compare.c_headers import CHeaders
    from hipship.toolchain.header_tree import HeaderTree

HEADER_NOT_C = Kind(
    id="header-not-c",
    title="Headers that no longer compile as C",
    noun="header that is no longer C",
    plural="headers that are no longer C",
    remedy="Write it in C, or put the C++ under #ifdef __cplusplus.",
    changelog=Heading.CHANGED,
    subject=Subject.HEADER,
    optional_evidence=(Site, CompileError),
)


def run(old: AuditSide, new: AuditSide) -> Iterator[Finding]:
    headers = [header for header in affected_headers(old, new) if header.endswith(".h")]
    if not new.options.depth.reaches(Depth.COMPILE):
        yield from _by_text(old, new, headers)
    # With a C standard among those asked for, every header is compiled as C already.
    elif all("++" in std for std in new.options.standards):
        yield from _by_compiler(old, new, headers)


def c_headers(side: AuditSide) -> "CHeaders":
    from hipship.cxx.compare.c_headers import CHeaders

    return side.once((c_headers, side.index), lambda: CHeaders(side.index))


def _by_text(old: AuditSide, new: AuditSide, headers: list[str]) -> Iterator[Finding]:
    from hipship.cxx.compare.inclusion import always_included

    before, after = c_headers(old), c_headers(new)
    changed = set(changed_headers(old, new).values())
    faults = []
    # These two look at each header once, where the loop looks at all that each includes.
    not_c = before.leading_to(headers, before.is_cxx)
    later = {header: affected_headers(old, new)[header] for header in headers if header not in not_c}
    suspects = after.leading_to(later.values(), after.may_hold_a_fault)
    for header, now in later.items():
        if now not in suspects:
            continue
        fresh = changed | (
            always_included(new.index, now, in_c=True) - always_included(old.index, header, in_c=True)
        )
        # What stayed as it was can have lost an include of <stdbool.h>.
        fresh |= set(new.index.mentioning("bool"))
        fault = before.may_be_c(header) and after.fault(now, fresh)
        if fault and is_for_c(old, new, header) and not before.fault(header):
            faults.append((header, fault[0] == now, *fault))
    roots: dict[str, str] = {}
    for header, is_own, holder, found in sorted(faults, key=lambda fault: not fault[1]):
        message = f"No longer compiles as C: {'it' if is_own else f'{holder}, which it includes,'} has {found.what}."
        finding = HEADER_NOT_C.finding(
            severity_for(old, header), header, message, Site(holder, found.line), caused_by=roots.get(holder)
        )
        # An excuse for an internal header must not pass to a public one.
        if finding.severity is Severity.BREAK:
            roots.setdefault(holder, finding.id)
        yield finding


def _by_compiler(old: AuditSide, new: AuditSide, headers: list[str]) -> Iterator[Finding]:
    from hipship.cxx.standard_headers import is_standard

    suspects = list(filter(c_headers(old).may_be_c, headers))
    if not suspects:
        return
    broken = compiles.HEADER_BROKEN.select(compiles.CHECK.findings(old, new).values())
    told = {finding.subject for finding in broken if finding.severity is Severity.BREAK}
    results = _compile(new, new_tree(old, new), [header for header in suspects if header not in told])
    failed = {result.header: result for result in results if result.error}
    controls = _compile(old, old_tree(old, new), list(failed)) if failed else []
    regressed = [failed[control.header] for control in controls if not control.error]
    # That C has no <vector> is a result. That this machine lacks another package is none.
    gaps = [one for one in regressed if one.missing and not is_standard(one.missing)]
    gaps += [one for one in (*regressed, *controls) if not one.settled]
    findings = []
    for result in regressed:
        if result not in gaps:
            severity, message = severity_for(old, result.header), f"No longer compiles as C ({result.std})."
            if not is_for_c(old, new, result.header):
                severity, message = Severity.INFO, f"{message} Nothing shows that it was meant for C."
            finding = HEADER_NOT_C.finding(severity, result.header, message, CompileError(result.error))
            findings.append((finding, result))
    yield from compiles.grouped(old, new, findings)
    if gaps:
        raise CannotRun(f"{gaps[0].header} could not be compiled as C ({gaps[0].error})")


def _compile(side: AuditSide, tree: "HeaderTree", headers: list[str]) -> list[HeaderResult]:
    return side.compiler.check_headers(tree_for_c(side, tree), headers, [side.compiler.c_setup])


def tree_for_c(side: AuditSide, tree: "HeaderTree") -> "HeaderTree":
    """Without a prelude that is C++, which would make every header seem to be."""
    from hipship.toolchain.probes import Probe

    bare, probes = replace(tree, preludes=()), [Probe((prelude,)) for prelude in tree.preludes]
    found = side.compiler.answers(bare, probes, "Compiling the prelude as C", [side.compiler.c_setup])
    return tree if all(outcome.passed for (outcome,) in found.values()) else bare


def is_for_c(old: AuditSide, new: AuditSide, header: str) -> bool:
    """As against an old header of a C++ library that happened to hold nothing but C, such as its version macros."""
    if not c_headers(old).may_be_c(header):
        return False
    if header in _bilingual(old, new):
        return True
    old.index.load(parts := old.index.closure(header))
    declared = [one for part in parts for one in old.index.declarations(part)]
    declared = [one for one in declared if one.kind is not DeclarationKind.MACRO]
    symbols = [symbol for one in declared for symbol in old.binaries.by_word.get(one.word, ())]
    if symbols:
        return not all(symbol.startswith("_Z") for symbol in symbols)
    endings = _endings_of_cxx(old, new)
    return not endings or ("h" not in endings and bool(declared))


@per_audit
def _endings_of_cxx(old: AuditSide, new: AuditSide) -> set[str]:
    """How the old release names its C++ headers."""
    endings = set()
    for header in old.index.outlines:
        if (ending := header.rpartition(".")[2]) not in endings and c_headers(old).is_cxx(header):
            endings.add(ending)
    return endings


@per_audit
def _bilingual(old: AuditSide, new: AuditSide) -> set[str]:
    """The old headers that give C linkage to C++ users only, their parts, and those that include them."""
    from hipship.cxx.compare.inclusion import includers_of

    marked = [
        one
        for one in old.index.mentioning("extern", "C", "__cplusplus")
        if one.endswith(".h") and not c_headers(old).is_cxx(one)
    ]
    return includers_of(old.index, marked).union(*map(old.index.closure, marked))


CHECK = Check("headers-c", Depth.STATIC, run, kinds=(HEADER_NOT_C,))
