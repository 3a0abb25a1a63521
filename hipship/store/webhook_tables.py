"""A project's webhooks, and the messages that are queued for them or were sent."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import JSON, Dialect, Index, TypeDecorator, UniqueConstraint
from sqlmodel import Field, Relationship, SQLModel

from hipship.store.columns import UtcTime, choice_column, index_where_set
from hipship.store.tables import now

# SQLite would give a deleted row's id to the next, and a page that was left open would then act on that one.
_IDS_ARE_NEVER_REUSED = {"sqlite_autoincrement": True}

DeliveryState = Literal["pending", "delivered", "failed"]


class WebhookEvent(StrEnum):
    """What a webhook can subscribe to."""

    BUILD_FINISHED = "build.finished"
    VERDICT_CHANGED = "verdict.changed"
    WAIVER_EXPIRING = "waiver.expiring"
    BUILD_RELEASED = "build.released"
    WATCH_BREAK_FOUND = "watch.break_found"


class BodyFormat(StrEnum):
    STANDARD = "standard"
    SLACK = "slack"
    TEAMS = "teams"


@dataclass(frozen=True)
class Attempt:
    at: datetime
    status: int | None  # None: no answer came.
    answer: str  # The start of its body, or why there is none.


class AttemptsJson(TypeDecorator[list[Attempt]]):
    impl = JSON
    cache_ok = True
    _adapter = TypeAdapter(list[Attempt])

    def process_bind_param(self, value: list[Attempt] | None, dialect: Dialect) -> Any:
        return self._adapter.dump_python(value or [], mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> list[Attempt]:
        return self._adapter.validate_python(value)


class Webhook(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("project_id", "name"), _IDS_ARE_NEVER_REUSED)

    id: int = Field(default=None, primary_key=True)
    project_id: int = Field(foreign_key="project.id")
    name: str
    url: str = Field(repr=False)  # Its path is a secret: whoever knows Slack's can post to the channel.
    secret: str = Field(repr=False)  # Signing needs the key itself, so it cannot be stored as a hash.
    format: BodyFormat = Field(sa_column=choice_column(BodyFormat))
    events: list[str] = Field(sa_type=JSON)
    dashboard_url: str  # What its messages' links start with. A worker does not know the server's address.
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    disabled_at: datetime | None = Field(default=None, sa_type=UtcTime)  # When it answered 410 Gone.

    claim: str | None = None  # The one attempt that may be under way.
    # By the database's clock: the end of that claim, or of the pause that the receiver asked for.
    busy_until: datetime | None = Field(default=None, sa_type=UtcTime)


class Delivery(SQLModel, table=True):
    """One message to one webhook."""

    __tablename__ = "webhook_delivery"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "webhook_id", "id"),
        index_where_set("webhook_id", "due_at"),
        _IDS_ARE_NEVER_REUSED,
    )

    id: int = Field(default=None, primary_key=True)
    project_id: int = Field(foreign_key="project.id")
    webhook_id: int = Field(foreign_key="webhook.id")
    message_id: str  # The header webhook-id, which is the same in every attempt.
    event: str
    summary: str
    body: str
    attempts: list[Attempt] = Field(default_factory=list, sa_type=AttemptsJson)
    created_at: datetime = Field(default_factory=now, sa_type=UtcTime)
    due_at: datetime | None = Field(default=None, sa_type=UtcTime)  # Of the next attempt, if there is one.
    delivered_at: datetime | None = Field(default=None, sa_type=UtcTime)

    webhook: Webhook = Relationship(sa_relationship_kwargs={"viewonly": True})

    @property
    def state(self) -> DeliveryState:
        return "delivered" if self.delivered_at else "pending" if self.due_at else "failed"


class ExpiryNotice(SQLModel, table=True):
    """The webhook has been told of the waiver's expiry. This outlasts the delivery, which retention removes."""

    __tablename__ = "webhook_expiry_notice"

    webhook_id: int = Field(foreign_key="webhook.id", primary_key=True)
    waiver_id: int = Field(foreign_key="waiver.id", primary_key=True)
