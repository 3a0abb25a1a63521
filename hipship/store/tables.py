"""The main SQL tables. A change to any table needs a migration; a test compares the two."""

from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any, NamedTuple, Optional

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint, text
from sqlmodel import Field, Relationship, SQLModel

from hipship.options import Depth, Release
from hipship.recipe import DEFAULT_TOOLCHAIN, Recipe
from hipship.store.columns import RecipeJson, UtcTime, choice_column, index_where_set

DEFAULT_LINE = "main"


class Status(StrEnum):
    """The state of a job. What the gate decided is the verdict, which is apart from this."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        return self not in UNFINISHED


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class Origin(StrEnum):
    BUILT = "built"
    UPLOADED = "uploaded"
    WATCHED = "watched"


class Role(StrEnum):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    CI = "ci"
    MANAGER = "manager"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Action(StrEnum):
    PROJECT_CREATED = "project-created"
    PROJECT_CHANGED = "project-changed"
    BUILD_STARTED = "build-started"
    BUILD_UPLOADED = "build-uploaded"
    BUILD_CANCELLED = "build-cancelled"
    BUILD_PINNED = "build-pinned"
    BUILD_UNPINNED = "build-unpinned"
    BUILD_RELEASED = "build-released"
    BUILD_WITHDRAWN = "build-withdrawn"
    BUILD_PRUNED = "build-pruned"
    SET_REQUESTED = "set-requested"
    SET_REFUSED = "set-refused"
    SET_RELEASED = "set-released"
    LINE_STARTED_AFRESH = "line-afresh"
    AUDIT_REQUESTED = "audit-requested"
    WAIVER_CREATED = "waiver-created"
    WAIVER_REVOKED = "waiver-revoked"
    WATCH_CREATED = "watch-created"
    WATCH_DELETED = "watch-deleted"
    WEBHOOK_CREATED = "webhook-created"
    WEBHOOK_DELETED = "webhook-deleted"
    WEBHOOK_TESTED = "webhook-tested"
    WEBHOOK_RETRIED = "webhook-retried"
    WEBHOOK_DISABLED = "webhook-disabled"
    WEBHOOK_ENABLED = "webhook-enabled"
    TOKEN_CREATED = "token-created"
    TOKEN_REVOKED = "token-revoked"


def now() -> datetime:
    return datetime.now(UTC)


class Project(SQLModel, table=True):
    id: int = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    recipe: Recipe = Field(sa_type=RecipeJson)
    depth: Depth = Field(sa_column=choice_column(Depth))
    # What is left out follows the service's settings.
    policy: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    consumers: list[dict[str, Any]] | None = Field(default=None, sa_type=JSON)
    # For compiling its headers: any of standards, flags, defines, dependencies and prelude.
    compile: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    # A migration clears it, so that the service works out each build's version and each gate's `outdated`.
    gates_reviewed: bool = True
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)


class ChangelogText(SQLModel, table=True):
    """A changelog that came with a request, apart from its build or audit so that lists never read it."""

    __tablename__ = "changelog"

    id: int = Field(default=None, primary_key=True)
    text: str


class Build(SQLModel, table=True):
    """One set of packages, made by a worker or uploaded. Ids give the order of builds in a line."""

    __table_args__ = (
        Index(None, "project_id", "line", "id"),
        Index(None, "project_id", "id"),
        Index(None, "status"),
        index_where_set("project_id", "line", "pinned_at"),
        index_where_set("project_id", "line", "released_at"),
        index_where_set("project_id", "line", "afresh_by"),
        index_where_set("retry_of_id"),
    )

    id: int = Field(default=None, primary_key=True)
    project_id: int = Field(foreign_key="project.id")
    line: str
    label: str
    origin: Origin = Field(sa_column=choice_column(Origin))
    status: Status = Field(default=Status.QUEUED, sa_column=choice_column(Status))
    error: str | None = None
    release: Release | None = Field(
        default=None, sa_column=choice_column(Release, nullable=True)
    )  # None: inferred.
    changelog_id: int | None = Field(default=None, foreign_key="changelog.id")
    release_stated_by: str | None = None
    changelog_given_by: str | None = None
    version: str | None = None  # Dotted numbers, from its packages or else its label.
    retry_of_id: int | None = None

    recipe: Recipe | None = Field(default=None, sa_type=RecipeJson)  # As it was when the build was queued.
    overrides: dict[str, Any] | None = Field(default=None, sa_type=JSON)  # What it chose of that recipe.
    ref: str | None = None
    gpu_targets: list[str] | None = Field(default=None, sa_type=JSON)  # As asked for, then as built.
    commit: str | None = None
    toolchain: str | None = None
    seconds: float | None = None

    progress: str | None = None
    attempt: str | None = None  # The one that may publish its result.
    worker: str | None = None
    log_sha256: str | None = None

    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    started_at: datetime | None = Field(default=None, sa_type=UtcTime)
    finished_at: datetime | None = Field(default=None, sa_type=UtcTime)
    pinned_at: datetime | None = Field(default=None, sa_type=UtcTime)
    pinned_by: str | None = None  # It outlasts the pin, for the builds that were released under it.
    released_at: datetime | None = Field(default=None, sa_type=UtcTime)
    released_by: str | None = None
    withdrawn_at: datetime | None = Field(default=None, sa_type=UtcTime)
    withdrawn_by: str | None = None
    afresh_by: str | None = None  # The manager who started its line afresh with it.
    pruned_at: datetime | None = Field(default=None, sa_type=UtcTime)  # When retention took its packages.

    project: Project = Relationship(sa_relationship_kwargs={"lazy": "joined"})
    artifacts: list["Artifact"] = Relationship(
        sa_relationship_kwargs={"lazy": "selectin", "order_by": "Artifact.name"}
    )
    # Joined, so that one statement reads a build's status and its audit, and they cannot disagree.
    gate: Optional["Audit"] = Relationship(
        sa_relationship_kwargs={
            "primaryjoin": "and_(Audit.new_id == Build.id, Audit.gates)",
            "uselist": False,
            "viewonly": True,
            "lazy": "joined",
        }
    )

    @property
    def verdict(self) -> str | None:
        return self.gate.verdict if self.gate else None


class BuildDependency(SQLModel, table=True):
    """A build of another project whose packages a build gets in its prefix."""

    __tablename__ = "build_dependency"

    build_id: int = Field(foreign_key="build.id", primary_key=True)
    dependency_id: int = Field(foreign_key="build.id", primary_key=True, index=True)


class BuildDetail(SQLModel, table=True):
    """The long parts of a build's record, apart from its row so that lists never read them."""

    __tablename__ = "build_detail"

    build_id: int = Field(foreign_key="build.id", primary_key=True)
    units: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)  # One a compiled source file.
    tests: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    provenance: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    installs: list[dict[str, Any]] | None = Field(default=None, sa_type=JSON)  # One a package format.


