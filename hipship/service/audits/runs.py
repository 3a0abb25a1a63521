"""What a worker records as it runs an audit: the start, its progress and the result."""

from dataclasses import dataclass, replace

from sqlmodel import Session

from hipship.findings import Report
from hipship.options import AuditOptions, Changelog, Depth, Release
from hipship.policy import Policy
from hipship.service.audits import get_audit
from hipship.service.audits.gates import review_gates
from hipship.service.audits.scheduling import mark_failed, queue_ready_audits
from hipship.service.audits.verdicts import record_verdict
from hipship.service.history.recording import record_audit
from hipship.service.project_consumers import ProjectConsumer, consumers_of, find_consumer_build
from hipship.service.webhooks.announcements import announcing_verdicts
from hipship.service.workers import list_live_workers
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.escaping import storable
from hipship.store.exchange import ATTEMPTS
from hipship.store.tables import Audit, Build, ChangelogText, Status, now


@dataclass(frozen=True)
class AuditJob:
    old: Build | None
    new: Build
    depth: Depth
    release: Release | None
    changelog: Changelog | None
    toolchain: str
    baseline_failed: bool
    consumers: tuple[
        tuple[ProjectConsumer, Build | None], ...
    ] = ()  # A project is beside its build, if it has one.
    attempt: str = ""  # A name that each start of the audit changes.

    def options(self, settings: Settings) -> AuditOptions:
        """The worker's settings, under those of the new build's project."""
        new = self.new
        policy = Policy.model_validate(new.project.policy or {}).over(settings.policy)
        return settings.model_copy(update={**new.project.compile, "policy": policy}).audit_options(
            limits=replace(settings.limits, allowed_hosts=settings.allowed_hosts),
            depth=self.depth,
            release=self.release,
            changelog=self.changelog,
            baseline_failed=self.baseline_failed,
            # A host-only stub has no targets, but its users still compile its headers for theirs.
            targets=tuple(new.gpu_targets or new.project.recipe.gpu_targets or settings.targets),
            compiler=settings.compilers.get(self.toolchain),
            require_sandbox=not settings.allow_unsandboxed,
        )


def start_audit(store: Store, audit_id: int, worker: str | None = None) -> AuditJob | None:
    """Mark it as running and return what to compare; None if an earlier attempt finished it."""
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if audit.status.finished:
            return None
        audit.status, audit.started_at, audit.worker = Status.RUNNING, now(), worker
        return _job_of(session, audit)


def read_running_audit(store: Store, audit_id: int) -> AuditJob | None:
    """Its latest attempt. None if it has ended, or its worker is gone."""
    with store.read() as session:
        audit = get_audit(session, audit_id)
        is_alive = any(worker.id == audit.worker for worker in list_live_workers(session))
        return _job_of(session, audit) if is_alive and audit.status is Status.RUNNING else None


def _job_of(session: Session, audit: Audit) -> AuditJob:
    assert audit.started_at is not None
    stored = session.get(ChangelogText, audit.changelog_id) if audit.changelog_id else None
    changelog = Changelog("the changelog", stored.text) if stored else None
    # A first build breaks nobody, and file lists say nothing of what a consumer uses.
    is_read = audit.old is not None and audit.depth.reaches(Depth.STATIC)
    consumers = consumers_of(audit.new.project) if is_read else ()
    return AuditJob(
        audit.old,
        audit.new,
        audit.depth,
        audit.release,
        changelog,
        audit.toolchain,
        audit.baseline_failed,
        tuple(
            (each, find_consumer_build(session, each.project) if each.project else None) for each in consumers
        ),
        f"{ATTEMPTS}{audit.id}-{audit.started_at:%Y%m%d%H%M%S%f}",
    )


def report_audit_progress(store: Store, audit_id: int, progress: str) -> None:
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if not audit.status.finished:
            audit.progress = storable(progress)


def finish_audit(store: Store, audit_id: int, report: Report) -> None:
    """The first attempt to finish wins."""
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if audit.status.finished:
            return
        audit.status, audit.finished_at, audit.progress = Status.SUCCEEDED, now(), None
        with announcing_verdicts(session, [audit]):
            record_verdict(session, audit, report)
            record_audit(session, audit, report)
            if audit.gates:
                review_gates(session, audit.new.project_id, since=audit.new_id)
        queue_ready_audits(store, session)


def fail_audit(store: Store, audit_id: int, error: str) -> None:
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if not audit.status.finished:
            mark_failed(session, audit, error)
            queue_ready_audits(store, session)
