"""The lines of a consumer's code that use something now broken or deprecated, and the files that they break."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from hipship.checks.check import NotApplicable, Note, Output, Tally
from hipship.checks.side import AuditSide
from hipship.consumers.used_kinds import USED_KINDS
from hipship.evidence.stage import Findings, Stage
from hipship.findings.code_evidence import Use, Uses
from hipship.findings.consumers import ConsumerResult
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.consumers.model import Consumer


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not new.options.consumers:
        raise NotApplicable("no consumer's source was given (--consumer)")
    from hipship.consumers.opening import open_consumers
    from hipship.consumers.resolving import find_uses, judge_units

    uses: defaultdict[str, dict[Use, None]] = defaultdict(dict)
    given = open_consumers(old, new)
    for consumer in given:
        for hit in find_uses(old, new, consumer, findings):
            if hit.cause:
                name = f"{consumer.name}/{hit.file}" if len(given) > 1 else hit.file
                uses[hit.cause][Use(name, hit.line, consumer.files[hit.file].line(hit.line))] = None
        if not consumer.files and consumer.folder:
            yield Note(f"The consumer {consumer.name} holds no C, C++ or HIP file of its own.")
        if consumer.units:
            yield ConsumerResult(
                consumer.name, "text", len(consumer.units), judge_units(old, new, consumer, findings)
            )
    yield from (findings[id].adding(Uses(list(found))) for id, found in uses.items())
    yield tally(given, (use for found in uses.values() for use in found))


def tally(given: Sequence["Consumer"], uses: Iterable[Use]) -> Tally:
    lines = {(use.file, use.line) for use in uses}
    where = f"{count(len(lines), 'line')} in {len({file for file, _ in lines}):,}" if lines else "None"
    searched = sum(len(consumer.files) for consumer in given)
    return Tally(f"Consumers: {where} of {count(searched, 'source file')} use what changed.")


STAGE = Stage("consumers", Depth.STATIC, run, needs=USED_KINDS)
