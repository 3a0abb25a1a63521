"""Has the linker confirm that a declared function has no definition."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.findings import Excuse, Finding, Severity, finding_id
from hipship.options import Depth


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.toolchain.linker import link_errors

    by_header, is_applicable = defaultdict(list), False
    for name, (header, function) in comparison.undefined.items():
        finding = comparison.findings[finding_id("symbol-undefined", name)]
        if finding.severity is Severity.INFO:
            continue
        is_applicable = True
        owner = function.scope.rpartition("::")[2]
        if (
            len(comparison.new_index.names(header)[name]) > 1
            or not {"virtual", "protected"}.isdisjoint(function.flags)
            or function.word.lstrip("~") == owner
        ):
            yield _unconfirmed(finding, "its name alone does not give its address")
        else:
            by_header[header].append(finding)
    if not is_applicable:
        raise NotApplicable("no new function lacks a definition")
    if not by_header:
        return
    folder = Path(tempfile.mkdtemp(dir=comparison.compiler.confinement.scratch))
    libraries = []
    for number, (path, library) in enumerate(comparison.new_binaries.libraries.items()):
        libraries.append(folder / f"lib{number}.{'a' if library.kind == 'archive' else 'so'}")
        blob = comparison.new.files[path].blob
        with libraries[-1].open("wb") as copy:
            copy.writelines(blob.chunks() if blob else ())
    for header, findings in by_header.items():
        uses = [f"auto use{number} = &::{finding.subject};" for number, finding in enumerate(findings)]
        errors, problem = link_errors(comparison.compiler, comparison.new_tree, header, uses, libraries)
        for use, finding in zip(uses, findings, strict=True):
            word = finding.subject.rpartition("::")[2]
            # The linker's name differs in C linkage and in inline namespaces.
            namesakes = (error for name, error in errors.items() if name.rpartition("::")[2] == word)
            error = errors.get(finding.subject) or next(namesakes, None)
            witness = {"code": f"#include <{header}>\n{use}", "error": error}
            if problem:
                yield _unconfirmed(finding, problem)
            elif error:
                yield replace(finding, details={**finding.details, "proof": "confirmed", "witness": witness})
            else:
                details = {**finding.details, "proof": "refuted", "witness": witness}
                yield replace(
                    finding, details=details, excuse=Excuse("refuted", "a program that uses it links")
                )


def _unconfirmed(finding: Finding, why: str) -> Finding:
    return replace(finding, details={**finding.details, "proof": "unconfirmed", "proof_note": why})


CHECK = Check(
    "linking", Depth.COMPILE, "A program that uses each undefined function, linked", run, needs_old=False
)
