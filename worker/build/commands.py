"""Run a build's commands: logged as they go, and tied to the life of this process."""

import math
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hipship.credentials import hide_credentials
from worker.build.diagnostics import FirstError
from worker.build.sandbox import Sandbox

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_LONGEST_LINE = 1 << 20
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# The service's settings hold secrets; the rest would send git or the install somewhere else.
_WITHHELD = re.compile(r"HIPSHIP_.*|DESTDIR|MAKEFLAGS|GIT_(DIR|WORK_TREE|INDEX_FILE)")


class CommandFailed(Exception):
    """A command exited with a failure. The message is its first real error."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TimedOut(Exception):
    """The build's time is up. Not a CommandFailed, which a step may catch and go on from."""


def build_environment(extra: Mapping[str, str]) -> dict[str, str]:
    """For the checkout, which needs the worker's SSH agent, proxies and git settings."""
    inherited = {name: value for name, value in os.environ.items() if not _WITHHELD.fullmatch(name)}
    # Errors are found by their English wording.
    return {**inherited, "LC_ALL": "C.UTF-8", "LANGUAGE": "", "GIT_TERMINAL_PROMPT": "0", **extra}


@dataclass(frozen=True)
class Runner:
    log: TextIO
    workdir: Path
    """Where commands start. In a sandbox, all that they can write but ccache."""
    env: Mapping[str, str]
    sandbox: Sandbox | None = None
    deadline: float = math.inf
    """By time.monotonic()."""

    def inside(self, path: Path) -> Path:
        """A path as commands see it. Use it for paths written into files; `run` maps arguments itself."""
        return Path(self.translate(str(path)))

    def note(self, text: str) -> None:
        print(hide_credentials(text), file=self.log, flush=True)

    def check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise TimedOut

    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        gpu: bool = False,
        quiet: bool = False,
    ) -> None:
        """Raise CommandFailed unless the command succeeds. Nothing that it started outlives this call.

        With `gpu` it can use the machine's GPUs. With `quiet` its output stays out of the log.
        """
        self.check_time()
        arguments = [self.translate(str(argument)) for argument in command]
        self.note(f"$ {shlex.join(arguments)}")
        first_error = FirstError()
        with self._start(arguments, {**self.env, **(env or {})}, gpu) as process:
            assert process.stdin is not None and process.stdout is not None
            # Closing the supervisor's input kills the command. Leaving the block closes it too.
            alarm = threading.Timer(
                min(self.deadline - time.monotonic(), threading.TIMEOUT_MAX), process.stdin.close
            )
            alarm.start()
            try:
                while raw := process.stdout.readline(_LONGEST_LINE):
                    line = hide_credentials(_COLOUR.sub("", raw.rstrip()))
                    if not quiet:
                        self.note(line)
                    first_error.read(line)
                    if on_line:
                        on_line(line)
                status = process.wait()
            finally:
                alarm.cancel()
        if status != 0:
            self.check_time()
        if self.sandbox:
            self._refuse_replaced_folders()
        if status != 0:
            unexplained = f"{Path(arguments[0]).name} exited with status {status}"
            raise CommandFailed(first_error.text or unexplained, status)

    def lines(self, command: Sequence[str | Path], *, quiet: bool = False) -> list[str]:
        output: list[str] = []
        self.run(command, on_line=output.append, quiet=quiet)
        return output

    def translate(self, text: str) -> str:
        return self.sandbox.translate(text) if self.sandbox else text

    def _start(self, arguments: list[str], env: Mapping[str, str], gpu: bool) -> subprocess.Popen[str]:
        if self.sandbox:
            # Set by bubblewrap, so that they act on the command and not on what starts it out here.
            settings = [
                part for name, value in env.items() for part in ("--setenv", name, self.translate(value))
            ]
            arguments, env = [*self.sandbox.command(gpu=gpu), *settings, "--", *arguments], {}
        return subprocess.Popen(
            [sys.executable, "-I", "-S", _SUPERVISOR, *arguments],
            cwd=self.workdir,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )

    def _refuse_replaced_folders(self) -> None:
        """Later steps work in these folders from outside the sandbox, where a link could lead anywhere."""
        if links := [path for path in self.workdir.iterdir() if path.is_symlink()]:
            for link in links:
                link.unlink()
            raise CommandFailed(f"The build put a link at {self.inside(links[0])}, which is hipship's own.")
