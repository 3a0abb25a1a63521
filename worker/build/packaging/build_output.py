"""Look at what a build left. It is untrusted, so no link in it is followed to a file of this machine."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worker.build.commands import CommandFailed, Runner
from worker.build.model import Plan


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


@contextmanager
def scratch_folder(plan: Plan, runner: Runner) -> Iterator[Path]:
    """Take a new one for each command that runs the project's code, which could leave links in it."""
    # rpmbuild cannot work in a path with a space, which a user's home may have. A sandbox's path has none.
    parent = plan.build if re.fullmatch(r"[\w./+-]+", str(runner.inside(plan.build))) else None
    with tempfile.TemporaryDirectory(
        prefix="hipship-packaging-", dir=parent, ignore_cleanup_errors=True
    ) as name:
        yield Path(name)


def make_empty(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
