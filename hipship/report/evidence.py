"""A finding's details as labelled lines, so that every format shows the same evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

from hipship.findings import Finding
from hipship.text import count

_RESTORED = {"compiles": "it compiles", "fails": "it fails", "already-broken": "it fails, as it did before"}


@dataclass(frozen=True)
class Evidence:
    label: str
    code: str = ""  # a path, a signature, an error or source lines: shown as it is, in a fixed font
    note: str = ""  # prose that follows the code
    brief: bool = False  # whether a summary shows it too


def abridge(lines: Iterable[Evidence], repeats: int = 3, length: int = 2000) -> tuple[list[Evidence], bool]:
    """The first few of each run of one label, none of them very long, and whether anything was left out."""

    def short(text: str) -> str:
        return text if len(text) <= length else f"{text[:length]}…"

    whole = list(lines)
    kept = [
        replace(line, code=short(line.code), note=short(line.note))
        for _, run in groupby(whole, key=lambda line: line.label)
        for line in islice(run, repeats)
    ]
    return kept, kept != whole


def evidence(finding: Finding) -> Iterator[Evidence]:
    details = finding.details
    if header := details.get("header"):
        yield Evidence("In", f"{header}:{details['line']}" if details.get("line") else header)
    for replacement in details.get("replacements", ()):
        fit = "drop-in" if replacement["drop_in"] else "not drop-in"
        yield Evidence("Replaced by", replacement["header"], fit, brief=True)
        yield Evidence("Because", note=replacement["evidence"])
        for number, difference in enumerate(replacement.get("differences", ())):
            yield Evidence("Differs", note=difference, brief=number == 0)
        if control := replacement.get("control"):
            yield Evidence("Control", control["error"] or "", f"the replacement {control['status']} alone")
    if fix := details.get("fix"):
        yield Evidence(
            "Fix", note=f"a compatibility header, verified at {' and '.join(fix['verified'])}", brief=True
        )
        yield Evidence("Header", fix["content"].rstrip())
    if why := details.get("no_fix"):
        yield Evidence("No fix", note=why, brief=True)
    if restore := details.get("restore"):
        yield Evidence("If put back", restore["error"] or "", _RESTORED[restore["status"]], brief=True)
        for needed in restore.get("needs", ()):
            yield Evidence("Along with", needed)
        for reason in restore.get("misleading", ()):
            yield Evidence("But", note=reason, brief=True)
    for label, key in (("Declared", "declared"), ("Was", "old"), ("Now", "new")):
        if details.get(key):
            yield Evidence(label, details[key])
    if (witness := details.get("witness")) and finding.kind != "header-removed":
        # Under a removed header it only repeats that the header is gone.
        shown = finding.caused_by is None
        yield Evidence("Witness", witness["code"], brief=shown)
        yield Evidence(
            details["proof"].capitalize(),
            witness["error"] or "",
            "" if witness["error"] else "it still compiles",
            brief=shown,
        )
    elif details.get("proof") == "unconfirmed":
        yield Evidence("Unconfirmed", note=details["proof_note"])
    for row in details.get("targets", ()):
        yield Evidence("On", row["target"], row["changes"])
    for includer in details.get("included_by", ()):
        yield Evidence("Included by", includer)
    if error := details.get("error"):
        yield Evidence("Error", error, brief=True)
    if commit := details.get("commit"):
        yield Evidence("Removed in", commit["id"][:12], f"{commit['subject']} ({commit['date']})", brief=True)
    if uses := details.get("uses"):
        yield Evidence(
            "Consumers",
            note=f"{count(len(uses), 'line')} in {count(len({use['file'] for use in uses}), 'file')}",
            brief=True,
        )
        for number, use in enumerate(uses):
            yield Evidence("Used at", f"{use['file']}:{use['line']}", use["text"], brief=number < 3)
