"""Runs a tool on untrusted input, with no network and little of this machine in view."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from hipship.processes import run_tool

# What a compiler needs of the system. The rest of /etc stays out of view.
_SYSTEM = ("/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")


def system_mounts() -> Iterator[str]:
    for place in _SYSTEM:
        yield from ("--symlink", os.readlink(place)) if os.path.islink(place) else ("--ro-bind-try", place)
        yield place


def sandbox_command(
    readable: Iterable[Path] = (), writable: Iterable[Path] = (), system: Iterable[str] | None = None
) -> list[str]:
    """What to put before a command to confine it. Each folder keeps its path inside.

    `system` has bubblewrap's options that show another system in place of this machine's.
    """
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", *(system_mounts() if system is None else system)]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for option, folders in (("--ro-bind", readable), ("--bind", writable)):
        for folder in folders:
            command += [option, str(folder), str(folder)]
    return command


def covers(files: Iterable[Path], shown: Iterable[Path]) -> Iterator[str]:
    """The options, to follow `sandbox_command`, that hide files of the system's folders and of those shown."""
    folders = [*(Path(place) for place in _SYSTEM if not os.path.islink(place)), *shown]
    for file in (file.resolve() for file in files if os.path.isfile(file)):
        for folder in folders:
            if file.is_relative_to(real := folder.resolve()):
                yield from ("--ro-bind", os.devnull, str(folder / file.relative_to(real)))


@cache
def sandbox_problem() -> str | None:
    """Why bubblewrap cannot be used on this machine, or None if it can."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed"
    try:
        result = run_tool([*sandbox_command(), "/bin/true"], errors="replace", timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap cannot run here ({error})"
    return None if result.returncode == 0 else f"bubblewrap cannot run here ({result.stderr.strip()})"
