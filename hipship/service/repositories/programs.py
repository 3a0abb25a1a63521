"""Runs the programs that make a repository."""

import errno
import os
import subprocess
from pathlib import Path

from hipship.errors import HipshipError

_PACKAGES = {
    "createrepo_c": "createrepo-c",
    "apt-ftparchive": "apt-utils",
    "gpg": "gnupg",
    "gpgconf": "gnupg",
}
_SECONDS = 3600  # Enough to read the largest package.


class RepositoryError(HipshipError):
    """The server cannot make a repository or a signature, for a reason that its operator can fix."""


class ProgramFailed(RepositoryError):
    """The program ran to its end, and refused its input."""


class InvalidPackage(Exception):
    """A package that would break the repository for every client."""


def run(*command: str | Path, cwd: Path, feed: bytes = b"") -> bytes:
    """The program's output. It sees none of the server's variables, which hold secrets."""
    name = str(command[0])
    environment = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C", "TZ": "UTC", "HOME": str(cwd)}
    try:
        done = subprocess.run(
            command, cwd=cwd, input=feed, env=environment, capture_output=True, timeout=_SECONDS
        )
    except FileNotFoundError as error:
        raise RepositoryError(
            f"{name} is not installed on the server. Debian has it in {_PACKAGES[name]}."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise RepositoryError(f"{name} did not end in {_SECONDS} seconds.") from error
    said = " ".join(done.stderr.decode(errors="replace").split())[-500:]
    if os.strerror(errno.ENOSPC) in said:
        raise OSError(errno.ENOSPC, said)
    if done.returncode < 0:
        raise RepositoryError(f"{name} was ended by signal {-done.returncode}.")
    if done.returncode:
        raise ProgramFailed(f"{name} failed: {said}")
    return done.stdout
