"""What a build chose of its recipe, and whether its packages install."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("build", sa.Column("overrides", sa.JSON(), nullable=True))
    op.add_column("build_detail", sa.Column("installs", sa.JSON(), nullable=True))
