"""A pull request's report as a short comment: what breaks, and the lines that the changelog needs."""

from collections.abc import Iterator, Sequence

from hipship.findings import Report, Role
from hipship.findings.code_evidence import Site
from hipship.report.markdown_text import MARKS, as_prose, code_span, fenced, folded
from hipship.report.view.entries import entry_of
from hipship.report.view.sections import Group, arrange
from hipship.report.view.wording import describe_kinds, list_names, missed_checks
from hipship.text import count, listed

# For each list, in findings and in characters. With the draft, they stay well within GitHub's 65,536.
_MOST, _ROOM = 10, 6_000
_OPEN_DRAFT, _LONGEST_DRAFT = 2_000, 20_000
_FACTS = 3
_LONGEST_FACT = 200
_FOLDS = {
    "warning": ("warning", "warnings"),
    "waived": ("waived finding", "waived findings"),
    "documented": ("change that the changelog names", "changes that the changelog names"),
}


def render(report: Report, roots: Sequence[str], changelog: str) -> str:
    return "\n\n".join(part.rstrip() for part in _parts(report, roots, changelog)) + "\n"


def _parts(report: Report, roots: Sequence[str], changelog: str) -> Iterator[str]:
    groups: dict[str, list[Group]] = {}
    for section in arrange(report.findings):
        groups.setdefault(section.standing, []).extend(section.groups)
    yield f"## {MARKS[report.verdict]} hipship: {report.verdict}"
    yield f"**Why:** {as_prose(report.reason)}"
    if breaks := groups.get("break"):
        yield _listing(breaks, with_facts=True)
    if report.changelog:
        yield _draft(report.changelog, changelog)
    for missed in missed_checks(report):
        if missed.is_gap:
            yield f"**Not checked:** {', '.join(map(code_span, missed.ids))}: {as_prose(missed.reason)}"
    for standing, nouns in _FOLDS.items():
        if alike := groups.get(standing):
            yield folded(count(len(alike), *nouns), _listing(alike, with_facts=False))
    yield from (f"**Note:** {as_prose(note)}" for note in report.notes[:_MOST])
    old = f" against {as_prose(report.old.label)}" if report.old else ""
    folders = listed(
        [*map(code_span, roots[:_MOST]), *([f"{len(roots) - _MOST} more"] if roots[_MOST:] else [])]
    )
    yield f"<sub>Audited {folders} in {as_prose(report.new.label)}{old}, at depth {report.depth}.</sub>"


def _draft(draft: str, changelog: str) -> str:
    advice = f"**Next:** if this is meant, add these lines to {code_span(changelog)}"
    if len(draft) > _LONGEST_DRAFT:  # half a draft would be pasted as if it were whole
        return f"{advice}. They are too many for a comment: the same command prints them with `--format changelog`."
    block = fenced(draft, "markdown")
    return f"{advice}:\n\n{block if len(draft) <= _OPEN_DRAFT else folded('The lines to add', block)}"


def _listing(groups: Sequence[Group], with_facts: bool) -> str:
    items: list[str] = []
    for group in groups[:_MOST]:
        item = _item(group, with_facts)
        if items and sum(map(len, items)) + len(item) > _ROOM:
            break
        items.append(item)
    if rest := [group.entry for group in groups[len(items) :]]:
        items.append(f"- *and {len(rest):,} more, which `--format text` lists: {describe_kinds(rest)}*\n")
    return "".join(items)


def _item(group: Group, with_facts: bool) -> str:
    entry = entry_of(group.entry.finding)
    site = entry.finding.evidence(Site)
    where = f" in {code_span(site.header)}" if site and site.header != entry.subject else ""
    text = f"- {code_span(entry.subject)}{where}: {as_prose(entry.message)}\n"
    if not with_facts:
        return text
    facts = [fact for fact in entry.facts if fact.brief or fact.role in (Role.BEFORE, Role.AFTER)]
    # Two long signatures that were cut short would look the same.
    if any(len(fact.code) > _LONGEST_FACT for fact in facts):
        facts = [fact for fact in facts if fact.brief]
    for fact in facts[:_FACTS]:
        words = filter(None, (fact.code and code_span(fact.code), as_prose(fact.note)))
        text += f"  - {fact.label}: {', '.join(words)}\n"
    others = [each for each in group.consequences if each.subject != entry.subject]
    # The message on a class names its members already.
    if others and not all(
        each.subject.startswith(f"{entry.subject}::") and entry.kind.is_summary for each in others
    ):
        text += f"  - With it: {as_prose(list_names(others, _LONGEST_FACT))}\n"
    # These stay when their cause is documented, so the author must see them now.
    lasting = [each for each in group.consequences if each.finding.fails_gate and each.kind.outlives_excuse]
    for each in lasting[:_FACTS]:
        places = (
            f"    - {fact.label}: {code_span(fact.code)}\n" for fact in each.facts[:_FACTS] if fact.code
        )
        text += f"  - To fix: {as_prose(each.message)}\n{''.join(places)}"
    return text
