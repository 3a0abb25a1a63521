"""Tells each webhook, once, of a waiver that is about to expire."""

from datetime import timedelta

from sqlmodel import Session, col, select

from hipship.service.webhooks.bodies import Message
from hipship.service.webhooks.deliveries import list_subscribers, queue_delivery
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.tables import Waiver, now
from hipship.store.webhook_tables import ExpiryNotice, Webhook, WebhookEvent

NOTICE = timedelta(days=7)


def announce_expiring_waivers(settings: Settings, store: Store) -> None:
    """Safe from many processes at once: the notice is stored with the delivery, under the write lock."""
    with store.read() as session:
        if not _untold(session):  # Nearly always, and this takes no lock.
            return
    with store.write() as session:
        for waiver, webhook in _untold(session):
            session.add(ExpiryNotice(webhook_id=webhook.id, waiver_id=waiver.id))
            queue_delivery(session, webhook, _message(waiver))


def _untold(session: Session) -> list[tuple[Waiver, Webhook]]:
    today = now().date()
    expiring = select(Waiver).where(
        ~col(Waiver.lapsed),
        col(Waiver.revoked_at).is_(None),
        col(Waiver.expires).between(today, today + NOTICE),
    )
    return [
        (waiver, webhook)
        for waiver in session.exec(expiring.order_by(col(Waiver.id))).all()
        for webhook in list_subscribers(session, waiver.project_id, WebhookEvent.WAIVER_EXPIRING)
        if session.get(ExpiryNotice, (webhook.id, waiver.id)) is None
    ]


def _message(waiver: Waiver) -> Message:
    project = waiver.baseline.project.name
    return Message(
        WebhookEvent.WAIVER_EXPIRING,
        f"{project}: a waiver expires at the end of {waiver.expires}, UTC",
        (
            f"It waives {waiver.subject or waiver.finding} against {waiver.baseline.label}.",
            f"{waiver.author} gave the reason: {waiver.reason}",
        ),
        f"/projects/{project}#waivers",
        {
            "project": project,
            "waiver": waiver.id,
            "finding": waiver.finding,
            "baseline": waiver.baseline_id,
            "author": waiver.author,
            "reason": waiver.reason,
            "expires": str(waiver.expires),
        },
    )
