"""Moves a build's package files into artifact storage and back out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hipship.errors import InputError
from hipship.packages.entries import Package
from hipship.packages.opening import verify_packages
from hipship.service.names import check_file_name
from hipship.store.database import Store
from hipship.store.escaping import storable
from hipship.store.tables import Build


class ListedFile(NamedTuple):
    path: str
    type: str
    size: int | None


@dataclass(frozen=True)
class StoredPackage:
    file_name: str
    sha256: str
    size: int
    name: str | None
    version: str | None
    files: Sequence[ListedFile]
    architecture: str | None = None


def store_packages(store: Store, paths: Sequence[Path]) -> list[StoredPackage]:
    """Read every file before storing any, so that a bad one leaves nothing behind."""
    if not paths:
        raise InputError("A build needs at least one package.")
    for path in paths:
        check_file_name(path.name)
    contents = verify_packages(paths, store.limits)
    return [_store(store, path, packages) for path, packages in zip(paths, contents, strict=True)]


def _store(store: Store, path: Path, packages: Sequence[Package]) -> StoredPackage:
    files = [
        ListedFile(storable(entry.path), entry.type.value, entry.size)
        for package in packages
        for entry in package.entries
    ]
    only = packages[0] if len(packages) == 1 else None
    return StoredPackage(
        file_name=path.name,
        sha256=store.blobs.put(path),
        size=path.stat().st_size,
        name=storable(only.name) if only else None,
        version=storable(only.version) if only else None,
        architecture=storable(only.architecture) if only else None,
        files=sorted(files, key=lambda file: file.path),
    )


def fetch_packages(store: Store, build: Build, folder: Path) -> list[Path]:
    """Copy a build's packages into a folder, under their own names."""
    folder.mkdir(exist_ok=True)
    for artifact in build.artifacts:
        store.blobs.copy_to(artifact.sha256, folder / artifact.name)
    return [folder / artifact.name for artifact in build.artifacts]
