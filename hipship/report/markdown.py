"""A report as a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from hipship.findings import Finding, Report
from hipship.report.sections import Fold, Group, Section, arrange, standing_of
from hipship.report.wording import (
    describe_checked,
    describe_kinds,
    describe_release,
    describe_size,
    facts,
    missed_checks,
    one_line,
    summarise_compiles,
)
from hipship.text import printable

LIMIT = 65_536  # GitHub's, in characters; bytes are counted here, which are never fewer

_MARKS = {"fail": "\u274c", "incomplete": "\u26a0\ufe0f", "pass": "\u2705"}
_DASH = " \u2014 "
_LONGEST = 600  # of one name or sentence, so that no single one takes the whole comment
_FRAME = 400  # kept for a section's heading, and its count of what is left out
_OPEN_UP_TO = 20
_FULL_UP_TO = 5
_PLAIN_WORD = re.compile(r"(?!(?i:www\.|gh-))[A-Za-z0-9]+(?:[-'.,][A-Za-z0-9]+)*%?|")
_WORD = re.compile(r"""([("']*)(.*?)([.,;:"']*(?:\)[.,;:]*)?)""")

Block = tuple[int, str]  # how many findings, and their text


def render(report: Report, everything: bool = False) -> str:
    sections = arrange(report.findings)
    opening = _paragraphs(_opening(report, sections), LIMIT // 8)
    closing = _paragraphs(_closing(report), LIMIT // 4)
    changelog = _changelog(report.changelog, LIMIT // 4)
    room = LIMIT - _size(opening + closing + changelog)
    listed = [section for section in sections if everything or section.standing != "info"]
    body = []
    for place, section in enumerate(listed):
        # Half of what is left for each, so that the worst has the most.
        share = room if place + 1 == len(listed) else room // 2
        if share > _FRAME:
            body.append(_section(section, share - _FRAME))
            room -= _size(body[-1])
    return "".join((opening, *body, changelog, closing)).rstrip() + "\n"


def _size(text: str) -> int:
    return len(text.encode())


def _clip(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\u2026"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text = _clip(one_line(text))
    pad = " " if "`" in text or not text else ""
    return f"{_ticks(text, 1)}{pad}{text}{pad}{_ticks(text, 1)}"


def _fenced(text: str, language: str, indent: str = "") -> str:
    fence = _ticks(text, 3)
    rows = (fence + language, *printable(text).rstrip("\n").split("\n"), fence)
    return "".join(f"{indent}{row}\n" for row in rows)


def _prose(text: str) -> str:
    """A sentence that stays text. It must not start a line.

    Backslashes would not stop GitHub from making @name a mention or an address a link. A code span does,
    so all but plain words go in one, which suits the names and paths that they mostly are.
    """
    words: list[str] = []
    for is_plain, run in groupby(_clip(one_line(text)).split(), key=_is_plain):
        if is_plain:
            words += run
            continue
        before, core, after = _split(" ".join(run))
        if core.count("(") > core.count(")") and after.startswith(")"):
            core, after = f"{core})", after[1:]
        words.append(before + _code(core) + after)
    return " ".join(words)


def _split(word: str) -> tuple[str, str, str]:
    match = _WORD.fullmatch(word)
    return (match[1], match[2], match[3]) if match else ("", word, "")


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(_split(word)[1]))


def _paragraphs(paragraphs: Iterable[str], room: int) -> str:
    text = ""
    for paragraph in paragraphs:
        if _size(text + paragraph) > room:
            return f"{text}*More does not fit here.*\n\n"
        text += f"{paragraph}\n\n"
    return text


def _opening(report: Report, sections: Sequence[Section]) -> Iterator[str]:
    yield f"## {_MARKS[report.verdict]} hipship: {report.verdict}"
    old = f" against {_code(report.old.label)}" if report.old else ""
    yield f"**Why:** {_prose(report.reason)}"
    about = [f"- **Audited:** {_code(report.new.label)}{old}"]
    if report.old:
        about.append(f"- **Release:** {_prose(describe_release(report))}")
    if report.risk:
        about.append(f"- **Risk:** {report.risk.level}. {_prose(' '.join(report.risk.reasons))}")
    yield "\n".join(about)
    if sections:
        rows = (f"| {_standing(each)} | {each.title} | {describe_size(each)} |" for each in sections)
        yield "\n".join(("| | Findings | How many |", "|---|---|---|", *rows))
    yield from (f"**Note:** {_prose(note)}" for note in report.notes)


def _standing(section: Section) -> str:
    return "**break**" if section.standing == "break" else section.standing


def _closing(report: Report) -> Iterator[str]:
    for missed in missed_checks(report):
        mark = f"{_MARKS['incomplete']} " if missed.is_gap else ""
        yield f"{mark}**Not checked:** {', '.join(map(_code, missed.ids))}: {_prose(missed.reason)}"
    if report.header_status:
        yield f"**Compiled:** {_prose(summarise_compiles(report.header_status))}"
    yield f"**Checked** {_prose(describe_checked(report))}"


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n</details>\n\n"


def _changelog(draft: str, room: int) -> str:
    if not draft:
        return ""
    text = _folded("Changelog draft", _fenced(draft, "markdown"))
    # Half a draft would be pasted as if it were whole.
    return (
        text if _size(text) <= room else "The changelog draft is too long for here: `--format changelog`.\n\n"
    )


def _section(section: Section, room: int) -> str:
    """A short section in full; a long one briefly, by header, and cut to fit."""
    total = len(section.groups)
    remedies = {group.finding.remedy for group in section.groups}
    said = remedies.pop() if len(remedies) == 1 and not section.groups[0].finding.excuse else ""
    advice = f"\n**Next:** {_prose(said)}\n" if said and _size(_prose(said)) < room // 2 else ""
    room -= _size(advice)
    text, shown = "", 0
    if total <= _FULL_UP_TO:
        text, shown = _fill(((1, _group(group, said, full=True)) for group in section.groups), room)
    if shown < total:
        alone, folds = section.fold() if total > _FULL_UP_TO else (list(section.groups), [])
        blocks = chain(((1, _group(group, said, full=False)) for group in alone), *map(_fold, folds))
        text, shown = _fill(blocks, room)
    if shown < total:
        text += f"- *and {total - shown:,} more, which `--format html` lists*\n"
    heading = f"{section.standing.capitalize()}: {section.title.lower()} ({describe_size(section)})"
    if section.standing == "break" and total <= _OPEN_UP_TO:
        return f"### {heading}\n\n{text}{advice}\n"
    return _folded(f"<b>{heading}</b>", text + advice)


def _fill(blocks: Iterable[Block], room: int) -> tuple[str, int]:
    kept, shown = [], 0
    for size, text in blocks:
        room -= _size(text)
        if room < 0:
            break
        kept.append(text)
        shown += size
    return "".join(kept), shown


def _headline(finding: Finding) -> str:
    return f"{_code(finding.subject)}{_DASH}{_prose(finding.message)}"


def _fold(fold: Fold) -> Iterator[Block]:
    heading = f"- In {_code(fold.header)}\n"
    for group in fold.groups:
        text = f"{heading}  - {_headline(group.finding)}\n{_facts(group.finding, '    ', full=False)}"
        yield (
            1,
            text + (f"    - With it: {describe_kinds(group.consequences)}\n" if group.consequences else ""),
        )
        heading = ""


def _group(group: Group, said: str, full: bool) -> str:
    finding = group.finding
    text = f"- {_headline(finding)} <sub>{_code(finding.id)}</sub>\n{_facts(finding, '  ', full)}"
    if group.consequences:
        text += f"  - With it: {describe_kinds(group.consequences)}\n"
        listed = [each for each in group.consequences if full or each.details.get("uses")]
        for each in sorted(listed, key=lambda each: not each.details.get("uses"))[:_FULL_UP_TO]:
            text += f"    - {standing_of(each)}: {_headline(each)}\n{_facts(each, '      ', full=False)}"
        if len(listed) > _FULL_UP_TO:
            text += f"    - *and {len(listed) - _FULL_UP_TO:,} more*\n"
    if finding.remedy not in ("", said) and not finding.excuse:
        text += f"  - **Next:** {_prose(finding.remedy)}\n"
    return text


def _facts(finding: Finding, indent: str, full: bool) -> str:
    text = ""
    for fact in facts(finding):
        if not (full or fact.brief):
            continue
        if "\n" in fact.code.rstrip("\n"):
            text += f"{indent}- {fact.label}: {_prose(fact.note)}\n"
            text += _fenced(_clip(fact.code), "", f"{indent}  ")
        else:
            words = filter(None, (fact.code and _code(fact.code.rstrip("\n")), _prose(fact.note)))
            text += f"{indent}- {fact.label}: {_DASH.join(words)}\n"
    return text
