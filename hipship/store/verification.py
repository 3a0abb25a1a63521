"""Reads every stored package and log, and compares it with its SHA-256."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hipship.store.database import Store
from hipship.store.references import needed_hashes, references
from hipship.store.tables import Build

State = Literal["missing", "damaged"]


@dataclass(frozen=True)
class AffectedBuild:
    id: int
    project: str
    line: str
    label: str
    file: str


@dataclass(frozen=True)
class Fault:
    sha256: str
    state: State
    builds: tuple[AffectedBuild, ...]


@dataclass(frozen=True)
class Verification:
    files: int
    bytes: int
    faults: tuple[Fault, ...]


def verify_store(store: Store, on_progress: Callable[[str], None] = lambda _: None) -> Verification:
    """Storage that does not answer raises OSError: that says nothing about the files."""
    store.blobs.ping()
    with store.engine.connect() as connection:
        hashes = sorted(needed_hashes(connection))
    size, faults = 0, []
    for number, sha256 in enumerate(hashes, 1):
        on_progress(f"Verifying: {number}/{len(hashes)}")
        digest = hashlib.sha256()
        try:
            for chunk in store.blobs.stream(sha256):
                digest.update(chunk)
                size += len(chunk)
        except FileNotFoundError:
            faults.append(describe_fault(store, sha256, "missing"))
        else:
            if digest.hexdigest() != sha256:
                faults.append(describe_fault(store, sha256, "damaged"))
    return Verification(len(hashes), size, tuple(fault for fault in faults if fault.builds))


def describe_fault(store: Store, sha256: str, state: State) -> Fault:
    """It has no builds if retention has pruned them since the file was found to be needed."""
    with store.read() as session:
        uses = [
            (session.get_one(Build, use.build_id), use.name)
            for use in references(session.connection(), sha256)
        ]
    builds = (
        AffectedBuild(build.id, build.project.name, build.line, build.label, name) for build, name in uses
    )
    return Fault(sha256, state, tuple(builds))
