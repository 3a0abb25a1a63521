"""One generated input, and what an audit must find in it."""

import hashlib
import subprocess
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path

from hipship import audit
from hipship.findings import Report
from hipship.findings.code_evidence import DeclarationChange
from hipship.findings.header_evidence import Successors
from hipship.options import AuditOptions, Release
from hipship.report.formats import Format, write_report

Files = Mapping[str, str]


@dataclass(frozen=True)
class Case:
    """A header is named by its include spelling, whose first folder is its package. NAME.so.s is assembled."""

    old: Files
    new: Files
    expected: Mapping[str, int]  # part of what `tally` counts. Unless it says otherwise, there is no gap
    consumer: Files = field(default_factory=dict)
    options: AuditOptions = field(default_factory=AuditOptions)
    formats: tuple[Format, ...] = (Format.JSON,)

    def write(self, folder: Path) -> None:
        for side, files in (("old", self.old), ("new", self.new)):
            for name, text in files.items():
                package, _, rest = name.partition("/")
                place = f"lib/{rest}" if name.endswith(".s") else f"include/{name}"
                path = _written(folder / side / package / place, text)
                if name.endswith(".s"):
                    subprocess.run(
                        ["cc", "-shared", "-nostdlib", path, "-o", path.with_suffix("")], check=True
                    )
                    path.unlink()
        for name, text in self.consumer.items():
            _written(folder / "consumer" / name, text)

    def run(self, folder: Path) -> Report:
        consumers = (folder / "consumer",) if self.consumer else ()
        options = replace(self.options, consumers=consumers, jobs=1, release=Release.MINOR)
        report = audit(sorted((folder / "old").iterdir()), sorted((folder / "new").iterdir()), options)
        for output in self.formats:
            with (folder / f"report.{output}").open("w") as file, redirect_stdout(file):
                write_report(report, output, everything=True)
        return report

    def mistakes(self, report: Report) -> list[str]:
        found = tally(report)
        expected = {"gaps": 0, **self.expected}
        return [
            f"{found[what]} {what}, not {wanted}"
            for what, wanted in expected.items()
            if found[what] != wanted
        ]


def _written(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def tally(report: Report) -> Counter[str]:
    """Findings by kind and by excuse, consumers' files by state, and a few more."""
    found = Counter[str](file.state for consumer in report.consumers for file in consumer.files)
    found["gaps"] = sum(check.is_gap for check in report.checks)
    found["drafted"] = (report.changelog or "").count("\n* ")
    found["patched"] = sum(len(migration.files) for migration in report.migrations)
    for finding in report.findings:
        found.update([finding.kind, *([finding.excuse.kind] if finding.excuse else [])])
        # A generator keeps the word of a thing that it renames, so a wrong pair does not count.
        if (change := finding.evidence(DeclarationChange)) and change.renamed_to:
            found["renamed"] += _word_in(finding.subject) in change.renamed_to
        if (successors := finding.evidence(Successors)) and successors.replacements:
            found["replaced"] += _word_in(finding.subject) in successors.replacements[0].header
    return found


def word(number: int) -> str:
    """Ten letters, unlike those for any other number."""
    return "".join(chr(ord("a") + byte % 26) for byte in hashlib.sha256(b"%d" % number).digest()[:10])


def _word_in(name: str) -> str:
    return name.rpartition("_")[2][:10]


def each(count: int, text: str, start: int = 0) -> str:
    """A line for each number, with that for `#N`, the one before for `#B`, and its word for `@`."""
    return "".join(f"{filled(text, number)}\n" for number in range(start, count))


def files(count: int, name: str, text: str, start: int = 0) -> dict[str, str]:
    """A file for each number, filled in as by `each`."""
    return {filled(name, number): f"{filled(text, number)}\n" for number in range(start, count)}


def filled(text: str, number: int) -> str:
    return text.replace("#N", str(number)).replace("#B", str(number - 1)).replace("@", word(number))


def header(text: str) -> dict[str, str]:
    return {"lib/api.h": f"#pragma once\nnamespace lib {{\n{text}\n}}\n"}


Generator = Callable[[int], Case]
SHAPES: dict[str, tuple[Generator, int]] = {}  # each with its N


def shape(size: int) -> Callable[[Generator], Generator]:
    def register(generator: Generator) -> Generator:
        SHAPES[generator.__name__.replace("_", "-")] = generator, size
        return generator

    return register
