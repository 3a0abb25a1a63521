import re
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from app.server import create_app
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tokens import list_tokens

LOWEST_ROLE = {
    "/api/v1/projects": "admin",
    "/api/v1/tokens": "admin",
    "/api/v1/tokens/revoke": "admin",
    "/api/v1/builds/0/pin": "manager",
    "/api/v1/builds/0/unpin": "manager",
    "/api/v1/builds/0/release": "manager",
    "/api/v1/projects/0/watches": "admin",
    "/api/v1/projects/0/waivers": "manager",
    "/api/v1/projects/0/waivers/0/revoke": "manager",
}


@pytest.fixture
def stranger(api_service):
    with httpx.Client(base_url=api_service.url, trust_env=False) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def routes(service):
    paths = service.get("/openapi.json")["paths"]
    found = [(method, re.sub(r"{\w+}", "0", path)) for path in paths for method in paths[path]]
    return [(method, path) for method, path in found if path.startswith("/api/")]


def test_every_route_but_health_needs_a_token(api_service, stranger):
    assert stranger.get("/healthz").status_code == stranger.head("/healthz").status_code == 200
    found = [*routes(api_service), ("get", "/api/v1/openapi.json")]
    assert len(found) > 15
    for method, path in found:
        for headers in ({}, bearer("wrong"), {"Authorization": "Basic ???"}):
            headers = {**headers, "Content-Type": "application/json"}
            response = stranger.request(method, path, headers=headers, content="{ is never parsed")
            assert (path, response.status_code) == (path, 401)
            assert response.headers["content-type"] == "application/problem+json"
            assert "Basic" in response.headers["www-authenticate"]


def test_each_write_needs_its_role(api_service, stranger):
    roles = list(api_service.tokens)
    for path in (path for method, path in routes(api_service) if method == "post"):
        refused = [
            r for r in roles if stranger.post(path, headers=bearer(api_service.tokens[r])).status_code == 403
        ]
        assert refused == roles[: roles.index(LOWEST_ROLE.get(path, "ci"))], path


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
