import io
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from worker.build.commands import CommandFailed, Runner, build_environment
from worker.build.tools import require_tool

WORKER = """
import sys
from pathlib import Path
from worker.build.commands import Runner, build_environment
Runner(sys.stdout, Path(sys.argv[1]), build_environment({})).run(sys.argv[2:])
"""


@pytest.fixture
def runner(tmp_path):
    return Runner(io.StringIO(), tmp_path, build_environment({}))


def ends(pid):
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    with os.fdopen(handle) as process:
        return bool(select.select([process], [], [], 60)[0])


def test_what_ninja_started_dies_with_the_worker(tmp_path):
    # Ninja puts this command in a process group of its own, and the command ignores polite signals.
    rule = "rule wait\n  command = trap '' TERM HUP INT; echo $$$$ > pid; exec sleep 600\nbuild never: wait\n"
    (tmp_path / "build.ninja").write_text(rule)
    os.mkfifo(tmp_path / "pid")
    command = [sys.executable, "-c", WORKER, tmp_path, require_tool("ninja")]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.DEVNULL) as worker:
        pid = int((tmp_path / "pid").read_text())
        os.kill(pid, 0)
        worker.kill()
    assert ends(pid)


def test_an_exception_in_the_worker_ends_the_command(runner):
    def interrupt(line):
        raise KeyboardInterrupt(int(line))

    with pytest.raises(KeyboardInterrupt) as raised:
        runner.run(["sh", "-c", "echo $$; exec sleep 600"], on_line=interrupt)
    assert ends(raised.value.args[0])


def test_a_background_process_does_not_hold_the_build_up(runner):
    (pid,) = runner.lines(["sh", "-c", "setsid sleep 600 & echo $!"])
    assert ends(int(pid))


def test_credentials_in_a_url_reach_neither_the_log_nor_the_error(runner):
    with pytest.raises(CommandFailed) as raised:
        runner.run(["sh", "-c", "echo fatal: no https://me:hunter2@example.invalid/a; exit 1"])
    assert str(raised.value) == "fatal: no https://***@example.invalid/a"
    assert "hunter2" not in runner.log.getvalue()


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("exit 3", "sh exited with status 3"),
        ("echo ninja: build stopped: No space left.; exit 1", "ninja: build stopped: No space left."),
        (
            r"printf 'a.c:1: warning: w\n\033[1ma.c:2: error: \377\nb.c:3: error: b\n'; exit 1",
            "a.c:2: error: \ufffd",
        ),
        (
            r"printf 'a.c:(.text): undefined reference to f\ncollect2: error: ld failed\n'; exit 1",
            "a.c:(.text): undefined reference to f",
        ),
        (
            r"printf 'CMake Error at a:1 (message):\n  It is broken.\n\n    clang: error: why\n'; exit 1",
            "clang: error: why",
        ),
    ],
)
def test_a_failure_carries_the_first_real_error(runner, script, error):
    with pytest.raises(CommandFailed) as raised:
        runner.run(["sh", "-c", script])
    assert str(raised.value) == error
