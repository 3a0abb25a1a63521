"""Drafts the release's section of a ROCm-style changelog."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hipship.changelog.short_names import plain_name
from hipship.findings import Finding, Severity, Side
from hipship.gate.verdict import ONLY_WAIVED, causes
from hipship.packages.release_names import DOTTED, identify
from hipship.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>&~|$@]|(?<!\w)_|_(?!\w)")
# A word of a finding's message that is a name, and not prose.
_CODE = re.compile(r"`([^`]+)`|((?:[\w~]+(?:::|/))+[\w.+-]*\w|\b[^\W_]+_\w*)")
_WAS_AND_IS = re.compile(r"was ([^`]+?) and is now ([^`]+?)(?=\.?$|; )")


def draft_changelog(findings: Sequence[Finding], old: Side, new: Side, with_fixes: bool = False) -> str:
    """Each break, waived ones too, since users meet those all the same. Empty where there is none.

    `with_fixes` describes the release as it will be once its compatibility headers are in.
    """
    real = [
        finding
        for finding in findings
        if finding.severity is Severity.BREAK
        and finding.kind not in ONLY_WAIVED
        and not (finding.excuse and finding.excuse.kind == "refuted")
    ]
    alike: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in real:
        alike[finding.kind, finding.subject].append(finding)
    lines: dict[str, list[str]] = {"Changed": [], "Removed": [], "Known issues": []}
    for cause in sorted(
        causes(real, findings), key=lambda f: (f.kind != "header-removed", f.kind, f.subject)
    ):
        heading, text = _entry(cause, alike[cause.kind, cause.subject])
        if with_fixes and cause.details.get("fix"):
            heading, text = "Changed", _forwarded(cause)
        lines[heading].append(f"* {text}")
    parts = [
        f"### {heading}\n\n" + "\n".join(dict.fromkeys(entries))
        for heading, entries in lines.items()
        if entries
    ]
    return "\n\n".join([f"## {_title(old, new)}", *parts]) + "\n" if parts else ""


def _title(old: Side, new: Side) -> str:
    name = min((package["name"] for package in new.packages), key=len, default="")
    name = re.sub(r"-(?:devel|dev)\b.*", "", DOTTED.split(name)[0])
    name = (
        re.sub(r"[^A-Za-z0-9+]+", " ", re.sub(r"[-_ ](?:rocm[-_]?|v)$", "", name)).strip().replace(" ", "-")
    )
    release = identify(new)
    if not release or release == identify(old):
        return f"(Unreleased) {name}".strip()
    return f"{name} {release}".strip() if release.own or not name else f"{name} for {release}"


def _entry(finding: Finding, alike: Sequence[Finding]) -> tuple[str, str]:
    name, details = _name(finding.subject), finding.details
    if finding.kind == "header-removed":
        return "Removed", " ".join((f"Removed {name}.", *_replacements(finding)))
    if finding.kind == "gpu-target-removed":
        return "Removed", f"GPU target {name}: {_prose(finding.message)}"
    if finding.kind.endswith("-removed"):
        where = f" from {_code(details['header'])}" if details.get("header") else ""
        if details.get("renamed_to"):
            return (
                "Removed",
                f"Removed {name}{where}. Its nearest successor is {_name(details['renamed_to'])}.",
            )
        if details.get("moved_to"):
            return "Changed", f"Moved {name}{where} to {_code(details['moved_to'])}."
        return "Removed", f"Removed {name}{where}."
    how = " ".join(dict.fromkeys(_prose(each.message) for each in alike))
    if finding.kind.endswith("-changed"):
        how = re.sub(r"^The [a-z ]+ changed: ", "", how)
        how = how[0].lower() + how[1:] if how.startswith("The ") else how
        return "Changed", f"Changed {name}: {how}"
    return "Known issues", f"{name}: {how}"


def _forwarded(finding: Finding) -> str:
    best = finding.details["replacements"][0]
    renames = ", ".join(f"{_name(old)} is now {_name(new)}" for old, new in best.get("renames", {}).items())
    return (
        f"Deprecated {_code(finding.subject)}. Use {_code(best['header'])} instead"
        f"{f', where {renames}' if renames else ''}. A compatibility header stays at the old path."
    )


def _replacements(finding: Finding) -> Iterator[str]:
    replacements = finding.details.get("replacements") or []
    if not replacements:
        if finding.details.get("fate") == "gone":
            yield "It has no replacement."
        return
    best = replacements[0]
    if finding.details.get("fate") == "split":
        yield f"Use {' and '.join(_code(each['header']) for each in replacements)} instead."
    elif best["drop_in"]:
        yield f"Use {_code(best['header'])} instead, which has the same interface."
    else:
        differences = best.get("differences") or []
        how = f": {_prose(differences[0]).rstrip('.')}" if differences else ""
        yield f"Use {_code(best['header'])} instead, which is not a drop-in replacement{how}."


def _name(qualified: str) -> str:
    """Without the arguments of a partial specialisation, whose numbered parameters mean nothing to a user."""
    return _code(plain_name(qualified) if "$" in qualified else qualified)


def _code(text: str) -> str:
    text = printable(text).replace("\n", " ")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _prose(text: str) -> str:
    """A message as Markdown, with its names as code and nothing else as markup."""
    text = " ".join(printable(text).split())
    pieces = _CODE.split(_WAS_AND_IS.sub(r"was `\1` and is now `\2`", text))
    return "".join(
        _code(piece) if index % 3 else _MARKUP.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(pieces)
        if piece
    )
