"""Removes the packages and logs of old builds. Their rows, file lists and reports stay.

Rows change first and files go afterwards, so a crash in between leaves only orphans for the next run.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, update
from sqlalchemy import select as select_columns
from sqlmodel import Session, col, or_, select

from hipship.service import events
from hipship.service.audits.scheduling import update_verdicts
from hipship.service.baselines import Baselines, Place, next_place
from hipship.service.builds import get_build
from hipship.service.builds.dependencies import list_builds_in_use
from hipship.service.projects import list_lines, list_projects
from hipship.service.webhooks.deliveries import forget_old_deliveries
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.exchange import ATTEMPTS, RESULTS
from hipship.store.references import needed_hashes, references
from hipship.store.set_tables import UNDECIDED, ReleaseSet, SetLibrary
from hipship.store.tables import UNFINISHED, Action, Audit, Build, Project, RequestKey, Waiver, now
from hipship.store.worker_tables import LogChunk
from hipship.text import count

log = logging.getLogger("hipship.retention")

# A file is put before its row commits, so a new one that no row names may be on its way in.
GRACE = timedelta(hours=6)
KEY_LIFETIME = RESULTS_LIFETIME = timedelta(days=30)
_CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True)
class PrunedBuild:
    id: int
    project: str
    line: str
    label: str


@dataclass(frozen=True)
class Pruning:
    builds: tuple[PrunedBuild, ...] = ()
    files: int = 0
    bytes: int = 0
    waiting_files: int = 0  # Not needed, and too new to delete.


def apply_retention(settings: Settings, store: Store, *, dry_run: bool = False) -> Pruning:
    """Safe from many processes at once: each decision is made and carried out under the write lock."""
    if not dry_run:
        with store.write() as session:
            session.execute(delete(RequestKey).where(col(RequestKey.created_at) < now() - KEY_LIFETIME))
            forget_old_deliveries(session)
        store.exchange.delete(ATTEMPTS, before=now() - GRACE)  # What killed workers left.
        store.exchange.delete(RESULTS, before=now() - RESULTS_LIFETIME)
    if settings.keep_builds is None and settings.keep_days is None:
        return Pruning()
    update_verdicts(store)
    with store.read() as session:
        projects = list_projects(session)
    builds: list[PrunedBuild] = []
    for project in projects:
        with store.read() if dry_run else store.write() as session:
            lines = list_lines(session, project)
            needed = _needed(session, project, lines) | list_builds_in_use(session)
            expired = [
                build
                for line in lines
                for build in _past_their_time(session, settings, project, line)
                if build.id not in needed
            ]
            if not dry_run:
                for build in expired:
                    _prune(session, build.id)
        builds += expired
    done = _sweep(store, tuple(builds), dry_run)
    if not dry_run and (done.builds or done.files):
        log.info(
            "Retention pruned %s and deleted %s",
            count(len(done.builds), "build"),
            count(done.files, "file"),
            extra={"bytes": done.bytes},
        )
    return done


def _past_their_time(session: Session, settings: Settings, project: Project, line: str) -> list[PrunedBuild]:
    query = select_columns(
        *map(col, (Build.id, Build.label, Build.finished_at, Build.pinned_at, Build.released_at))
    ).where(col(Build.project_id) == project.id, col(Build.line) == line, col(Build.pruned_at).is_(None))
    rows = session.execute(query.order_by(col(Build.id).desc())).all()
    return [
        PrunedBuild(row.id, project.name, line, row.label)
        for row in reversed(rows[settings.keep_builds or 0 :])
        if row.finished_at
        and not (row.pinned_at or row.released_at)
        and (now() - row.finished_at).days >= (settings.keep_days or 0)
    ]


def _needed(session: Session, project: Project, lines: Sequence[str]) -> set[int | None]:
    """Both sides of each unfinished audit, undecided sets' builds, and the baseline of each gate that may yet run."""
    auditing = session.exec(select(Audit.old_id, Audit.new_id).where(col(Audit.status).in_(UNFINISHED))).all()
    needed = {side for sides in auditing for side in sides}
    needed.update(
        session.exec(select(SetLibrary.build_id).join(ReleaseSet).where(col(ReleaseSet.state).in_(UNDECIDED)))
    )
    ungated = select(Build.line, Build.id, Build.version).where(
        Build.project_id == project.id,
        or_(col(Build.status).in_(UNFINISHED), col(Build.id).in_([new for _, new in auditing])),
    )
    places = [next_place(session, project, line) for line in lines]
    places += [Place(*row) for row in session.exec(ungated)]
    # Pinned builds are kept anyway. These are the baselines for when the pins are lifted.
    baselines = Baselines(session, project.id, pins=False)
    for baseline_id, place in _passes_on_waivers(session, project):
        # Without the waiver, the builds that rest on this one are gated again, unless a release followed.
        if baselines.last_release(place.line) == baselines.last_release(place.line, place.id):
            needed.add(baseline_id)
            places.append(place)
    return needed | {baselines.find(place).id for place in places}


def _passes_on_waivers(session: Session, project: Project) -> list[tuple[int | None, Place]]:
    """Baseline and build of each passed gate that a waiver's end would judge again."""
    waived = select(Waiver.baseline_id).where(col(Waiver.revoked_at).is_(None), ~col(Waiver.lapsed))
    query = (
        select(Audit.old_id, Build.line, Build.id, Build.version)
        .join(Build, col(Build.id) == Audit.new_id)
        .where(Build.project_id == project.id, col(Build.released_at).is_(None))
        .where(Audit.gates, Audit.verdict == "pass", col(Audit.old_id).in_(waived))
    )
    return [(old_id, Place(line, new_id, version)) for old_id, line, new_id, version in session.exec(query)]


def _prune(session: Session, build_id: int) -> None:
    build = get_build(session, build_id)
    summary = f"Removed the packages and the log of {build.label}"
    events.record(session, events.SERVICE, Action.BUILD_PRUNED, build, summary)
    session.execute(
        update(Build).where(col(Build.id) == build_id).values(pruned_at=now(), log_sha256=None, attempt=None)
    )
    session.execute(delete(LogChunk).where(col(LogChunk.build_id) == build_id))


def _sweep(store: Store, builds: tuple[PrunedBuild, ...], dry_run: bool) -> Pruning:
    cutoff = now() - GRACE
    with store.read() as session:
        founded = session.exec(select(func.min(Project.created_at))).one()
        if dry_run:
            going = {build.id for build in builds}
            needed = {each.sha256 for each in references(session.connection()) if each.build_id not in going}
        else:
            needed = needed_hashes(session.connection())
    files = size = waiting = 0
    for blob in store.blobs.scan():
        # What is older than the database is not its own: a new one must not empty an old bucket.
        if blob.sha256 in needed or founded is None or blob.written_at < founded - _CLOCK_SKEW:
            continue
        if blob.written_at >= cutoff:
            waiting += 1
            continue
        if not dry_run:
            with store.write() as session:
                if any(references(session.connection(), blob.sha256)):
                    continue
                if not store.blobs.delete_if_older(blob.sha256, cutoff):
                    continue
        files, size = files + 1, size + blob.size
    if not dry_run:
        with store.write():
            store.blobs.delete_leftovers(cutoff)
    return Pruning(builds, files, size, waiting)
