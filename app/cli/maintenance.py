"""`hipship prune`, `backup`, `restore` and `verify`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.output import print_json, progress
from hipship.errors import HipshipError, InputError
from hipship.text import count, printable

if TYPE_CHECKING:
    from hipship.settings import Settings
    from hipship.store.database import Store
    from hipship.store.verification import Fault


@contextmanager
def _opened(*, may_be_new: bool = False) -> Iterator[tuple["Settings", "Store"]]:
    from sqlalchemy.exc import DBAPIError

    from hipship.settings import load_settings
    from hipship.store.database import open_store

    settings = load_settings()
    # With a mistyped home, a nightly job would otherwise save and verify nothing, and report success.
    if not (may_be_new or settings.database_url or (settings.home / "hipship.db").exists()):
        raise InputError(
            f"There is no database in {settings.home}. Set HIPSHIP_HOME or HIPSHIP_DATABASE_URL."
        )
    try:
        with open_store(settings) as store:
            yield settings, store
    except DBAPIError as error:
        raise HipshipError(f"The database failed: {error.orig}") from error


def prune(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
) -> None:
    """Remove the packages and logs of builds that keep_builds and keep_days no longer keep."""
    from rich.filesize import decimal

    from hipship.service.retention import GRACE, apply_retention

    with _opened() as (settings, store):
        done = apply_retention(settings, store, dry_run=dry_run)
    if settings.keep_builds is None and settings.keep_days is None:
        print("Retention is off, so every build stays. Set keep_builds or keep_days.")
        return
    for build in done.builds:
        print(printable(f"build {build.id}  {build.project}  {build.line}  {build.label}"))
    pruned, deleted = ("Would prune", "delete") if dry_run else ("Pruned", "deleted")
    builds, files = count(len(done.builds), "build"), count(done.files, "file")
    print(f"{pruned} {builds} and {deleted} {files} ({decimal(done.bytes)}).")
    if done.waiting_files:
        hours = GRACE.total_seconds() / 3600
        print(
            f"Left for a later run: {count(done.waiting_files, 'file')} stored in the last {hours:g} hours."
        )


def backup(dest: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Save the database and the stored files. The service may keep running."""
    from hipship.store.backup.writing import write_backup

    with _opened() as (_, store), progress() as on_progress:
        manifest, faults = write_backup(store, dest, on_progress)
    _print_faults(faults)
    builds = count(manifest.tables["build"].rows, "build")
    print(f"Saved {builds} and {count(manifest.files, 'file')} in {dest}.")
    if faults:
        print(f"The backup lacks {count(len(faults), 'file')} that the store had lost.")
        raise typer.Exit(1)


def restore(src: Annotated[Path, typer.Argument(help="A folder that `hipship backup` wrote.")]) -> None:
    """Load a backup into an empty store, on either kind of database and storage."""
    from hipship.store.backup.restoring import restore_backup

    with _opened(may_be_new=True) as (_, store), progress() as on_progress:
        manifest, jobs = restore_backup(store, src, on_progress)
    builds, files = count(manifest.tables["build"].rows, "build"), count(manifest.files, "file")
    print(f"Restored {builds} and {files} as of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC.")
    if jobs:
        print(f"Queued {count(jobs, 'job')} again.")
    if manifest.lost_files:
        print(
            f"The backup lacks {count(len(manifest.lost_files), 'file')}. `hipship verify` names the builds."
        )


def verify(
    output: Annotated[Literal["text", "json"], typer.Option("--format", help="The output's form.")] = "text",
) -> None:
    """Check each stored package and log against its SHA-256. Exits 1 if one is missing or damaged."""
    from rich.filesize import decimal

    from hipship.store.verification import verify_store

    with _opened() as (_, store), progress() as on_progress:
        found = verify_store(store, on_progress)
    if output == "json":
        print_json(asdict(found))
    else:
        _print_faults(found.faults)
        outcome = f"{len(found.faults):,} missing or damaged" if found.faults else "all intact"
        print(f"Checked {count(found.files, 'file')} ({decimal(found.bytes)}): {outcome}.")
    if found.faults:
        raise typer.Exit(1)


def _print_faults(faults: Iterable["Fault"]) -> None:
    for fault in faults:
        print(f"{fault.state}  {fault.sha256}")
        for build in fault.builds:
            print(
                printable(f"  build {build.id}  {build.project}  {build.line}  {build.label}  {build.file}")
            )
