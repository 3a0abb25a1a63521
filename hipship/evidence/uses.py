"""The lines of a consumer's code that use something now broken or deprecated."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.check import NotApplicable, Note, Output
from hipship.checks.headers.c_language import HEADER_NOT_C
from hipship.checks.headers.c_linkage import C_LINKAGE_LOST
from hipship.checks.headers.compiles import HEADER_BROKEN
from hipship.checks.headers.consumer_macros import CONFIGURATION_REFUSED, MACRO_IGNORED
from hipship.checks.headers.declarations import DECLARATION_CHANGED, DECLARATION_REMOVED, origin_of
from hipship.checks.headers.deprecated import (
    DECLARATION_DEPRECATED,
    HEADER_DEPRECATED,
    HEADER_WARNS,
    deprecated_by,
)
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED, losses
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Finding, Severity
from hipship.findings.code_evidence import DeclarationChange, Use, Uses
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.compare.uses import Target
    from hipship.cxx.parse.source_tree import SourceFile

_HEADER_KINDS = (
    HEADER_REMOVED,
    HEADER_BROKEN,
    HEADER_DEPRECATED,
    HEADER_WARNS,
    HEADER_NOT_C,
    C_LINKAGE_LOST,
    CONFIGURATION_REFUSED,
)


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not new.options.consumers:
        raise NotApplicable("no consumer's source was given (--consumer)")
    from hipship.consumers.opening import open_consumers
    from hipship.cxx.compare.uses import Consumer

    broken = [finding for finding in findings.values() if finding.severity is not Severity.INFO]
    headers = [finding for kind in _HEADER_KINDS for finding in kind.select(broken)]
    targets = [(each, target) for each in broken if (target := _target(old, new, each))]
    targets += [(each, target) for each in INCLUDE_DROPPED.select(broken) for target in _lost(old, new, each)]
    uses: defaultdict[str, list[Use]] = defaultdict(list)
    searched = 0
    given = open_consumers(old, new)
    for one in given:
        for file in one.files.values():
            searched += 1
            name = f"{one.name}/{file.name}" if len(given) > 1 else file.name
            consumer = Consumer(file)
            mentions = [
                (finding.id, line)
                for finding, target in targets
                for line in consumer.lines_using(target)
                if not _follows_move(file, finding) and not _still_gets(old, new, file, finding)
            ]
            for cause, line in dict.fromkeys([*_includes(file, headers), *mentions]):
                uses[cause].append(Use(name, line, file.line(line)))
    yield from (findings[id].adding(Uses(found)) for id, found in uses.items())
    lines = {(use.file, use.line) for found in uses.values() for use in found}
    where = f"{count(len(lines), 'line')} in {len({file for file, _ in lines}):,}" if lines else "None"
    yield Note(f"Consumers: {where} of {count(searched, 'source file')} use what changed.")


def _includes(file: "SourceFile", findings: list[Finding]) -> Iterator[tuple[str, int]]:
    for finding in findings:
        if HEADER_NOT_C.matches(finding) and not file.name.endswith((".c", ".h")):
            continue
        if finding.subject.rpartition("/")[2].encode() in file.data:
            for include in file.includes:
                # A removed link to a folder breaks every include through it.
                if include.name == finding.subject or include.name.startswith(f"{finding.subject}/"):
                    yield finding.id, include.line


def _target(old: AuditSide, new: AuditSide, finding: Finding) -> "Target | None":
    """What a consumer would name."""
    from hipship.cxx.compare.lookup import is_constructor
    from hipship.cxx.compare.uses import Target

    if origin := origin_of(old, new, finding):
        # A subclass names the class, and not the pure virtual that it lacks.
        was, as_base = origin.difference.old, origin.difference.binds_subclasses
        declared = old.index.names(origin.header)
    elif DECLARATION_DEPRECATED.matches(finding):
        (header, was), as_base = deprecated_by(old, new, finding), False
        declared = new.index.names(header)
    elif MACRO_IGNORED.matches(finding):
        return Target(Declaration(Kind.MACRO, "", finding.subject, 0), (), False)
    else:
        return None
    chain = [was]
    while chain[-1].is_member and chain[-1].scope in declared:
        chain.append(declared[chain[-1].scope][-1])
    named, *owners = chain[1:] if chain[1:] and (as_base or is_constructor(was)) else chain
    return Target(named, tuple(owner.word for owner in owners), as_base)


def _lost(old: AuditSide, new: AuditSide, finding: Finding) -> list["Target"]:
    from hipship.cxx.compare.uses import Target

    loss = losses(old, new)[finding.id]
    declared = old.index.names(loss.source) if loss.source in old.index.outlines else {}
    return [Target(declared[one.name][0], (), False) for one in loss.names if one.name in declared]


def _still_gets(old: AuditSide, new: AuditSide, file: "SourceFile", finding: Finding) -> bool:
    """Whether the file has a dropped header from another include, or never had it from this one."""
    if not INCLUDE_DROPPED.matches(finding):
        return False
    loss = losses(old, new)[finding.id]
    before, after = (
        set().union(
            *(side.index.closure(header) for one in file.includes if (header := side.index.header(one.name)))
        )
        for side in (old, new)
    )
    return loss.header not in before or loss.source in after


def _follows_move(file: "SourceFile", finding: Finding) -> bool:
    change = finding.evidence(DeclarationChange)
    return change is not None and any(include.name == change.new_header for include in file.includes)


STAGE = Stage(
    "consumers",
    Depth.STATIC,
    run,
    needs=(
        *_HEADER_KINDS,
        DECLARATION_REMOVED,
        DECLARATION_CHANGED,
        DECLARATION_DEPRECATED,
        INCLUDE_DROPPED,
        MACRO_IGNORED,
    ),
)
