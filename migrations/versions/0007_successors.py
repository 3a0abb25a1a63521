"""Comparisons of each build that dropped a header with the one before it. Those of stored builds are due."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "successor_search",
        sa.Column("old_id", sa.Integer(), sa.ForeignKey("build.id"), nullable=False),
        sa.Column("new_id", sa.Integer(), sa.ForeignKey("build.id"), nullable=False),
        sa.Column("due", sa.BigInteger(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("old_id", "new_id", name="pk_successor_search"),
    )
    op.create_index("ix_successor_search_due", "successor_search", ["due"])
    op.execute(
        "INSERT INTO successor_search (old_id, new_id, due, found) SELECT previous_id, build_id, 0, '{}' "
        "FROM build_figures WHERE build_id IN (SELECT dropped_id FROM header_run)"
    )
