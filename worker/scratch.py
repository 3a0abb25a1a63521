"""Folders for the periodic tasks, which have no job's folder to work in."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def scratch_folder(work_dir: Path, prefix: str) -> Iterator[Path]:
    """Those that a killed worker left under this prefix are removed first."""
    for folder in work_dir.glob(f"{prefix}*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=work_dir) as scratch:
        yield Path(scratch)
