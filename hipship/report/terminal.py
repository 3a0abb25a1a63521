"""A report for the terminal. The more there is to say, the less is said of each finding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import chain, groupby
from typing import TYPE_CHECKING

from hipship.findings import Fact, Report, Role, Subject
from hipship.findings.header_evidence import Fix
from hipship.report.colours import COLOURS, state_word
from hipship.report.kinds import KINDS
from hipship.report.lines import Line, Part, line, output_width, print_lines
from hipship.report.view.consumers import (
    BRIEF_EDITS,
    ConsumerSection,
    consumer_sections,
    describe_migration,
    describe_place,
)
from hipship.report.view.entries import Entry, by_kind
from hipship.report.view.sections import Fold, Group, Section, arrange, batches
from hipship.report.view.wording import (
    describe_checked,
    describe_release,
    describe_side,
    describe_size,
    list_names,
    missed_checks,
    summarise_compiles,
)
from hipship.text import count

if TYPE_CHECKING:
    from rich.console import Console

_SCREEN = 38  # rows for the findings, which leaves room for the verdict and the checks
_FEWEST = {"break": 4, "warning": 3}  # rows that a section has however full the screen is
_NAMED = 20  # breaks that stand alone, such as removed headers, are named even if that takes a longer screen
_SAMPLE = 14  # rows of a compatibility header that a summary has room for
_CAUSES = 3  # that a summary names of a consumer's broken file
_LABEL = 13
_BLANK = line(0)


class Detail(Enum):
    FULL = auto()
    BRIEF = auto()
    TERSE = auto()


def print_report(report: Report, console: "Console | None" = None, everything: bool = False) -> None:
    width = console.width if console and console.is_terminal else output_width()
    consumers = (each for section in consumer_sections(report) for each in _consumer(section, everything))
    body = _findings(report, width, everything)
    print_lines(chain(_opening(report), consumers, body, _closing(report)), console)


def _label(words: str, indent: int = 0, style: str = "dim", width: int = _LABEL) -> Part:
    return f"{' ' * indent}{words:{width - 2}}  ", style


def _opening(report: Report) -> Iterator[Line]:
    verdict, style = state_word(report.verdict)
    yield line((f"{verdict}  ", style), (report.reason, "bold"))
    for name, side in (("old", report.old), ("new", report.new)):
        if side:
            yield line(_label(name, 2, width=9), side.label, (f"  {describe_side(side)}", "dim"))
    if report.old:
        yield line(_label("release", 2, width=9), describe_release(report))
    if risk := report.risk:
        level = (risk.level, f"bold {COLOURS[risk.level]}")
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


def _consumer(section: ConsumerSection, everything: bool) -> Iterator[Line]:
    yield _BLANK
    title = ("CONSUMER", f"bold {COLOURS[section.standing]}")
    yield line(0, title, (f"  {section.result.name}", "bold"), f" ({section.summary})")
    files = section.files if everything else section.brief
    for group in section.groups(files):
        label = _label(group.title, 2, f"bold {COLOURS.get(group.standing, '')}")
        if not group.causes:
            yield line(label)
        for number, cause in enumerate(group.causes if everything else group.causes[:_CAUSES]):
            excuse = f", {cause.excuse.kind}" if cause.excuse else ""
            about = (f"  {KINDS[cause.kind].noun}{excuse}  {cause.id}", "dim")
            yield line(len(label[0]) if number else label, "and " if number else "by ", cause.subject, about)
        if not everything and (more := len(group.causes[_CAUSES:])):
            yield line(len(label[0]), (f"and {count(more, 'more finding')}", "dim"))
        for (reason, symbols), alike in groupby(group.files, key=lambda f: (group.reason(f), f.symbols)):
            yield from (line(4, (describe_place(file), "cyan")) for file in alike)
            yield from (line(6, (text, "dim")) for text in (reason, *(symbols if everything else ())))
    yield from _left_out(len(section.files) - len(files), "more file")
    if migration := section.migration:
        yield line(_label("Migration", 2, "bold"), describe_migration(migration))
        edits = migration.manual if everything else migration.manual[:BRIEF_EDITS]
        for (reason, was, now), places in groupby(edits, key=lambda edit: (edit.reason, edit.old, edit.new)):
            yield from (line(4, (f"{edit.file}:{edit.line}", "cyan")) for edit in places)
            yield line(6, reason)
            yield from (
                line(_label(name, 6, width=5), text) for name, text in (("Was", was), ("Now", now)) if text
            )
        yield from _left_out(len(migration.manual) - len(edits), "more place")


def _left_out(number: int, noun: str) -> Iterator[Line]:
    if number:
        yield line(4, (f"and {count(number, noun)}, which --all lists", "dim"))


def _findings(report: Report, width: int, everything: bool) -> Iterator[Line]:
    sections = arrange(report.findings, report.consumers)
    room = _SCREEN
    counted: dict[str, list[str]] = {}
    is_cut = False
    for place, section in enumerate(sections):
        if everything:
            body, is_whole = list(_listing(section, Detail.FULL, width)), True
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
            0, state_word(section.standing), (f"  {section.title}", "bold"), f" ({describe_size(section)})"
        )
        yield from body
    yield _BLANK
    for standing, sizes in counted.items():
        name = {"info": "Also", "warning": "Warnings"}.get(standing, standing.capitalize())
        yield line(_label(name, style=f"bold {COLOURS.get(standing, '')}"), *_listed(sizes))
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
        if body := _within(share, width, _listing(section, detail, width)):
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


def _next(remedy: str, indent: int = 2) -> Iterator[Line]:
    if remedy:
        yield line((f"{' ' * indent}Next: ", "bold"), remedy)


def _listing(section: Section, detail: Detail, width: int) -> Iterator[Line]:
    for block in _blocks(section.groups, detail, width):
        yield from block
    yield from _next(section.remedy)


def _blocks(groups: Sequence[Group], detail: Detail, width: int) -> Iterator[Iterable[Line]]:
    """The lines of each group. The words that a batch shares go with its first."""
    for batch in batches(groups):
        heading = []
        if batch.message:
            heading = [line(2, (f"Each of these {len(batch.groups):,}: ", "bold"), batch.message)]
            heading += [] if detail is Detail.TERSE else _next(batch.remedy)
        for group in batch.groups:
            # What a consumer uses is never told tersely.
            own = Detail.BRIEF if detail is Detail.TERSE and group.uses else detail
            yield chain(heading, _group(group, 4 if batch.message else 2, own, width))
            heading = []


def _summary(section: Section, room: int, width: int) -> list[Line]:
    """As much of a section as fits, tersely, and a count of the rest."""
    alone, folds = section.fold()
    blocks = chain(
        ((1, block) for block in _blocks(alone, Detail.TERSE, width)),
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
    return [*lines, *_sample_witness(section), *_sample_fix(section.groups), *_next(section.remedy)]


def _sample_witness(section: Section) -> Iterator[Line]:
    """Of breaks in declarations, the first that the compiler confirmed."""
    if section.standing == "break" and section.kind.subject is Subject.DECLARATION:
        for group in section.groups:
            if witness := [fact for fact in group.entry.facts if fact.role is Role.WITNESS]:
                yield from (each for fact in witness for each in _fact(fact, 2, ""))
                return


def _sample_fix(groups: Sequence[Group]) -> Iterator[Line]:
    """The first compatibility header that is short, without its comments and blank lines."""
    for group in groups:
        if found := group.entry.finding.evidence(Fix):
            rows = [row for row in found.fix.content.split("\n") if row and row[:2] != "//"]
            if len(rows) <= _SAMPLE:
                yield line(2, ("--write-fixes writes ", "bold"), (group.entry.subject, "cyan"))
                yield from (line(4, row) for row in rows)
                return


def _fold(fold: Fold, width: int) -> Iterator[Line]:
    entries = [group.entry for group in fold.groups]
    yield line(2, (fold.header, "cyan"), (f"  {len(entries):,}" if len(entries) > 1 else "", "dim"))
    if len({entry.subject for entry in entries}) == 1:
        yield line(4, (list_names(entries, width // 2), "bold"), f"  {entries[0].message}")
    else:
        yield line(4, list_names(entries, width - 4))


def _group(group: Group, indent: int, detail: Detail, width: int) -> Iterator[Line]:
    yield from _entry(group.entry, indent, detail)
    indent += 2
    if detail is Detail.FULL:
        for consequence in group.consequences:
            yield from _entry(consequence, indent, detail, is_consequence=True)
    elif detail is Detail.BRIEF:
        for kind, alike in by_kind(group.consequences).items():
            lead = f"{kind.title.lower()} ({len(alike):,}): "
            yield line(
                _label("With it", indent), lead, list_names(alike, width - indent - _LABEL - len(lead))
            )
        for used in (each for each in group.consequences if each.uses):
            yield from _entry(replace(used, remedy=""), indent, detail, is_consequence=True)


def _entry(entry: Entry, indent: int, detail: Detail, is_consequence: bool = False) -> Iterator[Line]:
    yield line(
        indent,
        (f"{entry.standing}  " if is_consequence else "", COLOURS.get(entry.standing, "dim")),
        (entry.subject, "cyan"),
        ("" if detail is Detail.TERSE else f"  {entry.id}", "dim"),
    )
    indent += 2
    folder = entry.subject[: entry.subject.rfind("/") + 1]
    shown = [fact for fact in entry.facts if fact.brief or detail is Detail.FULL]
    if detail is Detail.TERSE:
        shown = _gist(shown)
    # A replacement says all that its message would.
    if entry.message and not (detail is Detail.TERSE and entry.has_replacement):
        yield line(indent, entry.message)
    if detail is Detail.BRIEF and not is_consequence and entry.header:
        yield line(_label("In", indent), entry.header)
    for _, run in groupby(shown, key=lambda fact: fact.label):
        for number, fact in enumerate(run):
            yield from _fact(fact._replace(label="") if number else fact, indent, folder)
    if detail is not Detail.TERSE and entry.remedy:
        yield line(_label("Next", indent, "bold"), entry.remedy)


def _gist(shown: Sequence[Fact]) -> list[Fact]:
    """Of the evidence that takes one line, the first, and the next that quotes something, as an error does."""
    short = [fact for fact in shown if "\n" not in fact.code]
    if not short:
        return []
    first = short[0]
    proof = [fact for fact in short if fact.code and fact.label != first.label]
    if (alike := sum(fact.label == first.label for fact in shown)) > 1:
        first = first._replace(note=f"{first.note}, 1 of {alike}".removeprefix(", "))
    advice = {fact.label: fact for fact in reversed(short[1:]) if fact.role is Role.ADVICE}
    return [first, *(fact for fact in short if fact in (*proof[:1], *advice.values()))]


def _fact(fact: Fact, indent: int, folder: str) -> Iterator[Line]:
    label = _label(fact.label, indent)
    *above, last = fact.code.rstrip("\n").split("\n")
    for number, code in enumerate(above):
        yield line(len(label[0]) if number else label, code)
    note = (f"  {fact.note}", "dim") if last and fact.note else fact.note
    yield line(len(label[0]) if above else label, last, note, folder=folder)
