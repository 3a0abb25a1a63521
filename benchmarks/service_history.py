"""Fills a home with a long history, for service_scale.py.

The rows of builds and file lists are written directly, since no packages exist. Everything that is derived
from them (figures, header runs, baselines, verdicts, removals, events) comes from the store's own code.
"""

import hashlib
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import insert, literal, select
from sqlmodel import Session, col

from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.findings import Finding, KernelPair, Kernels, Report, Severity, Side, Verdict
from hipship.findings.header_evidence import Successor, Successors
from hipship.options import Depth
from hipship.service import events
from hipship.service.audits.verdicts import record_verdict
from hipship.service.baselines import Baselines, Place
from hipship.service.history.recording import record_audit, record_build
from hipship.service.projects import create_project
from hipship.store.database import Store
from hipship.store.shipped import Shipped
from hipship.store.tables import (
    Action,
    Artifact,
    Audit,
    Build,
    Origin,
    PackageFile,
    Project,
    Status,
    Waiver,
    now,
)

PROJECT, QUIET_PROJECT = "lib", "quiet"
FILES = 1700
FLAKY_HEADER = "lib/flaky.hpp"  # Dropped and restored in every 20 builds.
CYCLE = 20  # What happens to a build depends on its place in this, so both homes end in the same way.
_ROOT = "/opt/rocm/include/"
_COST: dict[str, int | None] = dict.fromkeys(("agprs", "vgpr_spills", "sgpr_spills", "scratch"), 0)
_COST |= {"sgprs": 32, "lds": 16384, "kernarg": 64, "occupancy": 8}


@dataclass
class _Line:
    project: Project
    name: str
    headers: frozenset[str]
    artifact_id: int | None = None


def seed(store: Store, builds: int) -> None:
    """`builds` in all: one of a quiet project, then those of a busy one, a tenth of them on a second line."""
    quiet, busy = (create_project(store, name, depth=Depth.STATIC) for name in (QUIET_PROJECT, PROJECT))
    start = frozenset(f"lib/part{n % 40}/header_{n}.hpp" for n in range(FILES - 1)) | {FLAKY_HEADER}
    main, stable = _Line(busy, "main", start), _Line(busy, "stable", start)
    shipped: dict[int, frozenset[str]] = {}
    chance = random.Random(1)
    for batch in range(0, builds, 100):
        with store.write() as session:
            for number in range(batch, min(batch + 100, builds)):
                line = _Line(quiet, "main", start) if number == 0 else stable if number % 10 == 3 else main
                _add_build(session, line, number, builds - number, shipped, chance)


def _add_build(
    session: Session,
    line: _Line,
    number: int,
    age: int,
    shipped: dict[int, frozenset[str]],
    chance: random.Random,
) -> None:
    place, at = number % CYCLE, now() - timedelta(hours=age)
    failed = place in (7, 15)
    build = Build(
        project_id=line.project.id,
        line=line.name,
        label=f"1.{number}",
        origin=Origin.BUILT,
        status=Status.FAILED if failed else Status.SUCCEEDED,
        error="The compiler failed." if failed else None,
        seconds=chance.uniform(500, 700),
        created_at=at,
        started_at=at,
        finished_at=at,
    )
    session.add(build)
    events.record(session, "ci", Action.BUILD_STARTED, build, f"Started {build.label}")
    if failed:
        return
    headers = set(line.headers) | {FLAKY_HEADER}
    if place in (5, 11, 19):  # Three headers are renamed.
        for old in chance.sample(sorted(headers - {FLAKY_HEADER}), 3):
            headers ^= {old, f"{old.rpartition('/')[0]}/header_{chance.getrandbits(32)}.hpp"}
    if place == 19:
        headers ^= {FLAKY_HEADER, "lib/stand_in.hpp"}
    else:
        headers.discard("lib/stand_in.hpp")
    size = 40_000_000 + 2000 * number + chance.randrange(50_000)
    _add_package(session, line, build, frozenset(headers), size)
    record_build(session, build, Shipped(line.headers, len(line.headers), size))
    shipped[build.id] = line.headers

    baseline = Baselines(session, line.project.id).find(Place.of(build))
    audit = Audit.gate_of(build)
    audit.sqlmodel_update({"status": Status.SUCCEEDED, "waiting": False, "finished_at": at})
    audit.old_id = baseline.id
    session.add(audit)
    if released := place in (1, 9, 17):
        if baseline.id:
            fields: dict[str, Any] = {"finding": "lib/*", "reason": "Agreed", "author": "manager"}
            session.add(Waiver(project_id=line.project.id, baseline_id=baseline.id, **fields))
        events.record(session, "manager", Action.BUILD_RELEASED, build, f"Released {build.label}")
    session.flush()
    report = _report(shipped[baseline.id] if baseline.id else None, line.headers, chance)
    record_verdict(session, audit, report)
    record_audit(session, audit, report)
    if released:
        build.released_at, build.released_by = at, "manager"


def _add_package(session: Session, line: _Line, build: Build, headers: frozenset[str], size: int) -> None:
    """The database copies the line's last file list, which is far quicker than sending it again."""
    artifact = Artifact(
        build_id=build.id,
        name=f"lib-{build.label}.tar.gz",
        sha256=hashlib.sha256(build.label.encode()).hexdigest(),
        size=size,
        file_count=len(headers),
    )
    session.add(artifact)
    session.flush()
    connection, had = session.connection(), line.headers if line.artifact_id else frozenset[str]()
    names = ["position", "path", "type", "size"]
    kept = select(literal(artifact.id), *(getattr(PackageFile, name) for name in names)).where(
        col(PackageFile.artifact_id) == line.artifact_id,
        col(PackageFile.path).not_in([_ROOT + header for header in had - headers]),
    )
    connection.execute(insert(PackageFile).from_select(["artifact_id", *names], kept))
    file = {"artifact_id": artifact.id, "type": "file", "size": 9000}
    added = enumerate(sorted(headers - had), build.id * FILES)
    if rows := [file | {"position": position, "path": _ROOT + header} for position, header in added]:
        connection.execute(insert(PackageFile), rows)
    line.headers, line.artifact_id = headers, artifact.id


def _report(old: frozenset[str] | None, new: frozenset[str], chance: random.Random) -> Report:
    def side(headers: frozenset[str]) -> Side:
        return Side("lib", [], "/opt/rocm", [_ROOT.rstrip("/")], len(headers), len(headers))

    pairs = tuple(
        KernelPair(f"gemm<{n}>()", "gfx90a", _COST | {"vgprs": 64}, _COST | {"vgprs": chance.randint(48, 96)})
        for n in range(30)
    )
    return Report(
        verdict=Verdict.INCOMPLETE,
        reason="",
        depth=Depth.STATIC,
        old=side(old) if old else None,
        new=side(new),
        checks=(),
        findings=tuple(_removals(old, new)) if old else (),
        kernels=Kernels({"gfx90a": (len(pairs), len(pairs))}, pairs) if old else None,
    )


def _removals(old: frozenset[str], new: frozenset[str]) -> Iterator[Finding]:
    for header, successor in zip(sorted(old - new), sorted(new - old), strict=False):
        successors = Successors("renamed", [Successor(successor, True, "the same text", [], {})])
        yield HEADER_REMOVED.finding(Severity.BREAK, header, "Renamed.", successors)
