"""Results kept between runs, keyed by a digest of all that they depend on."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any


class Cache:
    """A cache that cannot be opened, read or written only costs time, so its errors are ignored."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    def get(self, key: str) -> Any:
        with self._lock, suppress(sqlite3.Error, ValueError):
            row = self._connection.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
            return row and json.loads(row[0])
        return None

    def put(self, values: Mapping[str, Any]) -> None:
        self.put_json({key: json.dumps(value, separators=(",", ":")) for key, value in values.items()})

    def put_json(self, texts: Mapping[str, str]) -> None:
        with self._lock, suppress(sqlite3.Error), self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", texts.items())


def _connect(place: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(place, timeout=30, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=NORMAL")
        connection.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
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
            connection = _connect(folder / f"{name}.sqlite")
    with closing(connection or _connect(":memory:")) as opened:
        yield Cache(opened)
