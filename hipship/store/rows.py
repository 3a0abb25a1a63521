"""Finds rows by ids that a caller gave, which may be any number."""

from typing import TypeVar

from sqlmodel import Session

from hipship.store.errors import NotFoundError
from hipship.store.tables import Audit, Build, Waiver

# Ids are 32 bits wide on PostgreSQL, and a database driver raises on a number that it cannot hold.
MAX_ID = 2**31 - 1

Row = TypeVar("Row", Build, Audit, Waiver)


def get_row(session: Session, table: type[Row], row_id: int) -> Row:
    row = session.get(table, row_id) if 0 < row_id <= MAX_ID else None
    if row is None:
        raise NotFoundError(f"There is no {table.__name__.lower()} {row_id}.")
    return row


def clamp_id(before: int | None) -> int:
    """A bound on ids that the database can hold. None is no bound."""
    return MAX_ID if before is None else min(max(before, 0), MAX_ID)
