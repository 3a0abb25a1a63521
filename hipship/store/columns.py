"""The column types and indexes that the tables share."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Column, DateTime, Dialect, Enum, Index, TypeDecorator, text

from hipship.recipe import Recipe


class UtcTime(TypeDecorator[datetime]):
    """Aware times in UTC on every database: SQLite drops the zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class RecipeJson(TypeDecorator[Recipe]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Recipe | None, dialect: Dialect) -> dict[str, Any] | None:
        return None if value is None else value.model_dump(mode="json")

    def process_result_value(self, value: dict[str, Any] | None, dialect: Dialect) -> Recipe | None:
        return None if value is None else Recipe.model_validate(value)


def choice_column(members: type[StrEnum], *, nullable: bool = False) -> Column[Any]:
    """A text column holding a member's value, so that a new member needs no migration."""
    as_text = Enum(members, native_enum=False, length=16, values_callable=lambda e: [m.value for m in e])
    return Column(as_text, nullable=nullable)


def index_where_set(*columns: str) -> Index:
    """Of the few rows in which the last column is not null."""
    test = text(f"{columns[-1]} IS NOT NULL")
    return Index(None, *columns, sqlite_where=test, postgresql_where=test)
