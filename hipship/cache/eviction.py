"""Holds the cache folder to its size limit, by dropping what was least recently used."""

import fcntl
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from hipship.cache import connect
from hipship.cache.folders import disk_usage, drop_unless_in_use, last_use

# Each folder in these is dropped whole, so its users hold it with `in_use`. Others are not hipship's to drop.
FOLDERS = ("ccache", "consumers", "repositories", "roots", "signing")
_DATABASES = ("*.sqlite", "roots/*.sqlite")
_LOCK = "prune.lock"  # its time is that of the last pruning
_EVERY_SECONDS = 600  # To measure a build root takes a second or more.
_HEADROOM = 0.1  # of the limit. To shrink a database is to write all of it again, which should be rare.

_ROWS = "results LEFT JOIN uses USING (key)"
# The results of one run share a second. They are spread over it, so that those which fit can stay.
_TICKS = 64
# A result that an earlier release kept has no recorded use, and counts as the oldest.
_TICK = f"coalesce(used, 0) * {_TICKS} + results.rowid % {_TICKS}"


class _Entry(NamedTuple):
    """A folder, or those results of a database that were last used at one time."""

    used: float
    size: int
    path: Path


def measure(cache: Path) -> dict[Path, int]:
    """The bytes on disk of each database and each cached folder."""
    databases = [path for pattern in _DATABASES for path in cache.glob(pattern) if path.is_file()]
    folders = [path for name in FOLDERS for path in cache.glob(f"{name}/*/") if not path.is_symlink()]
    return {path: _database_size(path) for path in databases} | {path: disk_usage(path) for path in folders}


def prune(cache: Path, limit: int, warn: Callable[[str], None]) -> None:
    """Folders that are in use stay, even above the limit. One process prunes at a time, and others wait."""
    if cache.is_dir():
        with (cache / _LOCK).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            sizes = measure(cache)
            # What a result takes on disk is only estimated, so one round may fall short.
            while (total := sum(sizes.values())) > limit:
                _drop_oldest(sizes, limit, warn)
                sizes = measure(cache)
                if sum(sizes.values()) >= total:
                    break


def prune_if_due(cache: Path, limit: int, warn: Callable[[str], None]) -> None:
    """For the end of any work, which it never fails. It usually costs one `stat`."""
    with suppress(OSError):
        if abs(time.time() - (cache / _LOCK).stat().st_mtime) < _EVERY_SECONDS:
            return
    with suppress(OSError):  # as where the cache is read-only
        prune(cache, limit, warn)


def _drop_oldest(sizes: Mapping[Path, int], limit: int, warn: Callable[[str], None]) -> None:
    entries = [
        entry
        for path, size in sizes.items()
        for entry in (
            _results(path, size) if path.suffix == ".sqlite" else [_Entry(last_use(path), size, path)]
        )
    ]
    excess, headroom = sum(sizes.values()) - limit, limit * _HEADROOM
    times: dict[Path, list[float]] = {}
    # What could never fit goes first, or it would take all the rest with it.
    for entry in sorted(entries, key=lambda entry: (entry.size <= limit, entry.used)):
        if excess <= 0 and (excess <= -headroom or entry.size > headroom):
            break
        if entry.path.suffix == ".sqlite":
            times.setdefault(entry.path, []).append(entry.used)
        elif not drop_unless_in_use(entry.path):
            continue
        elif entry.size > limit > 0:
            warn(f"{entry.path} was dropped from the cache, as it alone is larger than max_cache_bytes.")
        excess -= entry.size
    for database, dropped in times.items():
        _drop_results(database, dropped)


def _files(database: Path) -> Iterable[Path]:
    return (database.with_name(database.name + suffix) for suffix in ("", "-wal", "-shm"))


def _database_size(database: Path) -> int:
    size = 0
    for file in _files(database):
        with suppress(FileNotFoundError):  # The log is there only while someone has the database open.
            size += file.stat().st_size
    return size


def _results(database: Path, size: int) -> list[_Entry]:
    """The file's size, shared out by the length of its rows. A key is stored three times."""
    try:
        with closing(connect(database)) as connection:
            query = f"SELECT {_TICK}, sum(3 * length(key) + length(value)) FROM {_ROWS} GROUP BY 1"
            lengths = dict(connection.execute(query))
    except sqlite3.OperationalError:  # busy or read-only
        return []
    except sqlite3.DatabaseError:  # damaged, and of no use to anyone
        for file in _files(database):
            file.unlink(missing_ok=True)
        return []
    total = sum(lengths.values())
    entries = [_Entry(tick / _TICKS, size * length // total, database) for tick, length in lengths.items()]
    # An earlier round may have deleted every row, and not been able to shrink the file.
    return entries or [_Entry(0, size, database)]


def _drop_results(database: Path, times: Collection[float]) -> None:
    """Others may have it open. A result that one of them has used since has another time, and stays."""
    ticks = json.dumps([round(used * _TICKS) for used in times])
    with suppress(sqlite3.Error), closing(connect(database)) as connection:
        with connection:
            old = f"SELECT key FROM {_ROWS} WHERE {_TICK} IN (SELECT value FROM json_each(?))"
            connection.execute(f"DELETE FROM results WHERE key IN ({old})", (ticks,))
            connection.execute("DELETE FROM uses WHERE key NOT IN (SELECT key FROM results)")
        # Without these two, the file and its log would keep their size.
        connection.execute("VACUUM")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
