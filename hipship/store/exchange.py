"""Named files in artifact storage, through which workers share an audit's compiles. Every failure is an OSError.

No row names them, so backups and `verify` pass them by. Losing one only costs time.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import obstore
from obstore.store import LocalStore

from hipship.store.blobs import os_errors

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_FOLDER = "exchange"  # It is flat, since a deleted file would leave its own folder behind on a disk.
ATTEMPTS, RESULTS = "audit-", "results-"  # How the names begin.


@dataclass(frozen=True)
class Exchange:
    objects: "ObjectStore"

    def put(self, name: str, data: bytes) -> None:
        """A reader gets the old bytes or the new, and never a mixture."""
        with os_errors():
            obstore.put(self.objects, f"{_FOLDER}/{name}", data)

    def get(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), os_errors():
            return bytes(obstore.get(self.objects, f"{_FOLDER}/{name}").bytes())
        return None

    def delete(self, prefix: str, before: datetime | None = None) -> None:
        """The files whose names begin so, or only those of them that were last written before a time."""
        with os_errors():
            for found in obstore.list(self.objects, _FOLDER).collect():
                is_old = before is None or found["last_modified"] < before
                if is_old and found["path"].startswith(f"{_FOLDER}/{prefix}"):
                    with suppress(FileNotFoundError):
                        obstore.delete(self.objects, found["path"])
        if before and isinstance(self.objects, LocalStore) and self.objects.prefix:
            for staged in self.objects.prefix.glob(f"{_FOLDER}/{prefix}*#*"):  # obstore lists none of them.
                with suppress(FileNotFoundError):
                    if staged.stat().st_mtime < before.timestamp():
                        staged.unlink()
