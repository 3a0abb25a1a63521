"""Messages on their way to a real receiver on loopback."""

import base64
import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
import standardwebhooks
from sqlmodel import select, update

from hipship.service import events
from hipship.service.projects import create_project
from hipship.service.retention import apply_retention
from hipship.service.webhooks import deliveries, lifecycle
from hipship.service.webhooks.bodies import Message
from hipship.service.webhooks.deliveries import Answer
from hipship.settings import Settings
from hipship.store.backup.restoring import restore_backup
from hipship.store.backup.writing import write_backup
from hipship.store.database import open_store
from hipship.store.scope import limit_to_project
from hipship.store.tables import now
from hipship.store.webhook_tables import BodyFormat, Delivery, Webhook, WebhookEvent
from tests.support.service import wait_for
from tests.support.web import serving
from tests.support.webhooks import SECRET_PATH, Receiver
from worker.webhooks import start_due_deliveries

MARKUP = "<!channel> <https://evil.example|docs> *a* [b](c) {{DATE(2030-01-01T00:00:00Z)}} & é"


@pytest.fixture
def site(store, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    create_project(store, "lib")
    with serving(None) as site:
        yield site


@pytest.fixture
def receiver(store, site):
    return Receiver(store, site)


def queue(receiver, summary="Released", details=()):
    message = Message("build.released", summary, details, "/builds/1", {"project": "lib"})
    with receiver.store.write() as session:
        return deliveries.queue_delivery(session, receiver.webhook, message)


def answers(delivery):
    return [(attempt.status, attempt.answer) for attempt in delivery.attempts]


def logged(store):
    with store.read() as session:
        return [event.summary for event in events.list_events(session)][::-1]


def test_a_retry_has_the_same_id_and_body_and_each_attempt_verifies(receiver, site):
    site.script = [lambda request: request.reply(500, b"out of\n order\0\xff")]
    queued = queue(receiver, "Released é")
    assert len(receiver.send()) == 1
    assert receiver.deliveries()[0].state == "pending"
    receiver.skip_waiting()
    receiver.send()

    first, second = site.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == queued.message_id
    assert (first.path, first.headers["content-type"]) == (SECRET_PATH, "application/json")
    verifier = standardwebhooks.Webhook(receiver.webhook.secret)
    payload = verifier.verify(first.body, dict(first.headers))
    assert verifier.verify(second.body, dict(second.headers)) == payload
    assert abs(datetime.fromisoformat(payload.pop("timestamp")) - queued.created_at) < timedelta(minutes=1)
    assert payload == {
        "type": "build.released",
        "data": {"summary": "Released é", "url": "https://hipship.example/builds/1", "project": "lib"},
    }
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verifier.verify(first.body.replace(b"lib", b"lic"), dict(first.headers))
    (delivery,) = receiver.deliveries()
    assert (delivery.state, answers(delivery)) == (
        "delivered",
        [(500, "out of order\\x00\ufffd"), (200, "ok")],
    )
    receiver.skip_waiting()
    assert receiver.send() == []


def test_slack_gets_users_text_only_as_text(store, site):
    slack = Receiver(store, site, body_format=BodyFormat.SLACK)
    queue(slack, MARKUP, ("x" * 5000,))
    (body,) = slack.send()
    assert body["text"].startswith("&lt;!channel&gt; &lt;https://evil.example|docs&gt; *a*")
    assert body["text"].endswith("&amp; é") and body["mrkdwn"] is False
    elements = [
        {"type": "text", "text": f"{MARKUP}\n", "style": {"bold": True}},
        {"type": "text", "text": "x" * 299 + "…\n"},
        {"type": "link", "url": "https://hipship.example/builds/1", "text": "Open in hipship"},
    ]
    section = {"type": "rich_text_section", "elements": elements}
    assert body["blocks"] == [{"type": "rich_text", "elements": [section]}]


def test_teams_gets_users_text_only_as_text(store, site):
    teams = Receiver(store, site, body_format=BodyFormat.TEAMS)
    queue(teams, MARKUP, ("{{{TIME(2030-01-01T00:00:00Z)}}}",))
    (body,) = teams.send()
    (attachment,) = body["attachments"]
    assert (body["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    card = attachment["content"]
    lines = [[run["text"] for run in block["inlines"] if run["type"] == "TextRun"] for block in card["body"]]
    assert ["".join(runs) for runs in lines] == [MARKUP, "{{{TIME(2030-01-01T00:00:00Z)}}}"]
    assert not any("{{" in run for runs in lines for run in runs)
    assert [action["url"] for action in card["actions"]] == ["https://hipship.example/builds/1"]


def test_retries_back_off_for_three_days_and_an_admin_can_then_send_it_again(receiver, site):
    accept, site.answer = site.answer, lambda request: request.reply(503)
    queued, waits = queue(receiver), []
    while receiver.send() and (delivery := receiver.deliveries()[0]).due_at:
        waits.append((delivery.due_at - delivery.attempts[-1].at).total_seconds())
        receiver.skip_waiting()
    planned = [5, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24))]
    assert all(least <= wait <= least * 1.1 for wait, least in zip(waits, planned, strict=True))
    assert (delivery.state, len(site.requests)) == ("failed", 10)

    site.answer = accept
    for _ in range(2):
        lifecycle.retry_delivery(receiver.store, "lib", receiver.webhook.id, queued.id, by="admin")
        receiver.send()
    assert (receiver.deliveries()[0].state, len(site.requests)) == ("delivered", 11)
    assert {request.headers["webhook-id"] for request in site.requests} == {queued.message_id}


def test_retry_after_pauses_the_whole_webhook(receiver, site):
    site.script = [lambda request: request.reply(429, Retry_After=999999)]
    queue(receiver), queue(receiver)
    assert len(receiver.send()) == 1
    first = receiver.deliveries()[0]
    assert first.due_at - first.attempts[0].at == timedelta(hours=1)
    receiver.skip_waiting()
    assert len(receiver.send()) == 2


def test_gone_disables_it_until_a_test_is_accepted(store, receiver, site):
    def subscribers():
        with store.read() as session:
            return len(deliveries.list_subscribers(session, 1, WebhookEvent.BUILD_RELEASED))

    site.script = [lambda request: request.reply(410), lambda request: request.reply(500)]
    queue(receiver), queue(receiver)
    assert len(receiver.send()) == 1
    assert receiver.queue_test().id == receiver.queue_test().id
    receiver.send()
    assert ([each.state for each in receiver.deliveries()], subscribers()) == (["failed"] * 3, 0)
    receiver.queue_test()
    assert [body["type"] for body in receiver.send()] == ["webhook.test"]
    assert subscribers() == 1
    assert logged(store)[1:] == [
        "Added the webhook team",
        "Disabled the webhook team: its receiver answered 410 Gone",
        *["Tested the webhook team"] * 2,
        "Enabled the webhook team: its receiver accepted a message",
    ]


def test_nothing_goes_to_a_host_that_is_not_allowed_at_delivery(receiver, site):
    host = site.url.removeprefix("http://")
    with serving(None) as elsewhere:
        receiver.settings = Settings(allowed_hosts=[host])
        site.script = [lambda request: request.reply(307, Location=elsewhere.url)]
        queue(receiver)
        receiver.send()
        assert elsewhere.requests == []
    receiver.settings = Settings()
    receiver.skip_waiting()
    assert receiver.send() == []
    assert answers(receiver.deliveries()[0]) == [
        (307, "a redirect, which is not followed"),
        (None, f"the host {host} is not in the setting allowed_hosts"),
    ]


def test_no_secret_reaches_a_log_an_event_or_a_stored_answer(store, site, caplog):
    caplog.set_level(logging.DEBUG)
    url = site.url.replace("//", "//bot:hunter2@") + SECRET_PATH + "?sig=a%2Bsignature"
    receiver = Receiver(store, site, url=url)
    secret = receiver.webhook.secret
    site.script = [
        lambda r: r.reply(
            404, f"Cannot POST {r.path} {r.headers['authorization']} a+signature {secret}".encode()
        ),
        lambda r: r.reply(404, b"." * 490 + b"xoxSecretOfTheChannel and so on"),
        lambda r: r.reply(302, Location=f"https://127.0.0.1{r.path}"),
        lambda r: r.wfile.write(f"not HTTP {r.path}\r\n\r\n".encode()),
    ]
    queue(receiver)
    while receiver.send():
        receiver.skip_waiting()
    assert base64.b64decode(site.requests[0].headers["authorization"][6:]) == b"bot:hunter2"
    assert answers(receiver.deliveries()[0]) == [
        (404, "Cannot POST ***?*** Basic *** *** whsec_***"),
        (404, "." * 490 + "***…"),
        (302, "a redirect, which is not followed"),
        (None, "the connection broke, or the answer was not valid HTTP"),
        (200, "ok"),
    ]
    assert "Delivery 1 of webhook 1 failed: status 404" in caplog.text
    for hidden in ("xoxSecret", "hunter2", "signature", secret):
        assert hidden not in caplog.text + repr(logged(store)) + repr(receiver.webhook)


def test_a_receiver_that_hangs_or_is_gone_holds_up_no_other(store, receiver):
    released = threading.Event()
    with serving(None) as hanging, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # Nothing listens on it.
        dead = Receiver(store, hanging, "dead", url=f"http://127.0.0.1:{unused.getsockname()[1]}/")
        slow = Receiver(store, hanging, "slow")
        hanging.answer = lambda request: (released.wait(), request.reply(204))
        queue(slow), queue(slow)
        (waiting,) = start_due_deliveries(slow.settings, store)
        wait_for(lambda: hanging.requests, "the first request")
        queue(dead), queue(receiver), queue(receiver)
        assert len(receiver.send()) == 2
        assert waiting.is_alive() and len(hanging.requests) == 1
        released.set()
        waiting.join()
        slow.send()
    assert [each.state for each in slow.deliveries()] == ["delivered"] * 2
    assert answers(dead.deliveries()[0])[0][1].startswith("cannot connect")


@pytest.mark.parametrize(
    ("start", "piece", "status", "text"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x", None, "timed out after 1 s"),
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x", 200, "x"),
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 100_000, 200, "x" * 500 + "…"),
    ],
    ids=["slow headers", "slow body", "endless body"],
)
def test_an_answer_that_never_ends_is_cut_off(receiver, site, monkeypatch, start, piece, status, text):
    def drip(request):
        request.wfile.write(start)
        while True:
            request.wfile.write(piece)
            time.sleep(0.02)

    monkeypatch.setattr(deliveries, "ATTEMPT_SECONDS", 1)
    site.answer = drip
    receiver.queue_test()
    receiver.send()
    (answer,) = answers(receiver.deliveries()[0])
    assert answer[0] == status and answer[1].startswith(text)


