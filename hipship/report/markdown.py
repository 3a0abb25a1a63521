"""A report as a comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from hipship.findings import Report
from hipship.report.markdown_text import MARKS, as_prose, clipped, code_span, fenced, folded
from hipship.report.view.consumers import (
    BRIEF_EDITS,
    ConsumerSection,
    consumer_sections,
    describe_migration,
    describe_place,
)
from hipship.report.view.entries import Entry
from hipship.report.view.sections import Fold, Group, Section, arrange, batches
from hipship.report.view.wording import (
    describe_checked,
    describe_kinds,
    describe_release,
    describe_size,
    missed_checks,
    summarise_compiles,
)
from hipship.text import listed

LIMIT = 65_536  # GitHub's, in characters; bytes are counted here, which are never fewer

_DASH = " \u2014 "
_FRAME = 400  # kept for a section's heading, and its count of what is left out
_OPEN_UP_TO = 20
_FULL_UP_TO = 5

Block = tuple[int, str]  # how many findings, and their text


def render(report: Report, everything: bool = False) -> str:
    sections = arrange(report.findings, report.consumers)
    opening = _paragraphs(_opening(report, sections), LIMIT // 8)
    opening += _consumers(consumer_sections(report), everything, LIMIT // 4)
    closing = _paragraphs(_closing(report), LIMIT // 4)
    changelog = _changelog(report.changelog, LIMIT // 4)
    room = LIMIT - _size(opening + closing + changelog)
    shown = [section for section in sections if everything or section.standing != "info"]
    body = []
    for place, section in enumerate(shown):
        # Half of what is left for each, so that the worst has the most.
        share = room if place + 1 == len(shown) else room // 2
        if share > _FRAME:
            body.append(_section(section, share - _FRAME))
            room -= _size(body[-1])
    return "".join((opening, *body, changelog, closing)).rstrip() + "\n"


def _size(text: str) -> int:
    return len(text.encode())


def _paragraphs(paragraphs: Iterable[str], room: int) -> str:
    text = ""
    for paragraph in paragraphs:
        if _size(text + paragraph) > room:
            return f"{text}*More does not fit here.*\n\n"
        text += f"{paragraph}\n\n"
    return text


def _opening(report: Report, sections: Sequence[Section]) -> Iterator[str]:
    yield f"## {MARKS[report.verdict]} hipship: {report.verdict}"
    old = f" against {code_span(report.old.label)}" if report.old else ""
    yield f"**Why:** {as_prose(report.reason)}"
    about = [f"- **Audited:** {code_span(report.new.label)}{old}"]
    if report.old:
        about.append(f"- **Release:** {as_prose(describe_release(report))}")
    if report.risk:
        about.append(f"- **Risk:** {report.risk.level}. {as_prose(' '.join(report.risk.reasons))}")
    yield "\n".join(about)
    if sections:
        rows = (f"| {_standing(each)} | {each.title} | {describe_size(each)} |" for each in sections)
        yield "\n".join(("| | Findings | How many |", "|---|---|---|", *rows))
    yield from (f"**Note:** {as_prose(note)}" for note in report.notes)


def _consumers(sections: Sequence[ConsumerSection], everything: bool, room: int) -> str:
    """An equal share for each, which those before it may have left larger."""
    text = ""
    for place, section in enumerate(sections):
        heading = f"### Consumer {code_span(section.result.name)}\n\n{section.summary}.\n\n"
        left = room - _size(text + heading) - _FRAME
        if left < 0:
            return f"{text}*{len(sections) - place:,} more consumers do not fit here.*\n\n"
        body, shown = _fill(_consumer(section, everything), left // (len(sections) - place))
        edits = section.migration.manual if section.migration else []
        if hidden := len(section.files) + len(edits) - shown:
            body += f"- *and {hidden:,} more, which `--format html` lists*\n"
        text += f"{heading}{body}\n"
    return text


def _consumer(section: ConsumerSection, everything: bool) -> Iterator[Block]:
    for group in section.groups(section.files if everything else section.brief):
        causes = [f"{code_span(cause.subject)} <sub>{code_span(cause.id)}</sub>" for cause in group.causes]
        causes[_FULL_UP_TO:] = [f"{len(causes) - _FULL_UP_TO:,} more"] if causes[_FULL_UP_TO:] else []
        heading = f"- **{group.title}**{f' by {listed(causes)}' if causes else ''}\n"
        files = (
            f"  - {code_span(describe_place(file))}{_DASH}{as_prose(group.reason(file))}\n"
            for file in group.files
        )
        yield from _under(heading, ((1, text) for text in files))
    if migration := section.migration:
        yield 0, f"- **Migration:** {describe_migration(migration)}\n"
        for edit in migration.manual if everything else migration.manual[:BRIEF_EDITS]:
            signatures = (("Was", edit.old), ("Now", edit.new))
            below = "".join(f"    - {name}: {code_span(text)}\n" for name, text in signatures if text)
            yield 1, f"  - {code_span(f'{edit.file}:{edit.line}')}{_DASH}{as_prose(edit.reason)}\n{below}"


def _standing(section: Section) -> str:
    return "**break**" if section.standing == "break" else section.standing


def _closing(report: Report) -> Iterator[str]:
    for missed in missed_checks(report):
        mark = f"{MARKS['incomplete']} " if missed.is_gap else ""
        yield f"{mark}**Not checked:** {', '.join(map(code_span, missed.ids))}: {as_prose(missed.reason)}"
    if report.header_status:
        yield f"**Compiled:** {as_prose(summarise_compiles(report.header_status))}"
    yield f"**Checked** {as_prose(describe_checked(report))}"


def _changelog(draft: str, room: int) -> str:
    if not draft:
        return ""
    text = folded("Changelog draft", fenced(draft, "markdown"))
    # Half a draft would be pasted as if it were whole.
    return (
        text if _size(text) <= room else "The changelog draft is too long for here: `--format changelog`.\n\n"
    )


def _section(section: Section, room: int) -> str:
    """A short section in full; a long one briefly, by header, and cut to fit."""
    total = len(section.groups)
    advice = _next("\n", section.remedy)
    advice = advice if _size(advice) < room // 2 else ""
    room -= _size(advice)
    text, shown = "", 0
    if total <= _FULL_UP_TO:
        text, shown = _fill(_listing(section.groups, "", full=True), room)
    if shown < total:
        alone, folds = section.fold() if total > _FULL_UP_TO else (list(section.groups), [])
        text, shown = _fill(chain(_listing(alone, "", full=False), *map(_fold, folds)), room)
    if shown < total:
        text += f"- *and {total - shown:,} more, which `--format html` lists*\n"
    heading = f"{section.standing.capitalize()}: {section.title.lower()} ({describe_size(section)})"
    if section.standing == "break" and total <= _OPEN_UP_TO:
        return f"### {heading}\n\n{text}{advice}\n"
    return folded(f"<b>{heading}</b>", text + advice)


def _fill(blocks: Iterable[Block], room: int) -> tuple[str, int]:
    kept, shown = [], 0
    for size, text in blocks:
        room -= _size(text)
        if room < 0:
            break
        kept.append(text)
        shown += size
    return "".join(kept), shown


def _next(start: str, remedy: str) -> str:
    return f"{start}**Next:** {as_prose(remedy)}\n" if remedy else ""


def _headline(entry: Entry) -> str:
    return _DASH.join(filter(None, (code_span(entry.subject), as_prose(entry.message))))


def _under(heading: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """The heading goes with the first, so that it is never the last thing that fits."""
    for size, text in blocks:
        yield size, heading + text
        heading = ""


def _fold(fold: Fold) -> Iterator[Block]:
    return _under(f"- In {code_span(fold.header)}\n", _listing(fold.groups, "  ", full=False))


def _listing(groups: Sequence[Group], indent: str, full: bool) -> Iterator[Block]:
    for batch in batches(groups):
        heading, inside = "", indent
        if batch.message:
            heading = f"{indent}- Each of these {len(batch.groups):,}: {as_prose(batch.message)}"
            heading, inside = heading + (_next(" ", batch.remedy) or "\n"), f"{indent}  "
        yield from _under(heading, ((1, _group(group, inside, full)) for group in batch.groups))


def _group(group: Group, indent: str, full: bool) -> str:
    entry, inside = group.entry, f"{indent}  "
    text = f"{indent}- {_headline(entry)} <sub>{code_span(entry.id)}</sub>\n{_facts(entry, inside, full)}"
    if group.consequences:
        text += f"{inside}- With it: {describe_kinds(group.consequences)}\n"
        told = [each for each in group.consequences if full or each.uses]
        for each in sorted(told, key=lambda each: not each.uses)[:_FULL_UP_TO]:
            text += (
                f"{inside}  - {each.standing}: {_headline(each)}\n{_facts(each, f'{inside}    ', full=False)}"
            )
        if len(told) > _FULL_UP_TO:
            text += f"{inside}  - *and {len(told) - _FULL_UP_TO:,} more*\n"
    return text + _next(f"{inside}- ", entry.remedy)


def _facts(entry: Entry, indent: str, full: bool) -> str:
    text = ""
    for fact in entry.facts:
        if not (full or fact.brief):
            continue
        if "\n" in fact.code.rstrip("\n"):
            text += f"{indent}- {fact.label}: {as_prose(fact.note)}\n"
            text += fenced(clipped(fact.code), "", f"{indent}  ")
        else:
            note = code_span(fact.note) if fact.note_is_code else as_prose(fact.note)
            words = filter(None, (fact.code and code_span(fact.code.rstrip("\n")), note))
            text += f"{indent}- {fact.label}: {_DASH.join(words)}\n"
    return text
