"""What a build is built against, and release sets."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def _reference(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}")


def upgrade() -> None:
    op.create_table(
        "build_dependency",
        sa.Column("build_id", sa.Integer(), nullable=False),
        sa.Column("dependency_id", sa.Integer(), nullable=False),
        _reference("build_dependency", "build_id", "build"),
        _reference("build_dependency", "dependency_id", "build"),
        sa.PrimaryKeyConstraint("build_id", "dependency_id", name="pk_build_dependency"),
    )
    op.create_index("ix_build_dependency_dependency_id", "build_dependency", ["dependency_id"])
    op.create_table(
        "release_set",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("previous_id", sa.Integer(), nullable=True),
        sa.Column("dropped", sa.JSON(), nullable=False),
        sa.Column("waivers", sa.JSON(), nullable=False),
        sa.Column("breaks", sa.JSON(), nullable=True),
        sa.Column("requested_by", sa.String(), nullable=False),
        sa.Column("progress", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_release_set"),
    )
    op.create_table(
        "release_set_library",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("build_id", sa.Integer(), nullable=False),
        sa.Column("old_id", sa.Integer(), nullable=True),
        sa.Column("carried", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=True),
        _reference("release_set_library", "set_id", "release_set"),
        _reference("release_set_library", "build_id", "build"),
        _reference("release_set_library", "old_id", "build"),
        sa.PrimaryKeyConstraint("set_id", "build_id", name="pk_release_set_library"),
    )
    op.create_table(
        "release_set_report",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        _reference("release_set_report", "set_id", "release_set"),
        sa.PrimaryKeyConstraint("set_id", name="pk_release_set_report"),
    )
    op.create_table(
        "release_set_signature",
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("artifact_id", sa.Integer(), nullable=False),
        sa.Column("signed_sha256", sa.String(), nullable=False),
        sa.Column("signed_size", sa.BigInteger(), nullable=False),
        sa.Column("signed_by", sa.String(), nullable=False),
        sa.Column("payload_sha256", sa.String(), nullable=False),
        _reference("release_set_signature", "set_id", "release_set"),
        _reference("release_set_signature", "artifact_id", "artifact"),
        sa.PrimaryKeyConstraint("set_id", "artifact_id", name="pk_release_set_signature"),
    )
