"""The choice of the build that a new one is compared with."""

from sqlalchemy import union_all
from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.store.rows import MAX_ID
from hipship.store.tables import UNFINISHED, Audit, Build, Project, Status


def find_baseline(
    session: Session,
    project: Project,
    line: str,
    *,
    before: int = MAX_ID,
    pins: bool = True,
    pruned: bool = False,
) -> Build | None:
    """The pinned build, else the last released, else the last that passed, else the line's first.

    Only builds older than the id `before` count, so that a build is never its own baseline.
    A pruned build has no packages to compare with, and counts only with `pruned`. Without `pins`, it is as
    if every pin were lifted.
    """
    builds = select(Build).where(
        Build.project_id == project.id,
        Build.line == line,
        Build.status == Status.SUCCEEDED,
        Build.id < before,
    )
    if not pruned:
        builds = builds.where(col(Build.pruned_at).is_(None))
    passed = col(Build.gate).has(col(Audit.verdict) == "pass")
    pinned = builds.where(col(Build.pinned_at).is_not(None)).order_by(col(Build.pinned_at).desc())
    for query in (
        *([pinned] if pins else []),
        builds.where(col(Build.released_at).is_not(None)).order_by(col(Build.released_at).desc()),
        builds.where(passed).order_by(col(Build.id).desc()),
        builds.order_by(col(Build.id)),
    ):
        if baseline := session.exec(query.limit(1)).first():
            return baseline
    return None


def baseline_may_change(session: Session, build: Build) -> bool:
    """Whether an earlier build of the line has yet to get its verdict: if it passes, it is the baseline."""
    # From the few unfinished jobs: going through the line would take longer with each build.
    unfinished = union_all(
        select(Build.id).where(col(Build.status).in_(UNFINISHED)),
        select(Audit.new_id).where(col(Audit.status).in_(UNFINISHED), Audit.gates),
    )
    earlier = select(Build.id).where(
        Build.project_id == build.project_id,
        Build.line == build.line,
        Build.id < build.id,
        col(Build.id).in_(unfinished),
    )
    return session.exec(earlier.limit(1)).first() is not None


def moved_baseline(session: Session, build: Build) -> Build | None:
    """The baseline, if a pin or a release has moved it since the audit: a break against it would go unseen."""
    baseline = find_baseline(session, build.project, build.line, before=build.id, pruned=True)
    if baseline is None or build.gate is None or baseline.id == build.gate.old_id:
        return None
    audited = build.gate.old
    was_only_pinned = audited is not None and audited.verdict != Verdict.PASS
    return baseline if baseline.pinned_at or baseline.released_at or was_only_pinned else None


def why_baseline_is_lost(session: Session, build: Build) -> str | None:
    """A new audit would be against some other build or against nothing, and its breaks would vanish."""
    baseline = find_baseline(session, build.project, build.line, before=build.id, pruned=True)
    if baseline and baseline.pruned_at:
        return f"Retention has removed the packages of build {baseline.id}, the baseline of build {build.id}."
    return None