class StoredFile(NamedTuple):
    name: str
    sha256: str
    size: int


class Artifact(SQLModel, table=True):
    """A package file of a build. Its bytes are in artifact storage, under their SHA-256."""

    __table_args__ = (UniqueConstraint("build_id", "name"), Index(None, "package", "version"))

    id: int = Field(default=None, primary_key=True)
    build_id: int = Field(foreign_key="build.id")
    name: str
    sha256: str = Field(index=True)
    size: int = Field(sa_type=BigInteger)
    package: str | None = None
    version: str | None = None
    architecture: str | None = None  # Empty if it suits all. None where it was not recorded.
    file_count: int

    # All are set when a release signs it, or none. The signed copy is a second file in storage.
    signed_sha256: str | None = Field(default=None, index=True)
    signed_size: int | None = Field(default=None, sa_type=BigInteger)
    signed_by: str | None = None  # The key's fingerprint.
    payload_sha256: str | None = None  # The same in both files.

    @property
    def audited(self) -> StoredFile:
        return StoredFile(self.name, self.sha256, self.size)

    @property
    def signed(self) -> StoredFile | None:
        if self.signed_sha256 is None or self.signed_size is None:
            return None
        return StoredFile(self.name, self.signed_sha256, self.signed_size)


class PackageFile(SQLModel, table=True):
    __tablename__ = "package_file"

    artifact_id: int = Field(foreign_key="artifact.id", primary_key=True)
    position: int = Field(primary_key=True)
    path: str
    type: str
    size: int | None = Field(sa_type=BigInteger)


