"""Which changes tell a project's webhooks what, as a real receiver gets it."""

from datetime import timedelta

import pytest
from sqlmodel import delete

from hipship.service import builds, releases
from hipship.service.audits import runs, scheduling
from hipship.service.builds import attempts, submissions
from hipship.service.projects import create_project
from hipship.service.waivers import lifecycle
from hipship.service.webhooks.expiry import announce_expiring_waivers
from hipship.settings import Settings
from hipship.store.tables import Origin, now
from hipship.store.webhook_tables import BodyFormat, Delivery, WebhookEvent
from tests.support.history import History
from tests.support.web import serving
from tests.support.webhooks import Receiver


@pytest.fixture
def history(store, tmp_path):
    return History(store, tmp_path)


@pytest.fixture
def site(history, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(None) as site:
        yield site


def data_of(receiver, *keys):
    return [tuple(body["data"][key] for key in keys) for body in receiver.send()]


def waive(store, baseline, finding="*", days=None):
    expires = None if days is None else now().date() + timedelta(days=days)
    return lifecycle.create_waiver(
        store, "lib", finding=finding, baseline_id=baseline.id, reason="Unused", author="m", expires=expires
    )


def test_a_build_is_announced_as_it_ends_gets_its_verdict_and_is_released(store, history, site):
    create_project(store, "other")
    Receiver(store, site, project="other")
    receiver = Receiver(store, site)
    build = history.upload("ab")
    for _ in range(2):
        releases.release_build(store, build.id, by="m")
    finished, verdict, released = receiver.send()
    common = {"project": "lib", "build": 1, "label": "ab", "line": "main"}
    assert (finished["type"], verdict["type"]) == ("build.finished", "verdict.changed")
    assert finished["data"] == common | {
        "summary": "lib ab: its packages have arrived",
        "url": "https://hipship.example/builds/1",
        "status": "succeeded",
        "origin": "uploaded",
        "error": None,
    }
    assert verdict["data"] == common | {
        "summary": "lib ab: the verdict is pass",
        "url": "https://hipship.example/audits/1",
        "verdict": "pass",
        "previous_verdict": None,
        "standing": "ready",
        "audit": 1,
        "baseline": None,
        "breaks": 0,
        "first_breaks": [],
    }
    assert (released["type"], released["data"]["released_by"]) == ("build.released", "m")


def test_a_build_that_fails_or_is_cancelled_is_announced_once(store, site):
    receiver = Receiver(store, site)
    failed, cancelled = (submissions.queue_build(store, "lib") for _ in range(2))
    for _ in range(2):
        attempts.fail_build(store, failed.id, "No\ncompiler.")
    submissions.cancel_build(store, cancelled.id)
    assert data_of(receiver, "status", "error") == [("failed", "No compiler."), ("cancelled", None)]


def test_a_change_that_is_rolled_back_tells_nobody(store, history, site, monkeypatch):
    build = history.upload("a")
    receiver = Receiver(store, site)
    announce = releases.announce_release

    def announce_then_crash(*arguments):
        announce(*arguments)
        raise OSError("crash")

    monkeypatch.setattr(releases, "announce_release", announce_then_crash)
    with pytest.raises(OSError, match="crash"):
        releases.release_build(store, build.id, by="m")
    assert (builds.read_build(store, build.id).released_at, receiver.deliveries()) == (None, [])


def test_only_a_verdict_that_differs_from_the_last_is_announced(store, history, site):
    first = history.upload("abc")
    receiver = Receiver(store, site, subscribed=[WebhookEvent.VERDICT_CHANGED])

    def told():
        return data_of(receiver, "previous_verdict", "verdict", "breaks")

    build = history.upload("a", judge=False)
    runs.fail_audit(store, build.gate.id, "Lost.")
    assert told() == [(None, "incomplete", 0)]
    for expected in ([("incomplete", "fail", 2)], []):
        history.judge(releases.audit_again(store, build.id, by="ci"))
        assert told() == expected
    runs.fail_audit(store, scheduling.request_audit(store, first.id, build.id).id, "It gates nothing.")
    waive(store, first, "lib/b.h")
    assert told() == []
    waiver = waive(store, first, "lib/c.h")
    assert told() == [("fail", "pass", 0)]
    lifecycle.revoke_waiver(store, "lib", waiver.id, by="m")
    assert told() == [("pass", "fail", 1)]
    history.change(waive(store, first, "lib/c.h", days=0), expires=now().date() - timedelta(days=1))
    scheduling.update_verdicts(store)
    assert told() == [("fail", "pass", 0), ("pass", "fail", 1)]


def test_a_pass_that_cannot_ship_says_so_and_so_does_the_waiver_that_lets_it(store, history, site):
    for headers, line, version in (("a", "main", "0.8"), ("ab", "next", "0.9")):
        released = releases.release_build(store, history.upload(headers, line=line).id, by="m")
        history.change(released, version=version)
    receiver = Receiver(
        store, site, subscribed=[WebhookEvent.VERDICT_CHANGED, WebhookEvent.WATCH_BREAK_FOUND]
    )
    build = history.upload("ac", judge=False)
    history.change(build, origin=Origin.WATCHED)
    history.judge(build)
    verdict, found = (body["data"] for body in receiver.send())
    assert (verdict["summary"], verdict["standing"]) == ("lib ac: the verdict against a is pass", "fail")
    assert found["summary"] == "lib ac: a watch found 1 break against ab"
    assert [(each["kind"], each["subject"]) for each in found["first_breaks"]] == [
        ("header-removed", "lib/b.h")
    ]
    waive(store, released)
    changed = "lib ac: the verdict against ab changed from fail to pass"
    assert data_of(receiver, "summary", "standing") == [(changed, "ready")]


def test_a_watch_tells_of_a_break_once_and_names_the_first_ten(store, history, site):
    def watched(headers):
        build = history.upload(headers, judge=False)
        history.change(build, origin=Origin.WATCHED)
        return history.judge(build)

    only = {"subscribed": [WebhookEvent.WATCH_BREAK_FOUND]}
    with serving(None) as chat:
        receiver, slack = (
            Receiver(store, site, **only),
            Receiver(store, chat, "chat", body_format=BodyFormat.SLACK, **only),
        )
        first = watched("abcdefghijklm")
        history.upload("ab")
        build = watched("a")
        history.judge(releases.audit_again(store, build.id, by="ci"))
        lifecycle.revoke_waiver(store, "lib", waive(store, first).id, by="m")
        (body,) = slack.send()
    lines = [element["text"] for element in body["blocks"][0]["elements"][0]["elements"]]
    assert (
        lines[0] == "lib a: a watch found 13 breaks against abcdefghijklm\n"
    )  # 12 headers, and an emptied package.
    assert lines[3].startswith("• lib/b.h: Removed") and lines[12:] == [
        "… and 3 more breaks.\n",
        "Open in hipship",
    ]
    assert [each.event for each in receiver.deliveries()] == ["watch.break_found"]


def test_each_webhook_hears_once_of_a_waiver_in_its_last_week(store, history, site):
    first, receiver = history.upload("a"), Receiver(store, site, subscribed=[WebhookEvent.WAIVER_EXPIRING])
    waivers = {days: waive(store, first, f"lib/{days}.h", days) for days in (None, 0, 1, 2, 7, 8)}
    lifecycle.revoke_waiver(store, "lib", waivers[1].id, by="m")
    history.change(waivers[2], expires=now().date() - timedelta(days=1))

    def told():
        announce_expiring_waivers(Settings(), store)
        return [finding for (finding,) in data_of(receiver, "finding")]

    assert told() == ["lib/0.h", "lib/7.h"]
    with store.write() as session:
        session.exec(delete(Delivery))
    assert told() == []
    Receiver(store, site, "added later")
    assert told() == ["lib/0.h", "lib/7.h"]
