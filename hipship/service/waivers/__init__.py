"""Waivers. This module finds and lists them, newest first; `lifecycle` changes them."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy.orm import selectinload
from sqlmodel import Session, col, select

from hipship.service.audits.verdicts import is_frozen
from hipship.service.baselines import find_baseline
from hipship.service.projects import list_lines
from hipship.store.errors import NotFoundError
from hipship.store.rows import clamp_id, get_row
from hipship.store.tables import Audit, Build, Project, Waiver, now

WaiverState = Literal["active", "other-baseline", "expired", "revoked"]


def get_waiver(session: Session, project: Project, waiver_id: int) -> Waiver:
    waiver = get_row(session, Waiver, waiver_id)
    if waiver.project_id != project.id:
        raise NotFoundError(f"The project {project.name!r} has no waiver {waiver_id}.")
    return waiver


def list_waivers(
    session: Session,
    project: Project,
    *,
    baseline: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Waiver]:
    """With their baselines loaded, so that `get_build` takes no query for one."""
    its_baseline: Any = Waiver.baseline
    query = select(Waiver).options(selectinload(its_baseline)).where(Waiver.project_id == project.id)
    query = query.order_by(col(Waiver.id).desc()).limit(limit)
    if baseline is not None:
        query = query.where(Waiver.baseline_id == baseline.id)
    if before is not None:
        query = query.where(Waiver.id < clamp_id(before))
    return session.exec(query).all()


def waiver_state(session: Session, waiver: Waiver) -> WaiverState:
    if waiver.revoked_at:
        return "revoked"
    if waiver.expires and waiver.expires < now().date():
        return "expired"
    # Kept for the session, which lasts one request: a list would otherwise take five queries a waiver.
    key = "baselines", waiver.project_id
    if key not in session.info:
        project = session.get_one(Project, waiver.project_id)
        found = (find_baseline(session, project, line) for line in list_lines(session, project))
        session.info[key] = {baseline.id for baseline in found if baseline}
    return "active" if waiver.baseline_id in session.info[key] else "other-baseline"


def can_waive(audit: Audit) -> bool:
    """Whether a waiver could change its verdict."""
    return audit.old is not None and not is_frozen(audit)
