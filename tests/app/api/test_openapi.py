"""The OpenAPI document, and what Schemathesis generates from it."""

import itertools
import json
import os
import subprocess
import sys
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from hipship.auditing import audit
from hipship.findings import finding_id
from hipship.options import AuditOptions, Depth
from hipship.recipe import Recipe
from hipship.service import projects, watches
from hipship.service.audits import runs
from hipship.service.builds import attempts, submissions
from hipship.service.waivers import lifecycle
from hipship.store.database import open_store
from tests.support.service import header_package, running_service

FINDING = finding_id("header-removed", "lib/b.h")
# Real ids most of the time, or nearly every request would end at a 404.
CONFIG = f"""
[dictionaries]
projects.values = ["lib"]
ids.values = [1, 2, 3, 4]
findings.values = ["{FINDING}"]
[parameters]
"path.name" = {{ dictionary = "projects", probability = 0.8 }}
"path.build_id" = {{ dictionary = "ids", probability = 0.8 }}
"path.audit_id" = {{ dictionary = "ids", probability = 0.8 }}
"path.finding_id" = {{ dictionary = "findings", probability = 0.8 }}
"query.follow" = false
"""
SOUND = {"name": "lib", "finding_id": FINDING, "channel": "candidates", "manager": "apt", "path": "lib/b.h"}


def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


