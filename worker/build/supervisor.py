"""A process supervisor: run a command, and kill all that it started once it ends or standard input closes.

The worker holds the other end of standard input, and the kernel closes that however the worker dies.
A process group would not do, since Ninja gives each compiler its own, so this script adopts its orphaned
descendants and kills them. It runs under `python -I -S` and may import only the standard library.
"""

import ctypes
import os
import select
import signal
import sys

_PR_SET_CHILD_SUBREAPER = 36


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parent = stat.read().rpartition(b")")[2].split()[1]
        except (OSError, IndexError):
            continue
        if int(parent) == os.getpid():
            children.append(int(name))
    return children


def _kill_descendants() -> None:
    # Each death hands this process the next generation.
    while children := _children():
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)


def _wait(child: int, signals: int) -> int:
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return os.waitstatus_to_exitcode(status)
        if pid == 0 and (
            0 in select.select([0, signals], [], [])[0] or signal.SIGTERM in os.read(signals, 4096)
        ):
            return -signal.SIGTERM


def main(command: list[str]) -> int:
    # The modes inside a package must not depend on who ran the build.
    os.umask(0o022)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    try:
        child = os.posix_spawnp(
            command[0], command, os.environ, file_actions=no_input, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
        )
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}")
        return 127
    status = _wait(child, signals)
    _kill_descendants()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
