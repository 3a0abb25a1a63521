"""A build's log and compiles: in the database while it runs, since its worker may be on another machine.

Afterwards the log is in artifact storage. A build whose worker never came back keeps what had been sent.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from hipship.store.database import Store
from hipship.store.tables import UNFINISHED, Build, BuildDetail
from hipship.store.worker_tables import LogChunk

LOG_NAME = "build.log"

_CHUNK_BYTES = 1 << 20  # Each chunk is written under the write lock, so it is kept small.


@dataclass(frozen=True)
class LogPiece:
    data: bytes
    end: int  # The offset of the next piece.
    size: int  # Of the whole log, so far.
    started_at: datetime | None  # Of the attempt whose log it is. Each begins a new one.
    build_ended: bool


def read_piece(store: Store, build_id: int, offset: int) -> LogPiece:
    """Up to a megabyte, from a byte offset; a negative one counts from the end."""
    state = select(Build.log_sha256, Build.started_at, Build.status).where(Build.id == build_id)
    with store.read() as session:
        row, earlier = session.exec(state).one(), None
        # Again if the build has ended or restarted meanwhile, since its chunks went with that.
        while row[0] is None and row != earlier:
            size = _stored_bytes(session, build_id)
            start = slice(offset, None).indices(size)[0]
            data = _read_chunks(session, build_id, start, min(start + _CHUNK_BYTES, size))
            row, earlier = session.exec(state).one(), row
    sha256, started_at, status = row
    if sha256:
        size = store.blobs.size(sha256)
        start = slice(offset, None).indices(size)[0]
        data = store.blobs.read(sha256, offset=start, limit=_CHUNK_BYTES)
    return LogPiece(data, start + len(data), size, started_at, status not in UNFINISHED)


def _read_chunks(session: Session, build_id: int, start: int, end: int) -> bytes:
    if start == end:
        return b""
    query = select(LogChunk.start, LogChunk.data).where(
        LogChunk.build_id == build_id,
        LogChunk.start < end,
        LogChunk.start > start - _CHUNK_BYTES,  # Implied by the next, which no index can answer.
        col(LogChunk.start) + func.length(LogChunk.data) > start,
    )
    chunks = session.exec(query.order_by(col(LogChunk.start)))
    return b"".join(data[max(start - at, 0) : end - at] for at, data in chunks)


def _stored_bytes(session: Session, build_id: int) -> int:
    ends = select(col(LogChunk.start) + func.length(LogChunk.data)).where(LogChunk.build_id == build_id)
    return session.exec(ends.order_by(col(LogChunk.start).desc()).limit(1)).first() or 0


def is_current(session: Session, build_id: int, attempt: str) -> bool:
    """Whether the build is still running, and as this attempt."""
    running = select(Build.id).where(Build.id == build_id, col(Build.status).in_(UNFINISHED))
    return session.exec(running.where(Build.attempt == attempt)).first() is not None


def append_log(store: Store, build_id: int, attempt: str, path: Path) -> None:
    """Send what the database lacks. It keeps the count, so a commit whose answer was lost doubles nothing."""
    with store.read() as session:
        stored = _stored_bytes(session, build_id)
    with path.open("rb") as log:
        size = path.stat().st_size
        while stored < size:
            with store.write() as session:
                if not is_current(session, build_id, attempt):
                    return
                start = log.seek(_stored_bytes(session, build_id))
                if not (data := log.read(_CHUNK_BYTES)):
                    return
                session.add(LogChunk(build_id=build_id, start=start, data=data))
            stored = start + len(data)


def save_units(store: Store, build_id: int, attempt: str, units: list[dict[str, Any]]) -> None:
    with store.write() as session:
        if is_current(session, build_id, attempt):
            session.merge(BuildDetail(build_id=build_id, units=units))


def drop_chunks(session: Session, build_id: int) -> None:
    session.connection().execute(delete(LogChunk).where(col(LogChunk.build_id) == build_id))
