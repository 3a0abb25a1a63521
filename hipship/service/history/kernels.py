"""The registers and memory of the kernels that both builds of an audit have."""

from collections.abc import Sequence

from sqlalchemy import func
from sqlmodel import Session, col, select

from hipship.findings import CheckStatus
from hipship.service.audits import reports
from hipship.store.escaping import storable
from hipship.store.history_tables import KernelRow, KernelTally
from hipship.store.rows import _bound
from hipship.store.tables import Audit, Status


def list_kernel_tallies(session: Session, audit: Audit) -> Sequence[KernelTally]:
    query = select(KernelTally).where(KernelTally.audit_id == audit.id)
    return session.exec(query.order_by(KernelTally.target)).all()


def list_kernels(
    session: Session,
    audit: Audit,
    *,
    target: str | None = None,
    name: str | None = None,
    after: int = 0,
    limit: int = 50,
) -> Sequence[KernelRow]:
    """Biggest change first. `after` (a rank) turns the page."""
    query = select(KernelRow).where(KernelRow.audit_id == audit.id, KernelRow.rank > _bound(after))
    if target:
        query = query.where(KernelRow.target == storable(target))
    if name:
        query = query.where(col(KernelRow.kernel).icontains(storable(name), autoescape=True))
    return session.exec(query.order_by(col(KernelRow.rank)).limit(limit)).all()


def count_kernel_rows(session: Session, audit: Audit) -> int:
    return session.exec(select(func.max(KernelRow.rank)).where(KernelRow.audit_id == audit.id)).one() or 0


def _why_no_kernels(session: Session, audit: Audit) -> str:
    if audit.status is not Status.SUCCEEDED:
        return audit.error or "The audit has not finished."
    report = reports.find_report_json(session, audit) or {}
    for check in report.get("checks", ()):
        if check["id"] == "kernel-cost" and check["status"] != CheckStatus.RAN:
            return f"Kernels were not compared: {check['reason']}."
    return "The two builds have no kernel in common on any target, or an older hipship audited them."
