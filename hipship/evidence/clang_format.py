"""Formats a generated header as its project does."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from hipship.errors import ToolchainError
from hipship.processes import run_tool

_STYLE_FILES = (".clang-format", "_clang-format")
_SECONDS = 60


def formatted(text: str, path: Path) -> str:
    """`path` is where the file would lie in the source tree, which chooses the style. With none, it stays as it is."""
    if not any((folder / name).is_file() for folder in path.absolute().parents for name in _STYLE_FILES):
        return text
    versioned = (found for folder in os.get_exec_path() for found in Path(folder).glob("clang-format-[0-9]*"))
    tool = shutil.which("clang-format") or max(
        versioned, key=lambda p: int(re.findall(r"\d+", p.name)[0]), default=None
    )
    if tool is None:
        raise ToolchainError("the project has a .clang-format, and clang-format is not installed")
    command = [str(tool), "--style=file", f"--assume-filename={path.absolute()}"]
    for _ in range(3):  # one run does not always reach what the next leaves alone
        try:
            done = run_tool(command, input=text, errors="replace", timeout=_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ToolchainError(f"clang-format failed: {error}") from error
        if done.returncode != 0:
            raise ToolchainError(f"clang-format failed: {done.stderr.strip().partition(chr(10))[0]}")
        if done.stdout == text:
            break
        text = done.stdout
    return text
