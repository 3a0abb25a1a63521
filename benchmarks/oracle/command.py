"""What the commands of the source oracle and the binary oracle have in common."""

import argparse
import sys
from collections.abc import Iterable

from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work
from hipship import Depth

DEPTHS = (Depth.STATIC, Depth.COMPILE)


def check_kinds(asked: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(asked) - set(known):
        raise OracleError(f"No such kind: {', '.join(sorted(unknown))}")


def follow(results: Iterable[object], total: int, work: Work) -> None:
    for done, _ in enumerate(results, 1):
        if done % 50 == 0:
            print(f"{work.folder}: {done} of {total}", file=sys.stderr)


def run_step(arguments: argparse.Namespace) -> int:
    try:
        arguments.run(arguments)
    except OracleError as error:
        print(error, file=sys.stderr)
        return 2
    return 0
