"""Records a service's home and backup, and lays them out again for a later hipship to open."""

import hashlib
import html
import io
import json
import re
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import psycopg

from tests.compatibility.running import output_of, serving, wait_for

API = "/api/v1"
# The service stores a source's absolute path. This one is below wherever it runs, and so fits any machine.
_SOURCE = "/proc/self/cwd/source"
_CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(built VERSION 1.0.0 LANGUAGES NONE)
install(FILES built.hpp DESTINATION include)
"""
_ADDRESSES = (
    *("/projects", "/builds", "/audits", "/events", "/tokens", "/projects/built"),
    *(f"/projects/lib{part}" for part in ("", "/builds", "/waivers", "/figures", "/headers?path=lib/b.hpp")),
    *(f"/builds/{build}{part}" for build in (1, 2, 3) for part in ("", "/files", "/release", "/provenance")),
    *(f"/audits/{audit}{part}" for audit in (1, 2, 3) for part in ("", "/findings", "/fixes")),
)
# Pages that no other links to in this store. The rest are found by following links.
_PAGES = (
    *("/", "/sign-in", "/builds/3/release", "/builds/2/compile-status", "/audits/2/kernels"),
    "/audits/2/waive?finding=aafb9e02e972",
    "/audits/2/findings/f634d7676669/files",
)
# Worded at each request, and not stored. So is the reason of a verdict.
_WORDING = ("blocked", "obstacle", "changelog", "changelog_with_fixes")


def write_source(folder):
    (folder / "source").mkdir()
    (folder / "source" / "CMakeLists.txt").write_text(_CMAKE_LISTS)
    (folder / "source" / "built.hpp").write_text("int built();\n")


def sign_in(client, secret):
    client.headers["Authorization"] = f"Bearer {secret}"


def get(client, path):
    return client.get(API + path).raise_for_status().json()


def _post(client, path, **body):
    return client.post(API + path, json=body or None).raise_for_status().json()


def gate(client, build):
    """The finished audit that gates a build."""

    def finished(path):
        job = wait_for(lambda: (job := get(client, path))["finished_at"] and job, path)
        assert job["status"] == "succeeded", job["error"]
        return job

    return finished(f"/audits/{finished(f'/builds/{build}')['audit']}")


def upload(client, version, headers, **fields):
    """A package with a header, and a function in it, for each letter of `headers`."""
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as archive:
        for name in headers:
            text = f"// {version}\n#pragma once\nint {name}();\n".encode()
            member = tarfile.TarInfo(f"usr/include/lib/{name}.hpp")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    files = {"files": (f"lib-{version}.tar.gz", package.getvalue())}
    response = client.post(f"{API}/projects/lib/uploads", data={"label": version, **fields}, files=files)
    return response.raise_for_status().json()["id"]


def answers(client, addresses):
    """What the service says of all that it stores."""

    def settled(members):
        # A report's draft of the changelog is stored.
        reworded = ("reason",) if "schema" in members else _WORDING
        return {key: bool(value) if key in reworded else value for key, value in members.items()}

    def answer(path):
        response = client.get(API + path).raise_for_status()
        if "/artifacts/" in path:
            return hashlib.sha256(response.content).hexdigest()
        return json.loads(response.text.replace(str(client.base_url), ""), object_hook=settled)

    return {path: answer(path) for path in addresses}


def statuses(client, requests):
    return {each: client.request(*each.split(), follow_redirects=True).status_code for each in requests}


def token_statuses(client, tokens):
    """Who may still read, and who may also list the tokens."""
    return {
        name: [
            client.get(API + path, headers={"Authorization": f"Bearer {secret}"}).status_code
            for path in ("/projects/lib", "/projects/built", "/tokens")
        ]
        for name, secret in tokens.items()
    }


def _pages(client):
    """One address of each form that the dashboard links to, and the routes that OpenAPI leaves out."""
    found, waiting = {}, list(_PAGES)
    while waiting:
        address = waiting.pop()
        form = re.sub(r"(?<==)[^&]*|\b[0-9a-f]{12}\b|\d+", "", address)
        if form not in found and not re.match("/(api|static|assets)/", address):
            found[form] = f"GET {address}"
            page = client.get(address, follow_redirects=True).raise_for_status().text
            waiting += map(html.unescape, re.findall(r'href="(/[^"#]*)', page))
    probes = [
        f"{prefix}/{name}" for prefix in ("GET ", "HEAD ", f"GET {API}") for name in ("healthz", "readyz")
    ]
    download = f"HEAD {API}/builds/1/artifacts/lib-1.0.0.tar.gz"
    return [*sorted(found.values()), *probes, "GET /metrics", download]


def fill(home, **settings):
    """Makes a project's history, and leaves an audit and a build queued. Returns what the tests expect."""
    tokens = {"admin": output_of(home, "token", "create", "admin", "--role", "admin", **settings).strip()}
    with serving(home, **settings) as client:
        sign_in(client, tokens["admin"])
        _post(client, "/projects", name="lib", depth="static", compile={"defines": ["LIB=1"]})
        _post(
            client, "/projects", name="built", depth="static", source=_SOURCE, formats=["tar"], gpu_targets=[]
        )
        for name, role, more in (
            ("pipeline", "ci", {"project": "lib", "expires_at": "2999-01-01T00:00:00Z"}),
            ("former", "manager", {}),
        ):
            tokens[name] = _post(client, "/tokens", name=name, role=role, **more)["secret"]
        _post(client, "/tokens/revoke", name="former")
        assert gate(client, upload(client, "1.0.0", "abcd"))["verdict"] == "pass"
        _post(client, "/builds/1/release")
        assert gate(client, upload(client, "1.0.1", "acd"))["verdict"] == "fail"
        waive = {"baseline": 1, "reason": "Nobody includes “it”, says José.", "expires": "2999-01-01"}
        _post(client, "/projects/lib/waivers", finding="header-removed:lib/b.hpp", **waive)
        _post(client, "/projects/lib/waivers", finding="header-removed:lib/c.hpp", **waive)
        _post(client, "/projects/lib/waivers/2/revoke")
        _post(client, "/builds/2/release")
        # The pin makes the next build's baseline the first release, and not the last.
        _post(client, "/builds/1/pin")
        _post(client, "/audits", old=2, new=1)
        wait_for(lambda: get(client, "/audits/3")["verdict"], "the audit")
    with serving(home, "--no-worker", **settings) as client:
        sign_in(client, tokens["admin"])
        upload(client, "1.0.2", "ad")
        _post(client, "/projects/built/builds", label="1.0.0")
        files = [f"/builds/{number}/artifacts/lib-1.0.{number - 1}.tar.gz" for number in (1, 2, 3)]
        return {
            "tokens": tokens,
            "access": token_statuses(client, tokens),
            "answers": answers(client, [*_ADDRESSES, *files]),
            "pages": statuses(client, _pages(client)),
        }


def save(home, folder, postgres=None, **settings):
    output_of(home, "backup", folder / "backup", **settings)
    shutil.copytree(home / "artifacts", folder / "artifacts")
    if postgres:
        command = [postgres.programs / "pg_dump", "--inserts", "--no-owner", settings["database_url"]]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
    else:
        with closing(sqlite3.connect(home / "hipship.db")) as database:
            lines = list(database.iterdump())
    (folder / "database.sql").write_text("\n".join(lines) + "\n", encoding="utf-8")


def lay_out(folder, home, database_url=None):
    shutil.copytree(folder / "artifacts", home / "artifacts")
    dump = (folder / "database.sql").read_text(encoding="utf-8")
    if database_url:
        with psycopg.connect(database_url) as database:
            database.execute(dump)
    else:
        with closing(sqlite3.connect(home / "hipship.db")) as database:
            database.executescript(dump)
