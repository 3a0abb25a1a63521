"""Tells transient faults, an unreachable server or a full disk, from those that a retry cannot fix."""

import errno
import re
import sqlite3

import psycopg
from obstore.exceptions import GenericError
from sqlalchemy.exc import DBAPIError

_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded", re.IGNORECASE)
# SQLite answers a full disk with these too, when it is the WAL's index that cannot grow.
_SQLITE_FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


def transient_fault(error: BaseException) -> str | None:
    """The fault in a few words, if the same call may succeed later."""
    if is_disk_full(error):
        return "a disk is full"
    return f"{server.lower()} cannot be reached" if (server := unreachable_server(error)) else None


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that caused it, came from a write that found no room."""
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", None) in _SQLITE_FULL
    if isinstance(error, GenericError):  # obstore keeps only the text of the system's error.
        return bool(_NO_ROOM.search(str(error)))
    return isinstance(error, psycopg.errors.DiskFull) or is_disk_full(error.__cause__)


def unreachable_server(error: BaseException | None) -> str | None:
    """The server that did not answer, if that is what caused this error."""
    if error is None:
        return None
    if isinstance(error, DBAPIError) and error.connection_invalidated:
        return "The database"
    if isinstance(error, psycopg.OperationalError):
        # No state: no connection. 08: a broken one. 53: out of resources. 57: shutting down or starting.
        return "The database" if (error.sqlstate or "08")[:2] in ("08", "53", "57") else None
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):  # A standby, in the middle of a failover.
        return "The database"
    if isinstance(error, sqlite3.Error):
        return "The database" if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY") else None
    if isinstance(error, GenericError):
        return "Artifact storage"
    return unreachable_server(error.__cause__)
