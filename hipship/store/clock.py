"""The one clock that every worker shares."""

from datetime import UTC, datetime

from sqlmodel import Session, func, select

from hipship.store.tables import now


def database_time(session: Session) -> datetime:
    """The database's time, because hosts' clocks differ. SQLite has one host."""
    if session.get_bind().dialect.name == "sqlite":
        return now()
    time: datetime = session.exec(select(func.clock_timestamp())).one()
    return time.astimezone(UTC)
