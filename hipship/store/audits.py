"""The life of an audit: asked for, waiting for its builds or its baseline, queued, run, finished.

A waiting audit has no job, so it holds no place in a queue. Each transaction that finishes a build or an
audit calls `queue_ready_audits`, which gives a job to every audit that has nothing left to wait for.
"""

from dataclasses import dataclass

from sqlalchemy import union_all
from sqlmodel import Session, col, select

from hipship.findings import Report, Verdict
from hipship.options import Changelog, Depth, Release
from hipship.store import events
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.history_records import record_audit
from hipship.store.names import storable
from hipship.store.once import Once, recall, remember
from hipship.store.queries import find_baseline, get_audit, get_build
from hipship.store.tables import UNFINISHED, Action, Audit, Build, ChangelogText, Status, now
from hipship.store.verdicts import lapse_waivers, record_verdict


@dataclass(frozen=True)
class AuditJob:
    old: Build | None
    new: Build
    depth: Depth
    release: Release | None
    changelog: Changelog | None
    toolchain: str


def add_changelog(session: Session, text: str | None) -> int | None:
    if not text:
        return None
    row = ChangelogText(text=storable(text))
    session.add(row)
    session.flush()
    return row.id


def request_audit(
    store: Store,
    old_id: int,
    new_id: int,
    depth: Depth | None = None,
    *,
    release: Release | None = None,
    changelog: str | None = None,
    by: str = events.SERVICE,
    once: Once | None = None,
) -> Audit:
    """Compare any two builds, for information. What is not given is as for the new build's gate."""
    with store.write() as session:
        if earlier := recall(session, once):
            return get_audit(session, earlier)
        old, new = get_build(session, old_id), get_build(session, new_id)
        if reason := _lacks_packages(old, new):
            raise ConflictError(reason)
        audit = Audit(
            project_id=new.project_id,
            old_id=old.id,
            new_id=new.id,
            depth=depth or new.project.depth,
            release=release or new.release,
            changelog_id=new.changelog_id if changelog is None else add_changelog(session, changelog),
        )
        session.add(audit)
        queue_ready_audits(store, session)
        remember(session, once, audit.id)
        # A token that is limited to the new build's project reads this.
        other = old.label if old.project_id == new.project_id else "a build of another project"
        summary = f"Compared {new.label} with {other}, in audit {audit.id}"
        events.record(session, by, Action.AUDIT_REQUESTED, new, summary)
    return audit


def queue_ready_audits(store: Store, session: Session) -> None:
    lapse_waivers(session)  # A pass that rests on an expired waiver must not become a baseline.
    for audit in session.exec(select(Audit).where(Audit.waiting).order_by(col(Audit.id))).all():
        new = get_build(session, audit.new_id)
        if audit.gates:
            if reason := _lacks_packages(new):
                _fail(audit, reason)
                continue
            if _baseline_may_change(session, new):
                continue
            baseline = find_baseline(session, new.project, new.line, before=new.id)
            audit.old_id = baseline.id if baseline else None
        else:
            assert audit.old_id is not None
            old = get_build(session, audit.old_id)
            if reason := _lacks_packages(old, new):
                _fail(audit, reason)
                continue
            if not (old.status.finished and new.status.finished):
                continue
        audit.waiting, audit.toolchain = False, (new.recipe or new.project.recipe).toolchain
        store.jobs.enqueue(session, audit)


def _lacks_packages(*builds: Build) -> str | None:
    for build in builds:
        if build.status in (Status.FAILED, Status.CANCELLED):
            outcome = "failed" if build.status is Status.FAILED else "was cancelled"
            return f"Build {build.id} {outcome}, so it has no packages to audit."
        if build.pruned_at:
            return f"Retention has removed the packages of build {build.id}."
    return None


def _baseline_may_change(session: Session, build: Build) -> bool:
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


def start_audit(store: Store, audit_id: int, worker: str | None = None) -> AuditJob | None:
    """Mark it as running and return what to compare; None if an earlier attempt finished it."""
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if audit.status.finished:
            return None
        audit.status, audit.started_at, audit.worker = Status.RUNNING, now(), worker
        stored = session.get(ChangelogText, audit.changelog_id) if audit.changelog_id else None
        changelog = Changelog("the changelog", stored.text) if stored else None
        return AuditJob(audit.old, audit.new, audit.depth, audit.release, changelog, audit.toolchain)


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
        record_verdict(session, audit, report)
        record_audit(session, audit, report)
        queue_ready_audits(store, session)


def fail_audit(store: Store, audit_id: int, error: str) -> None:
    with store.write() as session:
        audit = get_audit(session, audit_id)
        if not audit.status.finished:
            _fail(audit, error)
            queue_ready_audits(store, session)


def _fail(audit: Audit, error: str) -> None:
    audit.status, audit.finished_at, audit.waiting = Status.FAILED, now(), False
    # Not checked is never passed, and a pipeline that polls for a verdict must get one.
    audit.verdict, audit.error, audit.progress = Verdict.INCOMPLETE.value, storable(error), None
