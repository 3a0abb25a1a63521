"""The answer to "can this build ship?", in the words that every page uses."""

import re
from dataclasses import dataclass

from sqlalchemy.orm import object_session
from sqlmodel import Session

from hipship.findings import Verdict
from hipship.service import releases, workers
from hipship.store.tables import Audit, Build, Status
from hipship.text import count


@dataclass(frozen=True)
class ReleaseStatus:
    state: str  # A [data-state] of the stylesheet.
    title: str
    why: str
    error: str | None = None
    releasable: bool = False
    auditable: bool = False

    @property
    def steps(self) -> tuple[str, ...] | None:
        """Those done and all of them, while the progress is one of Ninja's lines."""
        found = re.match(r"\[(\d+)/(\d+)\]", self.why)
        return found.groups() if found else None


def release_status(build: Build) -> ReleaseStatus:
    """For a build whose session is still open."""
    session = object_session(build)
    assert isinstance(session, Session)
    if build.released_at:
        why = f"By {build.released_by}, on {build.released_at:%Y-%m-%d}. It can no longer change."
        return ReleaseStatus("released", "Released", why)
    job, gate = build.gate or build, build.gate
    if not job.status.finished:
        return _under_way(session, job)
    if gate is None:
        return ReleaseStatus(
            build.status, f"Build {build.status}", "It made no packages to ship.", build.error
        )
    obstacle, auditable = releases.release_obstacle(session, build), releases.can_audit_again(session, build)
    against = f" against {gate.old.label}" if gate.old else ""
    if obstacle is None:
        why = f"It passed its audit{against}." if gate.old else "It is the first of its line, and passed."
        return ReleaseStatus("pass", "Ready to ship", why, releasable=True)
    if build.pruned_at or gate.verdict == Verdict.PASS:
        return ReleaseStatus("warning", "Cannot ship", obstacle, auditable=auditable)
    if gate.verdict == Verdict.FAIL:
        why = f"Its audit{against} fails on {count(gate.breaks or 0, 'break')}."
        return ReleaseStatus("fail", "Cannot ship", why, auditable=auditable)
    why = "Its audit is incomplete: a check could not run, so nothing has passed."
    return ReleaseStatus("incomplete", "Cannot ship", why, gate.error, auditable=auditable)


def _under_way(session: Session, job: Build | Audit) -> ReleaseStatus:
    is_audit = isinstance(job, Audit)
    if job.status is Status.RUNNING:
        return ReleaseStatus("running", "Auditing" if is_audit else "Building", job.progress or "Starting.")
    if isinstance(job, Audit) and job.waiting:
        why = "Waiting for earlier builds of its line to get their verdicts."
    elif obstacle := workers.why_blocked(session, job):
        return ReleaseStatus("warning", "Audit blocked" if is_audit else "Build blocked", obstacle)
    else:
        why = "Waiting for a free worker."
    return ReleaseStatus("queued", "Audit queued" if is_audit else "Build queued", why)
