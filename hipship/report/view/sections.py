"""Arranges findings for reading: worst first, by kind, consequences under their cause, shared words once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hipship.findings import Finding, Kind, Severity
from hipship.findings.causes import RepeatedEdit
from hipship.findings.consumers import ConsumerResult
from hipship.report.kinds import KINDS
from hipship.report.view.consumers import files_broken_by
from hipship.report.view.entries import STANDINGS, Entry, entry_of


@dataclass(frozen=True)
class Group:
    entry: Entry
    consequences: tuple[Entry, ...]
    broken_files: int = 0  # of the consumers

    @property
    def members(self) -> tuple[Entry, ...]:
        return (self.entry, *self.consequences)

    @property
    def uses(self) -> int:
        """How many lines of the consumers' code it breaks, or where no line is known, how many files."""
        return sum(len(entry.uses) for entry in self.members) or self.broken_files


@dataclass(frozen=True)
class Batch:
    """Groups, and the message and remedy that they share. Both are empty for those with words of their own."""

    groups: tuple[Group, ...]
    message: str = ""
    remedy: str = ""


@dataclass(frozen=True)
class Fold:
    """The findings of one section that lie in one header."""

    header: str
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class Section:
    standing: str
    kind: Kind
    groups: tuple[Group, ...]
    remedy: str = ""  # that all of its groups share, and so do not have themselves

    @property
    def title(self) -> str:
        return self.kind.title

    @property
    def consequences(self) -> int:
        return sum(len(group.consequences) for group in self.groups)

    def fold(self) -> tuple[list[Group], list[Fold]]:
        """The findings that stand alone, and the rest by header, fullest first.

        What a consumer uses is never folded away.
        """
        alone = []
        inside: defaultdict[str, list[Group]] = defaultdict(list)
        for group in self.groups:
            header = group.entry.header
            if header and header != group.entry.subject and not group.uses:
                inside[header].append(group)
            else:
                alone.append(group)
        folds = [Fold(header, tuple(groups)) for header, groups in inside.items()]
        return alone, sorted(folds, key=lambda fold: -len(fold.groups))


def arrange(findings: Sequence[Finding], consumers: Sequence[ConsumerResult] = ()) -> list[Section]:
    """Every finding once. A cause stands among the worst of its consequences, so that it hides none.

    Within a standing, the sections that hit a consumer come first.
    """
    broken = files_broken_by(consumers)
    by_id = {finding.id: finding for finding in findings}
    below: dict[str, list[Finding]] = {}
    for finding in findings:
        root = _root_of(finding, by_id)
        below.setdefault(root.id, []).extend([] if root is finding else [finding])
    sections: defaultdict[tuple[str, str], list[Group]] = defaultdict(list)
    for root_id, consequences in below.items():
        group = _group(by_id[root_id], consequences)
        if files := {file.path for entry in group.members for file in broken.get(entry.id, ())}:
            group = replace(group, broken_files=len(files))
        sections[min(group.members, key=_rank).standing, by_id[root_id].kind].append(group)
    hit = {key for key, groups in sections.items() if any(group.uses for group in groups)}
    order = sorted(sections, key=lambda key: (STANDINGS.index(key[0]), key not in hit, KINDS.rank(key[1])))
    return [_section(standing, KINDS[kind], sections[standing, kind]) for standing, kind in order]


def count_warnings(findings: Sequence[Finding]) -> int:
    """As a report lists them: a consequence counts with its cause."""
    return sum(len(section.groups) for section in arrange(findings) if section.standing == Severity.WARNING)


def batches(groups: Sequence[Group]) -> list[Batch]:
    """Those with words of their own come first, where no shared words stand above them. Then the smallest."""
    alike: defaultdict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in groups:
        entry = group.entry
        # What a consumer uses stays at the top, and repeated edits stay with the widest first.
        keeps_place = group.uses or entry.finding.evidence(RepeatedEdit)
        alike[(entry.id,) if keeps_place else (entry.message, entry.remedy)].append(group)
    alone = tuple(members[0] for members in alike.values() if len(members) == 1)
    shared = [
        Batch(tuple(_saying(each, "", "") for each in members), *words)
        for words, members in sorted(alike.items(), key=lambda item: len(item[1]))
        if len(members) > 1
    ]
    return [Batch(alone), *shared] if alone else shared


def cut_sections(sections: Sequence[Section], start: int, stop: int) -> list[tuple[Section, Section]]:
    """Each section that has groups in this range of all the groups, and its part that lies there."""
    found = []
    for section in sections:
        if groups := section.groups[max(start, 0) : max(stop, 0)]:
            found.append((section, replace(section, groups=groups)))
        start, stop = start - len(section.groups), stop - len(section.groups)
    return found


def _group(cause: Finding, consequences: Sequence[Finding]) -> Group:
    entries = sorted(map(entry_of, consequences), key=_rank)
    below = (replace(each, remedy="") if each.remedy == cause.remedy else each for each in entries)
    return Group(entry_of(cause), tuple(below))


def _section(standing: str, kind: Kind, groups: list[Group]) -> Section:
    remedy = groups[0].entry.remedy
    if len(groups) > 1 and remedy and all(group.entry.remedy == remedy for group in groups):
        groups = [_saying(group, group.entry.message, "") for group in groups]
    else:
        remedy = ""
    groups = sorted(groups, key=lambda group: (-group.broken_files, -group.uses))
    return Section(standing, kind, tuple(groups), remedy)


def _saying(group: Group, message: str, remedy: str) -> Group:
    return replace(group, entry=Entry(group.entry.finding, message, remedy))


def _rank(entry: Entry) -> int:
    return STANDINGS.index(entry.standing)


def _root_of(finding: Finding, by_id: Mapping[str, Finding]) -> Finding:
    root, seen = finding, {finding.id}
    while (cause := by_id.get(root.caused_by or "")) and _stays_with(finding, cause):
        if cause.id in seen:  # causes that go round in a circle have no first
            return finding
        root = cause
        seen.add(root.id)
    return root


def _stays_with(finding: Finding, cause: Finding) -> bool:
    """What is excused is kept apart from what is not, so that neither is taken for the other."""
    return bool(finding.excuse) == bool(cause.excuse) or (
        finding.severity is Severity.INFO and not finding.excuse
    )