def resolved(document, schema):
    """The schema itself, where it is optional or referred to."""
    schema = schema.get("anyOf", [schema])[0]
    return (
        document["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    )


def errors(document, schema, value):
    validator = Draft202012Validator({**schema, "components": document["components"]})
    return [error.message for error in validator.iter_errors(value)]


def test_every_body_has_an_example_that_fits_and_every_operation_its_own_id(api_service):
    document = api_service.get("/openapi.json")
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        for example in schema.get("examples", ()):
            assert errors(document, schema, example) == [], name
    for operation in operations(document):
        for content in operation.get("requestBody", {}).get("content", {}).values():
            body = resolved(document, content["schema"])
            assert errors(document, body, body["examples"][0]) == []
    ids = [operation["operationId"] for operation in operations(document)]
    assert len(ids) == len(set(ids))
    assert {"start_build", "upload_packages", "get_build", "get_audit", "release_build"} < set(ids)
    assert errors(document, schemas["AuditDetail"]["properties"]["report"], {"schema": 1}) != []
    upload = document["paths"]["/api/v1/projects/{name}/uploads"]["post"]["requestBody"]
    assert upload["x-max-bytes"] == api_service.get("/service")["max_upload_bytes"] == 4 << 20


def seed(store, folder):
    """Two audited uploads, a failed build and a queued one, with a waiver and a watch."""
    (source := folder / "source").mkdir()
    projects.create_project(store, "lib", Recipe(source=str(source)), depth=Depth.STATIC)
    old, new = header_package(folder / "old", "a.h", "b.h"), header_package(folder / "new", "a.h")
    for before, package in ((old, old), (old, new)):
        gate = submissions.add_upload(store, "lib", [package], label=package.parent.name).gate
        runs.start_audit(store, gate.id)
        runs.finish_audit(store, gate.id, audit(str(before), str(package), AuditOptions(depth=Depth.STATIC)))
    attempts.fail_build(store, submissions.queue_build(store, "lib").id, "It failed.")
    submissions.queue_build(store, "lib")
    lifecycle.create_waiver(store, "lib", finding="lib/c.h", baseline_id=1, reason="Unused", author="admin")
    watches.create_watch(
        store,
        "lib",
        "dnf:https://repo.invalid/el9#lib",
        line="main",
        interval_seconds=900,
        allowed_hosts=["repo.invalid"],
    )


@pytest.fixture(scope="module")
def seeded(tmp_path_factory, new_backend):
    """With no worker, nothing acts on a generated source or repository."""
    folder = tmp_path_factory.mktemp("seeded")
    with running_service(
        folder / "home", "--no-worker", backend=new_backend(), allowed_hosts=["repo.invalid"]
    ) as service:
        with open_store(service.settings) as store:
            seed(store, folder)
        yield service


def test_an_awkward_value_in_a_request_that_is_otherwise_sound_is_no_server_error(seeded):
    """Schemathesis seldom gets every other field right, so few of its requests reach the database."""
    document, faults, serial = seeded.get("/openapi.json"), [], itertools.count()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            content = operation.get("requestBody", {}).get("content", {}).get("application/json")
            body = resolved(document, content["schema"])["properties"] if content else {}
            parameters = [each for each in operation.get("parameters", ()) if each["in"] != "header"]
            sound = {each["name"]: SOUND.get(each["name"], 2) for each in parameters if each["required"]}
            requests = [
                (sound | {parameter["name"]: value}, None)
                for parameter in parameters
                for value in awkward(document, parameter["schema"])
                if value != "\ud800"  # No URL can spell it.
            ]
            requests += [
                (sound, json.dumps(sound_body(operation["operationId"], next(serial)) | {name: value}))
                for name, schema in body.items()
                for value in awkward(document, schema)
            ]
            for values, sent in requests:
                url = seeded.url + path.format(**{name: quote(str(value)) for name, value in values.items()})
                query = {name: value for name, value in values.items() if f"{{{name}}}" not in path}
                # A crash closes its connection, and the next request must not be the one to find that out.
                headers = {"Content-Type": "application/json", "Connection": "close"}
                if seeded.api.request(
                    method, url, params=query, content=sent, headers=headers
                ).is_server_error:
                    faults.append((method, path, str(values)[:200], str(sent)[:200]))
    assert faults == []
    assert seeded.get(f"/audits/2/findings/{FINDING}")["subject"] == "lib/b.h"
    assert next(serial) > 100
    for listing in (
        "/projects",
        "/builds",
        "/audits",
        "/tokens",
        "/events",
        "/queue",
        "/projects/lib/waivers",
    ):
        assert seeded.get(listing), "what was stored can be read"


def sound_body(operation, serial):
    return {
        "create_project": {"name": f"p{serial}", "source": "."},
        "create_token": {"name": f"t{serial}", "role": "ci"},
        "create_waiver": {"finding": f"lib/{serial}.h", "baseline": 1, "reason": "Unused"},
        "preview_waiver": {"finding": "lib/*", "baseline": 1, "reason": "Unused"},
        "create_watch": {"repository": f"dnf:https://repo.invalid/el9#lib{serial}"},
        "create_webhook": {"name": f"w{serial}", "url": "https://repo.invalid/hook"},
        "start_audit": {"old": 1, "new": 2},
    }.get(operation, {})


def awkward(document, schema):
    schema = resolved(document, schema)
    match schema.get("format"), schema.get("type"):
        case "date-time", _:
            return ["9999-12-31T23:59:59-23:59", "9998-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59"]
        case "date", _:
            return ["9999-12-31", "0001-01-01"]
        case _, "integer":
            return [2**31, 10**30]
        case _, "string" if "enum" not in schema:
            return ["a\0b", "\ud800", "", "[" * 5000]
        case _, "array":
            return [[value] for value in awkward(document, schema["items"])]
        case _, "object":
            fields = schema.get("properties", {}).items()
            return [{name: value} for name, field in fields for value in awkward(document, field)]
    return []


def test_schemathesis_finds_no_server_error(seeded, tmp_path):
    """FUZZ_EXAMPLES=200 makes a longer search, with the boundary values of every field; FUZZ_SEED another."""
    longer, earlier = os.environ.get("FUZZ_EXAMPLES"), seeded.get("/events")[0]
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    (tmp_path / "openapi.json").write_text(json.dumps(seeded.get("/openapi.json")))
    options = {
        "url": seeded.url,
        "header": f"Authorization: Bearer {seeded.tokens['admin']}",
        "checks": "not_a_server_error,response_schema_conformance",
        "phases": "examples,coverage,fuzzing" if longer else "fuzzing",
        "max-examples": longer or 3,
        "seed": os.environ.get("FUZZ_SEED", 1),
        "max-redirects": 0,
        "generation-database": "none",
        "generation-with-security-parameters": "false",
        "suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--no-shrink"]
    command += [f"--{name}={value}" for name, value in options.items()]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"})
    assert run.returncode == 0
    assert "Traceback" not in seeded.output()
    assert seeded.get("/events")[0] != earlier, "the generated requests were let in, and some took effect"
