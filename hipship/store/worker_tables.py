"""What workers write as they run: their heartbeats, and the logs of unfinished builds."""

from datetime import datetime

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel

from hipship.store.columns import UtcTime


class Worker(SQLModel, table=True):
    id: str = Field(primary_key=True)  # Its DBOS executor id.
    seen_at: datetime = Field(sa_type=UtcTime)  # By the database's clock, as is the next.
    alive_until: datetime = Field(sa_type=UtcTime)
    toolchains: dict[str, str] = Field(default_factory=dict, sa_type=JSON)  # Descriptions, by name.
    version: str | None = None


class LogChunk(SQLModel, table=True):
    """A piece of a running build's log, here because the worker's disk may be on another machine."""

    __tablename__ = "log_chunk"

    build_id: int = Field(foreign_key="build.id", primary_key=True)
    start: int = Field(primary_key=True, sa_type=BigInteger)  # Its byte offset in the log.
    data: bytes
