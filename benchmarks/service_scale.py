"""Times every page and list route of a real server with 20 builds and with 2,000, of 1,700 files each.

    python -m benchmarks.service_scale [--homes DIR] [--runs N] [--cpu] [--only REGEX]

Exits 1 if one takes more than twice as long with 2,000. A list that shows more rows at 2,000 builds does more
work for that reason alone, so a route that takes `limit` is judged at the number of rows that the small home
has; its default page is timed and shown too. A route with no `limit` is judged as it comes.
"""

import argparse
import ctypes
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from app.server import create_app
from app.web.addresses import PREFIX
from benchmarks.measuring import HIPSHIP, describe_machine
from benchmarks.service_history import FILES, FLAKY_HEADER, PROJECT, QUIET_PROJECT, seed
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.service import projects, waivers
from hipship.service.builds import list_builds
from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Role

SIZES = (20, 2000)
MOST = 2.0
# Neither a page nor a list. They are timed and not judged.
_UNJUDGED = ("/metrics",)
# Other ways to ask a route, each of which takes another path through the database.
_VARIANTS = {
    "/headers": ("", f"path={FLAKY_HEADER}", "path=lib/part7/header_", "path=absent"),
    "/builds": ("", f"project={QUIET_PROJECT}", "status=failed", f"project={PROJECT}&line=stable"),
    "/audits": ("", f"project={PROJECT}", f"project={QUIET_PROJECT}", "build={build_id}"),
    "/events": ("", f"project={QUIET_PROJECT}"),
}


@dataclass(frozen=True)
class Home:
    path: Path
    tokens: dict[str, str]  # an admin's, and one that is limited to the busy project
    values: dict[str, object]  # for the parameters in routes' paths


@dataclass(frozen=True)
class Server:
    client: httpx.Client
    clock: Callable[[], float]


@dataclass(frozen=True)
class Route:
    path: str
    query: str
    takes_limit: bool


def prepare(path: Path, builds: int) -> Home:
    seeded = path / "seeded"
    if path.exists() and not seeded.exists():
        sys.exit(f"{path} was not seeded to the end. Remove it.")
    with open_store(Settings(home=path)) as store:
        if not seeded.exists():
            start = time.perf_counter()
            seed(store, builds)
            seeded.touch()
            print(f"Seeded {builds:,} builds in {time.perf_counter() - start:.0f} s", flush=True)
        with store.write() as session:
            project = projects.get_project(session, PROJECT)
            name = f"benchmark-{time.time_ns()}"
            tokens = {
                "admin": create_token(session, name, Role.ADMIN),
                "limited": create_token(session, f"{name}-limited", Role.VIEWER, project=PROJECT),
            }
            (build,) = list_builds(session, project=project, limit=1)
            (waiver,) = waivers.list_waivers(session, project, limit=1)
            assert build.gate is not None
            values = {
                "name": PROJECT,
                "build_id": build.id,
                "audit_id": build.gate.id,
                "waiver_id": waiver.id,
            }
    return Home(path, tokens, values | {"finding_id": HEADER_REMOVED.id_of(FLAKY_HEADER)})


def cpu_clock(pid: int) -> Callable[[], float]:
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        sys.exit(f"The server's CPU time cannot be read: {os.strerror(error)}")
    return partial(time.clock_gettime, clock.value)


