"""One edit that was made in many classes or files is one cause."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from hipship.findings import Finding, Kind, worst
from hipship.findings.causes import RepeatedEdit
from hipship.findings.code_evidence import DeclarationChange
from hipship.text import count

if TYPE_CHECKING:
    from hipship.cxx.compare.edits import Edit

MANY = 3  # so many findings about one edit, namespace, class or enum are told under one cause


def repeated_edits(
    findings: Mapping[str, Finding], edits: Mapping[str, Sequence["Edit"]], kind_of: Callable[["Edit"], Kind]
) -> Iterator[tuple[Finding, list[str]]]:
    """Each cause, the widest first, with the ids of its findings. `edits` has those that would explain each id."""
    explained: defaultdict[Edit, list[str]] = defaultdict(list)
    rank: dict[Edit, int] = {}
    for id, some in edits.items():
        for place, edit in enumerate(some):
            explained[edit].append(id)
            rank[edit] = max(place, rank.get(edit, 0))
    taken: set[str] = set()
    groups = []
    for edit in sorted(explained, key=rank.__getitem__):
        ids = [id for id in dict.fromkeys(explained[edit]) if id not in taken]
        if len({findings[id].subject for id in ids}) >= MANY:
            taken.update(ids)
            groups.append((edit, ids))
    for edit, ids in sorted(groups, key=lambda group: -len(group[1])):
        yield _cause(kind_of(edit), edit, [findings[id] for id in ids]), ids


def _cause(kind: Kind, edit: "Edit", findings: Sequence[Finding]) -> Finding:
    places = list({finding.subject: finding for finding in findings}.values())
    words = {finding.subject.rpartition("::")[2] for finding in places}
    is_member = edit.subject.startswith("*::")
    message = f"{edit.text} {count(len(places), 'class' if is_member else 'declaration')}{edit.ending}"
    if is_member and edit.removes:
        message += _new_name(places)
    names = list(dict.fromkeys([*edit.names, *(words if len(words) == 1 else ())]))
    evidence = RepeatedEdit(names, places[0].subject, edit.adds)
    return kind.finding(
        worst(findings),
        edit.subject,
        f"{message}.",
        evidence,
        id=kind.id_of(edit.subject, edit.text + edit.ending),
    )


def _new_name(places: Sequence[Finding]) -> str:
    renamed = (finding.expect(DeclarationChange).renamed_to or "" for finding in places)
    word, number = Counter(name.rpartition("::")[2] for name in renamed).most_common(1)[0]
    if not word or number == 1:
        return ""
    return f"; {'' if number == len(places) else f'in {number:,} of them '}it seems to be {word} now"