class Audit(SQLModel, table=True):
    __table_args__ = (
        Index(
            "uq_audit_gate", "new_id", unique=True, sqlite_where=text("gates"), postgresql_where=text("gates")
        ),
        Index(None, "status"),
        Index(None, "project_id", "id"),
        index_where_set("gate_id"),
    )

    id: int = Field(default=None, primary_key=True)
    project_id: int | None = None  # The new build's, so that a project's audits are listed from an index.
    # For a gate: unset until its baseline is known, and for good on a first build.
    old_id: int | None = Field(default=None, foreign_key="build.id", index=True)
    new_id: int = Field(foreign_key="build.id", index=True)
    gates: bool = False  # Whether this is the one audit that decides if the new build may ship.
    replaced: bool = False  # It was its build's gate, and another is.
    # Set where it compares a gate's build with a release that users have, and that is not the baseline.
    gate_id: int | None = None
    baseline_failed: bool = False  # Its baseline is a first build that has not passed.
    outdated: bool = False  # Of a gate: its baseline no longer stands.
    depth: Depth = Field(sa_column=choice_column(Depth))
    release: Release | None = Field(default=None, sa_column=choice_column(Release, nullable=True))
    changelog_id: int | None = Field(default=None, foreign_key="changelog.id")
    status: Status = Field(default=Status.QUEUED, sa_column=choice_column(Status))
    waiting: bool = Field(
        default=True, index=True
    )  # Its builds or its baseline are not settled, so it has no job yet.
    toolchain: str = DEFAULT_TOOLCHAIN  # The name that its job is routed by, settled when it is queued.
    worker: str | None = None
    progress: str | None = None
    error: str | None = None

    verdict: str | None = None
    breaks: int | None = None  # Those that fail the gate, without their consequences.
    warnings: int | None = None
    documented: bool = False  # Whether a changelog excused a break.

    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    started_at: datetime | None = Field(default=None, sa_type=UtcTime)
    finished_at: datetime | None = Field(default=None, sa_type=UtcTime)

    old: Build | None = Relationship(
        sa_relationship_kwargs={"foreign_keys": "Audit.old_id", "viewonly": True}
    )
    new: Build = Relationship(sa_relationship_kwargs={"foreign_keys": "Audit.new_id", "viewonly": True})

    @property
    def decides(self) -> bool:
        """Whether it is its build's gate, or stands beside that."""
        return self.gates or (self.new.gate is not None and self.gate_id == self.new.gate.id)

    @classmethod
    def gate_of(cls, build: Build) -> "Audit":
        return cls(
            project_id=build.project_id,
            new_id=build.id,
            gates=True,
            depth=build.project.depth,
            release=build.release,
            changelog_id=build.changelog_id,
        )


class AuditReport(SQLModel, table=True):
    """An audit's JSON, apart from its row so that lists never read it."""

    __tablename__ = "audit_report"

    audit_id: int = Field(foreign_key="audit.id", primary_key=True)
    document: dict[str, Any] = Field(sa_type=JSON)


class Waiver(SQLModel, table=True):
    __table_args__ = (Index(None, "lapsed", "revoked_at", "expires"),)

    id: int = Field(default=None, primary_key=True)
    project_id: int = Field(foreign_key="project.id", index=True)
    baseline_id: int = Field(foreign_key="build.id", index=True)
    finding: str  # An id or a pattern.
    subject: str | None = None  # Of the finding with that id.
    matched: int | None = None  # How many findings, when it was made. None where that was not recorded.
    reason: str
    author: str
    expires: date | None = None  # The last day on which it holds, in UTC.
    lapsed: bool = False  # Whether stored verdicts have taken its expiry into account.
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    revoked_at: datetime | None = Field(default=None, sa_type=UtcTime)
    revoked_by: str | None = None
    created_event_id: int | None = None
    revoked_event_id: int | None = None

    baseline: Build = Relationship(sa_relationship_kwargs={"viewonly": True})


class WaiverMatch(SQLModel, table=True):
    """An audit in which a waiver matches a break or a warning."""

    __tablename__ = "waiver_match"

    waiver_id: int = Field(foreign_key="waiver.id", primary_key=True)
    audit_id: int = Field(foreign_key="audit.id", primary_key=True, index=True)


class Token(SQLModel, table=True):
    id: int = Field(default=None, primary_key=True)
    name: str = Field(index=True)
    role: Role = Field(sa_column=choice_column(Role))
    sha256: str = Field(unique=True)
    project_id: int | None = Field(default=None, foreign_key="project.id")  # None: every project.
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    expires_at: datetime | None = Field(default=None, sa_type=UtcTime)
    revoked_at: datetime | None = Field(default=None, sa_type=UtcTime)

    project: Project | None = Relationship(sa_relationship_kwargs={"lazy": "joined"})

    @property
    def live(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now() < self.expires_at)


class Event(SQLModel, table=True):
    """One thing that somebody did. Triggers keep the table append-only."""

    __table_args__ = (Index(None, "project_id", "id"),)

    id: int = Field(default=None, primary_key=True)
    at: datetime = Field(default_factory=now, sa_type=UtcTime)
    actor: str
    action: Action = Field(sa_column=choice_column(Action))
    project_id: int | None = Field(default=None, foreign_key="project.id")
    build_id: int | None = Field(default=None, foreign_key="build.id", index=True)
    summary: str

    project: Project | None = Relationship(sa_relationship_kwargs={"lazy": "joined"})


class RequestKey(SQLModel, table=True):
    """An idempotency key, and the row that its request made."""

    __tablename__ = "request_key"

    scope: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    fingerprint: str
    row_id: int
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
