"""Changed layouts that a library's DWARF shows, and its headers do not."""

import posixpath
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hipship.checks.binaries import symbols
from hipship.checks.binaries.abi import LAYOUT_CHANGED, SHOWN, LayoutChange, judged_types
from hipship.checks.changes import changed_libraries
from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.side import AuditSide
from hipship.errors import ToolchainError
from hipship.findings import Finding, Severity
from hipship.options import Depth
from hipship.text import count

if TYPE_CHECKING:
    from hipship.toolchain.abidiff import TypeChange


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    if not (changed := changed_libraries(old, new)):
        raise NotApplicable("no shared library changed")

    from hipship.binaries.debug_files import DebugFiles, UnusableDebugInformation
    from hipship.toolchain.abidiff import Library, changed_types

    debug_files = DebugFiles(old), DebugFiles(new)
    pairs, problems = {}, []
    for before, after in changed:
        files = old.files[before], new.files[after]
        try:
            found = [side.of(file) for side, file in zip(debug_files, files, strict=True)]
        except UnusableDebugInformation as problem:
            problems.append(str(problem))
            continue
        if found[0] is not None and found[1] is not None:
            pairs[before, after] = Library(files[0], found[0]), Library(files[1], found[1])
    without = len(changed) - len(pairs) - len(problems)
    if without and (pairs or not old.headers or any(side.by_build_id for side in debug_files)):
        libraries = count(without, "changed library", "changed libraries")
        unless = (
            "abidiff did not compare their types" if old.headers else "nothing compared their type layouts"
        )
        yield Note(f"DWARF is missing on one side or both of {libraries}, so {unless}.")
    if not (pairs or problems):
        raise NotApplicable("no changed shared library has DWARF on both sides, which only abidiff needs")
    for (before, after), sides in pairs.items():
        abidiff = _abidiff(old, new)
        new.options.on_progress(f"Comparing the types of {new.layout.portable(after)}")
        try:
            changes = changed_types(
                abidiff, sides, [*old.headers, *new.headers], new.options, new.cache("layouts")
            )
        except ToolchainError as problem:
            problems.append(str(problem))
        else:
            judged = judged_types(old, new)
            yield from (_finding(old, new, before, after, one) for one in changes if one.name not in judged)
    if problems:
        raise CannotRun(problems[0])


def _abidiff(old: AuditSide, new: AuditSide) -> Path:
    from hipship.toolchain.sandbox import sandbox_problem

    if (abidiff := shutil.which("abidiff")) is None:
        missing = "abidiff is not installed; it comes with abigail-tools or libabigail"
        if old.headers:
            raise NotApplicable(missing)
        raise CannotRun(f"with no headers only DWARF shows the type layouts, and {missing}")
    if new.options.require_sandbox and (problem := sandbox_problem()):
        raise CannotRun(f"{problem}; set allow_unsandboxed to run abidiff without it")
    return Path(abidiff).resolve()


def _finding(old: AuditSide, new: AuditSide, before: str, after: str, change: "TypeChange") -> Finding:
    library, soname = new.layout.portable(after), old.binaries.files[before].soname
    renamed = (
        symbols.SONAME_CHANGED.id_of(soname or "") if soname != new.binaries.files[after].soname else None
    )
    # Without headers, a type behind an opaque handle cannot be told from one that users lay out.
    is_mild = renamed or not old.headers or old.hides(change.name)
    users = count(len(change.interfaces), "exported interface")
    return LAYOUT_CHANGED.finding(
        Severity.WARNING if is_mild else Severity.BREAK,
        change.name,
        f"Its layout changed under {users} of {library}: programs built before misread it.",
        LayoutChange(library, "\n".join(change.changes[:SHOWN]), change.interfaces[:SHOWN]),
        caused_by=renamed if renamed in symbols.CHECK.findings(old, new) else None,
        id=LAYOUT_CHANGED.id_of(change.name, soname or posixpath.basename(library)),
    )


CHECK = Check("type-layouts", Depth.STATIC, run)
