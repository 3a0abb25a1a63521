"""A manager is told of a build's dependents, and releases it with them from the dashboard."""

import html
import re

import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.service.release_sets import list_sets
from hipship.service.releases import audit_again
from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.tables import Role
from tests.support.stack import Stack

pytestmark = pytest.mark.slow


@pytest.fixture
def stack(store, tmp_path):
    """Build 5 of core removes a header that the release of blas includes."""
    stack = Stack(store, tmp_path, core="", blas="core", solver="blas", other="")
    stack.release(stack.add("core", "1.0", core="int core(void);", legacy="int legacy(void);"))
    stack.release(stack.add("blas", "1.0", blas="#include <core/legacy.h>"))
    stack.release(stack.add("solver", "1.0"))
    stack.release(stack.add("other", "1.0"))
    stack.add("core", "2.0", core="int core(void);", removed="legacy")
    return stack


@pytest.fixture
def client(stack, tmp_path):
    app = create_app(Settings(home=tmp_path / "server"), stack.store)
    with TestClient(app, base_url="https://testserver") as client:
        sign_in(client, stack, "manager")
        yield client


def sign_in(client, stack, name, **scope):
    with stack.store.write() as session:
        secret = create_token(session, name, Role.MANAGER, **scope)
    client.post("/sign-in", data={"token": secret})


def send(client, page, **typed):
    """What a browser sends of the page's form."""
    form = page.text.partition('action="/release-sets"')[2]
    fields = dict(re.findall(r'<input[^>]* name="([^"]+)"[^>]* value="([^"]*)"', form))
    for name, options in re.findall(r'<select name="([^"]+)"(.*?)</select>', form, re.S):
        fields[name] = "".join(re.findall(r'value="(\w+)" selected', options))
    return client.post(
        "/release-sets", data={name: html.unescape(text) for name, text in fields.items()} | typed
    )


def sets(stack):
    with stack.store.read() as session:
        return list_sets(session)


def test_a_release_names_the_dependents_that_it_does_not_check(stack, client):
    dependents = client.get("/api/v1/builds/5/release").json()["dependents"]
    assert [(each["project"], each["build"]) for each in dependents] == [("blas", 2), ("solver", 3)]
    page = client.get("/builds/5/release").text
    assert "2 dependent projects, not checked" in page and "/release-sets/new?build=5" in page

    sign_in(client, stack, "of core", project="core")
    page = client.get("/builds/5/release").text
    assert "blas" not in page and "Only a release set checks them" in page
    assert client.get("/release-sets/new").status_code == 403


def test_a_build_that_needs_a_candidate_is_offered_only_a_set(stack, client):
    candidate = stack.add("core", "3.0", core="int core(void);", removed="legacy")
    stack.release(stack.add("blas", "2.0", blas="#include <core/legacy.h>", built="int blas(void);"))
    solver = stack.queue("solver", candidate, release="major", changelog="- Removed `solver/solver.h`.")
    stack.finish(solver)
    page = client.get(f"/builds/{solver.id}/release").text
    assert "which is not released" in page and "Release this build" not in page
    chosen = re.findall(r'value="(\d+)" selected', client.get(f"/release-sets/new?build={solver.id}").text)
    assert chosen == [str(candidate.id), str(solver.id)]


def test_a_set_is_read_before_it_is_asked_for_and_a_refused_one_is_asked_again(stack, client):
    review = send(client, client.get("/release-sets/new?build=5"), step="release", label="2026.2")
    assert "legacy.h" in review.text and "In the changelog" in review.text and "<b>blas</b>" in review.text
    assert not sets(stack)
    assert 'value="5" selected' in send(client, review, step="change").text

    assert {send(client, review, step="release").url.path for _ in range(2)} == {"/release-sets/1"}
    refused = stack.decide(sets(stack)[0])
    assert (refused.label, refused.state) == ("2026.2", "refused")

    typed = {f"waive:{refused.breaks[0]['id']}": "blas is retired", "project:solver": "drop"}
    send(client, send(client, client.get("/release-sets/new?again=1"), **typed), step="release")
    released = stack.decide(sets(stack)[0])
    assert (released.state, released.dropped) == ("released", ["solver"])


def test_a_bad_or_stale_request_gets_the_form_again(stack, client):
    form = client.get("/release-sets/new")
    for typed, fault in (
        ({}, "Choose from 1 to"),
        ({"project:core": "x"}, "is not a whole number"),
        ({"project:core": "99"}, "There is no build 99"),
        ({"project:core": "5", "line": "\x00"}, 'id="error-line"'),
    ):
        answer = send(client, form, **typed)
        assert answer.is_client_error and fault in answer.text and "Review the set" in answer.text
    review = send(client, form, **{"project:core": "5"})
    stack.judge(audit_again(stack.store, 5, by="ci", changelog="- Removed `core/legacy.h` at last."))
    assert "have changed since you read them" in send(client, review, step="release").text
    assert not sets(stack)
