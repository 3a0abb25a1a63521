"""Makes a repository's metadata when it is first asked for, and keeps it in the cache folder.

The metadata depends only on the packages, the moment and the key, so any server can make any version of it.
"""

import fcntl
import hashlib
import json
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

from hipship.cache.eviction import prune_if_due
from hipship.cache.folders import in_use
from hipship.packages.formats import sniff
from hipship.service.repositories import apt, channels, dnf
from hipship.service.repositories.channels import Manager, Repository
from hipship.service.repositories.programs import InvalidPackage, ProgramFailed
from hipship.service.repositories.signing import SigningKey, open_signer, read_key
from hipship.settings import Settings
from hipship.store.database import Store
from hipship.store.tables import Artifact

log = logging.getLogger("hipship.repositories")

KEY_FILE = "key.asc"
_LAYOUT = "v1"  # Changes with what the cache holds.
INDEXES_KEPT = 20
_IDENTITY = "identity"


def read_metadata(
    settings: Settings, store: Store, repository: Repository, at: datetime, path: str
) -> bytes | None:
    """A file of the repository as it was at a moment. The caller has checked that `path` cannot climb."""
    with store.read() as session:
        packages = channels.list_packages(session, repository, at)
    key = read_key(settings)
    cache = settings.cache_dir / "repositories" / _LAYOUT
    inputs = [
        at.isoformat(),
        key and key.secret.hex(),
        [repository.file_of(each).sha256 for each in packages],
    ]
    indexes = cache / "indexes" / repository.name / repository.channel / repository.manager
    index = indexes / hashlib.sha256(json.dumps(inputs).encode()).hexdigest()

    def fill(out: Path) -> None:
        served: dict[str, tuple[str, Path]] = {}
        for package in packages:
            folder = _described(store, cache, repository, package)
            if identity := (folder / _IDENTITY).read_text():
                served.setdefault(identity, (_location(repository, package), folder))
        _write_index(out, repository, dict(served.values()), int(at.timestamp()), key)
        _evict(indexes)
        # A server may have no worker beside it to do this.
        prune_if_due(settings.cache_dir, settings.max_cache_bytes, log.warning)

    with in_use(cache):
        _cached_folder(index, fill)
        try:
            return (index / path).read_bytes()
        except FileNotFoundError:
            return None


def _write_index(
    out: Path, repository: Repository, described: dict[str, Path], at: int, key: SigningKey | None
) -> None:
    with open_signer(key) if key else nullcontext() as signer:
        if repository.manager is Manager.DNF:
            dnf.write_index(out, described, at, signer)
        else:
            apt.write_index(out, described, at, signer, label=repository.name, suite=repository.channel)
        if signer:
            (out / KEY_FILE).write_bytes(signer.public_key())


def _location(repository: Repository, package: Artifact) -> str:
    """From the package's bytes alone. dnf keeps its downloads by file name, so that is unique too."""
    stem = re.sub(r"[^A-Za-z0-9._+~-]", "_", f"{package.package}-{package.version}")[:200].lstrip(".-")
    sha256 = repository.file_of(package).sha256
    return f"pool/{sha256}/{stem}.{sha256[:12]}{repository.manager.suffix}"


def _described(store: Store, cache: Path, repository: Repository, package: Artifact) -> Path:
    """The folder with a package's metadata. Its identity is empty if the package is left out."""
    manager, sha256 = repository.manager, repository.file_of(package).sha256

    def fill(out: Path) -> None:
        root, location = out / "root", _location(repository, package)
        (root / location).parent.mkdir(parents=True)
        store.blobs.copy_to(sha256, root / location)
        try:
            with (root / location).open("rb") as stream:
                if f".{sniff(stream)}" != manager.suffix:
                    raise InvalidPackage("it is not what its name says")
            identity = (dnf if manager is Manager.DNF else apt).describe(root, location, out)
        except (InvalidPackage, ProgramFailed) as error:
            # This is remembered, so first make sure that the fault is the package's and not the program's.
            (root / "empty").mkdir()
            _write_index(root / "empty", repository, {}, 0, None)
            log.warning("%s of build %d is in no repository: %s", package.name, package.build_id, error)
            identity = ""
        shutil.rmtree(root)
        (out / _IDENTITY).write_text(identity)

    return _cached_folder(cache / "packages" / manager / sha256[:2] / sha256, fill)


def _cached_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """The folder appears whole. Of the threads and processes that want it, one fills it and the rest wait."""
    if folder.exists():
        return folder
    with locked(folder.parent):
        if not folder.exists():
            draft = folder.with_name(".draft")
            shutil.rmtree(draft, ignore_errors=True)  # A killed server's.
            draft.mkdir()
            try:
                fill(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _evict(indexes: Path) -> None:
    by_age = sorted(indexes.glob("[0-9a-f]*"), key=lambda folder: folder.stat().st_mtime)
    for folder in by_age[:-INDEXES_KEPT]:
        # Renamed first, so that a crash leaves no half of an index to be served.
        shutil.rmtree(indexes / ".evicted", ignore_errors=True)
        shutil.rmtree(folder.rename(indexes / ".evicted"))
