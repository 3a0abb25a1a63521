"""A report for the terminal. The more there is to say, the less is said of each finding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import chain, groupby
from typing import TYPE_CHECKING

from hipship.findings import CompileStatus, Finding, HeaderResult, Report
from hipship.report.evidence import Evidence
from hipship.report.lines import Line, Part, line, output_width, print_lines
from hipship.report.sections import Fold, Group, Section, arrange, by_kind, standing_of, title_of
from hipship.report.wording import (
    describe_checked,
    describe_release,
    describe_side,
    describe_size,
    facts,
    list_names,
    missed_checks,
    summarise_compiles,
)
from hipship.text import count

if TYPE_CHECKING:
    from rich.console import Console

_COLOURS = {
    **dict.fromkeys(("fail", "break", "high"), "red"),
    **dict.fromkeys(("incomplete", "warning", "medium"), "yellow"),
    **dict.fromkeys(("pass", "low"), "green"),
}
_SCREEN = 38  # rows for the findings, which leaves room for the verdict and the checks
_FEWEST = {"break": 4, "warning": 3}  # rows that a section has however full the screen is
_NAMED = 20  # breaks that stand alone, such as removed headers, are named even if that takes a longer screen
_SAMPLE = 14  # rows of a compatibility header that a summary has room for
_LABEL = 13
_BLANK = line(0)


class Detail(Enum):
    FULL = auto()
    BRIEF = auto()
    TERSE = auto()


def print_report(report: Report, console: "Console | None" = None, everything: bool = False) -> None:
    width = console.width if console and console.is_terminal else output_width()
    body = _findings(report, width, everything)
    print_lines(chain(_opening(report), body, _closing(report)), console)


def _state(name: str) -> Part:
    return name.upper(), f"bold {_COLOURS.get(name, 'blue')}"


def _label(words: str, indent: int = 0, style: str = "dim", width: int = _LABEL) -> Part:
    return f"{' ' * indent}{words:{width - 2}}  ", style


def _opening(report: Report) -> Iterator[Line]:
    verdict, style = _state(report.verdict)
    yield line((f"{verdict}  ", style), (report.reason, "bold"))
    for name, side in (("old", report.old), ("new", report.new)):
        if side:
            yield line(_label(name, 2, width=9), side.label, (f"  {describe_side(side)}", "dim"))
    if report.old:
        yield line(_label("release", 2, width=9), describe_release(report))
    if risk := report.risk:
        level = (risk.level, f"bold {_COLOURS[risk.level]}")
        yield line(_label("risk", 2, width=9), level, f"  {' '.join(risk.reasons)}")
    for note in report.notes:
        yield line(_label("note", 2, width=9), note)


def _closing(report: Report) -> Iterator[Line]:
    if report.header_status:
        yield line(_label("Compiled", style="bold"), summarise_compiles(report.header_status))
    yield line(_label("Checked", style="bold"), (describe_checked(report), "dim"))
    for is_gap, alike in groupby(missed_checks(report), key=lambda missed: missed.is_gap):
        told = [f"{', '.join(missed.ids)}: {missed.reason}" for missed in alike]
        for words in told if is_gap else ["; ".join(told)]:
            yield line(_label("Not checked", style="bold yellow" if is_gap else "bold"), words)


def _findings(report: Report, width: int, everything: bool) -> Iterator[Line]:
    sections = arrange(report.findings)
    room = _SCREEN
    counted: dict[str, list[str]] = {}
    is_cut = False
    for place, section in enumerate(sections):
        if everything:
            body, is_whole = list(_listing(section.groups, Detail.FULL, width)), True
        else:
            body, is_whole = _fit(section, sections[place + 1 :], room, width)
        is_cut |= not is_whole
        if not body:
            counted.setdefault(section.standing, []).append(
                f"{section.title.lower()} ({len(section.groups):,})"
            )
            continue
        room -= 2 + sum(len(each.wrap(width)) for each in body)
        yield _BLANK
        yield line(
            0, _state(section.standing), (f"  {section.title}", "bold"), f" ({describe_size(section)})"
        )
        yield from body
    yield _BLANK
    for standing, sizes in counted.items():
        name = {"info": "Also", "warning": "Warnings"}.get(standing, standing.capitalize())
        yield line(_label(name, style=f"bold {_COLOURS.get(standing, '')}"), *_listed(sizes))
    hints = ["--all lists everything, with its evidence"] if is_cut else []
    hints += ["--format changelog drafts the changelog"] if report.changelog else []
    if hints:
        yield line(_label("More", style="bold"), ("; ".join(hints), "dim"))


def _listed(items: Sequence[str]) -> list[str]:
    """As parts of a line, which wraps between them."""
    return [
        f"{' ' if place else ''}{item}{',' if place + 1 < len(items) else ''}"
        for place, item in enumerate(items)
    ]


def _fit(section: Section, later: Sequence[Section], room: int, width: int) -> tuple[list[Line], bool]:
    """The most that there is room to say of a section, and whether that is all of it."""
    if section.standing == "info":
        return [], False
    share = room - 2 - sum(_FEWEST["break"] + 4 for each in later if each.standing == "break")
    for detail in (Detail.FULL, Detail.BRIEF):
        if body := _within(share, width, _listing(section.groups, detail, width)):
            return body, detail is Detail.FULL
    if section.standing != "break" and share < _FEWEST.get(section.standing, _SCREEN):
        return [], False
    # A summary can fill any room, so it leaves as much to each of its peers.
    peers = sum(each.standing == section.standing for each in later)
    return _summary(section, max(room // (1 + peers) - 4, _FEWEST[section.standing]), width), False


def _within(room: int, width: int, lines: Iterable[Line]) -> list[Line]:
    """All of the lines, or none."""
    kept = []
    for each in lines:
        room -= len(each.wrap(width))
        if room < 0:
            return []
        kept.append(each)
    return kept


def _shared(groups: Sequence[Group], words: Callable[[Finding], str]) -> str:
    """What every finding of a section says, which is then said once."""
    first = words(groups[0].finding)
    return first if len(groups) > 1 and all(words(group.finding) == first for group in groups) else ""


def _remedy(finding: Finding) -> str:
    return "" if finding.excuse else finding.remedy


def _advice(groups: Sequence[Group]) -> Iterator[Line]:
    if message := _shared(groups, lambda finding: finding.message):
        yield line(("  Each: ", "bold"), message)
    if remedy := _shared(groups, _remedy):
        yield line(("  Next: ", "bold"), remedy)


def _listing(groups: Sequence[Group], detail: Detail, width: int) -> Iterator[Line]:
    said = {_shared(groups, lambda finding: finding.message), _shared(groups, _remedy)}
    for group in groups:
        yield from _group(group, detail, width, said)
    yield from _advice(groups)


def _summary(section: Section, room: int, width: int) -> list[Line]:
    """As much of a section as fits, tersely, and a count of the rest."""
    alone, folds = section.fold()
    said = {_shared(section.groups, lambda finding: finding.message), _shared(section.groups, _remedy)}
    blocks = chain(
        ((1, block) for block in _terse(alone, width, said)),
        ((len(fold.groups), _fold(fold, width)) for fold in folds),
    )
    lines: list[Line] = []
    hidden, taken = len(section.groups), 0
    named = min(len(alone), _NAMED) if section.standing == "break" else 0
    for size, block in blocks:
        if room <= 0 and taken >= named and hidden > size:  # the last takes little more than its count
            break
        fresh = list(block)
        room -= sum(len(each.wrap(width)) for each in fresh)
        lines += fresh
        hidden, taken = hidden - size, taken + 1
    if hidden:
        where = f" in {count(len(alone) + len(folds) - taken, 'header')}" if taken >= len(alone) else ""
        lines.append(line(2, (f"and {hidden:,} more{where}", "dim")))
    return [*lines, *_sample_witness(section), *_sample_fix(section.groups), *_advice(section.groups)]


def _sample_witness(section: Section) -> Iterator[Line]:
    """Of breaks in declarations, the first that the compiler confirmed."""
    if section.standing == "break" and section.kind.startswith("declaration-"):
        for finding in (group.finding for group in section.groups):
            if finding.details.get("proof") == "confirmed":
                for fact in facts(finding):
                    if fact.label in ("Witness", "Confirmed"):
                        yield from _fact(fact, 2, "")
                return


def _sample_fix(groups: Sequence[Group]) -> Iterator[Line]:
    """The first compatibility header that is short, without its comments and blank lines."""
    for finding in (group.finding for group in groups if group.finding.details.get("fix")):
        rows = [row for row in finding.details["fix"]["content"].split("\n") if row and row[:2] != "//"]
        if len(rows) <= _SAMPLE:
            yield line(2, ("--write-fixes writes ", "bold"), (finding.subject, "cyan"))
            yield from (line(4, row) for row in rows)
            return


def _terse(groups: Sequence[Group], width: int, said: set[str]) -> Iterator[Iterable[Line]]:
    """The lines of each group. Those with only a message, and the same one, are listed under it."""
    alike: dict[str, list[Group]] = {}
    for group in groups:
        if group.uses:
            yield _group(group, Detail.BRIEF, width, said)
        elif group.finding.message in said or any(fact.brief for fact in facts(group.finding)):
            yield _group(group, Detail.TERSE, width, said)
        else:
            alike.setdefault(group.finding.message, []).append(group)
    for message, members in sorted(alike.items(), key=lambda item: len(item[1])):
        if len(members) == 1:
            yield _group(members[0], Detail.TERSE, width, said)
            continue
        heading = [line(2, (f"Each of these {len(members):,}: ", "bold"), message)]
        for member in members:
            yield [*heading, line(4, (member.finding.subject, "cyan"))]
            heading = []


def _fold(fold: Fold, width: int) -> Iterator[Line]:
    findings = [group.finding for group in fold.groups]
    yield line(2, (fold.header, "cyan"), (f"  {len(findings):,}" if len(findings) > 1 else "", "dim"))
    if len({finding.subject for finding in findings}) == 1:
        yield line(4, (list_names(findings, width // 2), "bold"), f"  {findings[0].message}")
    else:
        yield line(4, list_names(findings, width - 4))


def _group(group: Group, detail: Detail, width: int, said: set[str]) -> Iterator[Line]:
    yield from _finding(group.finding, 2, detail, said)
    if detail is Detail.FULL:
        for consequence in group.consequences:
            yield from _finding(consequence, 4, detail, {*said, group.finding.remedy}, is_consequence=True)
    elif detail is Detail.BRIEF:
        for kind, alike in by_kind(group.consequences).items():
            lead = f"{title_of(kind).lower()} ({len(alike):,}): "
            yield line(_label("With it", 4), lead, list_names(alike, width - 4 - _LABEL - len(lead)))
        for used in (each for each in group.consequences if each.details.get("uses")):
            yield from _finding(used, 4, detail, {*said, used.remedy}, is_consequence=True)


def _finding(
    finding: Finding, indent: int, detail: Detail, said: set[str], is_consequence: bool = False
) -> Iterator[Line]:
    yield line(
        indent,
        (f"{standing_of(finding)}  " if is_consequence else "", _COLOURS.get(standing_of(finding), "dim")),
        (finding.subject, "cyan"),
        ("" if detail is Detail.TERSE else f"  {finding.id}", "dim"),
    )
    indent += 2
    folder = finding.subject[: finding.subject.rfind("/") + 1]
    shown = [fact for fact in facts(finding) if fact.brief or detail is Detail.FULL]
    if detail is Detail.TERSE:
        shown = _gist(shown)
    # A replacement says all that its message would.
    if finding.message not in said and not (detail is Detail.TERSE and finding.details.get("replacements")):
        yield line(indent, finding.message)
    if detail is Detail.BRIEF and not is_consequence and (header := finding.details.get("header")):
        yield line(_label("In", indent), header)
    for _, run in groupby(shown, key=lambda fact: fact.label):
        for number, fact in enumerate(run):
            yield from _fact(replace(fact, label="") if number else fact, indent, folder)
    if detail is not Detail.TERSE and (remedy := _remedy(finding)) and remedy not in said:
        yield line(_label("Next", indent, "bold"), remedy)


def _gist(shown: Sequence[Evidence]) -> list[Evidence]:
    """Of the evidence that takes one line, the first, and the next that quotes something, as an error does."""
    short = [fact for fact in shown if "\n" not in fact.code]
    if not short:
        return []
    first = short[0]
    proof = [fact for fact in short if fact.code and fact.label != first.label]
    if (alike := sum(fact.label == first.label for fact in shown)) > 1:
        first = replace(first, note=f"{first.note}, 1 of {alike}".removeprefix(", "))
    advice = {fact.label: fact for fact in reversed(short[1:]) if fact.label in ("Fix", "No fix", "But")}
    return [first, *(fact for fact in short if fact in (*proof[:1], *advice.values()))]


def _fact(fact: Evidence, indent: int, folder: str) -> Iterator[Line]:
    label = _label(fact.label, indent)
    *above, last = fact.code.rstrip("\n").split("\n")
    for number, code in enumerate(above):
        yield line(len(label[0]) if number else label, code)
    note = (f"  {fact.note}", "dim") if last and fact.note else fact.note
    yield line(len(label[0]) if above else label, last, note, folder=folder)


def print_compile_results(results: Sequence[HeaderResult]) -> None:
    causes: dict[tuple[str, str], list[HeaderResult]] = {}
    for result in results:
        if result.missing:
            cause = f"Not checked, for want of {result.missing}. Give its package with --dependency."
            causes.setdefault(("incomplete", cause), []).append(result)
        elif result.status is not CompileStatus.PASS:
            causes.setdefault(("fail", result.error or ""), []).append(result)
    ordered = sorted(causes, key=lambda key: (key[0] != "fail", -len(causes[key])))
    lines = [line(0, _state(ordered[0][0] if ordered else "pass"), f"  {summarise_compiles(results)}")]
    for state, cause in ordered:
        lines += [_BLANK, *(line(0, (row, _COLOURS[state])) for row in cause.split("\n"))]
        lines += [
            line(2, (each.header, "cyan"), (f"  {each.target} {each.std}", "dim"))
            for each in causes[state, cause]
        ]
    print_lines(lines)
