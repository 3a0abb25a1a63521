"""Watched repositories, and what has been seen in each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from hipship.credentials import hide_address_secrets
from hipship.errors import InputError, in_field
from hipship.packages.remote.hosts import check_host
from hipship.packages.remote.published import Published
from hipship.packages.remote.specs import RepositorySpec, parse_spec
from hipship.service import events
from hipship.service.idempotency import IdempotencyKey, recall, remember
from hipship.service.names import check_line, check_text
from hipship.service.projects import get_project
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.escaping import storable
from hipship.store.rows import MAX_ID
from hipship.store.tables import Action, Project, now
from hipship.store.watch_tables import Watch, WatchedBuild

DEFAULT_INTERVAL_SECONDS = 900
MAX_INTERVAL_SECONDS = 366 * 24 * 3600
MAX_REPOSITORY_LENGTH = 2000


@dataclass(frozen=True)
class WatchStatus:
    """A watch as any reader may see it."""

    id: int
    repository: str  # Without its password and query string.
    line: str
    interval_seconds: int
    due_at: datetime
    polled_at: datetime | None
    error: str | None
    builds: list[int]  # Those that it has imported.
    refused: list[str]


def create_watch(
    store: Store,
    project_name: str,
    repository: str,
    *,
    line: str,
    interval_seconds: int,
    allowed_hosts: Sequence[str],
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
) -> Watch:
    with in_field("repository"):
        check_repository(repository, allowed_hosts)
        check_text("repository", repository, longest=MAX_REPOSITORY_LENGTH)
    check_line(line)
    if not 1 <= interval_seconds <= MAX_INTERVAL_SECONDS:
        raise InputError(
            f"The interval must be from 1 to {MAX_INTERVAL_SECONDS:,} seconds.", field="interval_seconds"
        )
    with store.write() as session:
        project = get_project(session, project_name)
        if earlier := recall(session, idempotency):
            return get_watch(session, project, earlier)
        for other in list_watches(session, project):
            if (other.repository, other.line) == (repository, line):
                raise ConflictError(
                    f"Watch {other.id} imports these packages into this line already.", field="repository"
                )
        watch = Watch(
            project_id=project.id, line=line, repository=repository, interval_seconds=interval_seconds
        )
        session.add(watch)
        session.flush()
        remember(session, idempotency, watch.id)
        # Without the repository, whose URL may hold a password.
        events.record(
            session, by, Action.WATCH_CREATED, project, f"Created watch {watch.id} for the line {line}"
        )
    return watch


def list_watches(session: Session, project: Project) -> Sequence[Watch]:
    return session.exec(select(Watch).where(Watch.project_id == project.id).order_by(col(Watch.id))).all()


def get_watch(session: Session, project: Project, watch_id: int) -> Watch:
    watch = session.get(Watch, watch_id) if 0 < watch_id <= MAX_ID else None
    if watch is None or watch.project_id != project.id:
        raise NotFoundError(f"The project {project.name!r} has no watch {watch_id}.")
    return watch


def list_seen(session: Session, watch: Watch) -> Sequence[WatchedBuild]:
    return session.exec(select(WatchedBuild).where(WatchedBuild.watch_id == watch.id)).all()


def read_status(session: Session, watch: Watch) -> WatchStatus:
    seen = list_seen(session, watch)
    return WatchStatus(
        **watch.model_dump(exclude={"repository", "project_id", "created_at"}),
        repository=hide_address_secrets(watch.repository),
        builds=sorted(row.build_id for row in seen if row.build_id),
        refused=sorted(row.error for row in seen if row.error),
    )


def delete_watch(
    store: Store,
    project_name: str,
    watch_id: int,
    *,
    by: str = events.SERVICE,
    idempotency: IdempotencyKey | None = None,
) -> None:
    """The builds that it imported stay."""
    with store.write() as session:
        project = get_project(session, project_name)
        if recall(session, idempotency):
            return
        watch = get_watch(session, project, watch_id)
        remember(session, idempotency, watch.id)
        summary = f"Deleted watch {watch.id} for the line {watch.line}"
        events.record(session, by, Action.WATCH_DELETED, project, summary)
        session.exec(delete(WatchedBuild).where(col(WatchedBuild.watch_id) == watch.id))
        session.delete(watch)


def make_due(store: Store, project_name: str, watch_id: int) -> Watch:
    with store.write() as session:
        watch = get_watch(session, get_project(session, project_name), watch_id)
        watch.due_at = now()
    return watch


def claim_due_watch(store: Store) -> tuple[Watch, Project] | None:
    """The watch that is most overdue, now put off for its interval so that no other worker polls it."""
    due = select(Watch, Project).join(Project).where(Watch.due_at <= now()).order_by(col(Watch.due_at))
    with store.read() as session:
        if session.exec(due).first() is None:  # Nearly always, and this takes no lock.
            return None
    with store.write() as session:
        found = session.exec(due).first()
        if found:
            found[0].due_at = now() + timedelta(seconds=found[0].interval_seconds)
    return found


def record_seen(
    store: Store,
    watch: Watch,
    fingerprints: Iterable[str],
    *,
    build_id: int | None = None,
    error: str | None = None,
) -> bool:
    """False if the watch has been deleted."""
    with store.write() as session:
        if session.get(Watch, watch.id) is None:
            return False
        for fingerprint in fingerprints:
            if session.get(WatchedBuild, (watch.id, fingerprint)) is None:
                session.add(
                    WatchedBuild(
                        watch_id=watch.id,
                        fingerprint=fingerprint,
                        build_id=build_id,
                        error=error and storable(error),
                    )
                )
    return True


def record_poll(store: Store, watch: Watch, error: str | None) -> None:
    with store.write() as session:
        if stored := session.get(Watch, watch.id):
            stored.polled_at, stored.error = now(), error and storable(error)


def check_repository(repository: str, allowed_hosts: Sequence[str]) -> RepositorySpec:
    """Uses no network."""
    spec = parse_spec(repository) if repository.isprintable() else None
    if not isinstance(spec, RepositorySpec) or spec.version:
        raise InputError("Give the repository as dnf:URL#NAME[,NAME...] or apt:URL#[SUITE/]NAME[,NAME...].")
    check_host(spec.url, allowed_hosts)
    return spec


def select_unseen(store: Store, watch: Watch, published: list[Published]) -> list[Published]:
    """The published builds that the watch has yet to import."""
    with store.read() as session:
        seen = {row.fingerprint for row in list_seen(session, watch)}
    if seen:
        return [each for each in published if each.fingerprint not in seen]
    # A repository may hold years of builds. The newest is the baseline for what comes next.
    record_seen(store, watch, [each.fingerprint for each in published[:-1]])
    return published[-1:]
