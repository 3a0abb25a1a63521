"""When an audit gets its job: once its builds have finished and its baseline is settled.

A waiting audit has no job, so it holds no place in a queue. Each transaction that finishes a build or an
audit calls `queue_ready_audits`, which gives a job to every audit that has nothing left to wait for.
"""

from sqlmodel import Session, col, select

from hipship.findings import Verdict
from hipship.options import Depth, Release
from hipship.service import events
from hipship.service.audits import get_audit
from hipship.service.audits.gates import list_companions, list_unreviewed, review_migrated
from hipship.service.audits.verdicts import due_waivers, lapse_waivers, review_migrated_waivers
from hipship.service.baselines import Baselines, Place, has_unfinished_before, why_baseline_is_lost
from hipship.service.builds import get_build, why_pruned
from hipship.service.builds.statements import add_changelog
from hipship.service.idempotency import IdempotencyKey, recall, remember
from hipship.service.webhooks.announcements import announcing_verdicts
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.escaping import storable
from hipship.store.tables import Action, Audit, Build, Status, now


def request_audit(
    store: Store,
    old_id: int,
    new_id: int,
    depth: Depth | None = None,
    *,
    release: Release | None = None,
    changelog: str | None = None,
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
) -> Audit:
    """Compare any two builds, for information. What is not given is as for the new build's gate."""
    with store.write() as session:
        if earlier := recall(session, idempotency):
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
        remember(session, idempotency, audit.id)
        # A token that is limited to the new build's project reads this.
        other = old.label if old.project_id == new.project_id else "a build of another project"
        summary = f"Compared {new.label} with {other}, in audit {audit.id}"
        events.record(session, by, Action.AUDIT_REQUESTED, new, summary)
    return audit


def update_verdicts(store: Store) -> None:
    """Bring stored verdicts up to date with the calendar. It writes only after an expiry or a migration."""
    with store.read() as session:
        if not (due_waivers(session) or list_unreviewed(session)):
            return
    with store.write() as session:
        queue_ready_audits(store, session)


def queue_ready_audits(store: Store, session: Session) -> None:
    review_migrated_waivers(session)
    review_migrated(session)
    lapse_waivers(session)  # A pass that rests on an expired waiver must not become a baseline.
    waiting = select(Audit).where(Audit.waiting).order_by(col(Audit.new_id), col(Audit.id))
    for audit in session.exec(waiting).all():
        new = get_build(session, audit.new_id)
        if audit.gates:
            _queue_gate(store, session, audit, new)
            continue
        assert audit.old_id is not None
        old = get_build(session, audit.old_id)
        if reason := _lacks_packages(old, new):
            mark_failed(session, audit, reason)
        elif old.status.finished and new.status.finished:
            _enqueue(store, session, audit, new)


def _queue_gate(store: Store, session: Session, gate: Audit, build: Build) -> None:
    """It runs last, so that whoever waits for its verdict can release the build at once."""
    if reason := _lacks_packages(build):
        mark_failed(session, gate, reason)
        return
    if has_unfinished_before(session, build):
        return
    baselines, place = Baselines(session, build.project_id), Place.of(build)
    baseline = baselines.find(place)
    if (
        baseline.id is None
        and not build.afresh_by
        and has_unfinished_before(session, build, in_any_line=True)
    ):
        return
    companions = list_companions(session, gate)
    for release_id in baselines.shipped(place):
        if release_id != baseline.id and release_id not in companions:
            companions[release_id] = audit = Audit.gate_of(build)
            audit.gates, audit.gate_id, audit.old_id = False, gate.id, release_id
            session.add(audit)
            _enqueue(store, session, audit, build)
    if all(audit.status.finished for audit in companions.values()):
        gate.old_id, gate.baseline_failed = baseline.id, baseline.failed
        if reason := why_baseline_is_lost(session, build):
            mark_failed(session, gate, reason)
        else:
            _enqueue(store, session, gate, build)


def _enqueue(store: Store, session: Session, audit: Audit, new: Build) -> None:
    audit.waiting, audit.toolchain = False, (new.recipe or new.project.recipe).toolchain
    store.jobs.enqueue(session, audit)


def _lacks_packages(*builds: Build) -> str | None:
    for build in builds:
        if build.status in (Status.FAILED, Status.CANCELLED):
            outcome = "failed" if build.status is Status.FAILED else "was cancelled"
            return f"Build {build.id} {outcome}, so it has no packages to audit."
        if reason := why_pruned(build):
            return reason
    return None


def mark_failed(session: Session, audit: Audit, error: str) -> None:
    audit.status, audit.finished_at, audit.waiting = Status.FAILED, now(), False
    with announcing_verdicts(session, [audit]):
        # Not checked is never passed, and a pipeline that polls for a verdict must get one.
        audit.verdict, audit.error, audit.progress = Verdict.INCOMPLETE.value, storable(error), None
