"""The two files that a finding is about, read from the stored packages when somebody asks for them."""

import json
import posixpath
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache, cached
from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from hipship.checks.headers import declarations
from hipship.checks.packaging.files_changed import HEADER_CHANGED
from hipship.findings import Finding, Report, Side
from hipship.findings.causes import EditPlace
from hipship.findings.code_evidence import Site
from hipship.findings.header_evidence import Successors
from hipship.report.file_diff import DiffRow
from hipship.service.builds import why_pruned
from hipship.store.database import Store
from hipship.store.errors import ConflictError, NotFoundError
from hipship.store.tables import Artifact, Audit, Build, PackageFile

MAX_PACKAGE_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 1 << 30
MAX_SECONDS = 20.0
_KEPT = 128  # Comparisons, each compressed.


class Comparison(BaseModel):
    old: str = Field(description="The old file's text.")
    new: str = Field(description="The new file's text.")
    hunks: list[list[DiffRow]] = Field(description="Each run of changed lines, with three lines around it.")


@dataclass(frozen=True)
class _Place:
    package: str
    sha256: str
    path: str


_readers = threading.Semaphore(2)


def header_pairs(finding: Finding) -> list[tuple[str, str]]:
    """The old and new headers that show what happened, by include spelling, best first."""
    if successors := finding.evidence(Successors):
        return [(finding.subject, each.header) for each in successors.replacements]
    if HEADER_CHANGED.matches(finding):
        return [(finding.subject, finding.subject)]
    site = finding.evidence(Site)
    is_declaration = any(kind.matches(finding) for kind in declarations.KINDS)
    stands_alone = not finding.caused_by or finding.evidence(EditPlace)
    return [(site.header, site.header)] if is_declaration and site and stands_alone else []


def choose_pair(finding: Finding, number: int) -> tuple[str, str]:
    pairs = header_pairs(finding)
    if number >= len(pairs):
        which = f"no pair {number}" if pairs else "no pair"
        raise NotFoundError(f"The finding {finding.id} has {which} of files to compare.")
    return pairs[number]


def compare_headers(
    store: Store, session: Session, audit: Audit, report: Report, pair: tuple[str, str]
) -> Comparison:
    """Raises ConflictError, with the reason, when the texts cannot be had."""
    if audit.old is None or report.old is None:
        raise ConflictError("There is no earlier build to compare with.")
    places = _find(session, audit.old, report.old, pair[0]), _find(session, audit.new, report.new, pair[1])
    return Comparison.model_validate_json(zlib.decompress(_compressed_comparison(store, places)))


@cached(LRUCache(_KEPT), key=lambda store, places: places, lock=threading.Lock())
def _compressed_comparison(store: Store, places: tuple[_Place, ...]) -> bytes:
    if not _readers.acquire(timeout=3):
        raise ConflictError("The server is reading other packages. Try again in a moment.")
    try:
        return zlib.compress(_compare(store, places), 1)
    finally:
        _readers.release()


def _find(session: Session, build: Build, side: Side, header: str) -> _Place:
    if reason := why_pruned(build):
        raise ConflictError(reason)
    paths = [posixpath.join(root, header) for root in side.include_roots]
    query = select(PackageFile.path, Artifact).where(
        PackageFile.artifact_id == Artifact.id,
        Artifact.build_id == build.id,
        col(PackageFile.path).in_(paths),
    )
    found = session.exec(query).all()
    if not found:
        raise ConflictError(f"No package of build {build.id} holds {header}.")
    path, artifact = min(found, key=lambda row: (paths.index(row[0]), row[1].size))
    if artifact.size > MAX_PACKAGE_BYTES:
        raise ConflictError(
            f"{artifact.name} has {artifact.size:,} bytes, and files are read only from packages of at most "
            f"{MAX_PACKAGE_BYTES:,}. Download it to compare them."
        )
    return _Place(artifact.name, artifact.sha256, path)


def _compare(store: Store, places: Sequence[_Place]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="compare-", dir=store.work_dir) as scratch:
        sides = []
        for number, place in enumerate(places):
            package = Path(scratch, str(number), place.package)
            package.parent.mkdir()
            try:
                store.blobs.copy_to(place.sha256, package)
            except OSError as error:
                raise ConflictError(f"{place.package} cannot be read: {error}") from error
            sides.append((str(package), place.path))
        request = json.dumps({"sides": sides, "max_unpacked_bytes": MAX_UNPACKED_BYTES}).encode()
        command = [sys.executable, "-P", "-m", "hipship.report.file_diff"]
        try:
            done = subprocess.run(
                command, input=request, capture_output=True, timeout=MAX_SECONDS, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise ConflictError(
                f"Reading the packages took over {MAX_SECONDS:g} seconds. Download them to compare the files."
            ) from error
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ConflictError(last_line or f"Reading the packages ended with status {done.returncode}.")
    return done.stdout
