"""Clones a source through a kept mirror: a build sees the whole history, and fetches only what is new."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from hipship.credentials import hide_credentials
from worker.build.commands import CommandFailed, Runner
from worker.build.locking import locked

_COMMIT = re.compile(r"[0-9a-f]{4,64}")
_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# The settings of a partial clone, which cannot serve the old files that it lacks, and of one with SHA-256.
_UNFETCHABLE = r"^(remote\..*\.promisor|extensions\.(partialclone|objectformat))$"
# Apart from the branches and tags, so that a pull request's commits never count as the project's own.
_NAMED = "refs/hipship/named"
_SETTINGS = (
    # The length of a short hash follows the number of packed objects, and a clone packs them all.
    *("-c", "fetch.unpackLimit=1"),
    # Nothing outlives a command, so git must tidy up before it ends.
    *("-c", "gc.autoDetach=false"),
    *("-c", "maintenance.autoDetach=false"),
)


class UnknownRef(CommandFailed):
    """The source was read, and the ref names no one commit of it."""


def clone(git: list[str], url: str, ref: str, destination: Path, mirrors: Path, runner: Runner) -> str:
    """Leaves `destination` with no files checked out, and returns the commit that `ref` names."""
    fill = _fetch if _can_be_fetched(git, url, runner) else _copy
    name = hashlib.sha256(os.fsencode(hide_credentials(url))).hexdigest()[:16]
    mirror = (mirrors if fill is _fetch else runner.workdir / "tmp") / name
    in_mirror = [*git, *_SETTINGS, f"--git-dir={mirror}"]
    with locked(mirror, runner.check_time):
        fill(git, url, ref, mirror, runner)
        commit = _resolve(in_mirror, ref, runner)
        # A clone takes what HEAD leads to, even where no branch does.
        runner.run([*in_mirror, "update-ref", "--no-deref", "HEAD", commit])
        # With no hard links, as the build can write to its own objects.
        options = ("--quiet", "--no-hardlinks", "--no-checkout", "--template=", "--origin=origin")
        # In the sandbox the files have another owner, which git would take for an edit.
        settings = ("--config=core.logAllRefUpdates=false", "--config=core.checkStat=minimal")
        runner.run([*git, "clone", *options, *settings, "--", mirror, destination])
        if (mirror / "shallow").exists():
            runner.note(
                "The source is a shallow clone, so `git describe` may answer otherwise than in a full one."
            )
    return commit


def _can_be_fetched(git: list[str], url: str, runner: Runner) -> bool:
    if os.path.isdir(url):
        with suppress(CommandFailed):
            return not runner.lines([*git, "-C", url, "config", "--local", "--get-regexp", _UNFETCHABLE])
    return True


def _fetch(git: list[str], url: str, ref: str, mirror: Path, runner: Runner) -> None:
    wanted = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
    wanted += [f"+{ref}:{_NAMED}"] if _is_exact(ref) else []
    for stale in [*mirror.glob("*.lock"), *mirror.glob("refs/**/*.lock")]:  # A killed build's.
        stale.unlink()
    runner.run([*git, "init", "--quiet", "--bare", "--template=", mirror])
    # A shallow source cuts the mirror's history too, until it has been deepened.
    depth = "--unshallow" if (mirror / "shallow").exists() else "--update-shallow"
    options = ("--quiet", "--prune", "--no-write-fetch-head", depth)
    runner.run([*git, *_SETTINGS, f"--git-dir={mirror}", "fetch", *options, "--", url, *wanted])


def _copy(git: list[str], folder: str, ref: str, mirror: Path, runner: Runner) -> None:
    """Of a folder, git copies the objects as they are."""
    runner.run([*git, "clone", "--quiet", "--mirror", "--no-hardlinks", "--template=", "--", folder, mirror])
    if _is_exact(ref):
        runner.run([*git, f"--git-dir={mirror}", "update-ref", _NAMED, ref])


def _is_exact(ref: str) -> bool:
    return ref == "HEAD" or ref.startswith("refs/")


def _resolve(git: list[str], ref: str, runner: Runner) -> str:
    """Left to git, `pull/1/head` or a fork's commit would be a stranger's code from the project's URL."""
    present = runner.lines([*git, "for-each-ref", "--format=%(refname)"], quiet=True)
    for name in [_NAMED] if _is_exact(ref) else [f"refs/tags/{ref}", f"refs/heads/{ref}"]:
        # Anyone who can push could name a branch after the commit that a recipe pins.
        if name in present and not _FULL_COMMIT.fullmatch(ref.lower()):
            return runner.lines([*git, "rev-parse", "--verify", f"{name}^{{commit}}"])[-1]
    if _COMMIT.fullmatch(start := ref.lower()):
        own = runner.lines([*git, "rev-list", "--branches", "--tags"], quiet=True)
        found = [commit for commit in own if commit.startswith(start)]
        if len(found) > 1:
            raise UnknownRef("several commits start like that.")
        if found:
            return found[0]
    raise UnknownRef("it is not a branch, a tag, or a commit on one.")
