"""The event log, who released a build, and tokens that are limited to a project or expire."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("build", sa.Column("released_by", sa.String(), nullable=True))
    with op.batch_alter_table("token") as token:
        token.add_column(sa.Column("project_id", sa.Integer(), nullable=True))
        token.add_column(sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True))
        token.create_foreign_key("fk_token_project_id", "project", ["project_id"], ["id"])
    op.create_table(
        "event",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=True),
        sa.Column("build_id", sa.Integer(), nullable=True),
        sa.Column("summary", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["build_id"], ["build.id"], name="fk_event_build_id"),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_event_project_id"),
        sa.PrimaryKeyConstraint("id", name="pk_event"),
    )
    op.create_index("ix_event_project_id_id", "event", ["project_id", "id"])
    op.create_index("ix_event_build_id", "event", ["build_id"])
    _make_append_only()


def _make_append_only() -> None:
    refusal = "'the event log is append-only'"
    if op.get_bind().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER event_no_{change} BEFORE {change} ON event BEGIN SELECT RAISE(ABORT, {refusal}); END"
            )
        return
    op.execute(
        "CREATE OR REPLACE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
    )
    op.execute(
        "CREATE TRIGGER event_no_change BEFORE UPDATE OR DELETE ON event "
        "FOR EACH ROW EXECUTE FUNCTION refuse_event_change()"
    )
