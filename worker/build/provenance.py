"""Records what a build is made from."""

import hashlib
import os
import re
import stat
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hipship.credentials import hide_credentials
from hipship.version import __version__
from worker.build.commands import Runner
from worker.build.model import Plan, Provenance
from worker.build.tools import find_tool


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def newest_change(source: Path) -> int:
    return int(max((path.lstat().st_mtime for path in _files(source) if not path.is_symlink()), default=0))


def record_provenance(
    plan: Plan, source: Path, options: tuple[str, ...], tools: Iterable[str], runner: Runner
) -> Provenance:
    """Call before any of the project's code has run, since that may write into the source."""
    return Provenance(
        source=hide_credentials(plan.recipe.source or ""),
        commit=plan.commit,
        source_sha256=_tree_sha256(source),
        source_date_epoch=plan.epoch,
        toolchain=plan.toolchain.description,
        compiler_sha256=file_sha256(plan.toolchain.compiler),
        tools={"hipship": __version__, **_versions(tools)},
        options=tuple(hide_credentials(option) for option in options),
        gpu_targets=plan.targets,
        sandboxed=runner.sandbox is not None,
        environment={name: hide_credentials(runner.translate(value)) for name, value in runner.env.items()},
    )


def _files(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: os.fsencode(entry.name)):
        if entry.name != ".git":
            yield from _files(Path(entry)) if entry.is_dir(follow_symlinks=False) else [Path(entry)]


def _tree_sha256(source: Path) -> str:
    """Modes are git's three, so that a folder and a checkout of the same files agree whatever the umask."""
    digest = hashlib.sha256()
    for path in _files(source):
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            kind, content = "120000", os.readlink(path)
        else:
            kind, content = "100755" if mode & stat.S_IXUSR else "100644", file_sha256(path)
        digest.update(os.fsencode(f"{path.relative_to(source)}\0{kind}\0{content}\0"))
    return digest.hexdigest()


def _versions(tools: Iterable[str]) -> dict[str, str]:
    paths = {name: path for name in tools if (path := find_tool(name))}
    with ThreadPoolExecutor() as pool:
        return dict(zip(paths, pool.map(_version, paths.values()), strict=True))


def _version(program: Path) -> str:
    said = subprocess.run([program, "--version"], capture_output=True, errors="replace", check=False)
    found = re.search(r"\d+(\.\d+)+", said.stdout)
    return found[0] if found else "unknown"
