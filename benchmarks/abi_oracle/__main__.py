"""Edits libraries, labels each edit by running an old program, and scores hipship and abidiff on them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.abi_oracle.catalogue import KINDS
from benchmarks.abi_oracle.labelling import label, label_pair, labels
from benchmarks.abi_oracle.making import make
from benchmarks.abi_oracle.pairs import Pair, pairs
from benchmarks.abi_oracle.reporting import print_labels, print_scores, print_wrong
from benchmarks.abi_oracle.scoring import outcome, score, scores
from benchmarks.oracle.command import DEPTHS, check_kinds, follow, run_step
from benchmarks.oracle.library import OracleError
from benchmarks.oracle.work import Work
from hipship import Depth


def _make(arguments: argparse.Namespace) -> None:
    check_kinds(arguments.kind, KINDS)
    made = make(arguments.seed, arguments.pairs, arguments.kind)
    arguments.work.write("pairs", made)
    in_c = sum(pair.language == "c" for pair in made)
    kinds = {pair.kind for pair in made}
    print(f"Made {len(made)} pairs of {len(kinds)} kinds: {in_c} in C and {len(made) - in_c} in C++.")


def _selected(work: Work, kinds: list[str]) -> list[Pair]:
    check_kinds(kinds, KINDS)
    return [pair for pair in pairs(work) if not kinds or pair.kind in kinds]


def _label(arguments: argparse.Namespace) -> None:
    for work in arguments.work:
        done = {} if arguments.again else labels(work)
        chosen = [pair for pair in _selected(work, arguments.kind) if pair.id not in done]
        follow(label(work, chosen, arguments.jobs), len(chosen), work)
    print_labels(arguments.work)


def _score(arguments: argparse.Namespace) -> None:
    for work in arguments.work:
        known, done = labels(work), scores(work, arguments.depth)
        chosen = [p for p in _selected(work, arguments.kind) if p.id in known and known[p.id].is_scored]
        if arguments.wrong:
            chosen = [p for p in chosen if p.id in done and outcome(p, known[p.id], done[p.id]) != "right"]
        elif not arguments.again:
            chosen = [pair for pair in chosen if pair.id not in done]
        follow(score(work, chosen, arguments.depth, arguments.jobs), len(chosen), work)
    print_labels(arguments.work)
    print_scores(arguments.work, arguments.depth)


def _report(arguments: argparse.Namespace) -> None:
    print_labels(arguments.work)
    for depth in DEPTHS:
        print_scores(arguments.work, depth)


def _wrong(arguments: argparse.Namespace) -> None:
    for work in arguments.work:
        print_wrong(work, _selected(work, arguments.kind), arguments.depth)


def _show(arguments: argparse.Namespace) -> None:
    pair = next((pair for pair in pairs(arguments.work) if pair.id == arguments.id), None)
    if pair is None:
        raise OracleError(f"{arguments.work.folder} has no pair {arguments.id}.")
    if arguments.output.exists() and (arguments.output.is_file() or any(arguments.output.iterdir())):
        raise OracleError(f"{arguments.output} is not an empty folder.")
    found = label_pair(pair, arguments.output)
    print(f"{pair.kind}, built with {pair.compiler}: {found.answer}. {found.symptom}".rstrip())
    print(f"Against the new release: {found.source_error or 'the program builds'}")
    print(f"abidiff's exit status: {found.abidiff}")
    print(f"cd {arguments.output} && LD_LIBRARY_PATH=new/lib:old/lib build/old/program")


def _work(folder: str) -> Work:
    return Work(Path(folder))


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.abi_oracle", description=__doc__)
    commands = parser.add_subparsers(required=True)
    steps = {}
    for name, run, summary in (
        ("make", _make, "generate the pairs"),
        ("label", _label, "build the pairs, run their programs, and run abidiff"),
        ("score", _score, "audit the labelled pairs, and report"),
        ("report", _report, "print missed and false breaks by kind"),
        ("wrong", _wrong, "list the pairs on which hipship and the run disagree"),
        ("show", _show, "build one pair in a folder, with its sources and its program"),
    ):
        steps[name] = commands.add_parser(name, help=summary)
        steps[name].set_defaults(run=run)
        steps[name].add_argument("work", type=_work, nargs=None if name in ("make", "show") else "+")

    for name in ("make", "label", "score", "wrong"):
        steps[name].add_argument("--kind", action="append", default=[], help="only pairs of this kind")
    for name in ("label", "score"):
        steps[name].add_argument("--again", action="store_true", help="also those that are done")
        steps[name].add_argument("--jobs", type=_positive, default=1, help="how many pairs at a time")
    for name in ("score", "wrong"):
        steps[name].add_argument("--depth", type=Depth, choices=DEPTHS, default=Depth.STATIC)
    steps["make"].add_argument("--seed", type=int, default=1)
    steps["make"].add_argument("--pairs", type=_positive, default=450)
    steps["score"].add_argument("--wrong", action="store_true", help="only those that were wrong, again")
    steps["show"].add_argument("id")
    steps["show"].add_argument("output", type=Path)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_step(_parser().parse_args(argv))


if __name__ == "__main__":
    sys.exit(main())
