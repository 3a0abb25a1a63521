"""Audits. This module finds and lists them, newest first; those beside it change them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import selectinload
from sqlmodel import Session, col, or_, select

from hipship.store.rows import clamp_id, get_row
from hipship.store.tables import Audit, Build, Project


def get_audit(session: Session, audit_id: int) -> Audit:
    return get_row(session, Audit, audit_id)


def list_audits(
    session: Session,
    *,
    project: Project | None = None,
    build: Build | None = None,
    before: int | None = None,
    limit: int = 50,
) -> Sequence[Audit]:
    """`project` is that of the new side; `build` may be on either side."""
    sides: tuple[Any, Any] = (Audit.old, Audit.new)
    query = select(Audit).options(*map(selectinload, sides)).order_by(col(Audit.id).desc()).limit(limit)
    if project is not None:
        query = query.where(Audit.project_id == project.id)
    if build is not None:
        query = query.where(or_(Audit.old_id == build.id, Audit.new_id == build.id))
    if before is not None:
        query = query.where(Audit.id < clamp_id(before))
    return session.exec(query).all()
