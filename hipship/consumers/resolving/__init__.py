"""Finds what a consumer's code uses of a library, without a compiler.

`translation` follows a unit's includes, `scanner` reads its code, `lookup`, `expressions` and `calls` tell what a
name means with one release, `judging` compares the two, and `units` gathers the answers.
`judged_files` carries a file's verdicts from one unit to the next.
"""

from collections.abc import Mapping

from hipship.checks.side import AuditSide
from hipship.consumers.model import Consumer
from hipship.consumers.resolving.hits import Hit
from hipship.consumers.resolving.units import Resolution, resolve
from hipship.consumers.used_kinds import USED_KINDS
from hipship.findings import Finding, Severity
from hipship.findings.consumers import ConsumerFile

__all__ = ["Hit", "find_uses", "judge_units", "unread_units"]


def find_uses(
    old: AuditSide, new: AuditSide, consumer: Consumer, findings: Mapping[str, Finding]
) -> list[Hit]:
    """It is worked out once for the same findings. Do not change the result."""
    return _resolution(old, new, consumer, findings).hits


def judge_units(
    old: AuditSide, new: AuditSide, consumer: Consumer, findings: Mapping[str, Finding]
) -> list[ConsumerFile]:
    """Those that are not known to work with the new release."""
    return _resolution(old, new, consumer, findings).files


def unread_units(
    old: AuditSide, new: AuditSide, consumer: Consumer, findings: Mapping[str, Finding]
) -> list[str]:
    """Those that are nested too deeply, and whose uses are therefore not known."""
    return _resolution(old, new, consumer, findings).unread


def _resolution(
    old: AuditSide, new: AuditSide, consumer: Consumer, findings: Mapping[str, Finding]
) -> Resolution:
    kinds = {kind.id for kind in USED_KINDS}
    used = [each for each in findings.values() if each.kind in kinds and each.severity is not Severity.INFO]
    key = (resolve, consumer, frozenset(each.id for each in used))
    return new.once(key, lambda: resolve(old, new, consumer, used))
