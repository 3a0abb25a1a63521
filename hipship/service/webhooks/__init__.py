"""Webhooks. This module finds and lists them and their deliveries.

`lifecycle` has what an admin does, `announcements` and `expiry` what queues a message, and `deliveries` the queue.
"""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from hipship.store.errors import NotFoundError
from hipship.store.rows import clamp_id
from hipship.store.tables import Project
from hipship.store.webhook_tables import Delivery, Webhook


def list_webhooks(session: Session, project: Project) -> Sequence[Webhook]:
    query = select(Webhook).where(Webhook.project_id == project.id)
    return session.exec(query.order_by(col(Webhook.id))).all()


def get_webhook(session: Session, project: Project, webhook_id: int) -> Webhook:
    webhook = session.get(Webhook, clamp_id(webhook_id))
    if webhook is None or webhook.project_id != project.id:
        raise NotFoundError(f"The project {project.name!r} has no webhook {webhook_id}.")
    return webhook


def get_delivery(session: Session, webhook: Webhook, delivery_id: int) -> Delivery:
    delivery = session.get(Delivery, clamp_id(delivery_id))
    if delivery is None or delivery.webhook_id != webhook.id:
        raise NotFoundError(f"The webhook {webhook.name!r} has no delivery {delivery_id}.")
    return delivery


def list_deliveries(
    session: Session, of: Project | Webhook, *, before: int | None = None, limit: int = 50
) -> Sequence[Delivery]:
    """Newest first."""
    owner = Delivery.project_id if isinstance(of, Project) else Delivery.webhook_id
    query = select(Delivery).where(owner == of.id, Delivery.id < clamp_id(before))
    return session.exec(query.order_by(col(Delivery.id).desc()).limit(limit)).all()
