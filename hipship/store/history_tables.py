"""Tables that are filled when a build succeeds or is audited, so that history is looked up and never scanned.

A project-limited session does not filter them: reach them through a project, build or audit that it gave.
"""

from typing import Any

from sqlalchemy import JSON, BigInteger, Index
from sqlmodel import Field, SQLModel

# For all tables, of which these are defined first. Named constraints can be altered later, on SQLite too.
SQLModel.metadata.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
}


class BuildFigures(SQLModel, table=True):
    """One for each build that has succeeded, and is not withdrawn."""

    __tablename__ = "build_figures"
    __table_args__ = (Index(None, "project_id", "line", "build_id"),)

    build_id: int = Field(foreign_key="build.id", primary_key=True)
    project_id: int = Field(foreign_key="project.id")
    line: str
    position: int  # Among its line's successful builds, from 0, so that a run's length is a subtraction.
    previous_id: int | None = Field(foreign_key="build.id")
    headers: int
    package_bytes: int = Field(sa_type=BigInteger)


class HeaderRun(SQLModel, table=True):
    """Every successful build of the line ships the header, from `first_id` to the one before `dropped_id`."""

    __tablename__ = "header_run"
    __table_args__ = (Index(None, "project_id", "line", "dropped_id"),)

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    header: str = Field(primary_key=True)  # Its include spelling.
    first_id: int = Field(foreign_key="build.id", primary_key=True)
    line: str
    dropped_id: int | None = Field(foreign_key="build.id")  # None: the line's latest build ships it.


class HeaderRemoval(SQLModel, table=True):
    """A `header-removed` finding, apart from its report, which can be megabytes."""

    __tablename__ = "header_removal"

    audit_id: int = Field(foreign_key="audit.id", primary_key=True)
    header: str = Field(primary_key=True)
    finding: str
    fate: str
    replacements: list[dict[str, Any]] = Field(sa_type=JSON)


class SuccessorSearch(SQLModel, table=True):
    """A build that dropped headers, with the one before it in its line, and what comparing them gave."""

    __tablename__ = "successor_search"

    old_id: int = Field(foreign_key="build.id", primary_key=True)
    new_id: int = Field(foreign_key="build.id", primary_key=True)
    # The Unix time from which a worker may take it. None once it has ended.
    due: int | None = Field(default=0, sa_type=BigInteger, index=True)
    error: str | None = None
    found: dict[str, Any] = Field(
        default_factory=dict, sa_type=JSON
    )  # By header. Empty if an audit has them.


class KernelTally(SQLModel, table=True):
    """Of all the kernels that an audit compared on one target, whether or not each has a row."""

    __tablename__ = "kernel_tally"

    audit_id: int = Field(foreign_key="audit.id", primary_key=True)
    target: str = Field(primary_key=True)
    compared: int
    changed: int


class KernelRow(SQLModel, table=True):
    """One kernel on one target, in both builds of an audit."""

    __tablename__ = "kernel_row"

    audit_id: int = Field(foreign_key="audit.id", primary_key=True)
    rank: int = Field(primary_key=True)  # From 1, for the biggest change.
    kernel: str
    target: str
    old: dict[str, Any] = Field(sa_type=JSON)
    new: dict[str, Any] = Field(sa_type=JSON)
