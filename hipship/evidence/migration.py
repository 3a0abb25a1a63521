"""For each consumer's source, the patch with which it follows the new release, and what is left for a person."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hipship.checks.check import NotApplicable, Output
from hipship.checks.headers.declarations import REMOVAL_REPEATED, origin_of
from hipship.checks.side import AuditSide
from hipship.consumers.used_kinds import USED_KINDS
from hipship.evidence.stage import Findings, Stage
from hipship.findings.consumers import Migration
from hipship.options import Depth

if TYPE_CHECKING:
    from hipship.consumers.model import Consumer


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if not (new.options.wants_migration and new.options.consumers):
        raise NotApplicable("no patch was asked for (--write-migration)")
    from hipship.consumers.opening import open_consumers

    sources = [(each, each.folder) for each in open_consumers(old, new) if each.folder]
    if not sources:
        raise NotApplicable("no consumer was given as source")
    for consumer, folder in sources:
        yield _migrate(old, new, consumer, folder, findings)


def _migrate(
    old: AuditSide, new: AuditSide, consumer: "Consumer", folder: Path, findings: Findings
) -> Migration:
    from hipship.consumers.migration.edits import SavedFiles
    from hipship.consumers.migration.patch import diff, patch_text
    from hipship.consumers.migration.planning import plan_migration
    from hipship.consumers.migration.trials import try_plan
    from hipship.evidence.witness_verdicts import changes_meaning

    plan = plan_migration(old, new, consumer, SavedFiles(consumer, folder), findings)
    compiled = new.options.depth.reaches(Depth.COMPILE)
    if compiled:
        origins = {id: origin_of(old, new, finding) for id, finding in findings.items()}
        silent = {id for id, origin in origins.items() if origin and changes_meaning(origin.difference)}
        try_plan(old, new, consumer, plan, silent)
    kept = dict(sorted(plan.rewritten.items()))
    patch = b"".join(diff(file.name, file.before, file.after) for file in kept.values())
    manual = sorted(dict.fromkeys(plan.manual), key=lambda edit: (edit.file, edit.line))
    return Migration(consumer.name, patch_text(patch), list(kept), compiled, manual)


STAGE = Stage("migration", Depth.STATIC, run, needs=(*USED_KINDS, REMOVAL_REPEATED))
