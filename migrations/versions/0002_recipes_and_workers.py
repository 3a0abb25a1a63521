"""Recipes, build details, live logs, workers' toolchains, watches, retention and idempotency keys."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _create_tables()
    op.add_column("project", sa.Column("recipe", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("build", sa.Column("recipe", sa.JSON(), nullable=True))
    op.add_column("build", sa.Column("worker", sa.String(), nullable=True))
    op.add_column("build", sa.Column("pruned_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("worker", sa.Column("toolchains", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("worker", sa.Column("version", sa.String(), nullable=True))
    # Long past, so that the jobs of workers from before the upgrade are taken over at once.
    past = "2000-01-01 00:00:00"
    op.add_column(
        "worker", sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False, server_default=past)
    )
    op.add_column("audit", sa.Column("toolchain", sa.String(), nullable=False, server_default="default"))
    op.add_column("audit", sa.Column("worker", sa.String(), nullable=True))
    op.create_index("ix_artifact_sha256", "artifact", ["sha256"])
    _move_into_recipes("project", ("source", "ref", "subfolder", "gpu_targets"))
    _move_into_recipes("build", ("source", "subfolder"))
    op.execute("INSERT INTO build_detail (build_id, units, tests) SELECT id, units, '[]' FROM build")
    op.drop_column("build", "units")


def _move_into_recipes(name: str, fields: tuple[str, ...]) -> None:
    columns = [sa.column(field, sa.JSON() if field == "gpu_targets" else sa.String()) for field in fields]
    table = sa.table(name, sa.column("id", sa.Integer()), sa.column("recipe", sa.JSON()), *columns)
    connection = op.get_bind()
    for row_id, *values in connection.execute(sa.select(table.c.id, *columns)).all():
        if recipe := {field: value for field, value in zip(fields, values, strict=True) if value is not None}:
            connection.execute(table.update().where(table.c.id == row_id).values(recipe=recipe))
    for field in fields:
        op.drop_column(name, field)


def _create_tables() -> None:
    op.create_table(
        "build_detail",
        sa.Column("build_id", sa.Integer(), nullable=False),
        sa.Column("units", sa.JSON(), nullable=False),
        sa.Column("tests", sa.JSON(), nullable=False),
        sa.Column("provenance", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["build_id"], ["build.id"], name="fk_build_detail_build_id"),
        sa.PrimaryKeyConstraint("build_id", name="pk_build_detail"),
    )
    op.create_table(
        "log_chunk",
        sa.Column("build_id", sa.Integer(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["build_id"], ["build.id"], name="fk_log_chunk_build_id"),
        sa.PrimaryKeyConstraint("build_id", "start", name="pk_log_chunk"),
    )
    op.create_table(
        "watch",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("repository", sa.String(), nullable=False),
        sa.Column("interval_seconds", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("polled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_watch_project_id"),
        sa.PrimaryKeyConstraint("id", name="pk_watch"),
    )
    op.create_table(
        "watched_build",
        sa.Column("watch_id", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("build_id", sa.Integer(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["build_id"], ["build.id"], name="fk_watched_build_build_id"),
        sa.ForeignKeyConstraint(["watch_id"], ["watch.id"], name="fk_watched_build_watch_id"),
        sa.PrimaryKeyConstraint("watch_id", "fingerprint", name="pk_watched_build"),
    )
    op.create_table(
        "request_key",
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("row_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("scope", "key", name="pk_request_key"),
    )
