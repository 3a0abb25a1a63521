"""The restore experiment: would a removed header work if it were simply put back?"""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from hipship.checks.changes import (
    old_tree,
    removed_headers,
    replacements,
)
from hipship.checks.check import NotApplicable
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.headers.results import header_results
from hipship.checks.side import AuditSide
from hipship.cxx.parse.declarations import Kind as DeclarationKind
from hipship.evidence.stage import Findings, Stage
from hipship.findings import (
    CompileStatus,
    Finding,
    HeaderResult,
)
from hipship.findings.header_evidence import Control, Restore, RestoreResult, Successor, Successors
from hipship.options import Depth


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    from hipship.toolchain.probes import Probe

    compiler = new.compiler
    removed = {header: old.headers[header] for header in removed_headers(old, new) if header in old.headers}
    if not removed:
        raise NotApplicable("no header was removed")
    probes = {header: Probe((header,)) for header in removed}
    # All at once and in place, so that they find each other as they did.
    tree = compiler.lay_out(new.with_headers(removed))
    restored = compiler.check(tree, list(probes.values()), "Compiling the removed headers, put back")
    failing = [
        probe for probe, outcomes in restored.items() if not all(outcome.passed for outcome in outcomes)
    ]
    controls = compiler.check(old_tree(old, new), failing, "Compiling the removed headers as they were")
    named = (findings[HEADER_REMOVED.id_of(header)].expect(Successors).replacements for header in removed)
    compiled = header_results(old, new, {each.header: None for group in named for each in group})
    for header, probe in probes.items():
        if not all(one.settled for one in (*restored[probe], *controls.get(probe, ()))):
            continue
        if probe in controls:
            pairs = list(zip(controls[probe], restored[probe], strict=True))
            regressed = [now for was, now in pairs if was.passed and not now.passed]
            first = regressed[0] if regressed else next(was for was, _ in pairs if not was.passed)
            result = RestoreResult("fails" if regressed else "already-broken", first.error)
        else:
            is_read = header in old.index.outlines
            needs = sorted(old.index.closure(header) & removed.keys() - {header}) if is_read else None
            result = RestoreResult("compiles", None, list(_misleading(old, new, header)), needs)
        finding = findings[HEADER_REMOVED.id_of(header)]
        known = finding.expect(Successors)
        successors = [_with_control(each, compiled) for each in known.replacements]
        finding = finding.adding(Successors(known.fate, successors), Restore(result))
        if not any(each.drop_in for each in successors):
            finding = replace(finding, remedy=_remedy(result, bool(successors)))
        yield finding


def _with_control(successor: Successor, compiled: list[HeaderResult]) -> Successor:
    """A replacement that compiles in the same way shows that a failure is the tree's and not the harness's."""
    results = [result for result in compiled if result.header == successor.header]
    if not (results and all(result.settled for result in results)):
        return successor
    failed = next((result for result in results if result.status is not CompileStatus.PASS), None)
    control = Control("fails", failed.error) if failed else Control("compiles", None)
    return structs.replace(successor, control=control)


def _misleading(old: AuditSide, new: AuditSide, header: str) -> Iterator[str]:
    """Why a header that compiles might still be worse than none."""
    if header not in old.index.outlines:
        return
    for replacement in replacements(old, new).get(header, [])[:1]:
        now = new.index.names(replacement.header)
        twice = [
            one.word for one in old.index.declarations(header) if "defined" in one.flags and one.name in now
        ]
        if not replacement.drop_in:
            yield f"its replacement's interface differs ({replacement.differences[0]})"
        elif twice:
            yield f"its replacement defines {twice[0]} too, so no file could include both"
    libraries = new.binaries
    if libraries.libraries and not libraries.corrupt:
        from hipship.cxx.compare.linkage import Linkage

        if lacking := [one.word for one in Linkage(old.index).undefined(header, libraries)]:
            more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            yield f"no library defines {lacking[0]}{more}, so the failure would only move to link time"
    needed = sorted(old.index.closure(header).intersection(removed_headers(old, new)) - {header})
    for source in (header, *needed):
        declared = old.index.declarations(source)
        abstract = {member.scope for member in declared if "pure" in member.flags}
        for one in declared:
            is_interface = (
                one.kind is DeclarationKind.CLASS and one.name in abstract and "defined" in one.flags
            )
            if (
                is_interface
                and len(old.index.mentioning(one.word)) > 1
                and not new.index.mentioning(one.word)
            ):
                what = f"{one.word} is" if source == header else f"it rests on {one.word},"
                yield f"{what} an interface that nothing in the new release implements"


def _remedy(result: RestoreResult, has_replacement: bool) -> str:
    otherwise = "tell users how to move" if has_replacement else "say in the changelog that it is gone"
    if result.status == "fails":
        return f"It cannot come back as it was: restore what it needs too, or {otherwise}."
    if result.status == "already-broken":
        return f"It did not compile alone before either: {otherwise}, or waive it."
    if result.misleading:
        return f"Restoring it alone would mislead: {otherwise}."
    if result.needs:
        return f"It compiles if the removed headers that it includes come back too: restore them, or {otherwise}."
    return f"It compiles if put back: restore it, or {otherwise}."


STAGE = Stage("restore", Depth.COMPILE, run, needs=(HEADER_REMOVED,))
