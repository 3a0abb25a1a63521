"""Arranges findings for reading: worst first, by kind, with consequences under their cause."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hipship.findings import Finding, Severity

# Worst first. An excused finding stands under its excuse, whatever its severity.
STANDINGS = ("break", "warning", "waived", "documented", "refuted", "info")

# In the order of reading.
TITLES = {
    "package-emptied": "Nearly empty release",
    "sides-swapped": "Swapped sides",
    "sides-unrelated": "Unrelated sides",
    "file-conflict": "Conflicts between packages",
    "header-removed": "Removed headers",
    "include-unresolved": "Includes that lead nowhere",
    "namespace-changed": "Changed namespaces",
    "declaration-removed": "Removed declarations",
    "declaration-changed": "Changed declarations",
    "members-changed": "Changed classes",
    "symbol-undefined": "Declared or needed, and not defined",
    "soname-changed": "Changed SONAMEs",
    "symbol-removed": "Removed symbols",
    "layout-changed": "Changed type layouts",
    "gpu-target-removed": "Lost GPU targets",
    "binary-corrupt": "Corrupt binaries",
    "size-over-budget": "Over budget",
    "size-near-limit": "Near the linker's limit",
    "kernel-resources": "Kernels that cost more",
    "size-grown": "Grown binaries",
    "needed-changed": "Changed library dependencies",
    "build-path-leak": "Paths of the build machine",
    "cmake-target-removed": "Removed CMake targets",
    "cmake-file-missing": "CMake targets that name missing files",
    "cmake-consumer-broken": "CMake consumers that fail",
    "cmake-unchecked": "CMake packages that could not be checked",
    "link-dangling": "Links that lead nowhere",
    "provides-changed": "Changed Provides",
    "requires-changed": "Changed Requires",
    "folder-unowned": "Folders that no package owns",
    "header-broken": "Headers that do not compile",
    "header-unchecked": "Headers that could not be checked",
    "file-removed": "Removed files",
    "include-leftover": "Leftover includes in the source",
    "include-dropped": "Dropped includes",
    "header-unreadable": "Headers not read fully",
    "header-changed": "Changed headers",
    "header-added": "New headers",
    "file-changed": "Changed files",
    "file-added": "New files",
    "gpu-target-added": "New GPU targets",
    "kernel-removed": "Removed kernels",
    "kernel-added": "New kernels",
}


def title_of(kind: str) -> str:
    return TITLES.get(kind) or kind.replace("-", " ").capitalize()


def standing_of(finding: Finding) -> str:
    return finding.excuse.kind if finding.excuse else finding.severity.value


@dataclass(frozen=True)
class Group:
    finding: Finding
    consequences: tuple[Finding, ...]

    @property
    def members(self) -> tuple[Finding, ...]:
        return (self.finding, *self.consequences)

    @property
    def uses(self) -> int:
        """How many lines of the consumers' code it breaks."""
        return sum(len(finding.details.get("uses") or ()) for finding in self.members)


@dataclass(frozen=True)
class Fold:
    """The findings of one section that lie in one header."""

    header: str
    groups: tuple[Group, ...]


@dataclass(frozen=True)
class Section:
    standing: str
    kind: str
    groups: tuple[Group, ...]

    @property
    def title(self) -> str:
        return title_of(self.kind)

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
            header = group.finding.details.get("header")
            if header and header != group.finding.subject and not group.uses:
                inside[header].append(group)
            else:
                alone.append(group)
        folds = [Fold(header, tuple(groups)) for header, groups in inside.items()]
        return alone, sorted(folds, key=lambda fold: -len(fold.groups))


def arrange(findings: Sequence[Finding]) -> list[Section]:
    """Every finding once. A cause stands among the worst of its consequences, so that it hides none."""
    by_id = {finding.id: finding for finding in findings}
    below: dict[str, list[Finding]] = {}
    for finding in findings:
        root = _root_of(finding, by_id)
        below.setdefault(root.id, []).extend([] if root is finding else [finding])
    sections: defaultdict[tuple[str, str], list[Group]] = defaultdict(list)
    for root_id, consequences in below.items():
        group = Group(by_id[root_id], tuple(sorted(consequences, key=_rank)))
        sections[standing_of(min(group.members, key=_rank)), group.finding.kind].append(group)
    kinds = list(TITLES)
    order = sorted(
        sections, key=lambda key: (STANDINGS.index(key[0]), [*kinds, key[1]].index(key[1]), key[1])
    )
    return [Section(*key, tuple(sorted(sections[key], key=lambda group: -group.uses))) for key in order]


def cut_sections(sections: Sequence[Section], start: int, stop: int) -> list[tuple[Section, Section]]:
    """Each section that has groups in this range of all the groups, and its part that lies there."""
    found = []
    for section in sections:
        if groups := section.groups[max(start, 0) : max(stop, 0)]:
            found.append((section, Section(section.standing, section.kind, groups)))
        start, stop = start - len(section.groups), stop - len(section.groups)
    return found


def by_kind(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, []).append(finding)
    return kinds


def _rank(finding: Finding) -> int:
    return STANDINGS.index(standing_of(finding))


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
