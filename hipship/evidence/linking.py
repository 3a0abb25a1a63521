"""Has the linker confirm that a declared function has no definition."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hipship.checks.binaries.definitions import SYMBOL_UNDEFINED, Declared, undefined_functions
from hipship.checks.changes import new_tree
from hipship.checks.check import NotApplicable
from hipship.checks.side import AuditSide
from hipship.evidence.stage import Findings, Stage
from hipship.findings import Excuse, Finding, Severity
from hipship.findings.code_evidence import Proof, Witness
from hipship.options import Depth


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Finding]:
    from hipship.cxx.compare.linkage import Linkage
    from hipship.toolchain.linker import link_errors

    fresh = [
        each for each in findings.values() if each.evidence(Declared) and each.severity is not Severity.INFO
    ]
    if not fresh:
        raise NotApplicable("no new function lacks a definition")
    by_header = defaultdict(list)
    for finding in fresh:
        header, function = undefined_functions(old, new)[finding.subject]
        owner = function.scope.rpartition("::")[2]
        if (
            len(new.index.names(header)[function.name]) > 1
            or not {"virtual", "protected"}.isdisjoint(function.flags)
            or function.word.lstrip("~") == owner
        ):
            yield finding.adding(Proof("unconfirmed", note="its name alone does not give its address"))
        else:
            by_header[header].append(finding)
    if not by_header:
        return
    libraries = _copy_libraries(new)
    for header, declared in by_header.items():
        uses = [f"auto use{number} = &::{finding.subject};" for number, finding in enumerate(declared)]
        errors, problem = link_errors(new.compiler, new_tree(old, new), header, uses, libraries)
        for use, finding in zip(uses, declared, strict=True):
            words = Linkage(new.index).words(undefined_functions(old, new)[finding.subject][1])
            # The linker's name differs in C linkage and in inline namespaces.
            namesakes = (error for name, error in errors.items() if name.rpartition("::")[2] in words)
            witness = Witness(
                f"#include <{header}>\n{use}", errors.get(finding.subject) or next(namesakes, None)
            )
            if problem:
                yield finding.adding(Proof("unconfirmed", note=problem))
            elif witness.error:
                yield finding.adding(Proof("confirmed", witness))
            else:
                excuse = Excuse("refuted", "a program that uses it links")
                yield replace(finding.adding(Proof("refuted", witness)), excuse=excuse)


def _copy_libraries(new: AuditSide) -> list[Path]:
    """To where the sandboxed linker can read them."""
    folder = Path(tempfile.mkdtemp(dir=new.compiler.confinement.scratch))
    copies = []
    for number, (path, library) in enumerate(new.binaries.libraries.items()):
        copies.append(folder / f"lib{number}.{'a' if library.kind == 'archive' else 'so'}")
        blob = new.files[path].blob
        with copies[-1].open("wb") as copy:
            copy.writelines(blob.chunks() if blob else ())
    return copies


STAGE = Stage("linking", Depth.COMPILE, run, needs=(SYMBOL_UNDEFINED,), needs_old=False)
