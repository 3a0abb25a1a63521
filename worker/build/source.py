"""Put a private copy of a source in the build's folder."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe.validation import is_bare_repository, is_git_url
from worker.build.commands import CommandFailed, Runner
from worker.build.mirror import UnknownRef, clone
from worker.build.tools import find_tool, require_tool

_DESCRIBE_HEAD = ("log", "-1", "--no-show-signature", "--format=%H %ct")
_SUBMODULE = re.compile(rb"(?:^|\0)160000 commit \w+\t([^\0]+)")
_GENERATED_FOLDER_MARKS = ("CMakeCache.txt", "pyvenv.cfg")
_REMOTE_URL = re.compile(rb"^\s*url\s*=.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    name: str
    time: int


def check_out(
    source: str,
    ref: str | None,
    destination: Path,
    runner: Runner,
    private: Collection[Path] = (),
    hosts: Sequence[str] | None = None,
    mirrors: Path | None = None,
) -> Commit | None:
    """Fill `destination`, and return its commit if it is exactly one. A folder's copy leaves out `private`.

    However a commit is named, `destination` is a full clone with its HEAD detached there.
    """
    mirrors = mirrors or runner.workdir / "tmp"
    if is_git_url(source):
        return _fetch(source, ref, destination, mirrors, runner, hosts)
    folder = Path(source).resolve()
    if ref is not None or is_bare_repository(folder):
        return _fetch(str(folder), ref, destination, mirrors, runner, hosts)
    try:
        repositories = _clone_histories(folder, destination, mirrors, runner)
        runner.note(f"Copying {folder}")
        _snapshot(folder, destination, private, runner)
        for repository in repositories:
            # Until the index has seen the copies, `git diff-index` takes each for an edit.
            runner.run([require_tool("git"), "-C", repository, "update-index", "-q", "--refresh"])
    except CommandFailed as failure:
        raise InputError(f"source: Cannot read the history of {folder}: {failure}") from failure
    except OSError as error:
        raise InputError(f"Cannot copy {error.filename}: {error.strerror}.") from error
    return _clean_commit(folder, runner)


def _clone_histories(folder: Path, destination: Path, mirrors: Path, runner: Runner) -> list[Path]:
    """The history and the index alone, and each submodule's. A .git has settings, hooks and stashes too."""
    if not (folder / ".git").exists() or folder != folder.resolve():
        return []
    if (tree := _ask(folder, runner, "ls-tree", "-rz", "HEAD")) is None:
        runner.note(
            f"Git reads no commit in {folder}, so `git describe` has no answer in the build. "
            "If the folder is another user's, add it to git's safe.directory."
        )
        return []
    git = str(require_tool("git"))
    commit = clone([git], str(folder), "HEAD", destination, mirrors, runner)
    runner.run([git, "-C", destination, "update-ref", "--no-deref", "HEAD", commit])
    runner.run([git, "-C", destination, "read-tree", "HEAD"])
    _forget_remotes(destination / ".git")
    made = [destination]
    for path in map(os.fsdecode, _SUBMODULE.findall(tree)):
        made += _clone_histories(folder / path, destination / path, mirrors, runner)
    return made


def _snapshot(folder: Path, destination: Path, private: Collection[Path], runner: Runner) -> None:
    """Unlike copytree, this leaves the copy writable, so that it can be built in and removed."""
    runner.check_time()
    destination.mkdir(exist_ok=True)
    for entry in folder.iterdir():
        copy = destination / entry.name
        if entry.name == ".git" or entry in (runner.workdir, *private):
            continue
        if entry.is_symlink():
            copy.symlink_to(entry.readlink())
        elif entry.is_file():
            shutil.copy2(entry, copy)
            copy.chmod(copy.stat().st_mode | stat.S_IWUSR)
        elif entry.is_dir() and not _is_generated(entry):
            _snapshot(entry, copy, private, runner)


def _is_generated(folder: Path) -> bool:
    marked = any((folder / mark).exists() for mark in _GENERATED_FOLDER_MARKS)
    return marked and not (folder / "CMakeLists.txt").exists()


def _ask(folder: Path, runner: Runner, *arguments: str) -> bytes | None:
    """What git says of the user's own folder. None where it fails, or is not installed."""
    if (git := find_tool("git")) is None:
        return None
    # Without --no-optional-locks, `git status` rewrites the index of the user's repository.
    command = [str(git), "--no-optional-locks", "-C", str(folder), *arguments]
    done = subprocess.run(command, env=runner.env, capture_output=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None


def _clean_commit(folder: Path, runner: Runner) -> Commit | None:
    ask = partial(_ask, folder, runner)
    if not ask("ls-tree", "HEAD") or ask("status", "--porcelain", "--untracked-files=normal", ".") != b"":
        return None
    described = ask(*_DESCRIBE_HEAD)
    return _commit(described.decode()) if described else None


def _commit(described: str) -> Commit:
    name, time = described.split()
    return Commit(name, int(time))


def _fetch(
    url: str, ref: str | None, destination: Path, mirrors: Path, runner: Runner, hosts: Sequence[str] | None
) -> Commit:
    # Git cannot be told which hosts a redirect may lead to.
    program = [str(require_tool("git")), *([] if hosts is None else ["-c", "http.followRedirects=false"])]
    git = [*program, "-C", str(destination)]
    # Loaded late: httpx takes a tenth of a second, and a build of a folder has no use for it.
    from worker.build.submodules import update_submodules

    try:
        name = clone(program, url, ref or "HEAD", destination, mirrors, runner)
        # A submodule's address may be relative to it.
        runner.run([*git, "remote", "set-url", "--", "origin", url])
        runner.run([*git, "checkout", "--quiet", "--detach", name])
        update_submodules(program, destination, url, hosts, runner)
        commit = _commit(runner.lines([*git, *_DESCRIBE_HEAD])[-1])
    except CommandFailed as failure:
        what = f"{ref!r} of {url}" if ref else url
        key = "ref" if isinstance(failure, UnknownRef) else "source"
        raise InputError(hide_credentials(f"{key}: Cannot check out {what}: {failure}")) from failure
    _forget_remotes(destination / ".git")
    return commit


def _forget_remotes(repository: Path) -> None:
    """A URL may hold a token, and a submodule's inherits it. The rest stays, for projects that ask git."""
    for folder, _, names in os.walk(repository):
        for path in (Path(folder, name) for name in names):
            if path.name == "config":
                path.write_bytes(_REMOTE_URL.sub(b"", path.read_bytes()))
            elif path.name == "FETCH_HEAD":
                path.unlink()
