"""Run a build's commands: logged as they go, and tied to the life of this process."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from worker.build.diagnostics import FirstError

_TETHER = Path(__file__).with_name("tether.py")
# A pasted password may hold an unescaped @ or /. Digits up to the first / are a port.
_URL_CREDENTIALS = re.compile(r"(?<=://)([^/\s]+|[^/@\s:\[]+:(?!\d+/)[^@\s]*)@")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# The service's settings hold secrets; the rest would send git or the install somewhere else.
_WITHHELD = re.compile(r"HIPSHIP_.*|DESTDIR|MAKEFLAGS|GIT_(DIR|WORK_TREE|INDEX_FILE)")


class CommandFailed(Exception):
    """A command exited with a failure. The message is its first real error."""


def hide_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub("***@", text)


def build_environment(extra: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not _WITHHELD.fullmatch(name)}
    # Errors are found by their English wording.
    return {**inherited, "LC_ALL": "C.UTF-8", "LANGUAGE": "", "GIT_TERMINAL_PROMPT": "0", **extra}


@dataclass(frozen=True)
class Runner:
    log: TextIO
    workdir: Path
    env: Mapping[str, str]

    def inside(self, path: Path) -> Path:
        """A path as commands see it. Use it for paths written into files; `run` maps arguments itself."""
        return path

    def note(self, text: str) -> None:
        print(hide_credentials(text), file=self.log, flush=True)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
    ) -> None:
        """Raise CommandFailed unless the command succeeds. Nothing that it started outlives this call."""
        arguments = [str(argument) for argument in command]
        self.note(f"$ {shlex.join(arguments)}")
        first_error = FirstError()
        with subprocess.Popen(
            [sys.executable, "-I", "-S", _TETHER, *arguments],
            cwd=self.workdir,
            env={**self.env, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            assert process.stdout is not None
            for raw in process.stdout:
                line = hide_credentials(_COLOUR.sub("", raw.rstrip()))
                self.note(line)
                first_error.read(line)
                if on_line:
                    on_line(line)
            # Leaving the block closes the tether's input, which kills a command that is still running.
            status = process.wait()
        if status != 0:
            raise CommandFailed(first_error.text or f"{Path(arguments[0]).name} exited with status {status}")

    def lines(self, command: Sequence[str | Path]) -> list[str]:
        output: list[str] = []
        self.run(command, on_line=output.append)
        return output
