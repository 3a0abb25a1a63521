"""The repositories that are watched for new builds, and what was seen in them."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from hipship.store.columns import UtcTime
from hipship.store.tables import now


class Watch(SQLModel, table=True):
    """A dnf or apt repository whose new builds are imported into a release line."""

    id: int = Field(default=None, primary_key=True)
    project_id: int = Field(foreign_key="project.id")
    line: str
    repository: str  # A `dnf:` or `apt:` input, with its package names.
    interval_seconds: int
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    due_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    polled_at: datetime | None = Field(default=None, sa_type=UtcTime)
    error: str | None = None  # Of the last poll.


class WatchedBuild(SQLModel, table=True):
    """A set of packages that a watch has seen, and what became of it."""

    __tablename__ = "watched_build"

    watch_id: int = Field(foreign_key="watch.id", primary_key=True)
    fingerprint: str = Field(primary_key=True)
    build_id: int | None = Field(default=None, foreign_key="build.id")
    error: str | None = None
