"""Runs a short-lived tool, again if it is killed: the kernel's choice of a victim says nothing of the input."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

TRIES = 3
_WRAPPER_LOST_ITS_CHILD = 254  # as ROCm's amdclang++ ends


def was_killed(exit_status: int) -> bool:
    """By a signal, as Python, a shell or ROCm's wrapper reports one."""
    return exit_status < 0 or 128 < exit_status <= 192 or exit_status == _WRAPPER_LOST_ITS_CHILD


def run_tool(command: Sequence[str | Path], **options: Any) -> "subprocess.CompletedProcess[Any]":
    """`subprocess.run`, with the output captured. Raises ChildProcessError if the tool is killed every time."""
    for _ in range(TRIES):
        done = subprocess.run(command, capture_output=True, **options)
        if not was_killed(done.returncode):
            return done
    raise ChildProcessError(f"{Path(command[0]).name} was killed {TRIES} times (status {done.returncode})")