@contextmanager
def serving(home: Home, cpu: bool) -> Iterator[Server]:
    log = home.path / "server.log"
    environment = {**os.environ, "HIPSHIP_HOME": str(home.path)}
    with log.open("w") as output:
        command = [str(HIPSHIP), "serve", "--port", "0", "--no-worker"]
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        while not (announced := re.search(r" at (http://\S+)\n", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        with httpx.Client(base_url=announced[1], timeout=60, trust_env=False) as client:
            yield Server(client, cpu_clock(server.pid) if cpu else time.perf_counter)
    finally:
        server.terminate()
        server.wait()


def find_routes(app: FastAPI) -> Iterator[Route]:
    """Every GET route, so that a new page is timed without a change here."""
    for route in iter_route_contexts(app.routes):
        if not route.path or "GET" not in (route.methods or ()) or not hasattr(route, "dependant"):
            continue
        names = set(_query_names(route.dependant))
        for query in _VARIANTS.get("/" + route.path.rpartition("/")[2], ("",)):
            if set(re.findall(r"(\w+)=", query)) <= names:
                yield Route(route.path, query, "limit" in names)


def _query_names(dependant: Any) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _query_names(inner)


def rows_in(response: httpx.Response) -> int | None:
    """How many rows a list has; None for a page."""
    if "json" not in response.headers.get("content-type", ""):
        return None
    body = response.json()
    rows = body if isinstance(body, list) else body.get("runs")
    return len(rows) if isinstance(rows, list) else None


def time_both(
    servers: list[Server], requests: list[httpx.Request], runs: int
) -> tuple[list[float], list[httpx.Response]]:
    """Median milliseconds. The servers take turns, so that a change in the machine's load falls on both."""
    answers = [server.client.send(request) for server, request in zip(servers, requests, strict=True)]
    if not all(answer.is_success for answer in answers):
        return [], answers
    times: list[list[float]] = [[] for _ in servers]
    for _ in range(runs):
        for server, request, taken in zip(servers, requests, times, strict=True):
            start = server.clock()
            server.client.send(request).raise_for_status()
            taken.append(1000 * (server.clock() - start))
    return [statistics.median(taken) for taken in times], answers


def measure(route: Route, token: str, homes: list[Home], servers: list[Server], runs: int) -> bool:
    """Prints one line, and says whether the route missed."""
    address = re.sub(r":\w+}", "}", f"{route.path}?{route.query}".removesuffix("?"))
    label = address.replace(PREFIX, "API ", 1) + (" (limited token)" if token == "limited" else "")
    if lacking := set(re.findall(r"{(\w+)}", address)) - homes[0].values.keys():
        print(f"{'':38}not timed, missing {', '.join(sorted(lacking))}: {label}")
        return False

    def timed(**more: int) -> tuple[list[float], list[httpx.Response]]:
        requests = [
            server.client.build_request(
                "GET",
                httpx.URL(address.format(**home.values)).copy_merge_params(more),
                headers={"Authorization": f"Bearer {home.tokens[token]}"},
            )
            for server, home in zip(servers, homes, strict=True)
        ]
        return time_both(servers, requests, runs)

    times, answers = timed()
    if not times:
        codes = [answer.status_code for answer in answers]
        print(f"{'':38}not timed, status {codes[0]} and {codes[1]}: {label}")
        return max(codes) >= 500 or codes[0] != codes[1]
    few, many = map(rows_in, answers)
    default = ""
    if route.takes_limit and few and many and many > few:
        default = f"  [{few} rows each; default page of {many}: {times[1]:.1f} ms, {times[1] / times[0]:.2f}]"
        times, _ = timed(limit=few)
    ratio = times[1] / times[0]
    missed = ratio > MOST and route.path not in _UNJUDGED
    verdict = "MISS" if missed else "-" if route.path in _UNJUDGED else "ok"
    print(f"{times[0]:9.1f} {times[1]:9.1f} {ratio:7.2f}  {verdict:7}  {label}{default}", flush=True)
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--homes", type=Path, help="keep the seeded homes here, and use them again")
    parser.add_argument("--runs", type=int, default=11, help="timed requests for each route and size")
    parser.add_argument("--cpu", action="store_true", help="take the server's CPU time, for a busy machine")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the routes whose path matches")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("HIPSHIP_")]:
        del os.environ[name]  # Or a real service's database could be filled.
    with ExitStack() as stack:
        folder = arguments.homes or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        homes = [prepare(folder.resolve() / str(size), size) for size in SIZES]
        servers = [stack.enter_context(serving(home, arguments.cpu)) for home in homes]
        found = find_routes(create_app(Settings(home=homes[0].path)))
        routes = [route for route in found if re.search(arguments.only, route.path)]
        clock = "CPU" if arguments.cpu else "wall"
        print(
            f"{describe_machine()}; SQLite; builds of {FILES:,} files; median {clock} time of {arguments.runs}"
        )
        print(f"{SIZES[0]:>6,} ms {SIZES[1]:>6,} ms   ratio")
        asked = [(route, "admin") for route in routes]
        # A limited token adds a condition to every query, which matters most where many rows are read.
        asked += [
            (route, "limited")
            for route in routes
            if not route.query and route.path.endswith(("/", "{name}", "/builds", "/audits", "{build_id}"))
        ]
        misses = sum(measure(route, token, homes, servers, arguments.runs) for route, token in asked)
    print(f"{misses} of {len(asked)} missed; the limit is {MOST:g} times.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
