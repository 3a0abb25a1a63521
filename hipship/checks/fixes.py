"""Offers a compatibility header for each drop-in rename or move, once the compiler has accepted it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.errors import ToolchainError
from hipship.findings import Finding, finding_id
from hipship.options import Depth
from hipship.packages import Blob, Entry, FileType
from hipship.packages.tree import walk
from hipship.text import decode_saved_text

if TYPE_CHECKING:
    from hipship.evidence.compatibility_header import Rename

_STANDARDS = ("c++17", "c++20")
_SIBLINGS = 20


def run(comparison: Comparison) -> Iterator[Finding]:
    if comparison.options.depth is not Depth.COMPILE and not comparison.options.wants_fixes:
        raise NotApplicable("needs depth compile")
    from hipship.evidence.compatibility_header import CannotForward, compatibility_header, find_renames

    drop_ins = {
        header: found[0] for header, found in comparison.replacements.items() if found and found[0].drop_in
    }
    if not drop_ins:
        raise NotApplicable("no removed header has a drop-in replacement")
    fixes: dict[str, dict[str, object]] = {}
    renames: dict[str, list[Rename]] = {}
    for header, replacement in drop_ins.items():
        names = comparison.old_index.names(header)
        renames[header] = find_renames(names, replacement.renames, _text(comparison.old.headers[header]))
        model = _model(comparison, header, replacement.header)
        try:
            text = compatibility_header(header, replacement.header, renames[header], model, date.today().year)
        except CannotForward as reason:
            yield _refused(comparison, header, str(reason))
        else:
            fixes[header] = _placed(comparison, header, replacement.header, text)
    for header, error in _verify(
        comparison, {header: str(fix["content"]) for header, fix in fixes.items()}, renames
    ):
        if error:
            yield _refused(comparison, header, f"the compiler does not accept it ({error})")
        else:
            finding = comparison.findings[finding_id("header-removed", header)]
            fix = {**fixes[header], "verified": list(_STANDARDS)}
            remedy = (
                "Ship the compatibility header, which is among the fixes (--write-fixes on the command line)."
            )
            yield replace(finding, remedy=remedy, details={**finding.details, "fix": fix})


def _text(entry: Entry) -> str:
    return decode_saved_text(entry.blob.read()) if entry.blob else ""


def _model(comparison: Comparison, header: str, replacement: str) -> str:
    """The nearest header that has the project's copyright line."""
    new = comparison.new.headers
    folder = replacement[: replacement.rfind("/") + 1]
    siblings = [entry for name, entry in new.items() if name.startswith(folder)]
    texts = map(_text, [new[replacement], comparison.old.headers[header], *siblings[:_SIBLINGS]])
    return next((text for text in texts if "Copyright" in text[:2000]), _text(new[replacement]))


def _refused(comparison: Comparison, header: str, why: str) -> Finding:
    finding = comparison.findings[finding_id("header-removed", header)]
    return replace(finding, details={**finding.details, "no_fix": why})


def _placed(comparison: Comparison, header: str, replacement: str, text: str) -> dict[str, object]:
    """With a source tree, it goes into the include folder that holds the replacement, in that folder's style."""
    from hipship.evidence.clang_format import formatted

    source = comparison.options.source
    if source is None:
        return {"content": text, "source_path": None}
    roots = [name[1 : -len(replacement)] for name, _ in walk(source) if name.endswith(f"/{replacement}")]
    # A build folder may hold a staged copy, which lies deeper than the original.
    path = min(roots, key=lambda root: (root.count("/"), root), default="include/") + header
    try:
        text = formatted(text, source / path)
    except ToolchainError as error:
        comparison.notes.append(f"The compatibility headers are not formatted: {error}.")
    return {"content": text, "source_path": path}


def _verify(
    comparison: Comparison, texts: Mapping[str, str], renames: Mapping[str, list["Rename"]]
) -> Iterator[tuple[str, str | None]]:
    """Each header with its first error, if it has one."""
    from hipship.evidence.compatibility_header import assertions
    from hipship.toolchain.probes import Probe

    compiler = comparison.compiler
    entries = {}
    for number, (header, text) in enumerate(texts.items()):
        file = Path(compiler.confinement.scratch, f"fix-{number}")
        entries[header] = Entry("", FileType.FILE, blob=Blob(file, 0, file.write_bytes(text.encode())))
    tree = compiler.lay_out(comparison.new.with_headers(entries))
    # The standards asked for count too: an alias is of no use to callers in C.
    wanted = [(setup.target, std) for setup in compiler.setups for std in (*_STANDARDS, setup.std)]
    setups = [compiler.setup(*choice) for choice in dict.fromkeys(wanted)]
    trials = {header: [list(assertions(rename)) for rename in renames[header]] for header in texts}
    probes = [
        Probe((header,), code or "")
        for header in texts
        for code in (None, *(code for some in trials[header] for pair in some for code in pair))
    ]
    outcomes = compiler.check(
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


CHECK = Check(
    "fixes", Depth.STATIC, "Compatibility headers for drop-in replacements, verified by the compiler", run
)
