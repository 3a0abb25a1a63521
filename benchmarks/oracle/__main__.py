"""Edits a header tree, has the compiler label each edit, and counts the breaks that hipship misses or makes up."""

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.oracle.catalogue import KINDS
from benchmarks.oracle.command import DEPTHS, check_kinds, follow, run_step
from benchmarks.oracle.edits import Edit
from benchmarks.oracle.labelling import label, labels
from benchmarks.oracle.library import LANGUAGES, Library, OracleError, write_files
from benchmarks.oracle.scoring import outcome, score, scores, tally, write_trees
from benchmarks.oracle.uses import Use, program
from benchmarks.oracle.work import Work
from hipship import Depth


def _make(arguments: argparse.Namespace) -> None:
    from benchmarks.oracle.making import make  # only this step needs libclang

    if not arguments.tree.is_dir():
        raise OracleError(f"{arguments.tree} is not a folder.")
    installed = (f"clang-{version}" for version in range(15, 23) if shutil.which(f"clang-{version}"))
    compiler = arguments.compiler or next(installed, "clang")
    library = Library(str(arguments.tree.resolve()), arguments.language, compiler, tuple(arguments.flag))
    limits = arguments.edits, arguments.headers, arguments.closure_kb * 1000
    edits = make(Work(arguments.work), library, arguments.seed, *limits)
    kinds, headers = {edit.kind for edit in edits}, {edit.header for edit in edits}
    print(f"Made {len(edits)} edits of {len(kinds)} kinds in {len(headers)} headers.")


def _selected(work: Work, arguments: argparse.Namespace) -> list[Edit]:
    work.library()
    check_kinds(arguments.kind, KINDS)
    return [edit for edit in work.edits() if not arguments.kind or edit.kind in arguments.kind]


def _label(arguments: argparse.Namespace) -> None:
    works = [Work(folder) for folder in arguments.work]
    for work in works:
        done = {} if arguments.again else labels(work)
        edits = [edit for edit in _selected(work, arguments) if edit.id not in done]
        follow(label(work, edits, arguments.jobs), len(edits), work)
    _print_labels(works)


def _score(arguments: argparse.Namespace) -> None:
    for work in map(Work, arguments.work):
        known, done = labels(work), scores(work, arguments.depth)
        edits = [edit for edit in _selected(work, arguments) if edit.id in known and known[edit.id].is_scored]
        # Ids are hashes, so the lowest are a fair sample, and the same one each time.
        edits = sorted(edits, key=lambda edit: edit.id)[: arguments.sample]
        if arguments.wrong:
            edits = [e for e in edits if e.id in done and outcome(known[e.id], done[e.id]) != "right"]
        elif not arguments.again:
            edits = [edit for edit in edits if edit.id not in done]
        follow(score(work, edits, arguments.depth), len(edits), work)
    _report(arguments)


def _print_labels(works: list[Work]) -> None:
    answers: Counter[str] = Counter()
    for work in works:
        known = labels(work)
        answers.update(
            known[edit.id].answer.value if edit.id in known else "waiting" for edit in work.edits()
        )
    print("Labels:", ", ".join(f"{count} {answer}" for answer, count in sorted(answers.items())))


def _report(arguments: argparse.Namespace) -> None:
    works = [Work(folder) for folder in arguments.work]
    for work in works:
        work.library()
    _print_labels(works)
    for depth in DEPTHS:
        counts = tally(works, depth)
        if not (total := counts.pop("all", None)):
            continue
        print(f"\n{f'Depth {depth}':44}{'breaks':>8}{'missed':>8}{'harmless':>10}{'false':>8}")
        for name, row in (*sorted(counts.items()), ("all", total)):
            print(f"{name:44}{row['breaks']:8}{row['missed']:8}{row['harmless']:10}{row['false']:8}")
        print(
            f"Missed {total['missed'] / max(total['breaks'], 1):.1%} of the breaks, and failed "
            f"{total['false'] / max(total['harmless'], 1):.1%} of the harmless edits. "
            f"{total['incomplete']} audits were incomplete, and {total['error']} raised an error. "
            f"An audit took {total['cpu_ms'] / 1000 / (total['breaks'] + total['harmless']):.2f} s of CPU."
        )


