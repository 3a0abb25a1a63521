"""Waivers. This module finds and lists them, newest first; `lifecycle` changes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy.orm import selectinload
from sqlmodel import Session, col, select

from hipship.findings import Finding, Severity
from hipship.gate.waivers import waivable_selector
from hipship.service.audits.waiver_matches import is_frozen
from hipship.service.baselines import Baselines, next_place
from hipship.service.projects import list_lines
from hipship.store.errors import NotFoundError
from hipship.store.rows import clamp_id, get_row
from hipship.store.tables import Audit, Build, Project, Waiver, WaiverMatch, now

WaiverState = Literal["active", "other-baseline", "expired", "revoked"]


@dataclass(frozen=True)
class WaiverStatus:
    waiver: Waiver
    state: WaiverState
    used_by: list[Build]  # Those in whose gate, or an audit beside it, it matches a finding. Newest first.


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
    its_baseline: Any = Waiver.baseline
    query = select(Waiver).options(selectinload(its_baseline)).where(Waiver.project_id == project.id)
    query = query.order_by(col(Waiver.id).desc()).limit(limit)
    if baseline is not None:
        query = query.where(Waiver.baseline_id == baseline.id)
    if before is not None:
        query = query.where(Waiver.id < clamp_id(before))
    return session.exec(query).all()


def has_expired(waiver: Waiver) -> bool:
    return waiver.expires is not None and waiver.expires < now().date()


def read_statuses(session: Session, waivers: Sequence[Waiver]) -> list[WaiverStatus]:
    """Of one project's waivers, in a few queries however many they are."""
    if not waivers:
        return []
    project = session.get_one(Project, waivers[0].project_id)
    baselines = Baselines(session, project.id)
    places = [next_place(session, project, line) for line in list_lines(session, project)]
    compared = {each for place in places for each in (baselines.find(place).id, *baselines.shipped(place))}
    states = {waiver.id: _state(waiver, compared) for waiver in waivers}
    users = _list_users(
        session, [one for one, state in states.items() if state not in ("revoked", "expired")]
    )
    return [WaiverStatus(waiver, states[waiver.id], users.get(waiver.id, [])) for waiver in waivers]


def _state(waiver: Waiver, compared: set[int | None]) -> WaiverState:
    if waiver.revoked_at:
        return "revoked"
    if has_expired(waiver):
        return "expired"
    return "active" if waiver.baseline_id in compared else "other-baseline"


def _list_users(session: Session, waiver_ids: list[int]) -> dict[int, list[Build]]:
    its_build: Any = Audit.new
    query = select(WaiverMatch.waiver_id, Audit).join(Audit).options(selectinload(its_build))
    query = query.where(col(WaiverMatch.waiver_id).in_(waiver_ids)).order_by(col(Audit.new_id).desc())
    users: dict[int, list[Build]] = {}
    for waiver_id, audit in session.exec(query).all():
        if audit.decides and not audit.new.withdrawn_at:
            users.setdefault(waiver_id, []).append(audit.new)
    return users


def why_not_waivable(audit: Audit) -> str | None:
    """Why no waiver could change its verdict."""
    if audit.old is None:
        return "A waiver holds against one baseline, and this audit has none."
    if audit.old.project_id != audit.new.project_id:
        return "This compares builds of two projects, and a waiver holds within one."
    if is_frozen(audit):
        return f"Build {audit.new_id} is released, so this verdict cannot change."
    return None


def select_open(findings: Sequence[Finding]) -> list[Finding]:
    """The breaks and warnings that a waiver could still excuse."""
    waivable = waivable_selector(findings).select("*")
    return [each for each in waivable if each.severity is not Severity.INFO and not each.excuse]
