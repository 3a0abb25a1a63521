"""Times the audit's pages on a real server, with 5,000 findings and 1,700 headers on two targets.

    python -m benchmarks.audit_pages REPORT.json OLD_PACKAGE NEW_PACKAGE

REPORT.json is an audit of the two packages at depth compile. Its findings and headers are repeated under new
names until there are enough, so each is as long as a real one.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import httpx

from benchmarks.measuring import HIPSHIP, describe_machine
from hipship.findings import Report
from hipship.options import Depth
from hipship.recipe import Recipe
from hipship.report.view.entries import entry_of
from hipship.service import projects
from hipship.service.audits import runs
from hipship.service.builds import submissions
from hipship.service.tokens import create_token
from hipship.settings import Settings
from hipship.store.database import open_store
from hipship.store.tables import Role

FINDINGS, HEADERS, RUNS = 5000, 1700, 9


def enlarge(report: Report) -> Report:
    findings = (
        replace(
            each,
            id=f"{each.id}{n}",
            subject=f"{each.subject}{n}",
            caused_by=each.caused_by and f"{each.caused_by}{n}",
        )
        if n
        else each
        for n in count()
        for each in report.findings
    )
    results = (
        replace(each, header=f"{each.header}{n or ''}", target=target)
        for n in count()
        for each in {result.header: result for result in report.header_status}.values()
        for target in ("gfx90a", "gfx1030")
    )
    return replace(
        report, findings=tuple(islice(findings, FINDINGS)), header_status=tuple(islice(results, 2 * HEADERS))
    )


def seed(home: Path, report: Report, packages: list[Path]) -> str:
    """Returns a manager's token. Audit 2 has the report."""
    first = replace(report, old=None, findings=(), header_status=())
    with open_store(Settings(home=home)) as store:
        projects.create_project(store, "lib", Recipe(), depth=Depth.COMPILE)
        for package, each in zip(packages, (first, report), strict=True):
            gate = submissions.add_upload(store, "lib", [package], label=package.name).gate
            assert gate is not None
            runs.finish_audit(store, gate.id, each)
        with store.write() as session:
            return create_token(session, "manager", Role.MANAGER)


def cpu_seconds(pid: int) -> float:
    """Of the process and its ended children. Unlike the time that passes, it holds on a busy machine."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(client: httpx.Client, pid: int, finding: str) -> None:
    print("| Address | First, CPU ms | Then, CPU ms | Then, median ms | kB |\n|---|---|---|---|---|")
    for path in (
        "/audits/2",
        "/audits/2?page=40",
        "/audits/2?q=gemm",
        f"/audits/2/findings/{finding}/files",
        "/builds/2/compile-status",
        "/api/v1/audits/2/findings?limit=50",
    ):
        times, used = [], [cpu_seconds(pid)]
        for _ in range(1 + RUNS):
            start = time.perf_counter()
            size = len(client.get(path).raise_for_status().content)
            times.append(time.perf_counter() - start)
            used.append(cpu_seconds(pid))
        seconds = used[1] - used[0], (used[-1] - used[1]) / RUNS, statistics.median(times[1:])
        print(f"| `{path}` |", *(f"{each * 1000:,.0f} |" for each in seconds), f"{size / 1000:,.0f} |")
    waiver = {"finding": finding, "baseline": 1, "reason": "Unused"}
    client.post("/api/v1/projects/lib/waivers", json=waiver).raise_for_status()
    client.get("/audits/2").raise_for_status()
    print(f"A waiver and the page after it: {(cpu_seconds(pid) - used[-1]) * 1000:,.0f} CPU ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("packages", type=Path, nargs=2)
    arguments = parser.parse_args()
    report = enlarge(Report.from_json(json.loads(arguments.report.read_text())))
    print(describe_machine(), f"{len(json.dumps(report.to_json())) / 1e6:.1f} MB of JSON", sep="\n")
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        headers = {"Authorization": f"Bearer {seed(Path(home), report, arguments.packages)}"}
        command = [str(HIPSHIP), "serve", "--port", "0", "--no-worker"]
        with subprocess.Popen(
            command, env=os.environ | {"HIPSHIP_HOME": home}, stdout=log, stderr=log
        ) as server:
            try:
                while not (found := re.search(r" at (http://\S+)\n", Path(log.name).read_text())):
                    assert server.poll() is None, Path(log.name).read_text()
                    time.sleep(0.1)
                with httpx.Client(base_url=found[1], headers=headers, timeout=60, trust_env=False) as client:
                    client.get("/audits/1").raise_for_status()  # Compiles the templates.
                    measure(
                        client,
                        server.pid,
                        next(f.id for f in report.findings if entry_of(f).has_replacement),
                    )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
