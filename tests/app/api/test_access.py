import re
import subprocess
import sys

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.service.builds.attempts import start_build
from hipship.service.tokens import list_tokens
from hipship.settings import Settings
from hipship.store.database import open_store

OPEN = {"/healthz", "/readyz", "/api/v1/healthz", "/api/v1/readyz", "/sign-in", "/sign-out"}
READS = ("GET", "HEAD")
# By operation id. Every write is named, so a new one cannot go unconsidered.
WRITES = {
    "ci": "start_build upload_packages cancel_build retry_build audit_again start_audit poll_watch",
    "manager": "pin_build unpin_build withdraw_build start_afresh release_build create_release_set "
    "create_waiver revoke_waiver preview_waiver preview_revocation",
    "admin": "create_project change_project create_watch delete_watch create_token revoke_token "
    "create_webhook delete_webhook test_webhook retry_delivery",
}
LOWEST_ROLE = {name: role for role, names in WRITES.items() for name in names.split()}
LOWEST_ROLE |= dict.fromkeys(("list_tokens", "list_webhooks", "get_webhook", "list_deliveries"), "admin")


@pytest.fixture
def stranger(api_service):
    with httpx.Client(base_url=api_service.url, timeout=120, trust_env=False) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def routes(api_service):
    """Method, path and name of all that the application serves, whether OpenAPI shows it or not."""
    served = iter_route_contexts(create_app(api_service.settings).routes)
    return [
        (method, re.sub(r"{[^}]+}", "0", each.path), each.name) for each in served for method in each.methods
    ]


def test_every_route_but_health_and_sign_in_needs_a_token(routes, stranger):
    assert stranger.get("/healthz").status_code == stranger.head("/healthz").status_code == 200
    hidden = {("GET", "/api/v1/openapi.json"), ("HEAD", "/api/v1/builds/0/artifacts/0"), ("GET", "/")}
    assert hidden | {("GET", "/metrics")} < {(method, path) for method, path, _ in routes}
    for method, path, _ in routes:
        if path in OPEN:
            continue
        for headers in ({}, bearer("wrong"), {"Authorization": "Basic ???"}):
            headers = {**headers, "Content-Type": "application/json"}
            response = stranger.request(method, path, headers=headers, content="{ is never parsed")
            assert (method, path, response.status_code) == (method, path, 401)
            if path.startswith(("/api/", "/metrics")):
                assert response.headers["content-type"] == "application/problem+json"
                assert "Basic" in response.headers["www-authenticate"]


def test_each_route_of_the_api_needs_its_role(api_service, routes, stranger):
    roles = list(api_service.tokens)
    assert LOWEST_ROLE.keys() < {name for _, _, name in routes}
    for method, path, name in routes:
        if path.startswith(("/api/", "/metrics")):
            lowest = LOWEST_ROLE.get(name, "viewer") if method in READS else LOWEST_ROLE[name]
            tried = roles[: roles.index(lowest) + 1]
            answers = [stranger.request(method, path, headers=bearer(api_service.tokens[r])) for r in tried]
            assert [answer.status_code for answer in answers[:-1]] == [403] * (len(tried) - 1), name
            assert answers[-1].status_code not in (401, 403), name


def test_a_token_of_one_project_learns_of_no_other(api_service, project, stranger, tmp_path):
    api_service.post("/projects", name="secret", source=str(tmp_path), toolchain="secret-compiler")
    build = api_service.post("/projects/secret/builds")
    secret = api_service.post("/tokens", name=f"of {project}", role="admin", project=project)["secret"]
    for path in ("/metrics", "/api/v1/queue", "/api/v1/events", "/api/v1/projects", "/api/v1/builds"):
        assert "secret" in stranger.get(path, headers=bearer(api_service.tokens["viewer"])).text, path
        assert "secret" not in stranger.get(path, headers=bearer(secret)).text, path
    with open_store(api_service.settings) as store:
        start_build(store, build["id"], "attempt", api_service.get("/workers")[0]["id"])
    assert "secret" in api_service.api.get("/workers").text
    assert "secret" not in stranger.get("/api/v1/workers", headers=bearer(secret)).text
    api_service.post(f"/builds/{build['id']}/cancel")
    assert stranger.get("/metrics", headers=bearer(secret)).status_code == 403
    # A watch has the workers fetch from a host, which is for the whole service's admin to decide.
    watches = f"/api/v1/projects/{project}/watches"
    assert stranger.post(watches, headers=bearer(secret)).status_code == 403
    assert stranger.delete(f"{watches}/1", headers=bearer(secret)).status_code == 403


def test_a_basic_password_is_a_token_and_the_cookie_only_reads(api_service, stranger):
    admin = api_service.tokens["admin"]
    assert stranger.get("/api/v1/builds", auth=("dnf", admin)).status_code == 200
    stranger.cookies["hipship_token"] = admin
    assert stranger.get("/api/v1/builds").status_code == 200
    assert stranger.post("/api/v1/projects", json={"name": "by-cookie"}).status_code == 401


def test_public_opens_reads_only(tmp_path):
    with TestClient(create_app(Settings(home=tmp_path, public=True))) as client:
        assert client.get("/api/v1/projects").json() == []
        assert client.post("/api/v1/projects", json={"name": "lib"}).status_code == 401


def test_a_token_from_the_command_line_works_until_it_is_revoked(api_service, stranger):
    def token(*arguments):
        command = [sys.executable, "-m", "app.cli.main", "token", *arguments]
        return subprocess.run(command, env=api_service.env, capture_output=True, text=True, check=True).stdout

    (secret,) = token("create", "nightly", "--role", "viewer").splitlines()
    assert stranger.get("/api/v1/builds", headers=bearer(secret)).status_code == 200
    with open_store(api_service.settings) as store, store.read() as session:
        stored = repr([row.model_dump() for row in list_tokens(session)]).encode()
    assert b"nightly" in stored
    assert secret.encode() not in stored
    token("revoke", "nightly")
    assert stranger.get("/api/v1/builds", headers=bearer(secret)).status_code == 401
    assert re.search(r"nightly +viewer +[\d-]{10} +[\d-]{10}", token("list"))
