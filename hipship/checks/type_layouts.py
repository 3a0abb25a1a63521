"""Types whose layout changed under the functions that a shared library exports."""

import posixpath
import shutil
from collections.abc import Iterator
from pathlib import Path

from hipship.cache import open_cache
from hipship.checks.check import CannotRun, Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Finding, Severity, finding_id
from hipship.options import Depth
from hipship.text import count

_SHOWN = 20  # lines of abidiff's, and functions


def run(comparison: Comparison) -> Iterator[Finding]:
    old, new = comparison.old_binaries.files, comparison.new_binaries.files
    changed = [
        (before, after)
        for before, after in comparison.binary_pairs
        if old[before].kind == new[after].kind == "shared"
        and comparison.old.files[before].digest != comparison.new.files[after].digest
    ]
    if not changed:
        raise NotApplicable("no shared library changed")
    pairs = [(before, after) for before, after in changed if old[before].has_dwarf and new[after].has_dwarf]
    if not pairs:
        raise NotApplicable("no changed shared library has DWARF on both sides")
    abidiff = shutil.which("abidiff")
    if abidiff is None:
        raise NotApplicable("abidiff is not installed; it comes with abigail-tools or libabigail")

    from hipship.toolchain.abidiff import changed_types
    from hipship.toolchain.sandbox import sandbox_problem

    if comparison.options.require_sandbox and (problem := sandbox_problem()):
        raise CannotRun(f"{problem}; set allow_unsandboxed to run abidiff without it")
    if without := len(changed) - len(pairs):
        libraries = count(without, "changed library", "changed libraries")
        comparison.notes.append(f"For want of DWARF, type layouts were not compared in {libraries}.")
    cache = comparison.resources.enter_context(open_cache(comparison.options.cache_dir, "layouts"))
    for before, after in pairs:
        library, soname = comparison.new.layout.portable(after), old[before].soname
        comparison.options.on_progress(f"Comparing the types of {library}")
        sides = ((comparison.old, before), (comparison.new, after))
        renamed = finding_id("soname-changed", soname or "") if soname != new[after].soname else None
        for change in changed_types(Path(abidiff).resolve(), sides, comparison.options, cache):
            # Without headers, a type behind an opaque handle cannot be told from one that users lay out.
            is_mild = renamed or not comparison.old.headers or comparison.is_internal("", change.name)
            users = count(len(change.interfaces), "exported interface")
            yield Finding(
                "layout-changed",
                Severity.WARNING if is_mild else Severity.BREAK,
                change.name,
                f"Its layout changed under {users} of {library}: programs built before misread it.",
                "Restore the layout, or change the SONAME.",
                caused_by=renamed if renamed in comparison.findings else None,
                details={
                    "library": library,
                    "new": "\n".join(change.changes[:_SHOWN]),
                    "interfaces": change.interfaces[:_SHOWN],
                },
                id=finding_id("layout-changed", change.name, soname or posixpath.basename(library)),
            )


CHECK = Check("type-layouts", Depth.STATIC, "Changed layouts of exported types, by abidiff", run)
