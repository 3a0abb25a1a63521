"""Which version of a repository's metadata answers a request."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hipship.service.repositories.channels import Manager, Repository, list_changes
from hipship.service.repositories.publishing import INDEXES_KEPT, KEY_FILE, read_metadata
from hipship.settings import Settings
from hipship.store.blobs import MissingBlobError
from hipship.store.database import Store
from hipship.store.errors import NotFoundError
from hipship.store.tables import now

_BY_CHECKSUM = re.compile(r"repodata/[0-9a-f]{64}-[a-z]{1,20}\.xml\.gz|by-hash/SHA256/[0-9a-f]{64}")
_BY_NAME = {
    Manager.DNF: ("repodata/repomd.xml", "repodata/repomd.xml.asc", KEY_FILE),
    Manager.APT: ("InRelease", "Release", "Release.gpg", "Packages", "Packages.gz", KEY_FILE),
}
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_CHANGES_SERVED = 200
_UPDATE_LASTS = timedelta(hours=1)


def latest_stamp(store: Store, repository: Repository) -> str:
    """Names the present version, so that a client can read several files of one."""
    return _stamp(_list_changes(store, repository)[0])


def read_file(
    settings: Settings, store: Store, repository: Repository, path: str, stamp: str | None
) -> bytes:
    """A file of metadata, from the version with this stamp, or else from the newest that has it."""
    changes = _list_changes(store, repository)
    for moment in _moments(changes, stamp, path, repository.manager):
        try:
            content = read_metadata(settings, store, repository, moment, path)
        except MissingBlobError:
            if moment == changes[0]:
                raise
            continue  # Retention has since deleted one of that moment's packages.
        if content is not None:
            return content
    raise NotFoundError(f"The repository has no file {path!r}.")


def _list_changes(store: Store, repository: Repository) -> list[datetime]:
    with store.read() as session:
        return list_changes(session, repository, _CHANGES_SERVED)


def _moments(changes: list[datetime], stamp: str | None, path: str, manager: Manager) -> list[datetime]:
    """The versions of the metadata that may have the file."""
    by_checksum = _BY_CHECKSUM.fullmatch(path)
    if not by_checksum and path not in _BY_NAME[manager]:
        return []
    if stamp:
        return [moment for moment in changes if _stamp(moment) == stamp]
    # The client may have read the top file before a change, and from another server.
    lately = [earlier for later, earlier in pairwise(changes) if now() - later < _UPDATE_LASTS]
    return [changes[0], *lately][:INDEXES_KEPT] if by_checksum else changes[:1]


def _stamp(moment: datetime) -> str:
    return str((moment - _EPOCH) // _TICK)
