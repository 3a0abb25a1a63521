"""Writes a backup while the service runs."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic.migration import MigrationContext
from sqlalchemy import Connection
from sqlmodel import SQLModel

from hipship.errors import InputError
from hipship.store.backup.manifest import FILE_LIST, FORMAT, Manifest, file_path, write_manifest
from hipship.store.backup.rows import dump_tables
from hipship.store.blobs import DamagedBlobError, sha256_of
from hipship.store.database import Store
from hipship.store.references import needed_hashes
from hipship.store.tables import now
from hipship.store.verification import Fault, describe_fault
from hipship.version import __version__


def write_backup(
    store: Store, folder: Path, on_progress: Callable[[str], None] = lambda _: None
) -> tuple[Manifest, list[Fault]]:
    """Also returns the files that the store has lost. One of those does not stop the rest being saved."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and is not an empty folder.")
    store.blobs.ping()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "tables").mkdir(mode=0o700)  # Of two backups to one folder, the second stops here.
    try:
        return _write(store, folder, on_progress)
    except BaseException:
        for part in folder.iterdir():
            shutil.rmtree(part) if part.is_dir() else part.unlink()
        raise


def _write(store: Store, folder: Path, on_progress: Callable[[str], None]) -> tuple[Manifest, list[Fault]]:
    (folder / "files").mkdir(mode=0o700)
    copied: set[str] = set()
    while True:
        on_progress("Saving the database")
        with _snapshot(store) as connection:
            moment, revision = now(), MigrationContext.configure(connection).get_current_revision()
            tables = dump_tables(connection, SQLModel.metadata.tables, folder)
            needed = needed_hashes(connection)
        wanted, faults = sorted(needed - copied), []
        for number, sha256 in enumerate(wanted, 1):
            on_progress(f"Copying files: {number}/{len(wanted)}")
            if fault := _copy(store, sha256, file_path(folder, sha256)):
                faults.append(fault)
            else:
                copied.add(sha256)
        # Otherwise retention took a file after the snapshot. The next one has that build as pruned.
        if all(fault.builds for fault in faults):
            break
    for sha256 in copied - needed:
        file_path(folder, sha256).unlink()
    saved = sorted(copied & needed)
    with (folder / FILE_LIST).open("w") as listing:
        listing.writelines(f"{sha256}\n" for sha256 in saved)
    assert revision is not None  # open_store has migrated.
    manifest = Manifest(
        format=FORMAT,
        hipship=__version__,
        revision=revision,
        created_at=moment,
        tables=tables,
        files=len(saved),
        file_list_sha256=sha256_of(folder / FILE_LIST),
        lost_files=[fault.sha256 for fault in faults],
    )
    write_manifest(folder, manifest)
    _flush(folder)
    return manifest, faults


@contextmanager
def _snapshot(store: Store) -> Iterator[Connection]:
    """Every query sees the database as the first did, and no writer waits."""
    with store.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def _copy(store: Store, sha256: str, path: Path) -> Fault | None:
    path.parent.mkdir(exist_ok=True)
    try:
        store.blobs.copy_to(sha256, path)
    except (FileNotFoundError, DamagedBlobError) as error:
        path.unlink(missing_ok=True)
        return describe_fault(store, sha256, "damaged" if isinstance(error, DamagedBlobError) else "missing")
    return None


def _flush(folder: Path) -> None:
    """A backup that was reported as done must survive a power cut."""
    for parent, _, names in os.walk(folder):
        for name in (*names, "."):
            descriptor = os.open(Path(parent, name), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
