"""The queue of messages: who sends which, and what an answer means for the next attempt.

It is apart from the job queue, so a receiver can take no job's place. A worker claims a webhook, not a delivery.
A receiver therefore gets one request at a time, and a dead one holds up only its own messages.
"""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus

from sqlmodel import Session, col, delete, or_, select, update

from hipship.service import events
from hipship.service.webhooks.addresses import excerpt_without_secrets
from hipship.service.webhooks.bodies import Message, one_line, write_body
from hipship.service.webhooks.signatures import new_message_id
from hipship.store.clock import database_time
from hipship.store.database import Store
from hipship.store.tables import Action, Project, now
from hipship.store.webhook_tables import Attempt, Delivery, Webhook, WebhookEvent
from hipship.text import printable

TEST_EVENT = "webhook.test"
ATTEMPT_SECONDS = 15.0
# Far longer than an attempt may take, so that it ends only if the worker has died.
CLAIM_LIFETIME = timedelta(seconds=60)
# The schedule that Standard Webhooks suggests: ten attempts in a little over three days.
RETRY_DELAYS = (
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
LONGEST_PAUSE_SECONDS = 3600
DELIVERY_LIFETIME = timedelta(days=30)
_ANSWER_LENGTH = 500


@dataclass(frozen=True)
class Claim:
    """The right to make one attempt. Both rows are as they were when it was granted."""

    webhook: Webhook
    delivery: Delivery


@dataclass(frozen=True)
class Answer:
    status: int | None  # None: no answer came.
    text: str  # Its body, or why there is none.
    retry_after_seconds: float = 0

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def list_subscribers(session: Session, project_id: int, event: WebhookEvent) -> list[Webhook]:
    query = select(Webhook).where(Webhook.project_id == project_id, col(Webhook.disabled_at).is_(None))
    return [webhook for webhook in session.exec(query.order_by(col(Webhook.id))) if event in webhook.events]


def queue_delivery(session: Session, webhook: Webhook, message: Message) -> Delivery:
    """It is sent if and when the session commits."""
    delivery = Delivery(
        project_id=webhook.project_id,
        webhook_id=webhook.id,
        message_id=new_message_id(),
        event=message.event,
        summary=one_line(message.summary),
        body=write_body(webhook, message),
        due_at=database_time(session),
    )
    session.add(delivery)
    return delivery


def claim_due_deliveries(store: Store) -> list[Claim]:
    """For each webhook that is free, its most overdue delivery."""
    with store.read() as session:
        if not _ready_webhooks(session, database_time(session)):  # Nearly always, and this takes no lock.
            return []
    claims = []
    with store.write() as session:
        time = database_time(session)
        for webhook in _ready_webhooks(session, time):
            due = select(Delivery).where(Delivery.webhook_id == webhook.id, col(Delivery.due_at) <= time)
            delivery = session.exec(due.order_by(col(Delivery.due_at), col(Delivery.id)).limit(1)).one()
            webhook.claim, webhook.busy_until = secrets.token_hex(8), time + CLAIM_LIFETIME
            claims.append(Claim(webhook, delivery))
    return claims


def _ready_webhooks(session: Session, time: datetime) -> Sequence[Webhook]:
    due = select(Delivery.id).where(Delivery.webhook_id == Webhook.id, col(Delivery.due_at) <= time)
    free = or_(col(Webhook.busy_until).is_(None), col(Webhook.busy_until) <= time)
    return session.exec(select(Webhook).where(free, due.exists())).all()


def record_attempt(store: Store, claim: Claim, answer: Answer) -> None:
    """Ends the claim. It does nothing if the webhook is deleted, or another worker has taken it over."""
    text = excerpt_without_secrets(answer.text, _ANSWER_LENGTH, claim.webhook.url, claim.webhook.secret)
    with store.write() as session:
        webhook = session.get(Webhook, claim.webhook.id)
        if webhook is None or webhook.claim != claim.webhook.claim:
            return
        time, delivery = database_time(session), session.get_one(Delivery, claim.delivery.id)
        attempt = Attempt(time, answer.status, printable(" ".join(text.split())))
        delivery.attempts, delivery.due_at = [*delivery.attempts, attempt], None
        webhook.claim = webhook.busy_until = None
        if answer.accepted:
            delivery.delivered_at = time
            _enable(session, webhook)
        elif answer.status == HTTPStatus.GONE:
            _disable(session, webhook)
        else:
            webhook.busy_until = time + timedelta(seconds=answer.retry_after_seconds)
            if (delay := _retry_delay(delivery)) is not None:
                delivery.due_at = max(time + delay, webhook.busy_until)


def _retry_delay(delivery: Delivery) -> timedelta | None:
    """A test is tried once: somebody is waiting for its result."""
    if delivery.event == TEST_EVENT or len(delivery.attempts) > len(RETRY_DELAYS):
        return None
    # The jitter spreads out the messages that failed together.
    return RETRY_DELAYS[len(delivery.attempts) - 1] * random.uniform(1, 1.1)


def _disable(session: Session, webhook: Webhook) -> None:
    pending = col(Delivery.webhook_id) == webhook.id, col(Delivery.due_at).is_not(None)
    session.exec(update(Delivery).where(*pending).values(due_at=None))
    if webhook.disabled_at is None:
        webhook.disabled_at = now()
        summary = f"Disabled the webhook {webhook.name}: its receiver answered 410 Gone"
        _record(session, Action.WEBHOOK_DISABLED, webhook, summary)


def _enable(session: Session, webhook: Webhook) -> None:
    if webhook.disabled_at:
        webhook.disabled_at = None
        summary = f"Enabled the webhook {webhook.name}: its receiver accepted a message"
        _record(session, Action.WEBHOOK_ENABLED, webhook, summary)


def _record(session: Session, action: Action, webhook: Webhook, summary: str) -> None:
    events.record(session, events.SERVICE, action, session.get_one(Project, webhook.project_id), summary)


def forget_old_deliveries(session: Session) -> None:
    """One that is still to be sent stays, however old."""
    old = col(Delivery.created_at) < now() - DELIVERY_LIFETIME
    session.exec(delete(Delivery).where(old, col(Delivery.due_at).is_(None)))
