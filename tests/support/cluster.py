"""Real PostgreSQL and S3 servers, on free loopback ports and in temporary folders."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

TOOLS = Path(__file__).parents[2] / ".tools"
PASSWORD = "pg-password"
BUCKET, ACCESS_KEY, SECRET_KEY = "hipship", "test-access-key", "test-secret-key"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class _Server:
    """Can be stopped and started again, with its data and on its port."""

    process = None
    stop_signal = signal.SIGKILL

    def _run(self, command, is_ready, **options):
        log = self.folder / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output, **options)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError, httpx.TransportError):
                if is_ready():
                    return
            time.sleep(0.1)
        raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Postgres(_Server):
    stop_signal = signal.SIGQUIT  # No checkpoint and no goodbyes: the next start recovers, as from a crash.

    def __init__(self, folder):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        if not found[-1]:
            raise RuntimeError("PostgreSQL is missing: apt-get install postgresql")
        self.folder, self.programs, (self.port,) = folder, Path(found[-1]).parent, free_ports(1)
        self._as = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}  # It refuses root.
        if self._as:
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = "-D data -U hipship --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        command = [self.programs / "initdb", *options.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **self._as)

    def url(self, database):
        return f"postgresql://hipship:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off -N 200"
        self._run([self.programs / "postgres", *options.split()], lambda: self._sql("SELECT 1"), **self._as)

    def _sql(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._sql(f"CREATE DATABASE {name}")
        return self.url(name)


class S3(_Server):
    def __init__(self, folder):
        self.weed = shutil.which("weed") or shutil.which("weed", path=TOOLS / "seaweedfs/bin")
        if not self.weed:
            raise RuntimeError("SeaweedFS's `weed` is missing: run scripts/setup-cluster.sh")
        self.folder = folder
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": keys, "actions": ["Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        options += ["-master.raftHashicorp", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=256"]
        options += ["-volume.max=64", "-volume.minFreeSpace=0", "-filer"]
        options += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.iam=false"]
        options += [f"-{name}={port}" for name, port in self.ports.items()]
        options += [f"-{part}.localSocket={self.folder}/{part}.sock" for part in ("filer", "s3")]
        self._run([self.weed, "server", f"-dir={self.folder}", *options], self._has_bucket)

    def _has_bucket(self):
        """To SeaweedFS a bucket is a folder, and a file in it shows that a volume takes writes."""
        with httpx.Client(trust_env=False) as client:
            client.get(self.endpoint)
            file = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/{BUCKET}/ready"
            return client.put(file, content=b"ready").is_success

    def new_storage(self):
        return {
            "storage_url": f"s3://{BUCKET}/{uuid.uuid4().hex}",
            "s3_endpoint": self.endpoint,
            "s3_access_key_id": ACCESS_KEY,
            "s3_secret_access_key": SECRET_KEY,
        }


@contextmanager
def _running(kind):
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="hipship-cluster-") as folder:
        server = kind(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


def running_postgres():
    return _running(Postgres)


def running_s3():
    return _running(S3)


def new_cluster_backend(postgres, s3):
    return {"database_url": postgres.new_database(), **s3.new_storage()}


def jobs_table(engine):
    """Where DBOS keeps its jobs."""
    return "workflow_status" if engine.dialect.name == "sqlite" else "dbos.workflow_status"
