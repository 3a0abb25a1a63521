"""Which version of a repository's metadata answers a request."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hipship.service.repositories.channels import Manager
from hipship.service.repositories.publishing import INDEXES_KEPT, KEY_FILE
from hipship.store.tables import now

_BY_CHECKSUM = re.compile(r"repodata/[0-9a-f]{64}-[a-z]{1,20}\.xml\.gz|by-hash/SHA256/[0-9a-f]{64}")
_BY_NAME = {
    Manager.DNF: ("repodata/repomd.xml", "repodata/repomd.xml.asc", KEY_FILE),
    Manager.APT: ("InRelease", "Release", "Release.gpg", "Packages", "Packages.gz", KEY_FILE),
}
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_CHANGES_SERVED = 200
_UPDATE_LASTS = timedelta(hours=1)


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
