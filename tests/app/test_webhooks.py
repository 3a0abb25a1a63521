"""Webhooks through the API and the dashboard, with a real server, worker and receiver."""

import html
import json
import re
import threading

import httpx
import pytest
import standardwebhooks

from tests.support.service import header_package, running_service, wait_for
from tests.support.web import serving
from tests.support.webhooks import SECRET_PATH

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(tmp_path_factory, new_backend):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        home = tmp_path_factory.mktemp("webhooks")
        with running_service(home, backend=new_backend(), allowed_hosts=["127.0.0.1"]) as service:
            yield service
            assert not re.search("Traceback|xoxSecret|whsec_", service.output())


@pytest.fixture
def project(service):
    return service.post("/projects", name=f"lib{len(service.get('/projects'))}", depth="files")["name"]


@pytest.fixture
def site():
    with serving(None) as site:
        site.answer = lambda request: request.reply(200, b"ok")
        yield site


@pytest.fixture
def browser(service):
    with httpx.Client(base_url=service.url, timeout=120, trust_env=False, follow_redirects=True) as client:
        yield client


def sign_in(browser, token):
    """The hidden field of that reader's forms."""
    browser.cookies.clear()
    return dict(
        re.findall(r'name="(csrf)" value="(\w+)"', browser.post("/sign-in", data={"token": token}).text)
    )


def settled(service, path):
    """The webhook's newest delivery, once it is delivered or has failed."""
    return wait_for(lambda: (it := service.get(f"{path}/deliveries")[0])["state"] != "pending" and it, path)


def test_add_test_retry_and_delete_by_the_api(service, project, site):
    hooks = f"/projects/{project}/webhooks"
    asked = {"name": "team", "url": site.url + SECRET_PATH, "events": ["build.released"] * 2}
    response = service.api.post(hooks, json=asked)
    created = response.json()
    path, secret = f"{hooks}/{created['id']}", created.pop("secret")
    assert (response.headers["location"], response.headers["cache-control"]) == (f"/api/v1{path}", "no-store")
    assert (created["url"], created["events"]) == (f"{site.url}/…", ["build.released"])
    assert service.get(hooks) == [created] == [service.get(path)]
    assert service.api.post(hooks, json=asked).status_code == 409

    site.script = [lambda request: request.reply(404, f"Cannot POST {request.path}".encode())]
    queued = service.post(f"{path}/test")
    assert settled(service, path)["state"] == "failed"
    service.post(f"{path}/deliveries/{queued['id']}/retry")
    attempts = settled(service, path)["attempts"]
    assert [(each["status"], each["answer"]) for each in attempts] == [(404, "Cannot POST ***"), (200, "ok")]
    last = site.requests[-1]
    payload = standardwebhooks.Webhook(secret).verify(last.body, dict(last.headers))
    assert (payload["type"], payload["data"]["url"]) == ("webhook.test", f"{service.url}/projects/{project}")
    assert (last.headers["webhook-id"], last.body.decode()) == (queued["message_id"], queued["body"])

    assert service.api.delete(path).status_code == 204
    assert service.api.get(f"{path}/deliveries").status_code == 404
    actions = [event["action"] for event in service.get("/events", project=project)]
    assert actions[:4] == ["webhook-deleted", "webhook-retried", "webhook-tested", "webhook-created"]


def test_a_worker_audits_and_tells_others_while_a_receiver_hangs(service, project, site, tmp_path):
    freed = threading.Event()
    with serving(None) as hanging:
        hanging.answer = lambda request: (freed.wait(), request.reply(204))
        for name, receiver in (("hanging", hanging), ("team", site)):
            service.post(f"/projects/{project}/webhooks", name=name, url=receiver.url)
        build = service.upload(project, header_package(tmp_path, "a.h"))
        service.gate(build)
        service.post(f"/builds/{build['id']}/release")
        wait_for(lambda: len(site.requests) == 3, "three messages")
        freed.set()
        wait_for(lambda: len({it.headers["webhook-id"] for it in hanging.requests}) == 3, "the other three")
    told = [json.loads(request.body)["type"] for request in site.requests]
    assert told == ["build.finished", "verdict.changed", "build.released"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"url": f"https://chat.invalid{SECRET_PATH}"}, "chat.invalid is not in the setting allowed_hosts"),
        ({"url": f"https://127.0.0.1@chat.invalid{SECRET_PATH}"}, "chat.invalid is not in the setting"),
        ({"url": f"ftp://127.0.0.1{SECRET_PATH}"}, "must start with https://"),
        ({"url": f"127.0.0.1{SECRET_PATH}"}, "must start with https://"),
        ({"url": f"https://127.0.0.1:99999{SECRET_PATH}"}, "must start with https://"),
        ({"url": f"https://127.0.0.1:port{SECRET_PATH}"}, "must start with https://"),
        ({"url": f"https://127.0.0.1{SECRET_PATH}\nHost: x"}, "with no spaces"),
        ({"name": f"https://127.0.0.1{SECRET_PATH}"}, "must not be a URL"),
        ({"name": " "}, "The name must be"),
        ({"events": []}, "at least one event"),
        ({"events": ["build.started"]}, "'build.finished'"),
        ({"dashboard_url": "javascript:alert(1)"}, "The dashboard's URL must"),
    ],
)
def test_a_refusal_names_its_cause_and_repeats_no_secret(service, project, site, fields, reason):
    hooks = f"/projects/{project}/webhooks"
    response = service.api.post(hooks, json={"name": "team", "url": site.url} | fields)
    assert (response.status_code, service.get(hooks)) == (422, [])
    assert reason in response.json()["detail"] and "xoxSecret" not in response.text


