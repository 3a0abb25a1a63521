"""Opens the service's state, and hands out sessions."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session

from hipship.bundled import bundled
from hipship.errors import HipshipError
from hipship.options import Limits
from hipship.settings import Settings

# So that SQLModel.metadata is whole, as a backup needs.
from hipship.store import history_tables, watch_tables, webhook_tables, worker_tables  # noqa: F401
from hipship.store.blobs import Blobs
from hipship.store.connections import connect_database, connect_storage, describe_database
from hipship.store.exchange import Exchange
from hipship.store.jobs import JobQueue


@dataclass(frozen=True)
class Store:
    engine: Engine
    blobs: Blobs
    jobs: JobQueue
    work_dir: Path  # Scratch space for jobs and uploads, which can be too large for /tmp.
    limits: Limits
    exchange: Exchange

    def read(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed unless the block raises. Keep it short: it holds the one write lock.

        That lock is what makes "look, then write" safe, and commits builds in the order of their ids.
        """
        with self.read() as session, session.begin():
            _take_write_lock(session.connection())
            yield session


def _take_write_lock(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        # The time-out frees the lock when its holder's machine dies.
        connection.exec_driver_sql(
            "SELECT set_config('idle_in_transaction_session_timeout', '120s', true), "
            "pg_advisory_xact_lock(hashtext('hipship'))"
        )


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    """Open the store that the settings name, creating or upgrading it first."""
    home = settings.home
    engine = connect_database(settings)
    database = f"The database {describe_database(engine)}"
    try:
        try:
            (home / "work").mkdir(parents=True, exist_ok=True)
            objects = connect_storage(settings)
            with _migration_lock(engine, home):
                _migrate(engine)
                jobs = JobQueue(engine)
        except OSError as error:
            raise HipshipError(f"{home} cannot be used as hipship's home: {error.strerror}") from error
        except DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            raise HipshipError(f"{database} cannot be opened: {cause}") from error
        except CommandError as error:
            raise HipshipError(f"{database} is from a newer hipship: {error}") from error
        yield Store(engine, Blobs(objects), jobs, home / "work", settings.limits, Exchange(objects))
    finally:
        engine.dispose()


@contextmanager
def _migration_lock(engine: Engine, home: Path) -> Iterator[None]:
    if engine.dialect.name == "sqlite":
        # SQLite refuses, without waiting, one of two processes that turn on WAL together.
        with (home / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # Polled, because DBOS builds indexes concurrently, which waits for any statement that is waiting.
        while not connection.exec_driver_sql(
            "SELECT pg_try_advisory_lock(hashtext('hipship-start'))"
        ).scalar():
            time.sleep(0.1)
        try:
            yield
        finally:
            connection.invalidate()  # The lock ends with the connection.


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    return config


def _migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        _take_write_lock(connection)
        command.upgrade(alembic_config(connection), "head")