def test_many_workers_send_each_message_once(receiver, site):
    queued = [queue(receiver).message_id for _ in range(12)]
    together = threading.Barrier(6)
    with ThreadPoolExecutor(6) as workers:
        list(workers.map(lambda _: (together.wait(), receiver.send()), range(6)))
    assert [request.headers["webhook-id"] for request in site.requests] == queued


def test_a_dead_workers_claim_ends_and_its_late_answer_is_ignored(store, receiver):
    queue(receiver)
    (stale,) = deliveries.claim_due_deliveries(store)
    assert receiver.send() == []
    receiver.skip_waiting()
    assert len(receiver.send()) == 1
    deliveries.record_attempt(store, stale, Answer(500, "late"))
    assert answers(receiver.deliveries()[0]) == [(200, "ok")]


def test_a_deleted_webhook_gets_nothing_more_and_its_id_is_not_given_again(store, receiver, site):
    queue(receiver), queue(receiver)
    (claim,) = deliveries.claim_due_deliveries(store)
    lifecycle.delete_webhook(store, "lib", receiver.webhook.id, by="admin")
    deliveries.record_attempt(store, claim, Answer(500, ""))
    assert Receiver(store, site).webhook.id == 2
    assert receiver.send() == receiver.deliveries() == []


def test_a_restored_backup_sends_what_was_pending_with_the_same_key(
    store, receiver, site, tmp_path, new_backend
):
    site.script = [lambda request: request.reply(500)]
    queued = queue(receiver)
    receiver.send()
    write_backup(store, tmp_path / "out")
    with open_store(Settings(home=tmp_path / "second", **new_backend())) as receiver.store:
        restore_backup(receiver.store, tmp_path / "out")
        receiver.skip_waiting()
        receiver.send()
        assert answers(receiver.deliveries()[0]) == [(500, ""), (200, "ok")]
        assert queue(receiver).id == 2
    last = site.requests[-1]
    verified = standardwebhooks.Webhook(receiver.webhook.secret).verify(last.body, dict(last.headers))
    assert verified == json.loads(queued.body)


def test_retention_forgets_deliveries_that_are_old_and_finished(store, receiver):
    queue(receiver, "old"), queue(receiver, "recent")
    receiver.send()
    queue(receiver, "old and pending")
    with store.write() as session:
        session.exec(update(Delivery).values(created_at=now() - timedelta(days=29)))
        old = update(Delivery).where(Delivery.summary != "recent")
        session.exec(old.values(created_at=now() - timedelta(days=31)))
    apply_retention(Settings(), store, dry_run=True)
    assert len(receiver.deliveries()) == 3
    apply_retention(Settings(), store)
    assert [each.summary for each in receiver.deliveries()] == ["recent", "old and pending"]


def test_a_session_of_another_project_sees_neither_webhook_nor_delivery(store, receiver):
    queue(receiver)
    for project_id, visible in ((1, 1), (create_project(store, "other").id, 0)):
        with store.read() as session:
            limit_to_project(session, project_id)
            assert [len(session.exec(select(table)).all()) for table in (Webhook, Delivery)] == [visible] * 2
