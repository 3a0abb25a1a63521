"""What is public in a project, and who uses it."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("project", sa.Column("policy", sa.JSON(), nullable=True))
    op.add_column("project", sa.Column("consumers", sa.JSON(), nullable=True))
