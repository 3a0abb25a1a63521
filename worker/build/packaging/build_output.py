"""Look at what a build left. It is untrusted, so no link in it is followed to a file of this machine."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from worker.build.commands import CommandFailed


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each path below `root`, as `/opt/rocm`."""
    if root.is_symlink():
        raise CommandFailed(f"The build replaced its {root.name} folder with a link.")
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(f"{root}{folder}") as items:
            for item in items:
                path = f"{folder}/{item.name}"
                yield path, item.stat(follow_symlinks=False)
                if item.is_dir(follow_symlinks=False):
                    pending.append(path)


def make_empty(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
