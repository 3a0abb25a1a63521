"""The second step: the compiler says whether the uses that an edit's old side accepts still compile."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from pathlib import Path

from benchmarks.oracle.catalogue import KINDS, Aim
from benchmarks.oracle.compiler import Compiler
from benchmarks.oracle.edits import Edit, changed_files
from benchmarks.oracle.library import Library
from benchmarks.oracle.uses import Use
from benchmarks.oracle.work import Work

_ROUNDS = 12


class Answer(StrEnum):
    HARMLESS = "harmless"
    BREAK = "break"
    CHANGED = "changed"  # a break that a warning finds: a value changed, or a template asks more
    UNLABELLED = "unlabelled"  # no use could show the change
    DISCARDED = "discarded"  # the header itself no longer compiles, which the kind did not intend


@dataclass(frozen=True)
class Label:
    id: str
    answer: Answer
    uses: int = 0
    error: str = ""
    failed_use: str = ""

    @property
    def is_scored(self) -> bool:
        return self.answer not in (Answer.UNLABELLED, Answer.DISCARDED)


def labels(work: Work) -> dict[str, Label]:
    return {each.id: each for each in work.read("labels", Label)}


def label(work: Work, edits: list[Edit], jobs: int) -> Iterator[Label]:
    by_header = groupby(sorted(edits, key=lambda edit: edit.header), lambda edit: edit.header)
    with ThreadPoolExecutor(jobs) as pool:
        for done in as_completed([pool.submit(_label_header, work, [*group]) for _, group in by_header]):
            for found in done.result():
                work.append("labels", found)
                yield found


def _label_header(work: Work, edits: list[Edit]) -> list[Label]:
    library, header = work.library(), edits[0].header
    with tempfile.TemporaryDirectory(prefix="oracle-") as folder:
        compiler = Compiler(library, header, Path(folder))
        uses = _accepted(compiler, work.read(f"guesses/{header}", Use))
        work.write(f"uses/{header}", uses)
        return [_label(library, compiler, edit, uses) for edit in edits]


def _accepted(compiler: Compiler, guesses: list[Use]) -> list[Use]:
    """Settles each class template's arguments first, since a class that rejects them says so only once."""
    probes = _compiling(compiler, [use for use in guesses if use.instance and use.aspect == "complete"])
    suited = {use.instance: use.profile for use in reversed(probes)}
    return _compiling(
        compiler, [use for use in guesses if use.profile == suited.get(use.instance) or not use.instance]
    )


def _compiling(compiler: Compiler, uses: list[Use]) -> list[Use]:
    """Drops uses until the rest compile together. One error can hide another, so it takes several rounds."""
    for _ in range(_ROUNDS):
        errors = compiler.errors(uses) if uses else []
        if not errors:
            return uses
        failed = {number for error in errors for number in error.uses}
        rejected = {
            (uses[n].subject, uses[n].profile) for error in errors if error.in_library for n in error.uses
        }
        if not failed:
            break
        uses = [
            use
            for n, use in enumerate(uses)
            if n not in failed and (use.subject, use.profile) not in rejected
        ]
    return []


def _label(library: Library, compiler: Compiler, edit: Edit, uses: list[Use]) -> Label:
    old, new = changed_files(library, edit)
    compiler.lay_out(old, edit.standard, edit.absent)
    if edit.uses:
        instances = {(use.instance, use.profile) for use in uses}
        uses = uses + [
            use for use in edit.uses if not use.instance or (use.instance, use.profile) in instances
        ]
    if not _can_show(edit, uses):
        return Label(edit.id, Answer.UNLABELLED)
    if edit.old or edit.standard or edit.absent:
        uses = _compiling(compiler, uses)
    links = edit.aspect == "link"
    unread = edit.switch and not compiler.reads(edit.switch)
    if not _can_show(edit, uses) or unread or (links and compiler.link_error()):
        return Label(edit.id, Answer.UNLABELLED)

    compiler.lay_out(new, edit.standard, edit.absent)
    kind = KINDS[edit.kind]
    broken = Answer.CHANGED if kind.aim is Aim.WARNING else Answer.BREAK
    errors = compiler.errors(uses)
    if own := [error for error in errors if not error.uses]:
        return Label(edit.id, broken if kind.breaks_header else Answer.DISCARDED, len(uses), own[0].message)
    if errors:
        hard = [error for error in errors if uses[error.uses[-1]].aspect != "value"]
        first = (hard or errors)[0]
        answer = broken if hard else Answer.CHANGED
        return Label(edit.id, answer, len(uses), first.message, uses[first.uses[-1]].code)
    if links and (message := compiler.link_error()):
        return Label(edit.id, Answer.BREAK, len(uses), message)
    if edit.switch and not compiler.reads(edit.switch):
        return Label(edit.id, Answer.CHANGED, len(uses), f"-D{edit.switch} no longer changes the header")
    # Uses that notice nothing may have missed the edit, as where their arguments select a specialisation.
    return Label(edit.id, Answer.HARMLESS if kind.aim is Aim.HARMLESS else Answer.UNLABELLED, len(uses))


def _can_show(edit: Edit, uses: list[Use]) -> bool:
    if edit.aspect in ("", "link", "switch"):
        return bool(uses)
    return any((use.subject, use.aspect) == (edit.key, edit.aspect) for use in uses)
