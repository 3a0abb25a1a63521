"""What every job is given: the worker's settings and store, and a folder for each attempt."""

import errno
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from obstore.exceptions import BaseError as StorageError

from hipship.errors import HipshipError
from hipship.settings import Settings
from hipship.store.database import Store

_MIN_FREE_BYTES = 1 << 20
JOB_ERRORS = (HipshipError, OSError, StorageError)


@dataclass(frozen=True)
class JobContext:
    settings: Settings
    store: Store
    worker_id: str
    folder: Path  # This worker's own, under the store's work_dir.


@contextmanager
def attempt_folder(context: JobContext, job: str) -> Iterator[Path]:
    """A new name each time: a worker that was wrongly taken for dead is still using the last."""
    folder = context.folder / f"{job}-{secrets.token_hex(6)}"
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def make_folder(folder: Path) -> None:
    # A worker with a full disk would otherwise fail every job in the queue, in seconds.
    if shutil.disk_usage(folder.parent).free < _MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "No space left on device", str(folder.parent))
    folder.mkdir(mode=0o700)


def describe(error: Exception) -> str:
    return str(error).partition("\n\nDebug source")[0]  # obstore appends a dump of its own structures.
