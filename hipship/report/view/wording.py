"""The phrases that several formats share, so that a report says the same in each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hipship.findings import (
    CheckStatus,
    CompileStatus,
    Finding,
    HeaderResult,
    Report,
    Side,
)
from hipship.text import count, printable

if TYPE_CHECKING:  # These import every check, which `compile-check` has no use for.
    from hipship.report.view.entries import Entry
    from hipship.report.view.sections import Section


@dataclass(frozen=True)
class Missed:
    """Checks that did not run, for one reason."""

    ids: list[str]
    reason: str
    is_gap: bool


def missed_checks(report: Report) -> list[Missed]:
    """Those that keep the verdict from being `pass` come first."""
    alike: dict[tuple[str, bool], list[str]] = {}
    for check in sorted(report.checks, key=lambda check: not check.is_gap):
        if check.status is not CheckStatus.RAN:
            alike.setdefault((check.reason or "no reason was recorded", check.is_gap), []).append(check.id)
    return [Missed(ids, *key) for key, ids in alike.items()]


def describe_checked(report: Report) -> str:
    ran = [check.id for check in report.checks if check.status is CheckStatus.RAN]
    return f"at depth {report.depth}: {', '.join(ran) or 'nothing'}"


def describe_side(side: Side) -> str:
    if not side.prefix:  # As for a build that failed.
        return "no package was read"
    # Only a root outside the prefix is spelled in full.
    inside = [root.removeprefix(side.prefix.rstrip("/") + "/") + "/" for root in side.include_roots]
    roots = f" in {', '.join(root if root != '/' else './' for root in inside)}" if inside else ""
    return f"{count(side.files, 'file')} under {side.prefix}, {count(side.headers, 'header')}{roots}"


def describe_release(report: Report) -> str:
    return f"{report.release} ({report.release_reason})" if report.release_reason else str(report.release)


def describe_size(section: "Section") -> str:
    """`40 in 7 headers`, or `3, with 12 consequences`."""
    size = f"{len(section.groups):,}"
    headers = {group.entry.header for group in section.groups}
    if len(section.groups) > 1 and all(headers):
        size += f" in {count(len(headers), 'header')}"
    return f"{size}, with {count(section.consequences, 'consequence')}" if section.consequences else size


def describe_kinds(entries: Sequence["Entry"]) -> str:
    """`removed declarations (12), changed declarations (1)`."""
    from hipship.report.view.entries import by_kind

    return ", ".join(f"{kind.title.lower()} ({len(alike):,})" for kind, alike in by_kind(entries).items())


def _unqualified(subject: str) -> str:
    """Without its namespaces, which are taken to be the leading lower-case parts."""
    return re.sub(r"^(?:[a-z_][a-z0-9_]*::)+", "", subject)


def list_names(entries: Sequence["Entry"], room: int) -> str:
    """As many of their names as fit on a row."""
    names = list(dict.fromkeys(entry.subject for entry in entries))
    for spellings in (names, [re.sub(r"^\w+::", "", name) for name in names]):
        if len(whole := ", ".join(spellings)) <= room:
            return whole
    names = [_unqualified(name) for name in names]
    text = names[0]
    for place, name in enumerate(names[1:], 1):
        rest = f" and {len(names) - place:,} more"
        if len(f"{text}, {name}{rest if place + 1 < len(names) else ''}") > room:
            return text + rest
        text += f", {name}"
    return text


def summarise_compiles(results: Sequence[HeaderResult]) -> str:
    total = Counter(f"{result.target} {result.std}" for result in results)
    passed = Counter(f"{r.target} {r.std}" for r in results if r.status is CompileStatus.PASS)
    shares = "; ".join(
        f"{passed[setup]:,} of {count(number, 'header')} pass for {setup}" for setup, number in total.items()
    )
    return f"{shares} ({results[0].compiler})"


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def explain(finding: Finding) -> str:
    """All that is known of a finding, as plain text that stands alone."""
    from hipship.report.view.entries import entry_of

    entry = entry_of(finding)
    lines = [one_line(f"{entry.subject}: {entry.message}")]
    for fact in entry.facts:
        code = printable(fact.code).replace("\n", "\n    ")
        lines.append(f"{fact.label}: {'  '.join(filter(None, (code, one_line(fact.note))))}")
    if entry.remedy:
        lines.append(f"Next: {one_line(entry.remedy)}")
    return "\n".join(lines)
