"""A compiler launcher that prints each compile's time, its peak memory and whether ccache had it.

It starts once a source file, under `python -I -S`, so it imports only what is built into the interpreter:
`os` alone would add half again to its start-up.
"""

import posix
import select
import sys
import time

_SAMPLE_SECONDS = 0.2
_SIGPIPE, _SIGXFSZ = 13, 25


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _resident_pages(pid: int) -> int:
    """Of the process and its descendants."""
    fields = _read(f"/proc/{pid}/statm").split()
    children = _read(f"/proc/{pid}/task/{pid}/children").split()
    return (int(fields[1]) if fields else 0) + sum(_resident_pages(int(child)) for child in children)


def _watch(pid: int) -> int:
    """The most that the process tree held at once, in bytes. Returns when the process ends."""
    try:
        handle = posix.pidfd_open(pid)
    except (OSError, AttributeError):  # Before Linux 5.3, the largest single process has to do.
        return 0
    pages = 0
    while not select.select([handle], [], [], _SAMPLE_SECONDS)[0]:
        pages = max(pages, _resident_pages(pid))
    return pages * posix.sysconf("SC_PAGE_SIZE")


def main(command: list[str]) -> int:
    try:
        # When memory runs out, the kernel should take a compile, which is tried again, and not the worker.
        with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")
    except OSError:
        pass
    environment = {name.decode(): value for name, value in posix.environ.items()}
    statistics = f"{environment.get('TMPDIR', b'/tmp').decode()}/ccache-{posix.getpid()}.log"
    environment["CCACHE_STATSLOG"] = statistics.encode()
    started = time.monotonic()
    try:
        pid = posix.posix_spawnp(command[0], command, environment, setsigdef=(_SIGPIPE, _SIGXFSZ))
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}")
        return 127
    sampled = _watch(pid)
    _, ending, usage = posix.wait4(pid, 0)
    seconds = time.monotonic() - started
    if counters := _read(statistics).split():
        posix.unlink(statistics)
    cached = b"direct_cache_hit" in counters or b"preprocessed_cache_hit" in counters
    status = posix.waitstatus_to_exitcode(ending)
    status = status if status >= 0 else 128 - status
    # The samples miss a brief peak, and the kernel's figure is that of the largest single process.
    peak = max(sampled, usage.ru_maxrss * 1024)
    if "-o" in command[:-1]:
        output = command[command.index("-o") + 1]
        source = "ccache" if cached else "compiler"
        print(f"hipship: status {status} from {source} in {seconds:.3f} s, peak {peak} bytes: {output}")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
