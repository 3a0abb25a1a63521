"""Results kept between runs, keyed by a digest of all that they depend on."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

# A use within ten minutes of the last is not recorded, so that a run that repeats another writes nothing.
_RECORD_USE = (
    "INSERT INTO uses VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET used = excluded.used"
    " WHERE excluded.used > used + 600"
)


class Cache:
    """A cache that cannot be opened, read or written only costs time, so its errors are ignored."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._hits: set[str] = set()  # recorded with the next write, or at the end

    def get(self, key: str) -> Any:
        with self._lock, suppress(sqlite3.Error, ValueError):
            if row := self._connection.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone():
                self._hits.add(key)
                return json.loads(row[0])
        return None

    def put(self, values: Mapping[str, Any]) -> None:
        self.put_json({key: json.dumps(value, separators=(",", ":")) for key, value in values.items()})

    def put_json(self, texts: Mapping[str, str]) -> None:
        with self._lock, suppress(sqlite3.Error), self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", texts.items())
            self._record_uses(texts)

    def close(self) -> None:
        with self._lock, closing(self._connection), suppress(sqlite3.Error), self._connection:
            self._connection.execute("PRAGMA busy_timeout=1000")  # The record is not worth a long wait.
            self._record_uses(())

    def _record_uses(self, written: Iterable[str]) -> None:
        now = int(time.time())
        self._connection.executemany(_RECORD_USE, ((key, now) for key in sorted({*self._hits, *written})))
        self._hits.clear()


def connect(place: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(place, timeout=30, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=NORMAL")
        connection.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        # Apart, since to change a row is to write its whole value again, and earlier releases expect two columns.
        connection.execute(
            "CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, used INTEGER NOT NULL) WITHOUT ROWID"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


@contextmanager
def open_cache(folder: Path | None, name: str) -> Iterator[Cache]:
    """With no folder, one that lasts for the block."""
    connection = None
    if folder is not None:
        with suppress(OSError, sqlite3.Error):
            folder.mkdir(parents=True, exist_ok=True)
            connection = connect(folder / f"{name}.sqlite")
    with closing(Cache(connection or connect(":memory:"))) as cache:
        yield cache
