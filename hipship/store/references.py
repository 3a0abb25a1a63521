"""Which rows need which files of artifact storage. Retention, backups and `verify` all go by this."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, literal, select, union_all
from sqlmodel import col

from hipship.store.set_tables import PendingSignature
from hipship.store.tables import Artifact, Build

LOG = "(log)"


class Reference(NamedTuple):
    sha256: str
    build_id: int
    name: str


# A new column that names a stored file belongs here, or retention takes that file for an orphan.
_REFERENCES = union_all(
    select(col(Artifact.sha256), col(Artifact.build_id), col(Artifact.name))
    .join(Build)
    .where(col(Build.pruned_at).is_(None)),
    # Only a released build has these, and retention keeps it.
    select(col(Artifact.signed_sha256), col(Artifact.build_id), col(Artifact.name) + " (signed)").where(
        col(Artifact.signed_sha256).is_not(None)
    ),
    select(
        col(PendingSignature.signed_sha256), col(Artifact.build_id), col(Artifact.name) + " (signed)"
    ).join(Artifact),
    select(col(Build.log_sha256), col(Build.id), literal(LOG)).where(col(Build.log_sha256).is_not(None)),
).subquery()


def needed_hashes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_REFERENCES.c.sha256)))


def references(connection: Connection, sha256: str | None = None) -> Iterator[Reference]:
    """Those to one file, or all."""
    query = select(_REFERENCES).order_by(_REFERENCES.c.build_id, _REFERENCES.c.name)
    if sha256:
        query = query.where(_REFERENCES.c.sha256 == sha256)
    return map(Reference._make, connection.execute(query).all())
