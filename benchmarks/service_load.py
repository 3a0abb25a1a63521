"""Clients read pages and API routes while the service builds ck_kernels and takes a large upload.

    python -m benchmarks.service_load [--clients 50] [--upload-mb 2000]

Exits 1 if a request fails, or if the upload adds 100 MB to the server's memory.
"""

import argparse
import asyncio
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import httpx

from benchmarks.measuring import HIPSHIP, build_rpm, describe_machine
from hipship.bundled import bundled

MEMORY_LIMIT_MB = 100
WARM_UP_REQUESTS = 5  # For each client. A fixed time would end, on a slow machine, before any was answered.
_FILE_MB = 50


@dataclass
class Readings:
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


def make_package(folder: Path, megabytes: int) -> Path:
    """An RPM of 200 headers, and of libraries that do not compress."""
    tree = folder / "tree"
    (headers := tree / "usr/include/bench").mkdir(parents=True)
    for number in range(200):
        (headers / f"h{number}.h").write_text(f"#pragma once\nint f{number}();\n")
    (libraries := tree / "usr/share/bench").mkdir(parents=True)
    for start in range(0, megabytes, _FILE_MB):
        (libraries / f"part{start}").write_bytes(os.urandom(min(_FILE_MB, megabytes - start) * 10**6))
    package = build_rpm(tree, folder / "bench.rpm")
    subprocess.run(["rm", "-rf", tree, package.with_suffix(".work")], check=True)
    return package


@contextmanager
def serving(home: Path) -> Iterator[tuple[httpx.Client, int]]:
    """An admin's client, and the server's process id."""
    environment = {"PATH": os.environ["PATH"], "HIPSHIP_HOME": str(home)}
    create = [str(HIPSHIP), "token", "create", "load", "--role", "admin"]
    token = subprocess.check_output(create, env=environment, cwd=home.parent, text=True).strip()
    log = home / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [HIPSHIP, "serve", "--port", "0"], env=environment, cwd=home.parent, stdout=output, stderr=output
        )
    try:
        while not (announced := re.search(r" at (http://\S+)\n", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=announced[1], headers=headers, timeout=1800, trust_env=False) as client:
            yield client, server.pid
    finally:
        server.terminate()
        server.wait()
        if crash := re.search(r"Traceback.*", log.read_text(), re.S):
            print(f"The server's log ends:\n{crash[0][-2000:]}", file=sys.stderr)


def post(client: httpx.Client, path: str, **request: Any) -> Any:
    response = client.post(f"/api/v1{path}", **request)
    if not response.is_success:
        sys.exit(f"POST {path}: {response.text}")
    return response.json()


def upload(client: httpx.Client, package: Path, line: str) -> Any:
    with package.open("rb") as file:
        return post(
            client, "/projects/load/uploads", data={"label": "1", "line": line}, files={"files": file}
        )


def finished(client: httpx.Client, path: str) -> Any:
    while (job := client.get(f"/api/v1{path}").json())["status"] in ("queued", "running"):
        time.sleep(0.5)
    return job


async def read(admin: httpx.Client, paths: list[str], stop: Event, readings: Readings, pause: float) -> None:
    """One client, with a connection of its own."""
    # This is plain HTTP, and loading the certificates for each client would take seconds.
    async with httpx.AsyncClient(
        base_url=admin.base_url, headers=admin.headers, timeout=60, trust_env=False, verify=False
    ) as client:
        while not stop.is_set():
            await asyncio.sleep(random.uniform(0, 2 * pause))
            path, start = random.choice(paths), time.perf_counter()
            try:
                if (status := (await client.get(path)).status_code) != 200:
                    readings.errors[f"{path}: {status}"] += 1
            except httpx.HTTPError as error:
                readings.errors[f"{path}: {error!r}"] += 1
            readings.seconds.append(time.perf_counter() - start)


def memory_mb(pid: int, name: str) -> float:
    found = re.search(rf"{name}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def paths_of(build: Any) -> list[str]:
    pages = [f"/builds/{build['id']}", *([f"/audits/{build['audit']}"] if build["audit"] else [])]
    return [*pages, *(f"/api/v1{page}" for page in pages), *(each["url"] for each in build["artifacts"])]


def run(client: httpx.Client, pid: int, small: Path, large: Path, options: argparse.Namespace) -> bool:
    post(client, "/projects", json={"name": "load", "source": str(bundled("ck_kernels")), "depth": "files"})
    first = upload(client, small, "small")
    finished(client, f"/audits/{first['audit']}")
    paths = ["/", "/projects/load", "/api/v1/projects", "/api/v1/builds", "/api/v1/workers", *paths_of(first)]
    paths.append("/api/v1/projects/load/repos/released/dnf/repodata/repomd.xml")
    stop, readings, idle = Event(), Readings(), memory_mb(pid, "VmRSS")

    async def crowd() -> None:
        await asyncio.gather(
            *(read(client, paths, stop, readings, options.pause) for _ in range(options.clients))
        )

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(asyncio.run, crowd())
        try:
            # So that the readers' own threads and caches are not the upload's.
            while len(readings.seconds) < WARM_UP_REQUESTS * options.clients and not reading.done():
                time.sleep(0.1)
            build = post(client, "/projects/load/builds", json={"gpu_targets": options.targets})
            paths += [*paths_of(build), f"/api/v1/builds/{build['id']}/log"]
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
            before, start = memory_mb(pid, "VmRSS"), time.perf_counter()
            upload(client, large, "large")
            seconds, peak = time.perf_counter() - start, memory_mb(pid, "VmHWM")
            build = finished(client, f"/builds/{build['id']}")
        finally:
            stop.set()
        reading.result()

    slow = statistics.quantiles(readings.seconds, n=100)[98]
    print(f"build: {build['status']} in {build['seconds'] or 0:.0f} s {build['error'] or ''}")
    print(f"upload: {large.stat().st_size / 1e6:,.0f} MB in {seconds:.0f} s")
    print(
        f"server memory: {idle:.0f} MB idle, {before:.0f} MB with the clients, "
        f"{peak:.0f} MB at the upload's peak, {peak - before:.0f} MB added"
    )
    print(
        f"{options.clients} clients: {len(readings.seconds):,} requests, {readings.errors.total()} errors, "
        f"median {statistics.median(readings.seconds) * 1000:.0f} ms, 99th percentile {slow * 1000:.0f} ms"
    )
    for error, number in readings.errors.most_common():
        print(f"  {number} x {error}")
    return build["status"] == "succeeded" and not readings.errors and peak - before < MEMORY_LIMIT_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument(
        "--pause", type=float, default=1, help="a client's mean wait between requests, in seconds"
    )
    parser.add_argument("--upload-mb", type=int, default=2000)
    parser.add_argument("--targets", default="gfx90a;gfx1030", help="of the build; '' is the host-only stub")
    options = parser.parse_args()
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory(prefix="hipship-load-") as scratch:
        small, large = (
            make_package(Path(scratch, "small"), 0),
            make_package(Path(scratch, "large"), options.upload_mb),
        )
        with serving(Path(scratch, "home")) as (client, pid):
            passed = run(client, pid, small, large, options)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
