"""A project's webhooks and their deliveries, for admins."""

from datetime import datetime
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import Session

from app.api.json_route import JsonRoute
from app.api.paging import PageDep, WindowDep
from app.web.access import AdminDep, GlobalAdminDep, SessionDep, SettingsDep, StoreDep
from app.web.addresses import PREFIX
from hipship.service import projects, webhooks
from hipship.service.webhooks import lifecycle
from hipship.service.webhooks.addresses import shown_address
from hipship.store.webhook_tables import BodyFormat, Delivery, DeliveryState, Webhook, WebhookEvent

router = APIRouter(prefix="/{name}/webhooks", route_class=JsonRoute)


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="What lists and the event log call it.")
    url: str = Field(description="Its host must be in the setting `allowed_hosts`.")
    format: BodyFormat = BodyFormat.STANDARD
    events: list[WebhookEvent] = list(WebhookEvent)
    dashboard_url: str | None = Field(
        default=None, description="What links in its messages start with. By default, this request's address."
    )


class WebhookOut(BaseModel):
    id: int
    name: str
    url: str = Field(description="Its scheme and host alone: the rest may be a secret.")
    format: BodyFormat
    events: list[WebhookEvent]
    dashboard_url: str
    created_at: datetime
    disabled_at: datetime | None = Field(description="When its receiver answered 410 Gone.")

    @classmethod
    def of(cls, webhook: Webhook, **more: Any) -> Self:
        return cls(**webhook.model_dump(exclude={"url", "secret"}), url=shown_address(webhook.url), **more)


class CreatedWebhook(WebhookOut):
    secret: str = Field(description="The key of its Standard Webhooks signatures. Shown this once.")


class AttemptOut(BaseModel):
    at: datetime
    status: int | None = Field(description="The receiver's HTTP status. Null if no answer came.")
    answer: str = Field(description="The start of the receiver's body, or why there is none.")


class DeliveryOut(BaseModel):
    id: int
    message_id: str = Field(description="The header `webhook-id`, which is the same in every attempt.")
    event: str
    summary: str
    body: str
    state: DeliveryState
    attempts: list[AttemptOut] = Field(description="Oldest first.")
    created_at: datetime
    due_at: datetime | None = Field(description="When the next attempt is due.")
    delivered_at: datetime | None

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        return cls.model_validate(delivery, from_attributes=True)


def _find(session: Session, name: str, webhook_id: int) -> Webhook:
    return webhooks.get_webhook(session, projects.get_project(session, name), webhook_id)


@router.get("")
def list_webhooks(name: str, admin: AdminDep, session: SessionDep, window: WindowDep) -> list[WebhookOut]:
    found = webhooks.list_webhooks(session, projects.get_project(session, name))
    return [WebhookOut.of(webhook) for webhook in window.cut(found)]


@router.post("", status_code=201)
def create_webhook(
    name: str,
    body: NewWebhook,
    admin: GlobalAdminDep,
    store: StoreDep,
    settings: SettingsDep,
    request: Request,
    response: Response,
) -> CreatedWebhook:
    """A name is used once in a project, so a repeated request makes no second one."""
    webhook = lifecycle.create_webhook(
        store,
        name,
        body.name,
        body.url,
        body_format=body.format,
        subscribed=body.events,
        dashboard_url=body.dashboard_url or str(request.base_url),
        allowed_hosts=settings.allowed_hosts,
        by=admin.name,
    )
    response.headers["Cache-Control"] = "no-store"
    response.headers["Location"] = f"{PREFIX}/projects/{name}/webhooks/{webhook.id}"
    return CreatedWebhook.of(webhook, secret=webhook.secret)


@router.get("/{webhook_id}")
def get_webhook(name: str, webhook_id: int, admin: AdminDep, session: SessionDep) -> WebhookOut:
    return WebhookOut.of(_find(session, name, webhook_id))


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(name: str, webhook_id: int, admin: GlobalAdminDep, store: StoreDep) -> None:
    """Its deliveries go with it, those that are still to be sent too."""
    lifecycle.delete_webhook(store, name, webhook_id, by=admin.name)


@router.post("/{webhook_id}/test", status_code=202)
def test_webhook(name: str, webhook_id: int, admin: AdminDep, store: StoreDep) -> DeliveryOut:
    """Have a worker send a `webhook.test` message, once. If it is accepted, a disabled webhook is enabled."""
    return DeliveryOut.of(lifecycle.queue_test(store, name, webhook_id, by=admin.name))


@router.get("/{webhook_id}/deliveries")
def list_deliveries(
    name: str, webhook_id: int, admin: AdminDep, session: SessionDep, page: PageDep
) -> list[DeliveryOut]:
    """Newest first."""
    webhook = _find(session, name, webhook_id)
    found = webhooks.list_deliveries(session, webhook, before=page.before, limit=page.limit)
    return [DeliveryOut.of(delivery) for delivery in found]


@router.post("/{webhook_id}/deliveries/{delivery_id}/retry", status_code=202)
def retry_delivery(
    name: str, webhook_id: int, delivery_id: int, admin: AdminDep, store: StoreDep
) -> DeliveryOut:
    """Have a worker make the next attempt now. One that was delivered is left as it is."""
    return DeliveryOut.of(lifecycle.retry_delivery(store, name, webhook_id, delivery_id, by=admin.name))
