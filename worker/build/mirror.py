"""Clones a source through a kept mirror: a build sees the whole history, and fetches only what is new."""

import hashlib
import os
import re
from pathlib import Path

from hipship.credentials import hide_credentials
from worker.build.commands import CommandFailed, Runner
from worker.build.locking import locked

_COMMIT = re.compile(r"[0-9a-f]{4,64}")
# Apart from the branches and tags, so that a pull request's commits never count as the project's own.
_NAMED = "refs/hipship/named"
_SETTINGS = (
    # The length of a short hash follows the number of packed objects, and a clone packs them all.
    *("-c", "fetch.unpackLimit=1"),
    # Nothing outlives a command, so git must tidy up before it ends.
    *("-c", "gc.autoDetach=false"),
    *("-c", "maintenance.autoDetach=false"),
)


def clone(git: list[str], url: str, ref: str, destination: Path, mirrors: Path, runner: Runner) -> str:
    """Leaves `destination` with no files checked out, and returns the commit that `ref` names."""
    mirror = mirrors / hashlib.sha256(os.fsencode(hide_credentials(url))).hexdigest()[:16]
    in_mirror = [*git, *_SETTINGS, f"--git-dir={mirror}"]
    wanted = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
    wanted += [f"+{ref}:{_NAMED}"] if _is_exact(ref) else []
    with locked(mirror, runner.check_time):
        for stale in [*mirror.glob("*.lock"), *mirror.glob("refs/**/*.lock")]:  # A killed build's.
            stale.unlink()
        runner.run([*git, "init", "--quiet", "--bare", "--template=", mirror])
        # A shallow source cuts the mirror's history too, until it has been deepened.
        depth = "--unshallow" if (mirror / "shallow").exists() else "--update-shallow"
        runner.run(
            [*in_mirror, "fetch", "--quiet", "--prune", "--no-write-fetch-head", depth, "--", url, *wanted]
        )
        commit = _resolve(in_mirror, ref, runner)
        # A clone takes what HEAD leads to, even where no branch does.
        runner.run([*in_mirror, "update-ref", "--no-deref", "HEAD", commit])
        # With no hard links, as the build can write to its own objects.
        options = ("--quiet", "--no-hardlinks", "--no-checkout", "--template=", "--origin=origin")
        runner.run([*git, "-c", "core.logAllRefUpdates=false", "clone", *options, "--", mirror, destination])
        if (mirror / "shallow").exists():
            runner.note(
                "The source is a shallow clone, so `git describe` may answer otherwise than in a full one."
            )
    return commit


def _is_exact(ref: str) -> bool:
    return ref == "HEAD" or ref.startswith("refs/")


def _resolve(git: list[str], ref: str, runner: Runner) -> str:
    """Left to git, `pull/1/head` or a fork's commit would be a stranger's code from the project's URL."""
    present = runner.lines([*git, "for-each-ref", "--format=%(refname)"], quiet=True)
    for name in [_NAMED] if _is_exact(ref) else [f"refs/tags/{ref}", f"refs/heads/{ref}"]:
        if name in present:
            return runner.lines([*git, "rev-parse", "--verify", f"{name}^{{commit}}"])[-1]
    if _COMMIT.fullmatch(start := ref.lower()):
        own = runner.lines([*git, "rev-list", "--branches", "--tags"], quiet=True)
        found = [commit for commit in own if commit.startswith(start)]
        if len(found) > 1:
            raise CommandFailed("several commits start like that.")
        if found:
            return found[0]
    raise CommandFailed("it is not a branch, a tag, or a commit on one.")
