"""For each place that uses what broke: the edit that follows the release, or what a person must be told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hipship.checks.headers.declarations import origin_of
from hipship.checks.headers.deprecated import DECLARATION_DEPRECATED, HEADER_DEPRECATED, HEADER_WARNS
from hipship.checks.headers.removed import HEADER_REMOVED
from hipship.checks.side import AuditSide
from hipship.consumers.folder import is_source
from hipship.consumers.migration.edits import Edit, NotEditable, Rewritten, SavedFiles
from hipship.consumers.migration.includes import add_include, best_successor, follow_removal, without_repeats
from hipship.consumers.migration.namespaces import find_moves, follow_moves
from hipship.consumers.migration.new_names import NewName, NewNames
from hipship.consumers.migration.respelling import Respeller, split_name
from hipship.consumers.model import Consumer
from hipship.consumers.resolving import Hit, find_uses
from hipship.cxx.compare.compatibility import Aspect
from hipship.cxx.compare.types import Fit
from hipship.findings import Finding
from hipship.findings.causes import lineage
from hipship.findings.code_evidence import DeclarationChange
from hipship.findings.consumers import ManualEdit

_STILL_WORK = (DECLARATION_DEPRECATED, HEADER_DEPRECATED, HEADER_WARNS)


@dataclass
class Plan:
    saved: SavedFiles
    rewritten: dict[str, Rewritten] = field(default_factory=dict)  # by file
    manual: list[ManualEdit] = field(default_factory=list)

    def edits(self, file: str) -> Sequence[Edit]:
        return self.rewritten[file].edits if file in self.rewritten else ()

    def add(self, file: str, edits: Sequence[Edit]) -> None:
        try:
            self.rewritten[file] = self.saved.rewrite(file, [*self.edits(file), *edits])
        except NotEditable as reason:
            self.manual += [edit.refused(f"the file {reason}") for edit in edits]

    def drop(self, file: str, why: str) -> None:
        self.manual += [edit.refused(why) for edit in self.rewritten.pop(file).edits]


def plan_migration(
    old: AuditSide, new: AuditSide, consumer: Consumer, saved: SavedFiles, findings: Mapping[str, Finding]
) -> Plan:
    names, respeller, plan = NewNames(old, new, findings), Respeller(consumer), Plan(saved)
    found = sorted(find_uses(old, new, consumer, findings), key=lambda hit: (hit.file, hit.line, hit.span))
    hits = [
        (hit, finding, names.of(finding) if finding else None)
        for hit, finding in _needing_work(old, new, found, findings)
    ]
    renames: defaultdict[str, list[Edit]] = defaultdict(list)
    includes: defaultdict[str, list[Edit]] = defaultdict(list)
    places: defaultdict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)  # those that are settled

    def settle(step: Edit | ManualEdit, edits: dict[str, list[Edit]]) -> None:
        if isinstance(step, Edit):
            edits[step.file].append(step)
            places[step.file, step.line] += [step.span] if step.span else []
        else:
            plan.manual.append(step)

    traps = [(hit, name) for hit, _, name in hits if name and name.obstacle]
    for step in _follow_namespaces(names, respeller, traps):
        settle(step, renames)
    for hit, finding, name in hits:
        if any(start < hit.span[1] and hit.span[0] < end for start, end in places[hit.file, hit.line]):
            continue
        change = finding.evidence(DeclarationChange) if finding else None
        told = ManualEdit(
            hit.file, hit.line, hit.reason, hit.cause, *((change.old, change.new) if change else ())
        )
        removed = HEADER_REMOVED.select(lineage(finding, findings)) if finding else []
        file = consumer.files[hit.file]
        if name:
            for step in respeller.respell(hit, name, told):
                settle(step, renames)
        elif hit.is_include and finding and HEADER_REMOVED.matches(finding):
            settle(follow_removal(new, file, hit, finding), includes)
        # Where its own header was removed, another that has the name is a replacement, and must be drop-in.
        elif hit.header and not hit.is_include and all(map(_drop_in, removed)):
            settle(add_include(old, new, file, hit, hit.header), includes)
        else:
            settle(told, includes)
    for path in sorted({*renames, *includes}):
        if edits := [*without_repeats(consumer.files[path], includes[path]), *renames[path]]:
            plan.add(path, edits)
    return plan


def _needing_work(
    old: AuditSide, new: AuditSide, hits: Sequence[Hit], findings: Mapping[str, Finding]
) -> Iterator[tuple[Hit, Finding | None]]:
    """Not the uses that may well work, nor those that follow from an include which is dealt with itself."""
    includers: defaultdict[str | None, set[str]] = defaultdict(set)
    for hit in hits:
        if hit.is_include:
            includers[hit.cause] |= {hit.file, *hit.units}
    for hit in hits:
        finding = findings.get(hit.cause or "")
        if finding and not hit.units and _may_well_work(old, new, finding):
            continue
        is_included = hit.cause in includers and includers[hit.cause].issuperset(hit.units)
        if finding and HEADER_REMOVED.matches(finding) and is_included and not hit.is_include:
            successor = new.index.header(_drop_in(finding))
            if not (successor and hit.header) or hit.header in new.index.closure(successor):
                continue
        yield hit, finding


def _may_well_work(old: AuditSide, new: AuditSide, finding: Finding) -> bool:
    """Whether it is only a deprecation, or a change that is not known to break a use that still resolves."""
    if (origin := origin_of(old, new, finding)) and not (difference := origin.difference).removed:
        binds_overrides = difference.aspect is Aspect.OVERRIDE
        return difference.fit is not Fit.BROKEN or finding.excuse is not None or binds_overrides
    return any(kind.matches(finding) for kind in _STILL_WORK)


def _drop_in(removed: Finding) -> str:
    successor = best_successor(removed)
    return successor.header if successor and successor.drop_in else ""


def _follow_namespaces(
    names: NewNames, respeller: Respeller, traps: Sequence[tuple[Hit, NewName]]
) -> Iterator[Edit | ManualEdit]:
    """No `using namespace` or alias is made to lead a use to a name that is not drop-in, one of the `traps`."""
    consumer = respeller.consumer
    moves = find_moves(names.new, names.moved())
    for file in consumer.files.values() if moves else ():
        for edit, qualifier in follow_moves(names.old, names.new, file, moves):
            misled = [
                name.was.name
                for hit, name in traps
                if (split_name(hit)[0], name.now.scope) == (qualifier, edit.text)
                and (hit.file == file.name or not is_source(file.name))
            ]
            if misled:
                yield edit.refused(f"what took the place of {misled[0]} there is not drop-in")
                continue
            if qualifier is not None:
                respeller.lead(file.name, qualifier, edit.text)
            yield edit
