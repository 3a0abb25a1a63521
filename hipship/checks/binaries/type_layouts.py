"""Types whose layout changed under the functions that a shared library exports."""

import posixpath
import shutil
from collections.abc import Iterator
from pathlib import Path

from hipship.checks.binaries import symbols
from hipship.checks.binaries.abi import LAYOUT_CHANGED, LayoutChange
from hipship.checks.changes import (
    binary_pairs,
)
from hipship.checks.check import CannotRun, Check, NotApplicable, Note, Output
from hipship.checks.side import AuditSide
from hipship.findings import (
    Severity,
)
from hipship.options import Depth
from hipship.text import count

_SHOWN = 20  # lines of abidiff's, and functions


def run(old: AuditSide, new: AuditSide) -> Iterator[Output]:
    was, now = old.binaries.files, new.binaries.files
    changed = [
        (before, after)
        for before, after in binary_pairs(old, new)
        if was[before].kind == now[after].kind == "shared"
        and old.files[before].digest != new.files[after].digest
    ]
    if not changed:
        raise NotApplicable("no shared library changed")
    pairs = [(before, after) for before, after in changed if was[before].has_dwarf and now[after].has_dwarf]
    if not pairs:
        raise NotApplicable("no changed shared library has DWARF on both sides")
    abidiff = shutil.which("abidiff")
    if abidiff is None:
        raise NotApplicable("abidiff is not installed; it comes with abigail-tools or libabigail")

    from hipship.toolchain.abidiff import changed_types
    from hipship.toolchain.sandbox import sandbox_problem

    if new.options.require_sandbox and (problem := sandbox_problem()):
        raise CannotRun(f"{problem}; set allow_unsandboxed to run abidiff without it")
    if without := len(changed) - len(pairs):
        libraries = count(without, "changed library", "changed libraries")
        yield Note(f"DWARF is missing in {libraries}, so type layouts were not compared there.")
    cache = new.cache("layouts")
    for before, after in pairs:
        library, soname = new.layout.portable(after), was[before].soname
        new.options.on_progress(f"Comparing the types of {library}")
        sides = ((old, before), (new, after))
        renamed = symbols.SONAME_CHANGED.id_of(soname or "") if soname != now[after].soname else None
        for change in changed_types(Path(abidiff).resolve(), sides, new.options, cache):
            # Without headers, a type behind an opaque handle cannot be told from one that users lay out.
            is_mild = renamed or not old.headers or new.is_internal("", change.name)
            users = count(len(change.interfaces), "exported interface")
            yield LAYOUT_CHANGED.finding(
                Severity.WARNING if is_mild else Severity.BREAK,
                change.name,
                f"Its layout changed under {users} of {library}: programs built before misread it.",
                LayoutChange(library, "\n".join(change.changes[:_SHOWN]), change.interfaces[:_SHOWN]),
                caused_by=renamed if renamed in symbols.CHECK.findings(old, new) else None,
                id=LAYOUT_CHANGED.id_of(change.name, soname or posixpath.basename(library)),
            )


CHECK = Check("type-layouts", Depth.STATIC, run, kinds=(LAYOUT_CHANGED,))
