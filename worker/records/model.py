"""What is known of a build that made packages. Whatever is None or empty is left out of its documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from hipship.recipe import Recipe
from worker.build.model import InstallCheck, Provenance


@dataclass(frozen=True)
class Signature:
    sha256: str
    """Of the signed copy."""
    key: str
    payload_sha256: str


@dataclass(frozen=True)
class PackageRecord:
    file_name: str
    sha256: str
    """Of the file as it was built or uploaded, and audited."""
    name: str | None
    version: str | None
    architecture: str | None
    """By Debian's name, or as an RPM's header has it. Empty if it suits all."""
    files: Mapping[str, str | None]
    """The path of each file and link, with its SHA-256 where that is known."""
    signature: Signature | None = None
    license: str | None = None
    vendor: str | None = None
    requires: tuple[str, ...] = ()

    @property
    def format(self) -> str | None:
        return next((each for each in ("rpm", "deb") if self.file_name.endswith(f".{each}")), None)


@dataclass(frozen=True)
class BuildRecord:
    name: str
    label: str | None
    origin: Literal["command", "built", "uploaded", "watched"]
    packages: tuple[PackageRecord, ...]
    recipe: Recipe | None = None
    provenance: Provenance | None = None
    installs: tuple[InstallCheck, ...] = ()
    request: Mapping[str, object] = field(default_factory=dict)
    """What the build was asked for, beside its recipe."""
    id: int | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
