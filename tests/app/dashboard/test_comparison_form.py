"""Naming the builds of a comparison, in the form and in the API."""

import re

import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.service import projects
from hipship.service.builds import submissions
from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Build, Role, Status
from tests.support.service import header_package

BUILDS = [
    "lib 1.0",
    "lib 2.0",
    "other 1.0",
    "lib <rc>",
    "lib <rc>",
    "lib 2",
    "lib 2024",
    "lib 3 Q1",
    "lib 2.0",
]


@pytest.fixture(scope="module")
def client(tmp_path_factory, new_backend):
    """`BUILDS` are numbered from 1, and the last has failed. The service is public."""
    home = tmp_path_factory.mktemp("comparison")
    settings = Settings(home=home, public=True, **new_backend())
    with open_store(settings) as store, TestClient(create_app(settings, store)) as client:
        for name in ("lib", "other"):
            projects.create_project(store, name)
        for project, label in (each.split(" ", 1) for each in BUILDS):
            submissions.add_upload(store, project, [header_package(home, "a.h")], label=label)
        with store.write() as session:
            session.get(Build, len(BUILDS)).status = Status.FAILED
            client.token = create_token(session, "ci", Role.CI)
            client.limited = create_token(session, "limited", Role.CI, project="other")
        client.post("/sign-in", data={"token": client.token})
        yield client


def by_api(client, old, new, token=None):
    bearer = {"Authorization": f"Bearer {token or client.token}"}
    return client.post("/api/v1/audits", json={"old": old, "new": new}, headers=bearer)


def by_form(client, old, new):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/compare").text)[1]
    return client.post("/compare", data={"csrf": csrf, "old": old, "new": new})


def sides(audit):
    return audit["old"], audit["new"]


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("1.0", "2.0", (1, 2)),
        ("other 1.0", " #2 ", (3, 2)),
        ("2", "lib 2", (2, 6)),
        ("2024", "3 Q1", (7, 8)),
        ("Build 4", "#5 lib <rc>", (4, 5)),
    ],
)
def test_a_build_is_named_by_its_label_or_its_number(client, old, new, ids):
    assert sides(by_api(client, old, new).json()) == ids
    assert sides(client.get(f"/api/v1{by_form(client, old, new).url.path}").json()) == ids


def test_an_id_is_never_a_label(client):
    assert sides(by_api(client, 1, 2).json()) == (1, 2)
    assert by_api(client, 1, 2024).status_code == 404
    assert 'value="#1 lib 1.0"' in (page := client.get("/compare?old=1&new=2.0").text)
    assert 'value="2.0"' in page


def test_an_ambiguous_label_gets_the_choices(client):
    refused = by_api(client, "1.0", "<rc>")
    assert refused.status_code == 422
    assert "#5 lib <rc> (line main), #4 lib <rc> (line main)" in refused.json()["detail"]
    page = by_form(client, "1.0", "<rc>").text
    assert re.findall(r'type="radio" name="(\w+)" value="#(\d)', page) == [("new", "5"), ("new", "4")]
    assert 'value="1.0"' in page
    assert "<rc>" not in page


def test_a_limited_token_s_labels_are_those_of_its_project(client):
    assert sides(by_api(client, "1.0", "1.0", client.limited).json()) == (3, 3)
    assert "No build has the label '2.0'" in by_api(client, "1.0", "2.0", client.limited).json()["detail"]
    assert by_api(client, "1.0", "#2", client.limited).status_code == 404
