"""Finds what a consumer's code uses of a library, without a compiler."""

from collections.abc import Iterator, Mapping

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
from hipship.consumers.model import Consumer
from hipship.consumers.resolving.hits import Hit
from hipship.consumers.used_kinds import HEADER_KINDS, USED_KINDS
from hipship.cxx.compare.lookup import is_constructor
from hipship.cxx.compare.uses import Consumer as Text
from hipship.cxx.compare.uses import Target
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.source_tree import SourceFile
from hipship.findings import Finding, Severity
from hipship.findings.code_evidence import DeclarationChange

__all__ = [
    "CONFIGURATION_REFUSED",
    "C_LINKAGE_LOST",
    "DECLARATION_CHANGED",
    "DECLARATION_REMOVED",
    "HEADER_BROKEN",
    "HEADER_DEPRECATED",
    "HEADER_REMOVED",
    "HEADER_WARNS",
    "Hit",
    "find_uses",
]


def find_uses(
    old: AuditSide, new: AuditSide, consumer: Consumer, findings: Mapping[str, Finding]
) -> list[Hit]:
    """It is worked out once for the same findings. Do not change the result."""
    kinds = {kind.id for kind in USED_KINDS}
    used = [each for each in findings.values() if each.kind in kinds and each.severity is not Severity.INFO]
    key = (find_uses, consumer, frozenset((each.id, each.severity) for each in used))
    return new.once(key, lambda: list(_hits(old, new, consumer, used)))


def _hits(old: AuditSide, new: AuditSide, consumer: Consumer, used: list[Finding]) -> Iterator[Hit]:
    by_id = {each.id: each for each in used}
    headers = [finding for kind in HEADER_KINDS for finding in kind.select(used)]
    targets = [(each, target) for each in used if (target := _target(old, new, each))]
    targets += [(each, target) for each in INCLUDE_DROPPED.select(used) for target in _lost(old, new, each)]
    units = {unit.path for unit in consumer.units}
    for file in consumer.files.values():
        text, lines = Text(file), file.data.decode().split("\n")
        spellings = {include.line: include.name for include in file.includes}
        found = [(id, line, spellings[line]) for id, line in _includes(file, headers)] + [
            (finding.id, line, target.declaration.word)
            for finding, target in targets
            for line in text.lines_using(target)
            if not _follows_move(file, finding) and not _still_gets(old, new, file, finding)
        ]
        for id, line, name in dict.fromkeys(found):
            finding, start = by_id[id], max(0, lines[line - 1].find(name))
            change = finding.evidence(DeclarationChange)
            header = change.new_header if change else None
            if INCLUDE_DROPPED.matches(finding):
                header = losses(old, new)[id].source
            broken = (file.name,) if file.name in units and finding.severity is Severity.BREAK else ()
            span, reason = (start, start + len(name)), f"{finding.subject}: {finding.message}"
            yield Hit(file.name, line, span, name, id, reason, broken, line in spellings, header)


def _includes(file: SourceFile, findings: list[Finding]) -> Iterator[tuple[str, int]]:
    for finding in findings:
        if HEADER_NOT_C.matches(finding) and not file.name.endswith((".c", ".h")):
            continue
        if finding.subject.rpartition("/")[2].encode() in file.data:
            for include in file.includes:
                # A removed link to a folder breaks every include through it.
                if include.name == finding.subject or include.name.startswith(f"{finding.subject}/"):
                    yield finding.id, include.line


def _target(old: AuditSide, new: AuditSide, finding: Finding) -> Target | None:
    """What a consumer would name."""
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


def _lost(old: AuditSide, new: AuditSide, finding: Finding) -> list[Target]:
    loss = losses(old, new)[finding.id]
    declared = old.index.names(loss.source) if loss.source in old.index.outlines else {}
    return [Target(declared[one.name][0], (), False) for one in loss.names if one.name in declared]


def _still_gets(old: AuditSide, new: AuditSide, file: SourceFile, finding: Finding) -> bool:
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


def _follows_move(file: SourceFile, finding: Finding) -> bool:
    change = finding.evidence(DeclarationChange)
    return change is not None and any(include.name == change.new_header for include in file.includes)
