"""Cached folders, such as a build root or a project's ccache, which are kept or dropped whole.

A file beside each is locked by whoever uses it, and its time is that of the last use.
"""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _mark(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.used")


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """No process drops the folder during the block. It need not exist, and many may use it at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _mark(folder).open("a") as mark:
        fcntl.flock(mark, fcntl.LOCK_SH)
        os.utime(mark.fileno())  # in case this process is killed
        try:
            yield
        finally:
            os.utime(mark.fileno())


def last_use(folder: Path) -> float:
    return (_mark(folder) if _mark(folder).exists() else folder).stat().st_mtime


def disk_usage(folder: Path) -> int:
    # Its status is ignored: it still adds up the rest when a running build removes a file.
    said = subprocess.run(["du", "-sk", "--", folder], capture_output=True, check=False).stdout
    return int(said.split()[0]) * 1024 if said else 0


def drop_unless_in_use(folder: Path) -> bool:
    with _mark(folder).open("a") as mark:
        try:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        if not folder.exists():  # a draft, whose work has ended since it was measured
            return True
        # Renamed first, so that no one waits for the removal, or finds half a folder after a crash.
        dropped = folder.rename(tempfile.mkdtemp(prefix="dropped-", dir=folder.parent))
    remove_folder(dropped)
    return True


def remove_folder(folder: Path) -> None:
    if folder.exists():
        # Fedora's /usr/bin is read-only even to its owner.
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
        shutil.rmtree(folder)
