"""A real `hipship serve` process on a free port, and small packages to send to it."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Role

FINISHED = ("succeeded", "failed", "cancelled")


def wait_for(probe, what, seconds=180):
    """The first true value of `probe()`. The limit only keeps a hang from lasting for ever."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def header_package(folder, *headers, name="lib-1.0.tar.gz"):
    """A tar package that installs these headers under /usr/include/lib."""
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / name, "w:gz") as archive:
        for header in headers:
            text = f"#pragma once\nint {Path(header).stem}();\n".encode()
            member = tarfile.TarInfo(f"usr/include/lib/{header}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return folder / name


def removed_headers(audit):
    return sorted(f["subject"] for f in audit["report"]["findings"] if f["kind"] == "header-removed")


def _variables(settings):
    return {
        f"HIPSHIP_{name.upper()}": json.dumps(value) if isinstance(value, dict | list) else str(value)
        for name, value in settings.items()
    }


class Service:
    """`api` is an admin's client for /api/v1, and `tokens` has a token for each role.

    `backend` is the fixture of that name: the settings of a database and a storage outside the home.
    """

    def __init__(self, home, backend=None, **settings):
        self.home = Path(home)
        settings |= backend or {}
        of_the_store = [name for name in settings if name.startswith(("database_", "storage_", "s3_"))]
        self.settings = Settings(home=self.home, **{name: settings[name] for name in of_the_store})
        self.env = {**os.environ, "HIPSHIP_HOME": str(home)}
        self.env |= _variables(settings)
        self.wrapper = []  # A command that runs each process.
        self.processes = []
        self.api = None
        with open_store(self.settings) as store, store.write() as session:
            self.tokens = {role.value: create_token(session, role.value, role) for role in Role}

    def spawn(self, *arguments, ready, **settings):
        """Run a hipship command until `close`. Returns the process and the match of `ready` in its output."""
        output = self.home / f"process-{len(self.processes)}.log"
        with output.open("w") as log:
            command = [*self.wrapper, sys.executable, "-m", "app.cli.main", *arguments]
            process = subprocess.Popen(command, env=self.env | _variables(settings), stdout=log, stderr=log)
        self.processes.append(process)

        def announced():
            assert process.poll() is None, output.read_text()
            return re.search(ready, output.read_text())

        return process, wait_for(announced, f"hipship {arguments[0]} to start")

    def start(self, *flags):
        self.server, announcement = self.spawn("serve", "--port", "0", *flags, ready=r" at (http://\S+)\n")
        self.url = announcement[1]
        if self.api:
            self.api.close()
        headers = {"Authorization": f"Bearer {self.tokens['admin']}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False)
        self.get("/healthz")

    def stop(self, how=signal.SIGTERM):
        self.server.send_signal(how)
        return self.server.wait(60)

    def close(self):
        if self.api:
            self.api.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def output(self):
        return "".join(log.read_text() for log in sorted(self.home.glob("process-*.log")))

    def get(self, path, **query):
        response = self.api.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, path, **body):
        response = self.api.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def upload(self, project, *paths, label="1.0", **fields):
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        response = self.api.post(f"/projects/{project}/uploads", data={"label": label, **fields}, files=files)
        assert response.status_code == 201, response.text
        return response.json()

    def finished(self, path):
        """The build or audit at this path, once its job has ended."""
        return wait_for(lambda: (job := self.get(path))["status"] in FINISHED and job, path)

    def gate(self, build):
        """The finished audit that gates a build."""
        build = self.finished(f"/builds/{build['id']}")
        assert build["status"] == "succeeded", build["error"]
        return self.finished(f"/audits/{build['audit']}")


@contextmanager
def running_service(home, *flags, **settings):
    """`flags` are those of `hipship serve`; `settings` become HIPSHIP_* variables."""
    service = Service(home, **settings)
    try:
        service.start(*flags)
        yield service
    finally:
        service.close()
