"""The lines of a consumer's code that use something now broken."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.compare.uses import Target
    from hipship.cxx.parse.source_tree import SourceFile


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.cxx.compare.uses import Consumer
    from hipship.cxx.parse.source_tree import files_in

    folders = comparison.options.consumers
    if not folders:
        raise NotApplicable("no consumer's source was given (--consumer)")
    broken = [finding for finding in comparison.findings.values() if finding.severity is not Severity.INFO]
    headers = [finding for finding in broken if finding.kind in ("header-removed", "header-broken")]
    targets = [(f, _target(comparison, f)) for f in broken if f.id in comparison.declarations]
    uses: defaultdict[str, list[dict[str, object]]] = defaultdict(list)
    searched = 0
    for folder in folders:
        for file in files_in(folder):
            searched += 1
            name = f"{folder.resolve().name}/{file.name}" if len(folders) > 1 else file.name
            consumer = Consumer(file)
            mentions = [
                (finding.id, line)
                for finding, target in targets
                for line in consumer.lines_using(target)
                if not _follows_move(file, finding)
            ]
            for cause, line in dict.fromkeys([*_includes(file, headers), *mentions]):
                uses[cause].append({"file": name, "line": line, "text": file.line(line)})
    for finding_id, found in uses.items():
        finding = comparison.findings[finding_id]
        yield replace(finding, details={**finding.details, "uses": found})
    lines = {(use["file"], use["line"]) for found in uses.values() for use in found}
    where = f"{count(len(lines), 'line')} in {len({file for file, _ in lines}):,}" if lines else "None"
    comparison.notes.append(f"Consumers: {where} of {count(searched, 'source file')} use what changed.")


def _includes(file: "SourceFile", findings: list[Finding]) -> Iterator[tuple[str, int]]:
    for finding in findings:
        if finding.subject.rpartition("/")[2].encode() in file.data:
            for include in file.includes:
                # A removed link to a folder breaks every include through it.
                if include.name == finding.subject or include.name.startswith(f"{finding.subject}/"):
                    yield finding.id, include.line


def _target(comparison: Comparison, finding: Finding) -> "Target":
    """What a consumer would name."""
    from hipship.cxx.compare.lookup import is_constructor
    from hipship.cxx.compare.uses import Target

    header, difference = comparison.declarations[finding.id]
    old = difference.old
    # A new pure virtual breaks subclasses, which name the class and not the function.
    as_base = finding.details.get("old") is None or "pure virtual" in difference.text
    declared = comparison.old_index.names(header)
    chain = [old]
    while chain[-1].is_member and chain[-1].scope in declared:
        chain.append(declared[chain[-1].scope][-1])
    named, *owners = chain[1:] if chain[1:] and (as_base or is_constructor(old)) else chain
    return Target(named, tuple(owner.word for owner in owners), as_base)


def _follows_move(file: "SourceFile", finding: Finding) -> bool:
    moved_to = finding.details.get("moved_to")
    return bool(moved_to) and any(include.name == moved_to for include in file.includes)


CHECK = Check("consumers", Depth.STATIC, "Lines of a consumer that use what broke", run)
