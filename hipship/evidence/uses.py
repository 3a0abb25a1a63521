"""The lines of a consumer's code that use something now broken or deprecated, and the files that they break."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hipship.checks.check import NotApplicable, Note, Output
from hipship.checks.side import AuditSide
from hipship.consumers.used_kinds import USED_KINDS
from hipship.evidence.stage import Findings, Stage
from hipship.findings.code_evidence import Use, Uses
from hipship.findings.consumers import ConsumerFile, ConsumerResult, FileState
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.consumers.resolving import Hit


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not new.options.consumers:
        raise NotApplicable("no consumer's source was given (--consumer)")
    from hipship.consumers.opening import open_consumers
    from hipship.consumers.resolving import find_uses

    uses: defaultdict[str, dict[Use, None]] = defaultdict(dict)
    given = open_consumers(old, new)
    for consumer in given:
        hits = find_uses(old, new, consumer, findings)
        for hit in hits:
            if hit.cause:
                name = f"{consumer.name}/{hit.file}" if len(given) > 1 else hit.file
                uses[hit.cause][Use(name, hit.line, consumer.files[hit.file].line(hit.line))] = None
        if consumer.units:
            yield ConsumerResult(consumer.name, "text", len(consumer.units), _broken(hits))
    yield from (findings[id].adding(Uses(list(found))) for id, found in uses.items())
    lines = {(use.file, use.line) for found in uses.values() for use in found}
    where = f"{count(len(lines), 'line')} in {len({file for file, _ in lines}):,}" if lines else "None"
    searched = sum(len(consumer.files) for consumer in given)
    yield Note(f"Consumers: {where} of {count(searched, 'source file')} use what changed.")


def _broken(hits: list["Hit"]) -> list[ConsumerFile]:
    by_unit: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        for unit in hit.units:
            by_unit[unit].append(hit)
    return [
        ConsumerFile(
            unit,
            FileState.BROKEN,
            found[0].reason,
            f"{found[0].file}:{found[0].line}",
            list(dict.fromkeys(hit.cause for hit in found if hit.cause)),
        )
        for unit, found in sorted(by_unit.items())
    ]


STAGE = Stage("consumers", Depth.STATIC, run, needs=USED_KINDS)
