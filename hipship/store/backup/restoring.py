"""Restores a backup into an empty store. The rows arrive in one transaction, after their files."""

from collections.abc import Callable
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, delete, literal, select
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, SQLModel, col

from hipship.errors import HipshipError, InputError
from hipship.store.backup.manifest import Manifest, check_contents, file_path, listed_files, read_manifest
from hipship.store.backup.rows import load_tables
from hipship.store.database import Store, alembic_config
from hipship.store.errors import ConflictError
from hipship.store.jobs import list_unfinished_jobs
from hipship.store.set_tables import ReleaseSet, SetState
from hipship.store.tables import Build, Status
from hipship.store.worker_tables import LogChunk, Worker


def restore_backup(
    store: Store, folder: Path, on_progress: Callable[[str], None] = lambda _: None
) -> tuple[Manifest, int]:
    """Also returns the number of jobs that were queued again."""
    manifest = read_manifest(folder)
    with store.engine.connect() as connection:
        _require_empty(connection)
        scripts = ScriptDirectory.from_config(alembic_config(connection))
    if manifest.revision not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError(
            f"The backup is from hipship {manifest.hipship}, whose schema revision {manifest.revision} "
            "this one does not know. Restore it with that version or a newer one."
        )
    check_contents(folder, manifest, on_progress)
    for number, sha256 in enumerate(listed_files(folder), 1):
        on_progress(f"Copying files: {number}/{manifest.files}")
        if store.blobs.put(file_path(folder, sha256)) != sha256:
            raise InputError(f"The backup in {folder} changed while it was being restored.")
    on_progress("Loading the database")
    try:
        with store.write() as session:
            connection = session.connection()
            _require_empty(connection)
            connection.execute(delete(Worker))
            config = alembic_config(connection)
            if manifest.revision != scripts.get_current_head():
                # The rows fit the tables of their own time, and the migrations take them from there.
                SQLModel.metadata.drop_all(connection)
                command.stamp(config, "base")
                command.upgrade(config, manifest.revision)
            load_tables(connection, manifest.tables, folder)
            command.upgrade(config, "head")
            connection.execute(delete(Worker))  # They work for the store that was saved.
            return manifest, _queue_again(store, session)
    except DBAPIError as error:
        raise HipshipError(f"The database did not take the backup, and is unchanged: {error.orig}") from error


def _require_empty(connection: Connection) -> None:
    for table in SQLModel.metadata.sorted_tables:
        if table.name != Worker.__tablename__ and connection.scalar(
            select(literal(1)).select_from(table).limit(1)
        ):
            raise ConflictError(
                f"This store is not empty: the table {table.name!r} has rows. "
                "Restore into a new HIPSHIP_HOME or a new database."
            )


def _queue_again(store: Store, session: Session) -> int:
    """The queue's own tables are not saved: each unfinished row gets a new job."""
    rows = list_unfinished_jobs(session)
    for row in sorted(rows, key=lambda row: row.id):
        row.progress = None
        if isinstance(row, ReleaseSet):
            row.state = SetState.QUEUED
        else:
            row.status, row.started_at, row.worker = Status.QUEUED, None, None
        if isinstance(row, Build):
            row.attempt = None
            session.execute(delete(LogChunk).where(col(LogChunk.build_id) == row.id))
        store.jobs.enqueue(session, row)
    return len(rows)
