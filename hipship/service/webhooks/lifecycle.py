"""What an admin does: add a webhook, test it, send a failed message again, delete it.

The event log names a webhook and never its address, since every viewer reads it.
"""

from collections.abc import Collection, Sequence

from sqlmodel import col, delete, select

from hipship.errors import InputError, in_field
from hipship.service import events
from hipship.service.names import check_text
from hipship.service.projects import get_project
from hipship.service.webhooks import get_delivery, get_webhook, list_webhooks
from hipship.service.webhooks.addresses import check_receiver, parse_url
from hipship.service.webhooks.bodies import Message
from hipship.service.webhooks.deliveries import TEST_EVENT, queue_delivery
from hipship.service.webhooks.signatures import new_secret
from hipship.store.clock import database_time
from hipship.store.database import Store
from hipship.store.errors import ConflictError
from hipship.store.tables import Action
from hipship.store.webhook_tables import BodyFormat, Delivery, ExpiryNotice, Webhook, WebhookEvent


def create_webhook(
    store: Store,
    project_name: str,
    name: str,
    url: str,
    *,
    body_format: BodyFormat = BodyFormat.STANDARD,
    subscribed: Collection[WebhookEvent] = tuple(WebhookEvent),
    dashboard_url: str,
    allowed_hosts: Sequence[str],
    by: str,
) -> Webhook:
    """A name is used once in a project, so a repeated request makes no second one."""
    name = check_text("name", name, longest=100).strip()
    if "://" in name:
        raise InputError(
            "The name must not be a URL: every viewer sees it in the activity log.", field="name"
        )
    with in_field("url"):
        check_receiver(url, allowed_hosts)
    if not subscribed:
        raise InputError("Choose at least one event.", field="events")
    dashboard = parse_url("dashboard's URL", dashboard_url).copy_with(userinfo=b"", query=None, fragment=None)
    with store.write() as session:
        project = get_project(session, project_name)
        if any(other.name == name for other in list_webhooks(session, project)):
            raise ConflictError(f"A webhook named {name!r} exists already.", field="name")
        webhook = Webhook(
            project_id=project.id,
            name=name,
            url=url,
            secret=new_secret(),
            format=body_format,
            events=[event.value for event in WebhookEvent if event in subscribed],
            dashboard_url=str(dashboard).rstrip("/"),
        )
        session.add(webhook)
        events.record(session, by, Action.WEBHOOK_CREATED, project, f"Added the webhook {name}")
    return webhook


def delete_webhook(store: Store, project_name: str, webhook_id: int, *, by: str) -> None:
    """Its deliveries go with it, those that are still to be sent too."""
    with store.write() as session:
        project = get_project(session, project_name)
        webhook = get_webhook(session, project, webhook_id)
        events.record(session, by, Action.WEBHOOK_DELETED, project, f"Deleted the webhook {webhook.name}")
        for table in (Delivery, ExpiryNotice):
            session.exec(delete(table).where(col(table.webhook_id) == webhook.id))
        session.delete(webhook)


def queue_test(store: Store, project_name: str, webhook_id: int, *, by: str) -> Delivery:
    """For a disabled webhook too. While a test is still to be sent, this gives that one."""
    with store.write() as session:
        project = get_project(session, project_name)
        webhook = get_webhook(session, project, webhook_id)
        pending = select(Delivery).where(Delivery.webhook_id == webhook.id, col(Delivery.due_at).is_not(None))
        if earlier := session.exec(pending.where(Delivery.event == TEST_EVENT)).first():
            return earlier
        message = Message(
            TEST_EVENT,
            f"{project.name}: a test of the webhook {webhook.name}",
            (f"Sent by {by}.",),
            f"/projects/{project.name}",
            {"project": project.name, "webhook": webhook.name, "sent_by": by},
        )
        events.record(session, by, Action.WEBHOOK_TESTED, project, f"Tested the webhook {webhook.name}")
        return queue_delivery(session, webhook, message)


def retry_delivery(
    store: Store, project_name: str, webhook_id: int, delivery_id: int, *, by: str
) -> Delivery:
    """Make its next attempt now, with the same id and body, even if it was given up."""
    with store.write() as session:
        project = get_project(session, project_name)
        webhook = get_webhook(session, project, webhook_id)
        delivery = get_delivery(session, webhook, delivery_id)
        time = database_time(session)
        if delivery.delivered_at is None and (delivery.due_at is None or delivery.due_at > time):
            delivery.due_at = time
            summary = f"Retried delivery {delivery.id} of the webhook {webhook.name}"
            events.record(session, by, Action.WEBHOOK_RETRIED, project, summary)
    return delivery
