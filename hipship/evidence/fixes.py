"""Offers a compatibility header for each drop-in rename or move, once the compiler has accepted it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from hipship.checks.changes import (
    replacements,
)
from hipship.checks.check import NotApplicable, Note, Output
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.errors import ToolchainError
from hipship.evidence.stage import Findings, Stage
from hipship.findings.header_evidence import CompatibilityHeader, Fix, NoFix
from hipship.options import Depth
from hipship.packages import Blob, Entry, FileType
from hipship.packages.tree import walk

if TYPE_CHECKING:
    from hipship.evidence.compatibility_header import Rename

_STANDARDS = ("c++17", "c++20")
_SIBLINGS = 20


def run(old: AuditSide, new: AuditSide, findings: Findings) -> Iterator[Output]:
    if new.options.depth is not Depth.COMPILE and not new.options.wants_fixes:
        raise NotApplicable("needs depth compile")
    from hipship.evidence.clang_format import formatted
    from hipship.evidence.compatibility_header import CannotForward, compatibility_header, find_renames

    drop_ins = {
        header: found[0] for header, found in replacements(old, new).items() if found and found[0].drop_in
    }
    if not drop_ins:
        raise NotApplicable("no removed header has a drop-in replacement")
    headers: dict[str, CompatibilityHeader] = {}
    renames: dict[str, list[Rename]] = {}
    # The header ships to users of HIP too, so its wrappers keep `__device__` after an audit for the host alone.
    is_for_the_host = set(old.options.targets) == {"host"}
    index = old.index_with(replace(old.options, targets=())) if is_for_the_host else old.index
    for header, replacement in drop_ins.items():
        names = index.names(header)
        renames[header] = find_renames(names, replacement.renames, _text(old.headers[header]))
        model = _model(old, new, header, replacement.header)
        try:
            text = compatibility_header(header, replacement.header, renames[header], model, date.today().year)
        except CannotForward as reason:
            yield findings[HEADER_REMOVED.id_of(header)].adding(NoFix(str(reason)))
            continue
        path = None
        if source := new.options.source:
            path = _source_path(source, header, replacement.header)
            try:
                text = formatted(text, source / path)
            except ToolchainError as problem:
                yield Note(f"The compatibility headers are not formatted: {problem}.")
        headers[header] = CompatibilityHeader(text, path, list(_STANDARDS))
    for header, error in _verify(new, {header: each.content for header, each in headers.items()}, renames):
        finding = findings[HEADER_REMOVED.id_of(header)]
        if error:
            yield finding.adding(NoFix(f"the compiler does not accept it ({error})"))
        else:
            remedy = (
                "Ship the compatibility header, which is among the fixes (--write-fixes on the command line)."
            )
            yield replace(finding.adding(Fix(headers[header])), remedy=remedy)


def _text(entry: Entry) -> str:
    return entry.blob.text() if entry.blob else ""


def _model(old: AuditSide, new: AuditSide, header: str, replacement: str) -> str:
    """The nearest header that has the project's copyright line."""
    folder = replacement[: replacement.rfind("/") + 1]
    siblings = [entry for name, entry in new.headers.items() if name.startswith(folder)]
    texts = map(_text, [new.headers[replacement], old.headers[header], *siblings[:_SIBLINGS]])
    return next((text for text in texts if "Copyright" in text[:2000]), _text(new.headers[replacement]))


def _source_path(source: Path, header: str, replacement: str) -> str:
    """It goes into the include folder that holds the replacement."""
    roots = [name[1 : -len(replacement)] for name, _ in walk(source) if name.endswith(f"/{replacement}")]
    # A build folder may hold a staged copy, which lies deeper than the original.
    return min(roots, key=lambda root: (root.count("/"), root), default="include/") + header


def _verify(
    new: AuditSide, texts: Mapping[str, str], renames: Mapping[str, list["Rename"]]
) -> Iterator[tuple[str, str | None]]:
    """Each header with its first error, if it has one."""
    from hipship.evidence.compatibility_header import assertions
    from hipship.toolchain.probes import Probe

    compiler = new.compiler
    entries = {}
    for number, (header, text) in enumerate(texts.items()):
        file = Path(compiler.confinement.scratch, f"fix-{number}")
        entries[header] = Entry("", FileType.FILE, blob=Blob(file, 0, file.write_bytes(text.encode())))
    tree = compiler.lay_out(new.with_headers(entries))
    # The standards asked for count too: an alias is of no use to callers in C.
    wanted = [(setup.target, std) for setup in compiler.setups for std in (*_STANDARDS, setup.std)]
    setups = [compiler.setup(*choice) for choice in dict.fromkeys(wanted)]
    trials = {header: [list(assertions(rename)) for rename in renames[header]] for header in texts}
    probes = [
        Probe((header,), code or "")
        for header in texts
        for code in (None, *(code for some in trials[header] for pair in some for code in pair))
    ]
    outcomes = compiler.answers(
        tree, list(dict.fromkeys(probes)), "Verifying the compatibility headers", setups
    )

    def error(header: str, code: str) -> str | None:
        return next((one.error for one in outcomes[Probe((header,), code)] if not one.passed), None)

    for header in texts:
        codes = [""]
        for some in trials[header]:
            # Where no arguments suit, nothing was shown, and the first failure stands.
            codes += [code for code, control in some if not error(header, control or "")] or [some[0][0]]
        yield header, next(filter(None, (error(header, code) for code in codes)), None)


STAGE = Stage("fixes", Depth.STATIC, run, needs=(HEADER_REMOVED,))
