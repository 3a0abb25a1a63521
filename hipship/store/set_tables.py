"""Release sets: builds of several projects that are audited and released as one."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Optional

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, Relationship, SQLModel

from hipship.store.columns import UtcTime, choice_column
from hipship.store.tables import Build, now


class SetState(StrEnum):
    QUEUED = "queued"
    AUDITING = "auditing"
    REFUSED = "refused"
    RELEASED = "released"

    @property
    def finished(self) -> bool:
        return self not in UNDECIDED


UNDECIDED = (SetState.QUEUED, SetState.AUDITING)


class ReleaseSet(SQLModel, table=True):
    __tablename__ = "release_set"

    id: int = Field(default=None, primary_key=True)
    label: str
    line: str
    state: SetState = Field(default=SetState.QUEUED, sa_column=choice_column(SetState))
    reason: str | None = None  # Why it was refused.
    previous_id: int | None = None  # The last set of its line, when it was asked for.
    dropped: list[str] = Field(default_factory=list, sa_type=JSON)  # The names of projects.
    waivers: list[dict[str, str]] = Field(default_factory=list, sa_type=JSON)
    # Those that its audit found, and that no library's own audit had. Null until it has been audited.
    breaks: list[dict[str, Any]] | None = Field(default=None, sa_type=JSON)
    requested_by: str
    progress: str | None = None
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    finished_at: datetime | None = Field(default=None, sa_type=UtcTime)

    libraries: list["SetLibrary"] = Relationship(
        sa_relationship_kwargs={"lazy": "selectin", "order_by": "SetLibrary.build_id"}
    )


class SetLibrary(SQLModel, table=True):
    """One project's place in a set."""

    __tablename__ = "release_set_library"

    set_id: int = Field(default=None, foreign_key="release_set.id", primary_key=True)
    build_id: int = Field(foreign_key="build.id", primary_key=True)
    old_id: int | None = Field(default=None, foreign_key="build.id")  # None: users have nothing of it.
    carried: bool = False  # The request did not name it. It is a release that users keep.
    fingerprint: str | None = None  # Of its own breaks and their excuses, when the set was asked for.

    build: Build = Relationship(
        sa_relationship_kwargs={"foreign_keys": "SetLibrary.build_id", "viewonly": True, "lazy": "selectin"}
    )
    old: Optional[Build] = Relationship(  # noqa: UP045 (SQLModel reads no other spelling)
        sa_relationship_kwargs={"foreign_keys": "SetLibrary.old_id", "viewonly": True, "lazy": "selectin"}
    )


class SetReport(SQLModel, table=True):
    """The JSON of a set's audit, apart from its row so that lists never read it."""

    __tablename__ = "release_set_report"

    set_id: int = Field(foreign_key="release_set.id", primary_key=True)
    document: dict[str, Any] = Field(sa_type=JSON)


class PendingSignature(SQLModel, table=True):
    """An RPM's signed copy while its set is undecided. The server signs, since workers do not have the key."""

    __tablename__ = "release_set_signature"

    set_id: int = Field(foreign_key="release_set.id", primary_key=True)
    artifact_id: int = Field(foreign_key="artifact.id", primary_key=True)
    signed_sha256: str
    signed_size: int = Field(sa_type=BigInteger)
    signed_by: str
    payload_sha256: str
