"""A webhook with a real receiver on loopback, and the test in the place of the worker's timer."""

import json
from datetime import timedelta

from sqlmodel import update

from hipship.service import webhooks
from hipship.service.webhooks import lifecycle
from hipship.settings import Settings
from hipship.store.tables import now
from hipship.store.webhook_tables import Delivery, Webhook
from worker.webhooks import start_due_deliveries

SECRET_PATH = "/services/T0123ABCD/B0123ABCD/xoxSecretOfTheChannel"


class Receiver:
    """`site` is one of `serving`. It accepts each message until its `answer` or `script` says otherwise."""

    def __init__(self, store, site, name="team", project="lib", url=None, **options):
        self.store, self.site, self.project = store, site, project
        site.answer = lambda request: request.reply(200, b"ok")
        self.settings = Settings(allowed_hosts=["127.0.0.1"])
        self.webhook = lifecycle.create_webhook(
            store,
            project,
            name,
            url or site.url + SECRET_PATH,
            dashboard_url="https://hipship.example/",
            allowed_hosts=self.settings.allowed_hosts,
            by="admin",
            **options,
        )

    def queue_test(self):
        return lifecycle.queue_test(self.store, self.project, self.webhook.id, by="admin")

    def send(self):
        """Send all that is due, and return the bodies that this receiver got by it."""
        before = len(self.site.requests)
        while threads := start_due_deliveries(self.settings, self.store):
            for thread in threads:
                thread.join()
        return [json.loads(request.body) for request in self.site.requests[before:]]

    def deliveries(self):
        """Oldest first."""
        with self.store.read() as session:
            return webhooks.list_deliveries(session, self.webhook)[::-1]

    def skip_waiting(self):
        past = now() - timedelta(seconds=1)
        with self.store.write() as session:
            session.exec(update(Delivery).where(Delivery.due_at.is_not(None)).values(due_at=past))
            session.exec(update(Webhook).values(busy_until=past))
