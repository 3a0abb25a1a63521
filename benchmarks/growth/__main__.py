"""Times an audit of each shape at N and at 10 N, and exits 1 if one grows too fast or gets a wrong answer."""

import argparse
import gc
import multiprocessing
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.growth import consumers, declarations, headers, reports  # noqa: F401  # they fill SHAPES
from benchmarks.growth.case import SHAPES, Case
from benchmarks.growth.endless import ENDLESS
from benchmarks.measuring import describe_machine

BOUND = 15
MOST_SECONDS = 5  # for macros that expand without end
_PATIENCE = 30  # seconds; an audit that takes longer is stopped
_RUNS = 3


class _TooSlow(BaseException):
    pass


def _stop(*_: object) -> None:
    raise _TooSlow


def _timed(case: Case, folder: Path) -> tuple[float, list[str]]:
    gc.set_threshold(3_000_000)  # as `hipship audit` does
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, _PATIENCE)
    start = time.process_time()
    try:
        report = case.run(folder)
    except _TooSlow:
        return _PATIENCE, ["it was stopped"]
    return time.process_time() - start, case.mistakes(report)


def measure(case: Case, runs: int = 1, enough: float = 0) -> tuple[float, list[str]]:
    """The least CPU time of some runs, or the first that is at most `enough`, and what the audit got wrong.

    Each run has a process of its own, so that none finds what another has cached.
    """
    times = []
    with tempfile.TemporaryDirectory() as folder:
        case.write(Path(folder))
        for _ in range(runs):
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                seconds, mistakes = pool.submit(_timed, case, Path(folder)).result()
            times.append(seconds)
            if mistakes or seconds <= enough:
                break
    return min(times), mistakes


def _grows_slowly(name: str) -> bool:
    generate, size = SHAPES[name]
    with tempfile.TemporaryDirectory() as folder:  # so that the runs find every module imported
        generate(3).write(Path(folder))
        generate(3).run(Path(folder))
    start_up = measure(Case({"lib/api.h": "int a;"}, {"lib/api.h": "int b;"}, {}), _RUNS)[0]
    small, mistakes = measure(generate(size), _RUNS)
    small -= start_up
    large, more = measure(generate(10 * size), _RUNS, enough=start_up + BOUND * small)
    large -= start_up
    faults = [*mistakes, *more, *(["over the bound"] if large > BOUND * small else [])]
    print(
        f"{name:40} {size:5} {small:7.2f} {large:7.2f} {large / small:6.1f}  {'; '.join(faults)}", flush=True
    )
    return not faults


def _ends_soon(name: str) -> bool:
    seconds, faults = measure(ENDLESS[name])
    faults += ["over the bound"] if seconds > MOST_SECONDS else []
    print(f"{name:40} {'':5} {seconds:7.2f} {'':14}  {'; '.join(faults)}", flush=True)
    return not faults


def main() -> None:
    names = [*SHAPES, *ENDLESS]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Shapes: {', '.join(names)}")
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help="default: all")
    chosen = parser.parse_args().shapes or names
    if unknown := [name for name in chosen if name not in names]:
        parser.error(f"there is no shape {unknown[0]}; --help lists them")
    print(describe_machine())
    print(f"{'Shape':40} {'N':>5} {'N, s':>7} {'10 N, s':>7} {'Ratio':>6}", flush=True)
    passed = [_grows_slowly(name) if name in SHAPES else _ends_soon(name) for name in chosen]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