def _wrong(arguments: argparse.Namespace) -> None:
    for work in map(Work, arguments.work):
        known, done = labels(work), scores(work, arguments.depth)
        for edit in sorted(_selected(work, arguments), key=lambda edit: edit.kind):
            found, answer = done.get(edit.id), known.get(edit.id)
            if found and answer and answer.is_scored and (result := outcome(answer, found)) != "right":
                print(f"{result} {edit.kind} {work.folder} {edit.id} {edit.header} {edit.subject}")
                print(f"    compiler: {answer.error or 'accepts every use'}")
                print(
                    f"    hipship: {next(iter((*found.breaks, *found.warnings)), found.error or found.verdict)}"
                )


def _show(arguments: argparse.Namespace) -> None:
    work = Work(arguments.work)
    library = work.library()
    edit = next((edit for edit in work.edits() if edit.id == arguments.id), None)
    if edit is None:
        raise OracleError(f"{work.folder} has no edit {arguments.id}.")
    write_trees(library, edit, arguments.output)
    uses = [*work.read(f"uses/{edit.header}", Use), *edit.uses]
    name = "uses.c" if library.language == "c" else "uses.cpp"
    write_files(arguments.output, {name: program(edit.header, library.language, uses)})
    print(
        f"{edit.kind} of {edit.subject} in {edit.header}",
        labels(work).get(edit.id, "Not labelled."),
        sep="\n",
    )
    print(library.compiler, *library.arguments(edit.standard), "-fsyntax-only -I new/include", name)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.oracle", description=__doc__)
    steps = parser.add_subparsers(required=True)

    step = steps.add_parser("make", help="choose edits to a tree")
    step.set_defaults(run=_make)
    step.add_argument("tree", type=Path, help="the folder that consumers put on the include path")
    step.add_argument("work", type=Path)
    step.add_argument("--language", choices=LANGUAGES, default="c++")
    step.add_argument("--compiler", help="a clang; by default the oldest installed, from 15")
    step.add_argument("--flag", action="append", default=[], help="a compiler flag, as --flag=-DNAME")
    step.add_argument("--seed", type=int, default=1)
    step.add_argument("--edits", type=int, default=400)
    step.add_argument("--headers", type=int, default=25)
    step.add_argument(
        "--closure-kb", type=int, default=300, help="skip a header that includes more of the tree"
    )

    for name, run, summary in (
        ("label", _label, "have the compiler label the edits"),
        ("score", _score, "audit the labelled edits, and report"),
        ("report", _report, "print missed and false breaks by kind"),
        ("wrong", _wrong, "list the edits on which hipship and the compiler disagree"),
    ):
        step = steps.add_parser(name, help=summary)
        step.set_defaults(run=run)
        step.add_argument("work", type=Path, nargs="+")
        if name != "report":
            step.add_argument("--kind", action="append", default=[], help="only edits of this kind")
        if name in ("label", "score"):
            step.add_argument("--again", action="store_true", help="also those that are done")
        if name in ("score", "wrong"):
            step.add_argument("--depth", type=Depth, choices=DEPTHS, default=Depth.STATIC)
        if name == "label":
            step.add_argument("--jobs", type=int, default=1, help="how many headers at a time")
        if name == "score":
            step.add_argument("--wrong", action="store_true", help="only those that were wrong, again")
            step.add_argument("--sample", type=int, help="only so many from each work folder")

    step = steps.add_parser("show", help="write out one edit's trees and uses")
    step.set_defaults(run=_show)
    step.add_argument("work", type=Path)
    step.add_argument("id")
    step.add_argument("output", type=Path)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run_step(_parser().parse_args(argv))


if __name__ == "__main__":
    sys.exit(main())
