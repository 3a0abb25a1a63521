"""The signed copy of a released RPM."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("artifact", sa.Column("signed_sha256", sa.String(), nullable=True))
    op.add_column("artifact", sa.Column("signed_size", sa.BigInteger(), nullable=True))
    op.add_column("artifact", sa.Column("signed_by", sa.String(), nullable=True))
    op.add_column("artifact", sa.Column("payload_sha256", sa.String(), nullable=True))
    op.create_index("ix_artifact_signed_sha256", "artifact", ["signed_sha256"])
