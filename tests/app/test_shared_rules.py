"""The rules that the service holds for every front door, and where a door makes a choice of its own."""

import re
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app.cli.main import cli
from app.server import create_app
from hipship.service import tokens
from hipship.service.builds import read_build
from hipship.service.waivers.lifecycle import create_waiver
from hipship.settings import Settings
from hipship.store.tables import Role, Waiver, now
from tests.support.history import History


@pytest.fixture
def client(store, tmp_path):
    """A signed-in admin's. Build 2 of `lib` drops b.h, and its audit 2 fails against build 1."""
    history = History(store, tmp_path)
    assert [history.upload(headers).verdict for headers in ("ab", "a")] == ["pass", "fail"]
    with store.write() as session:
        secret = tokens.create_token(session, "admin", Role.ADMIN)
    app = create_app(Settings(home=tmp_path / "home"), store)
    with TestClient(app, headers={"Authorization": f"Bearer {secret}"}, follow_redirects=False) as client:
        client.post("/sign-in", data={"token": secret})
        yield client


def send_form(client, path, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/activity").text)[1]
    return client.post(path, data={"csrf": csrf, **fields})


def test_the_api_refuses_an_expiry_in_the_year_9999_and_the_form_shortens_it(client):
    def ask(name, moment):
        return client.post("/api/v1/tokens", json={"name": name, "role": "ci", "expires_at": moment})

    refused = ask("never", "9999-01-01T00:00:00Z")
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "expires_at")
    assert ask("api", "9998-12-31T23:59:59-12:00").status_code == 201
    assert send_form(client, "/tokens", name="form", role="ci", expires_at="9999-12-31").status_code == 303
    listed = {token["name"]: token["expires_at"] for token in client.get("/api/v1/tokens").json()}
    assert listed == {"admin": None, "api": "9999-01-01T11:59:59Z", "form": "9998-12-31T23:59:59Z"}


def test_the_command_takes_an_expiry_of_a_century_and_refuses_a_second_revoke():
    def run(*arguments):
        return CliRunner().invoke(cli, ["token", *arguments])

    assert run("create", "century", "--role", "ci", "--days", "36500").stdout.startswith("hipship_")
    assert run("revoke", "century").exit_code == 0
    assert "no live token" in str(run("revoke", "century").exception)


def test_the_api_takes_a_waiver_that_matches_nothing_and_the_form_refuses_it(client):
    body = {"finding": "lib/later.h", "reason": "It goes next week"}
    assert client.post("/api/v1/projects/lib/waivers", json=body | {"baseline": 1}).status_code == 201
    refused = send_form(client, "/audits/2/waive", **body | {"finding": "lib/typo.h"})
    assert (refused.status_code, "No finding of this audit" in refused.text) == (422, True)
    assert send_form(client, "/audits/2/waive", **body | {"finding": "lib/b.h"}).status_code == 303
    assert client.get("/api/v1/builds/2").json()["verdict"] == "pass"


def test_every_route_that_reads_the_store_expires_waivers_first(client, store):
    stateless = ("/healthz", "/readyz", "/openapi.json", "/service", "/sign-in", "/new-project")
    routes = [route.path for route in iter_route_contexts(client.app.routes) if "GET" in route.methods]
    paths = [re.sub(r"{[^}]+}", "2", path.replace("{name}", "lib")) for path in routes]
    assert {"/", "/metrics", "/api/v1/builds/2"} < set(paths)
    for path in (path for path in paths if not path.endswith(stateless)):
        waiver = create_waiver(store, "lib", finding="lib/b.h", baseline_id=1, reason="r", author="m")
        with store.write() as session:
            session.get(Waiver, waiver.id).expires = now().date() - timedelta(days=1)
        assert read_build(store, 2).verdict == "pass"
        client.get(path)
        assert read_build(store, 2).verdict == "fail", path
