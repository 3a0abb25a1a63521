"""Put a private copy of a source in the build's folder."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.recipe.validation import is_bare_repository, is_git_url
from worker.build.commands import CommandFailed, Runner
from worker.build.tools import find_tool, require_tool

_COMMIT = re.compile(r"[0-9a-f]{4,64}")
_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DESCRIBE_HEAD = ("log", "-1", "--no-show-signature", "--format=%H %ct")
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
) -> Commit | None:
    """Fill `destination`, and return its commit if it is exactly one. A folder's copy leaves out `private`."""
    if is_git_url(source):
        return _fetch(source, ref, destination, runner, hosts)
    folder = Path(source).resolve()
    if ref is not None or is_bare_repository(folder):
        return _fetch(str(folder), ref, destination, runner, hosts)
    runner.note(f"Copying {folder}")
    try:
        _snapshot(folder, destination, private, runner)
    except OSError as error:
        raise InputError(f"Cannot copy {error.filename}: {error.strerror}.") from error
    return _clean_commit(folder, runner)


def _snapshot(folder: Path, destination: Path, private: Collection[Path], runner: Runner) -> None:
    """Unlike copytree, this leaves the copy writable, so that it can be built in and removed."""
    runner.check_time()
    destination.mkdir()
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


def _clean_commit(folder: Path, runner: Runner) -> Commit | None:
    git = find_tool("git")
    if git is None:
        return None

    def ask(*arguments: str) -> bytes | None:
        # Without --no-optional-locks, `git status` rewrites the index of the user's repository.
        command = [str(git), "--no-optional-locks", "-C", str(folder), *arguments]
        done = subprocess.run(command, env=runner.env, capture_output=True, check=False)
        return done.stdout.strip() if done.returncode == 0 else None

    if not ask("ls-tree", "HEAD") or ask("status", "--porcelain", "--untracked-files=normal", ".") != b"":
        return None
    described = ask(*_DESCRIBE_HEAD)
    return _commit(described.decode()) if described else None


def _commit(described: str) -> Commit:
    name, time = described.split()
    return Commit(name, int(time))


def _fetch(
    url: str, ref: str | None, destination: Path, runner: Runner, hosts: Sequence[str] | None
) -> Commit:
    destination.mkdir()
    # Git cannot be told which hosts a redirect may lead to.
    program = [str(require_tool("git")), *([] if hosts is None else ["-c", "http.followRedirects=false"])]
    git = [*program, "-C", str(destination)]
    # Loaded late: httpx takes a tenth of a second, and a build of a folder has no use for it.
    from worker.build.submodules import update_submodules

    try:
        runner.run([*git, "init", "--quiet", "--template="])
        runner.run([*git, "remote", "add", "--", "origin", url])
        runner.run([*git, "checkout", "--quiet", "--detach", _fetch_revision(git, ref or "HEAD", runner)])
        update_submodules(program, destination, url, hosts, runner)
        commit = _commit(runner.lines([*git, *_DESCRIBE_HEAD])[-1])
    except CommandFailed as failure:
        what = f"{ref!r} of {url}" if ref else url
        raise InputError(hide_credentials(f"Cannot check out {what}: {failure}")) from failure
    _forget_remotes(destination / ".git")
    return commit


def _fetch_revision(git: list[str], ref: str, runner: Runner) -> str:
    """Left to git, `pull/1/head` or a fork's commit would fetch a stranger's code from the project's URL."""
    exact = ref if ref == "HEAD" or ref.startswith("refs/") else _find_tip(git, ref, runner)
    if exact:
        runner.run([*git, "fetch", "--quiet", "--depth=1", "--", "origin", exact])
        return "FETCH_HEAD"
    if _COMMIT.fullmatch(ref):
        # Only the history shows whether a commit is the project's own.
        runner.run([*git, "fetch", "--quiet", "--tags", "origin"])
        found = [
            name for name in runner.lines([*git, "rev-list", "--all"], quiet=True) if name.startswith(ref)
        ]
        if len(found) > 1:
            raise CommandFailed("several commits start like that.")
        if found:
            return found[0]
    raise CommandFailed("it is not a branch, a tag, or a commit on one.")


def _find_tip(git: list[str], ref: str, runner: Runner) -> str | None:
    """The full name of the branch or tag that `ref` names, or whose tip it is."""
    listing = runner.lines([*git, "ls-remote", "--heads", "--tags", "origin"], quiet=True)
    tips = {name: commit for commit, _, name in (line.partition("\t") for line in listing)}
    if _FULL_COMMIT.fullmatch(ref):
        return next((name.removesuffix("^{}") for name, commit in tips.items() if commit == ref), None)
    return next((name for name in (f"refs/tags/{ref}", f"refs/heads/{ref}") if name in tips), None)


def _forget_remotes(repository: Path) -> None:
    """A URL may hold a token, and a submodule's inherits it. The rest stays, for projects that ask git."""
    for folder, _, names in os.walk(repository):
        for path in (Path(folder, name) for name in names):
            if path.name == "config":
                path.write_bytes(_REMOTE_URL.sub(b"", path.read_bytes()))
            elif path.name == "FETCH_HEAD":
                path.unlink()