def test_a_projects_admin_reads_and_tests_only_its_own(service, project, site, browser):
    other = service.post("/projects", name=f"other-{project}")["name"]
    own_id, others_id = (
        service.post(f"/projects/{name}/webhooks", name="team", url=site.url)["id"]
        for name in (project, other)
    )
    others = service.post(f"/projects/{other}/webhooks/{others_id}/test")["id"]
    settled(service, f"/projects/{other}/webhooks/{others_id}")
    token = service.post("/tokens", name=project, role="admin", project=project)["secret"]
    hooks = f"/projects/{project}/webhooks"
    expected = {
        f"GET {hooks}/{own_id}/deliveries": 200,
        f"POST {hooks}/{own_id}/test": 202,
        f"POST {hooks}": 403,  # As with a watch, where the workers connect to is the whole service's matter.
        f"DELETE {hooks}/{own_id}": 403,
        f"GET /projects/{other}/webhooks": 404,
        f"GET {hooks}/{others_id}/deliveries": 404,
        f"POST {hooks}/{others_id}/test": 404,
        f"POST {hooks}/{own_id}/deliveries/{others}/retry": 404,
    }
    headers = {"Authorization": f"Bearer {token}"}
    assert {it: service.api.request(*it.split(), headers=headers).status_code for it in expected} == expected
    settled(service, f"{hooks}/{own_id}")
    sign_in(browser, token)
    assert re.findall(rf'action="{hooks}([^"]*)"', browser.get(hooks).text) == [f"/{own_id}/test"]


def test_add_test_and_delete_in_the_dashboard(service, project, site, browser):
    page = f"/projects/{project}/webhooks"
    sign_in(browser, service.tokens["manager"])
    assert page not in browser.get(f"/projects/{project}").text and browser.get(page).status_code == 403
    hidden = sign_in(browser, service.tokens["admin"])
    assert f'href="{page}"' in browser.get(f"/projects/{project}").text

    typed = {
        "name": MARKUP,
        "url": "https://chat.invalid/x",
        "format": "slack",
        "events:verdict.changed": "on",
    }
    refused = browser.post(page, data=hidden | typed)
    assert refused.status_code == 422
    assert re.search(r'id="error-url"[^>]*>the host chat.invalid is not in the setting', refused.text)
    assert (
        f'value="{html.escape(MARKUP)}"' in refused.text and 'value="https://chat.invalid/x"' in refused.text
    )
    assert re.findall(r'name="events:([\w.]+)" type="checkbox" checked', refused.text) == ["verdict.changed"]
    assert re.findall(r"selected>(\w+)", refused.text) == ["slack"]

    added = browser.post(page, data=hidden | typed | {"url": site.url + SECRET_PATH})
    (secret,) = re.findall(r"whsec_[\w+/=]+", added.text)
    (webhook,) = service.get(page)
    assert (webhook["format"], webhook["events"]) == ("slack", ["verdict.changed"])
    site.script = [lambda request: request.reply(400, f"invalid_payload {MARKUP}".encode())]
    browser.post(f"{page}/{webhook['id']}/test", data=hidden)
    settled(service, f"{page}/{webhook['id']}")
    (request,) = site.requests
    assert "blocks" in standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers))
    shown = browser.get(page).text
    assert f"<code>invalid_payload {html.escape(MARKUP)}</code>" in shown and secret not in shown
    for text in (added.text, shown, browser.get("/activity").text):
        assert MARKUP not in text and "xoxSecret" not in text

    assert "This project has none." in browser.post(f"{page}/{webhook['id']}/delete", data=hidden).text
