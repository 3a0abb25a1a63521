"""Readiness, metrics and the log."""

import json
import logging
import sys
import threading
from datetime import UTC, datetime

import httpx
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from app.logs import JsonFormatter, TextFormatter
from app.server import create_app
from app.web import health
from hipship.service.builds import submissions
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.watch_tables import Watch
from tests.support.history import History
from tests.support.service import Service, header_package, wait_for


@pytest.fixture
def public(tmp_path, backend):
    settings = Settings(home=tmp_path / "home", public=True, **backend)
    with open_store(settings) as store, TestClient(create_app(settings, store)) as client:
        yield store, client


def figures(response):
    families = text_string_to_metric_families(response.text)
    return {
        (
            sample.name.removeprefix("hipship_"),
            *(value for _, value in sorted(sample.labels.items())),
        ): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_need_a_token_and_readiness_does_not(api_service):
    with httpx.Client(base_url=api_service.url, trust_env=False) as client:
        assert client.get("/readyz").json() == {"status": "ok"}
        assert client.get("/metrics").json()["status"] == 401
        viewer = {"Authorization": f"Bearer {api_service.tokens['viewer']}"}
        assert figures(client.get("/metrics", headers=viewer))["workers",] == 1


def test_metrics_describe_the_store_and_the_requests(public, tmp_path):
    store, client = public
    history = History(store, tmp_path)
    first, second, _ = history.upload("ab"), history.upload("a"), history.upload("a", judge=False)
    history.change(first, seconds=45.0)
    history.change(second, seconds=4000.0)
    submissions.queue_build(store, "lib")
    with store.write() as session:
        for error in (None, "refused"):
            session.add(
                Watch(project_id=1, line="main", repository="dnf:x", interval_seconds=60, error=error)
            )
    for path in (
        "/api/v1/builds/1",
        "/api/v1/builds/2",
        "/builds/1",
        "/api/v1/projects/lib/waivers",
        "/a",
        "/b",
    ):
        client.get(path)
    client.request("BREW", "/c")

    found = figures(client.get("/metrics"))
    expected = {
        ("queue_depth", "build"): 1,
        ("queue_depth", "compile"): 0,
        ("jobs_running", "build"): 0,
        ("workers",): 0,
        ("builds", "lib", "succeeded"): 3,
        ("builds", "lib", "queued"): 1,
        ("audits", "lib", "succeeded", "fail"): 1,
        ("audits", "lib", "queued", "none"): 1,
        ("stored_bytes",): first.artifacts[0].size + second.artifacts[0].size,
        ("watch_errors", "lib"): 1,
        ("build_duration_seconds_bucket", "30.0", "lib"): 0,
        ("build_duration_seconds_bucket", "60.0", "lib"): 1,
        ("build_duration_seconds_bucket", "+Inf", "lib"): 2,
        ("build_duration_seconds_sum", "lib"): 4045,
        ("http_request_duration_seconds_count", "GET", "/api/v1/builds/{build_id}"): 2,
    }
    assert {key: found.get(key) for key in expected} == expected
    assert found["queue_oldest_wait_seconds", "build"] > found["queue_oldest_wait_seconds", "compile"] == 0
    assert {key[1:]: value for key, value in found.items() if key[0] == "http_requests_total"} == {
        ("GET", "/api/v1/builds/{build_id}", "200"): 2,
        ("GET", "/builds/{build_id}", "200"): 1,
        ("GET", "/api/v1/projects/{name}/waivers", "200"): 1,
        ("GET", "unmatched", "404"): 2,
        ("OTHER", "unmatched", "404"): 1,
    }


def test_a_fault_is_a_503_whose_cause_is_only_in_the_log(public, backend, tmp_path, monkeypatch, caplog):
    store, client = public
    with store.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE project RENAME TO hidden")
    refusal = client.get("/readyz")
    assert (
        refusal.status_code == 503 and "database" not in refusal.text and "Not ready: database" in caplog.text
    )
    assert client.get("/healthz").status_code == 200
    with store.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE hidden RENAME TO project")
    assert client.get("/readyz").status_code == 200
    if not backend:
        (tmp_path / "home/artifacts").rmdir()
        assert client.get("/readyz").status_code == 503

    asked, back = [], threading.Event()
    monkeypatch.setattr(health, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(store.blobs, "ping", lambda: asked.append(1) or back.wait())
    assert [client.get("/readyz").status_code for _ in range(3)] == [503] * 3
    assert len(asked) == 1 and "storage: no answer" in caplog.text
    back.set()
    wait_for(lambda: client.get("/readyz").status_code == 200, "readiness")


@pytest.mark.cluster
def test_it_is_not_ready_while_s3_is_down(public, s3):
    _, client = public
    s3.stop()
    try:
        assert client.get("/readyz").status_code == 503
    finally:
        s3.start()
    wait_for(lambda: client.get("/readyz").status_code == 200, "readiness")


def test_every_line_of_a_json_log_is_json_and_none_has_a_secret(tmp_path, backend):
    service = Service(tmp_path, backend, log_format="json")
    try:
        server, address = service.spawn("serve", "--port", "0", ready=r' at (http://[^"]+)"')
        secret = service.tokens["admin"]
        with httpx.Client(base_url=f"{address[1]}/api/v1", auth=("", secret), trust_env=False) as service.api:
            service.post("/projects", name="lib", depth="files")
            service.gate(service.upload("lib", header_package(tmp_path, "a.h")))
            service.api.get(f"/{secret}%0A", params={"token": secret})
            service.api.get("/projects", auth=("", "wrong"))
            with open_store(service.settings) as store, store.engine.begin() as connection:
                connection.exec_driver_sql("ALTER TABLE audit_report RENAME TO hidden")
            assert service.api.get("/audits/1").status_code == 500
        server.terminate()
        server.wait(60)
    finally:
        service.close()
    assert secret not in service.output()
    entries = [json.loads(line) for line in service.output().splitlines()]
    assert all({"time", "level", "logger", "message"} <= entry.keys() for entry in entries)
    requests = {(e["method"], e["route"], e["status"], e["token"]) for e in entries if "duration_ms" in e}
    assert requests >= {
        ("POST", "/api/v1/projects/{name}/uploads", 201, "admin"),
        ("GET", "/api/v1/projects", 401, None),
        ("GET", "/api/v1/audits/{audit_id}", 500, "admin"),
    }
    assert any(entry["logger"] == "hipship.worker" for entry in entries)
    assert any(e["logger"] == "uvicorn.error" and "audit_report" in e.get("exception", "") for e in entries)


@pytest.mark.parametrize("formatter", [JsonFormatter, TextFormatter])
def test_the_log_hides_the_password_of_a_url(formatter):
    url = "https://me:hunter2@git.example/lib"
    fields = {"msg": url, "levelno": 40, "stderr": url, "exc_info": (ValueError, ValueError(url), None)}
    text = formatter().format(logging.makeLogRecord(fields))
    assert "hunter2" not in text and text.count("https://***@git.example/lib") == 3


def test_a_file_that_storage_has_lost_is_named(public, tmp_path):
    store, client = public
    build = History(store, tmp_path).upload("a")
    (artifact,) = build.artifacts
    assert store.blobs.delete_if_older(artifact.sha256, datetime.max.replace(tzinfo=UTC))
    answer = client.get(f"/api/v1/builds/{build.id}/artifacts/{artifact.name}")
    assert answer.status_code == 404
    assert f"has lost the file with the SHA-256 {artifact.sha256}" in answer.json()["detail"]


def test_no_text_can_forge_a_line():
    forged = "x\n2026-01-01 00:00:00 a\r2026 b\u20282026 c\x852026 d\x1b[2K\udc80"
    try:
        raise ValueError(forged)
    except ValueError:
        fields = {"msg": "Build %s", "args": (forged,), "levelno": 40, "exc_info": sys.exc_info()}
    record = logging.makeLogRecord(fields | {"levelname": "ERROR", "level": "debug", "path": b"bytes"})
    _, *rest = TextFormatter().format(record).encode().decode().splitlines()
    assert rest and all(line.startswith("  | ") and "\x1b" not in line for line in rest)
    (line,) = JsonFormatter().format(record).splitlines()
    entry = json.loads(line)
    assert (entry["message"], entry["level"], entry["path"]) == (f"Build {forged}", "error", "b'bytes'")
