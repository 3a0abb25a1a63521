"""The registers and memory of the kernels that both builds of an audit have."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from hipship.checks.binaries import kernel_cost
from hipship.findings import CheckStatus
from hipship.service.audits import reports
from hipship.store.escaping import storable
from hipship.store.history_tables import KernelRow, KernelTally
from hipship.store.rows import clamp_id
from hipship.store.tables import Audit, Status


@dataclass(frozen=True)
class KernelPage:
    targets: Sequence[KernelTally]
    kept: int  # How many rows the audit has, on all pages.
    kernels: Sequence[KernelRow]
    not_compared: str | None  # Why there are no targets.


def list_kernel_tallies(session: Session, audit: Audit) -> Sequence[KernelTally]:
    query = select(KernelTally).where(KernelTally.audit_id == audit.id)
    return session.exec(query.order_by(KernelTally.target)).all()


def read_kernels(
    session: Session,
    audit: Audit,
    *,
    target: str | None = None,
    name: str | None = None,
    after: int = 0,
    limit: int = 50,
) -> KernelPage:
    """Biggest change first. `after` (a rank) turns the page."""
    query = select(KernelRow).where(KernelRow.audit_id == audit.id, KernelRow.rank > clamp_id(after))
    if target:
        query = query.where(KernelRow.target == storable(target))
    if name:
        query = query.where(col(KernelRow.kernel).icontains(storable(name), autoescape=True))
    tallies = list_kernel_tallies(session, audit)
    return KernelPage(
        targets=tallies,
        kept=session.exec(select(func.max(KernelRow.rank)).where(KernelRow.audit_id == audit.id)).one() or 0,
        kernels=session.exec(query.order_by(col(KernelRow.rank)).limit(limit)).all(),
        not_compared=None if tallies else _why_no_kernels(session, audit),
    )


def _why_no_kernels(session: Session, audit: Audit) -> str:
    if audit.status is not Status.SUCCEEDED:
        return audit.error or "The audit has not finished."
    catalogue = reports.find_catalogue(session, audit)
    for check in catalogue.report.checks if catalogue else ():
        if check.id == kernel_cost.CHECK.id and check.status is not CheckStatus.RAN:
            return f"Kernels were not compared: {check.reason}."
    return "The two builds have no kernel in common on any target, or an older hipship audited them."
